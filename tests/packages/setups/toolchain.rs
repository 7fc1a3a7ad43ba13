//! LLVM is needed only to compile a kernel, and a toolchain that cannot gets one clear error.

use crate::{SCRATCH, cargo, run};
use std::path::{Path, PathBuf};
use test_project::{Outcome, Project};

const KERNELS: &str = "#[warploom::kernel] pub fn one() {}\n#[warploom::kernel] pub fn two() {}";

fn with_kernels(name: &str) -> Project {
    let project = Project::new(SCRATCH, name);
    project.write("src/lib.rs", KERNELS);
    project
}

#[test]
fn the_macros_load_without_llvm() {
    let messages = run(&with_kernels("symbols"), "check --message-format=json").success();
    let library = messages.split('"').find(|word| word.contains("libgpu_macros") && word.ends_with(".so")).unwrap();
    let dynamic = Outcome::of(std::process::Command::new("readelf").args(["-W", "--dynamic", "--dyn-syms", library]));
    let dynamic = dynamic.success();
    assert!(dynamic.contains("libc.so") && dynamic.contains("dlopen"), "{dynamic}");
    assert_eq!(dynamic.lines().find(|line| line.contains("LLVM")), None);
}

/// A library with the functions by which LLVM is recognised, and no others.
fn mock_llvm(project: &Project, name: &str, major: u32, more: &str) -> String {
    project
        .write(&format!("{name}.c"), &format!("void LLVMGetVersion(unsigned *major) {{ *major = {major}; }} {more}"));
    Outcome::of(project.command("cc").args(["-shared", "-fPIC", &format!("{name}.c"), "-o", name])).success();
    project.path(name).display().to_string()
}

#[test]
fn an_unusable_llvm_fails_a_build_once_and_never_a_check() {
    const NVPTX: &str = "void LLVMInitializeNVPTXTarget() {}";
    let project = with_kernels("bad-llvm");
    let with = |line, llvm: &str| Outcome::of(cargo(&project, line).env("WARPLOOM_LLVM", llvm));
    // So that each failure below also shows that cargo watches the variable.
    run(&project, "build").success();
    let takes_nothing = format!("{NVPTX} void LLVMParseCommandLineOptions() {{}}");
    for (llvm, told) in [
        ("missing.so".into(), "missing.so, which does not exist"),
        ("src".into(), "is not a file"),
        ("Cargo.toml".into(), "is not a shared library"),
        (mock_llvm(&project, "old", 20, NVPTX), "is LLVM 20, older than"),
        (mock_llvm(&project, "x86", 99, ""), "without the NVPTX back end"),
        (mock_llvm(&project, "changed", 99, NVPTX), "lacks the function `LLVMParseCommandLineOptions`"),
        (mock_llvm(&project, "deaf", 99, &takes_nothing), "rejects the option"),
        (mock_llvm(&project, "crashing", 99, "__attribute__((constructor)) void f() { __builtin_trap(); }"), "SIG"),
    ] {
        let said = with("build", &llvm).failure(told);
        assert!(said.contains("WARPLOOM_LLVM") && said.contains("due to 1 previous error"), "{said}");
        assert_eq!(said.matches("= help").count(), 1, "{said}");
    }
    for line in ["check", "doc --no-deps"] {
        with(line, "missing.so").success();
    }
}

#[test]
fn an_option_that_llvm_rejects_is_named() {
    let project = with_kernels("bad-option");
    for option in ["-no-such-option", "-unroll-threshold=many"] {
        let said = Outcome::of(cargo(&project, "build").env("WARPLOOM_LLVM_ARGS", option)).failure("rejects");
        assert!(said.contains(&format!("`{option}`")) && said.contains("correct WARPLOOM_LLVM_ARGS"), "{said}");
    }
}

fn real_llvm() -> PathBuf {
    let rustc = gpu_toolkit::rustc::Rustc::examine(&Path::new(env!("CARGO")).with_file_name("rustc")).unwrap();
    gpu_toolkit::llvm::find(&rustc).unwrap()
}

/// The toolchain's own LLVM, under a version that is not out yet. What it does not define itself is found in the real
/// one.
fn future_llvm(project: &Project, more: &str) -> String {
    let real = real_llvm();
    project.write("future.c", &format!("{}{more}", include_str!("sources/future_llvm.c")));
    let mut cc = project.command("cc");
    cc.args(["-shared", "-fPIC", "future.c", "-o", "future.so", "-Wl,--no-as-needed"]).arg(&real);
    cc.arg("-Xlinker").arg(format!("-rpath={}", real.with_file_name("").display()));
    Outcome::of(&mut cc).success();
    project.path("future.so").display().to_string()
}

#[test]
fn a_newer_llvm_is_tried_and_gets_one_warning() {
    let project = crate::with_library("future-llvm", include_str!("sources/program.rs"));
    let outcome = Outcome::of(cargo(&project, "run").env("WARPLOOM_LLVM", future_llvm(&project, "")));
    let said = outcome.stderr.clone();
    outcome.success();
    assert_eq!(said.matches("LLVM 99 is newer than this Warploom").count(), 1, "{said}");
    assert!(said.contains("it passed Warploom's self-check\n"), "{said}");
}

#[test]
fn a_newer_llvm_that_fails_the_trial_is_refused() {
    let project = with_kernels("broken-llvm");
    let renumbered = "unsigned LLVMGetInstructionOpcode(void *instruction) {
        unsigned opcode = REAL(unsigned (*)(void *), LLVMGetInstructionOpcode)(instruction);
        return opcode == 28 ? 1000 : opcode; /* store */
    }";
    let outcome = Outcome::of(cargo(&project, "build").env("WARPLOOM_LLVM", future_llvm(&project, renumbered)));
    let said = outcome.failure("a trial kernel does not compile");
    assert!(said.contains("unset WARPLOOM_LLVM") && said.contains("due to 1 previous error"), "{said}");
}

#[test]
fn panics_that_the_trial_misreads_keep_their_line() {
    let project = Project::new(SCRATCH, "new-panics");
    let source = "use warploom::prelude::*;
        #[kernel]
        fn small(x: u32) { assert!(x < 5, \"{x} is too large\") }
        fn main() {
            let gpu = Device::open().unwrap();
            println!(\"{}\", small::launch(&gpu, Grid::cover(1), 4242).and_then(|()| gpu.sync()).unwrap_err());
        }";
    project.write("src/main.rs", source);
    let garbles_the_trials_format = "const char *LLVMGetAsString(void *constant, size_t *length) {
        char *text = (char *)REAL(const char *(*)(void *, size_t *), LLVMGetAsString)(constant, length);
        return memmem(text, *length, \"lane \", 5) ? memset(malloc(*length), 0xff, *length) : text;
    }";
    let llvm = future_llvm(&project, garbles_the_trials_format);
    let outcome = Outcome::of(cargo(&project, "run").env("WARPLOOM_LLVM", llvm));
    assert!(outcome.stderr.contains("panics will not show their values"), "{}", outcome.stderr);
    let panic = outcome.success();
    assert!(panic.contains("src/main.rs:3") && !panic.contains("4242"), "{panic}");
}

#[test]
fn another_llvm_of_rustcs_own_version_works() {
    let project = crate::with_library("second-llvm", include_str!("sources/program.rs"));
    // To the loader, a copy is another library with the same symbols.
    std::fs::copy(real_llvm(), project.path("copy.so")).unwrap();
    let mut run = cargo(&project, "run");
    run.env("WARPLOOM_LLVM", project.path("copy.so")).env("LD_LIBRARY_PATH", real_llvm().with_file_name(""));
    let outcome = Outcome::of(&mut run);
    std::fs::remove_file(project.path("copy.so")).unwrap();
    outcome.success();
}

/// It would run any `llvm-config` on the `PATH`, and fail with one whose LLVM has no headers.
#[test]
fn llvm_syss_build_script_looks_for_no_llvm() {
    let tree = run(&with_kernels("features"), "tree --package=llvm-sys --depth=0 --format={f}").success();
    assert!(tree.contains("disable-alltargets-init") && tree.contains("no-llvm-linking"), "{tree}");
}
