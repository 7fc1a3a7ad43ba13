//! `cargo xtask test`: everything that a change must pass.

use crate::cargo::{cargo, command, executables, run, tool};
use anyhow::{Context, Result, ensure};
use std::{process::Command, time::Instant};

struct Step {
    name: &'static str,
    run: fn() -> Result<()>,
    /// Its result changes with the release of Rust, so `--no-lints` skips it.
    is_lint: bool,
}

impl Step {
    const fn new(name: &'static str, run: fn() -> Result<()>) -> Step {
        Step { name, run, is_lint: false }
    }

    const fn lint(name: &'static str, run: fn() -> Result<()>) -> Step {
        Step { name, run, is_lint: true }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lints {
    Run,
    Skip,
}

/// The quickest to fail come first.
const STEPS: &[Step] = &[
    Step::new("the manual's pages and links", crate::manual::check),
    Step::new("imports point one way", crate::layers::check),
    Step::lint("rustfmt and clippy are installed", install_components),
    Step::lint("rustfmt", || run(&mut cargo(&["fmt", "--all", "--check"]))),
    // The tests expect the register counts of the pinned ptxas, whatever toolkit is installed.
    Step::new("ptxas and libdevice", || run(tool()?.args(["setup", "--force"]))),
    Step::lint("clippy", || {
        run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--all-features", "--", "-Dwarnings"]))
    }),
    Step::lint("rustfmt and clippy on the other workspaces", crate::published::lint),
    Step::new("Python's tools", crate::frameworks::install),
    Step::lint("the lints of the frameworks' examples", crate::frameworks::lint),
    Step::new("cargo check", || run(&mut cargo(&["check", "--workspace", "--examples", "--all-features"]))),
    Step::new("tests and doctests", || run(debug_tests().arg("--no-fail-fast"))),
    Step::new("examples", run_examples),
    Step::new("the Python package", crate::frameworks::test_python),
    Step::new("kernels in a release build", || run(release_tests().arg("--no-fail-fast"))),
    Step::new("no warning of uneven barriers", check_barriers),
];

/// The checks that would take [`pass`] over half an hour on two cores.
pub(crate) fn pass_extended() -> Result<()> {
    run(tool()?.args(["setup", "--force"]))?;
    crate::published::test("dev")?;
    crate::published::test("release")?;
    run(&mut cargo(&["test", "--release", "--workspace", "--all-features", "--test=algorithms", "--test=matrices"]))?;
    run(&mut benchmark_tests())?;
    check_barriers_in(benchmark_tests())?;
    crate::frameworks::test_candle()?;
    crate::newest_llvm::test()
}

pub(crate) fn pass(lints: Lints) -> Result<()> {
    let mut times = String::new();
    for Step { name, run, .. } in STEPS.iter().filter(|step| !step.is_lint || lints == Lints::Run) {
        eprintln!("\n== {name}");
        let start = Instant::now();
        run()?;
        times += &format!("{:>5} s  {name}\n", start.elapsed().as_secs());
    }
    println!("\nEverything passed.\n{times}");
    if !tests_had_a_gpu()? {
        println!(
            "No GPU was used: kernels ran on the simulator. Not run: the machine code itself, the tests that need\n\
             NVIDIA's driver, compute-sanitizer and the benchmarks. `cargo xtask bundle` packs them for a GPU machine."
        );
    }
    Ok(())
}

/// The benchmarks' kernels are many, and are tested as they are timed, in the release build.
pub(crate) fn debug_tests() -> Command {
    cargo(&["test", "--workspace", "--exclude=benchmarks", "--all-features"])
}

fn install_components() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !cargo(&[subcommand, "--version"]).output().is_ok_and(|output| output.status.success()) {
            run(command("rustup").args(["component", "add", component]))
                .with_context(|| format!("install {component}"))?;
        }
    }
    Ok(())
}

/// Only an optimised build has the narrow and proved variants, which nearly every launch that users ship runs.
fn release_tests() -> Command {
    for_sm_90(&["--test=behaviour", "--test=language", "--bin=random-tests"])
}

fn benchmark_tests() -> Command {
    for_sm_90(&["--test=kernels"])
}

/// These have hundreds of kernels, each of whose variants ptxas would assemble for every architecture.
fn for_sm_90(targets: &[&str]) -> Command {
    let mut tests = cargo(&["test", "--release", "--workspace", "--all-features"]);
    tests.args(targets).env("WARPLOOM_ARCH", "sm_90");
    tests
}

fn check_barriers() -> Result<()> {
    [debug_tests(), release_tests()].into_iter().try_for_each(check_barriers_in)
}

/// Clippy compiles no kernel, so it cannot give this warning. Cargo repeats those of the builds that it has done.
fn check_barriers_in(mut tests: Command) -> Result<()> {
    let said = tests.arg("--no-run").output()?.stderr;
    ensure!(
        !String::from_utf8_lossy(&said).contains(" unevenly"),
        "a kernel has a warning of uneven barriers; see above"
    );
    Ok(())
}

/// Each example checks itself against the CPU.
fn run_examples() -> Result<()> {
    // The tests' own build has them already.
    let built = executables(debug_tests().arg("--no-run"))?;
    for example in built.into_iter().filter(|program| program.kind == "example") {
        eprintln!("-- {}", example.name);
        let folder = example.path.with_file_name("output");
        std::fs::create_dir_all(&folder)?;
        run(command(&example.path).current_dir(folder))?;
    }
    Ok(())
}

fn tests_had_a_gpu() -> Result<bool> {
    let diagnosis = tool()?.arg("doctor").output()?.stdout;
    // The doctor names a GPU that it found by its architecture.
    let is_gpu = |line: &str| line.split_whitespace().nth(1) == Some("GPU") && line.contains("(sm_");
    let simulated = std::env::var("WARPLOOM_DEVICE").is_ok_and(|device| device == "sim");
    Ok(!simulated && String::from_utf8_lossy(&diagnosis).lines().any(is_gpu))
}
