//! The warning for barriers that threads reach unevenly, against the simulator's verdict on the same kernels.

use crate::{SCRATCH, run};
use test_project::Project;

const SOURCE: &str = include_str!("sources/uneven_barriers.rs");

#[test]
fn planted_faults_are_found_and_correct_kernels_are_left_alone() {
    let project = Project::new(SCRATCH, "uneven-barriers");
    project.write("src/main.rs", SOURCE);
    let outcome = run(&project, "run");
    let (said, verdicts) = (outcome.stderr.clone(), outcome.success());
    let is_warned = |name: &str| said.contains(&format!("kernel `{name}` reaches"));
    let verdicts = Vec::from_iter(verdicts.lines().map(|line| line.split_once(' ').unwrap()));
    for &(name, verdict) in &verdicts {
        assert_eq!(verdict == "uneven", !name.starts_with("even_"), "the simulator finds `{name}` {verdict}");
        assert!(name.starts_with("fault_") || !is_warned(name), "{name}:\n{said}");
    }
    let faults = Vec::from_iter(verdicts.iter().map(|&(name, _)| name).filter(|name| name.starts_with("fault_")));
    assert!(faults.len() >= 40);
    // The search follows no float.
    assert_eq!(Vec::from_iter(faults.into_iter().filter(|name| !is_warned(name))), ["fault_float"]);
}

#[test]
fn the_warning_names_the_lines_the_threads_and_the_arguments() {
    let project = Project::new(SCRATCH, "uneven-barrier-levels");
    let source = "#![forbid(warnings, deprecated)]
        use warploom::prelude::*;
        #[kernel(block = 256)]
        fn early(n: usize) {
            if thread::global_index().x >= n { return }
            block::sync();
        }
        fn main() {}";
    project.write("src/main.rs", source);
    let outcome = run(&project, "build");
    let told = [
        "`block::sync`",
        "src/main.rs:6",
        "branch at src/main.rs:5",
        "thread 0",
        "thread 100",
        "certain arguments, as when `n` is 100",
    ];
    assert!(told.iter().all(|words| outcome.stderr.contains(words)), "{}", outcome.stderr);
    outcome.success();
    assert!(run(&project, "build").stderr.contains("unevenly"), "a build with nothing to do repeats it");

    project.edit("src/main.rs", "block = 256", r#"deny = "uneven_barriers""#);
    run(&project, "build").failure("error: kernel `early` reaches the barrier in `block::sync` unevenly");
    project.edit("src/main.rs", "deny = ", "allow = ");
    let outcome = run(&project, "build");
    assert!(outcome.code == Some(0) && !outcome.stderr.contains("unevenly"), "{}", outcome.stderr);
    project.edit("src/main.rs", "uneven_barriers", "races");
    run(&project, "build").failure("the only one is `\"uneven_barriers\"`");
}
