//! Builds that switch passes off or watch them, and kernels that are slow to build.

use crate::{SCRATCH, cargo, ptxas, script};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use test_project::{Outcome, Project};

/// Prints its results, whether it has a variant, and its PTX's count of branches.
const PROGRAM: &str = r#"use warploom::prelude::*;

#[kernel(block = 2)]
fn windows(x: &[u32], out: &[Slot<u32>]) {
    let t = thread::global_index().x;
    let mut sum = 0;
    #[unroll]
    for k in 0..8 {
        sum += x[(t + k) % x.len().max(1)] * x[t + k];
    }
    out[t].set(sum);
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let mut out = gpu.zeros(2)?;
    windows::launch(&gpu, Grid::blocks(1), &gpu.upload(&Vec::from_iter(0..5000))?, &mut out)?;
    let has_variant = windows::resources("sm_75").is_some_and(|used| used.fastest_registers.is_some());
    println!("{:?} {has_variant} {}", out.to_vec()?, windows::ptx("sm_75").unwrap().matches(" bra ").count());
    Ok(())
}
"#;

fn optimised(name: &str) -> Project {
    let project = Project::new(SCRATCH, name);
    project.edit("Cargo.toml", "[package]", &format!("[profile.dev.package.{name}]\nopt-level = 1\n\n[package]"));
    project.write("src/main.rs", PROGRAM);
    project
}

#[test]
fn passes_and_variants_can_be_disabled_by_name() {
    let project = optimised("disabled");
    let run = |names: &str| Outcome::of(cargo(&project, "run").env("WARPLOOM_DISABLE", names));
    let whole = run("").success();
    assert!(whole.starts_with("[140, 204] true "), "{whole}");
    let unmerged = run("merge_checks").success();
    assert!(unmerged.starts_with("[140, 204] true ") && unmerged != whole, "{unmerged}");
    assert_eq!(run(" proved, narrow,").success(), whole.replace("true", "false"));
    assert!(run("all").success().starts_with("[140, 204] false "));
    assert_eq!(run("").success(), whole);

    run("merge").failure("WARPLOOM_DISABLE names `merge`, which is no pass or variant");
    let refusal = run("narrow,inline").failure("names `inline`, a pass that is not optional by itself");
    assert!(refusal.contains("narrow, partial, proved, fuse_reduce"), "{refusal}");
}

#[test]
fn passes_can_be_verified_timed_and_traced() {
    let project = optimised("watched");
    let build = |words: &str| {
        Outcome::of(cargo(&project, "build").env("WARPLOOM_DEBUG", words).env("WARPLOOM_DUMP", project.path("dump")))
    };
    let outcome = build("verify,time,trace");
    // Once for the general code, and once for each variant.
    for row in ["3  merge_checks\n", "3  ptxas\n", "1  kernel `windows`\n"] {
        assert!(outcome.stderr.contains(row), "{row}: {}", outcome.stderr);
    }
    outcome.success();
    let files = test_project::contents(&project.path("dump"));
    for ending in ["-merge_checks.ll", "sm_75.proved.analysed.ll", "sm_75.narrow.ptx"] {
        assert!(files.iter().any(|file| file.to_string_lossy().ends_with(ending)), "{ending}: {files:?}");
    }
    build("tim").failure("WARPLOOM_DEBUG has the unknown word `tim`");
}

#[test]
fn a_loop_past_the_limits_of_unroll_gets_a_warning_and_still_runs() {
    let project = Project::new(SCRATCH, "unrolled");
    let run = |source: &str| {
        project.write("src/main.rs", source);
        Outcome::of(&mut cargo(&project, "run"))
    };
    let within = run(PROGRAM);
    assert!(!within.stderr.contains("the loop at"), "{}", within.stderr);

    let long = PROGRAM.replace("0..8", "0..4096");
    let sum = |t: u32| (t..t + 4096).fold(0u32, |sum, x| sum.wrapping_add(x * x));
    for (source, told) in [
        (long.clone(), "the loop at src/main.rs:7 in kernel `windows` could not be unrolled fully"),
        (PROGRAM.replace("0..8", "0..=4095"), "could not be unrolled fully"),
        (long.replace("#[unroll]", "#[unroll(1000000)]"), "give it a count of at most 1024"),
    ] {
        let outcome = run(&source);
        assert!(outcome.stderr.contains(told) && outcome.stderr.contains("--> src/main.rs:7"), "{}", outcome.stderr);
        assert!(outcome.success().starts_with(&format!("{:?}", [sum(0), sum(1)])));
    }
}

#[test]
fn only_the_hints_that_are_not_honoured_get_a_warning() {
    let project = optimised("hinted");
    project.write(
        "src/main.rs",
        r#"use warploom::prelude::*;

#[kernel(block = 32)]
fn loops(a: &[u32], n: usize, out: &[Slot<u32>]) {
    let mut sum = a[thread::index().x];
    #[unroll(4)]
    while sum % 7 != 0 { sum = a[sum as usize]; }
    #[unroll]
    for k in 0..n { sum ^= a[k]; }
    #[unroll(4)]
    for _ in 0..n { sum += warp::shuffle_xor(sum, 2); block::sync(); }
    #[unroll(2)]
    for _ in 0..a[thread::index().x] { sum += warp::shuffle_xor(sum, 1); }
    #[unroll]
    while sum % 5 != 0 { sum = a[sum as usize]; }
    out[thread::index().x].set(sum);
}

fn main() {
    assert!(loops::ptx("sm_75").unwrap().matches("barrier.sync").count() > 4);
}
"#,
    );
    let outcome = Outcome::of(&mut cargo(&project, "run"));
    let is_warned =
        |line: &u32| outcome.stderr.contains(&format!("src/main.rs:{line} in kernel `loops` could not be unrolled"));
    assert_eq!(Vec::from_iter((1..20).filter(is_warned)), [12, 14], "{}", outcome.stderr);
    outcome.success();
}

#[test]
fn unrolling_gives_way_to_a_budget() {
    let project = optimised("frugal");
    let source = r#"use warploom::prelude::*;

#[kernel(block = 32)]
fn sums(a: &[[u32; 12]], out: &[Slot<[u32; 12]>]) {
    let mut sums = [1u32; 12];
    for row in a.iter().skip(thread::index().x) {
        sums = std::array::from_fn(|k| sums[k].wrapping_mul(row[k]) ^ row[(k + 5) % 12]);
    }
    out[thread::index().x].set(sums);
}

fn main() {
    println!("{} {}", sums::resources("sm_75").unwrap().registers, sums::ptx("sm_75").unwrap().matches("ld.global").count());
}
"#;
    let measure = |source: &str| {
        project.write("src/main.rs", source);
        let printed = Outcome::of(&mut cargo(&project, "run")).success();
        <[u32; 2]>::try_from(Vec::from_iter(printed.split_whitespace().map(|word| word.parse().unwrap()))).unwrap()
    };
    let ([registers, loads], [fewer_registers, fewer_loads]) =
        (measure(source), measure(&source.replace("block = 32", "block = 32, max_registers = 32")));
    assert!(registers > 32 && fewer_registers <= 32 && fewer_loads < loads, "{registers} {loads} {fewer_loads}");
}

#[test]
fn a_slow_kernel_is_named_while_it_compiles() {
    let project = Project::new(SCRATCH, "slow");
    project.write("src/main.rs", PROGRAM);
    // This ptxas works only once the warning has been seen, and fails after a minute without.
    let go = project.path("go");
    let wait = format!("for i in $(seq 600); do [ \"$1\" = --version -o -f {go:?} ] || sleep 0.1; done");
    let slow =
        script(&project, "ptxas", &format!("{wait}; [ \"$1\" = --version -o -f {go:?} ] && exec {:?} \"$@\"", ptxas()));
    let mut build = cargo(&project, "build").env("WARPLOOM_PTXAS", slow).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(build.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "warning: kernel `windows` (src/main.rs:4) takes over 30 seconds to compile"));
    project.write("go", "");
    let rest = Vec::from_iter(lines);
    assert!(build.wait().unwrap().success(), "{rest:?}");
}
