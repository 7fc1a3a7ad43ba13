//! Dependencies' functions that are not `#[inline]`, and a crash in LLVM.

use test_project::{Outcome, Project};

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// The simulator is built again for it, which is quicker unoptimised. `libm` stands for a release build's crates.
const LTO: &str = r#"
[profile.lto]
inherits = "dev"
lto = "thin"

[profile.lto.package.gpu-sim]
opt-level = 0

[profile.lto.package.libm]
opt-level = 3
"#;

/// A project that depends on `helpers`, and on the `others`.
fn project(name: &str, main: &str, others: &str) -> Project {
    let project = Project::new(SCRATCH, name);
    project.add_dependency("helpers", include_str!("sources/helpers.rs"));
    project.write("Cargo.toml", &format!("{}{others}\n{LTO}", project.read("Cargo.toml")));
    project.write("src/main.rs", main);
    project
}

#[test]
fn with_lto_they_run_wrap_and_panic() {
    let others = "glam = '0.30'\nlibm = '0.2'";
    let project = project("lto-runs", include_str!("sources/runs.rs"), others);
    let printed = Outcome::of(project.cargo("run").arg("--profile=lto")).success();
    let panics: Vec<_> = printed.lines().filter_map(|line| Some(line.split_once(" panicked at ")?.1)).collect();
    let thread = "block (0, 0, 0), thread (0, 0, 0)";
    let line = |source: &str, text| source.lines().position(|line| line.contains(text)).unwrap() + 1;
    let inside = line(include_str!("sources/helpers.rs"), "PRIMES[index]");
    let outside = line(include_str!("sources/runs.rs"), "helpers::even(");
    let expected = [
        format!("helpers/src/lib.rs:{inside}, {thread}: index out of bounds: the len is 4 but the index is 7"),
        format!("src/main.rs:{outside}, {thread}: 7 is odd"),
    ];
    assert!(panics.len() == 2 && panics.iter().zip(expected).all(|(said, end)| said.ends_with(&end)), "{printed}");
}

#[test]
fn with_lto_assembly_and_barriers_in_them_are_refused() {
    let main = "#[warploom::kernel(arch = \"sm_75\")]
        fn stamped(out: &[warploom::Slot<u32>]) { out[0].update(helpers::stamp) }
        #[warploom::kernel(arch = \"sm_75\")]
        fn wait() { helpers::wait() }
        fn main() {}";
    let said = Outcome::of(project("lto-refuses", main, "").cargo("build").arg("--profile=lto")).failure("error");
    let cpu = if cfg!(target_arch = "aarch64") { "Arm" } else { "x86" };
    let assembly = format!("kernel `stamped` reaches {cpu} assembly");
    for told in [
        &assembly,
        "`stamp` (from `helpers`) calls `ticks`",
        "`ticks` (from `helpers`) does so",
        "kernel `wait` reaches a barrier",
    ] {
        assert!(said.contains(told), "{said}");
    }
}

#[test]
fn without_their_ir_the_error_names_the_function_and_both_fixes() {
    let main = "#[warploom::kernel(arch = \"sm_75\")]
        fn hashed(out: &[warploom::Slot<u32>]) { out[0].set(helpers::hash(out[1].get())) }
        fn main() {}";
    let said = Outcome::of(&mut project("no-lto", main, "").cargo("build")).failure("calls `helpers::hash`");
    for told in ["src/main.rs:2", "`#[inline]`", "-Cembed-bitcode=yes"] {
        assert!(said.contains(told), "{said}");
    }
}

/// LLVM ends the process when it is told to start from a pass that it does not have.
#[test]
fn a_crash_in_llvm_is_our_bug_and_leaves_a_reproducer() {
    let project = Project::new(SCRATCH, "crash");
    project.write("src/main.rs", "#[warploom::kernel(arch = \"sm_75\")] fn innocent() {} fn main() {}");
    let build = Outcome::of(project.cargo("build").env("WARPLOOM_LLVM_ARGS", "-start-after=no-such-pass"));
    let said = build.failure("this is a bug in Warploom, not in your code");
    assert!(said.contains("kernel `innocent` (src/main.rs:1) for sm_75") && !said.contains("LLVM"), "{said}");
    let folder = said.split_once("saved in ").and_then(|(_, rest)| rest.split_once("; please")).unwrap().0;
    assert!(std::fs::read(format!("{folder}/input.bc")).unwrap().starts_with(b"BC"));
    assert!(std::fs::read_to_string(format!("{folder}/log.txt")).unwrap().contains("no-such-pass"));
}
