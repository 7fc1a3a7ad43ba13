//! Each mistake is reported once, on its own line, and causes no others.

use crate::{SCRATCH, run};
use test_project::Project;

/// Builds `source`, in which the lines that should have an error end in `// error: ` and some of its words.
#[track_caller]
fn expect(name: &str, source: &str) {
    let project = Project::new(SCRATCH, name);
    project.write("src/main.rs", source);
    let said = run(&project, "build --message-format=short").failure("error");
    let expected: Vec<_> =
        source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("// error: ")?.1))).collect();
    let reported: Vec<_> = said.lines().filter(|line| line.starts_with("src/") && !line.contains(": note: ")).collect();
    for (line, words) in &expected {
        let is_it = |report: &&str| report.starts_with(&format!("src/main.rs:{line}:")) && report.contains(words);
        assert!(reported.iter().any(is_it), "no {words:?} on line {line}:\n{said}");
    }
    assert_eq!(reported.len(), expected.len(), "{said}");
}

#[test]
fn type_errors_appear_once() {
    expect("type-errors", include_str!("sources/type_errors.rs"));
    expect("unknown-names", include_str!("sources/unknown_names.rs"));
}

#[test]
fn macro_errors_cause_no_cascade() {
    expect("macro-errors", include_str!("sources/macro_errors.rs"));
}

#[test]
fn a_syntax_error_in_a_kernel_appears_once() {
    let source = "#[warploom::kernel]
        fn broken(x: u32) {
            let _ = x +; // error: expected expression
        }
        fn main() { let _ = broken::ptx(\"sm_75\"); }";
    expect("syntax-error", source);
}

#[test]
fn a_constant_that_fails_only_in_a_kernels_code_appears_once() {
    let source = "fn half<const N: usize>() -> usize {
            const { assert!(N % 2 == 0, \"odd\") }; // error: odd
            N / 2
        }
        #[warploom::kernel]
        fn halve(out: &[warploom::Slot<usize>]) { out[0].set(half::<3>()) }
        fn main() {}";
    expect("late-error", source);
}

#[test]
fn instances_do_not_repeat_an_error() {
    let source = "#[warploom::kernel]
        fn boxed<T: warploom::Pod>(out: &[warploom::Slot<T>]) {
            out[0].set(*std::hint::black_box(Box::new(out[1].get()))); // error: kernel `boxed
        }
        fn main() { let _ = (boxed::ptx::<u8>(\"sm_75\"), boxed::ptx::<u16>(\"sm_75\")); }";
    expect("instance-errors", source);
}

#[test]
fn a_failure_of_the_device_pass_alone_still_shows() {
    let project = Project::new(SCRATCH, "device-only");
    let source = "const _: [(); 0] = [(); option_env!(\"WARPLOOM_DEVICE_PASS\").is_some() as usize];
        #[warploom::kernel]
        fn empty() {}
        fn main() {}";
    project.write("src/main.rs", source);
    let said = run(&project, "build").failure("did not compile for the GPU");
    assert!(said.contains("mismatched types"), "{said}");
}
