//! The same source gives the same kernels, whatever rustc is told.

use crate::{cargo, script, with_library};
use std::process::Command;
use test_project::{Outcome, Project};

/// What the program prints when built by `build`, a `cargo rustc`.
fn output(project: &Project, build: &mut Command) -> String {
    let messages = Outcome::of(build).success();
    let program = messages.rsplit("\"executable\":\"").next().unwrap().split('"').next().unwrap();
    Outcome::of(project.command(program).env("WARPLOOM_DEVICE", "sim")).success()
}

/// The results, the `cfg`, and the PTX.
fn parts(output: &str) -> Vec<&str> {
    output.splitn(3, '\n').collect()
}

#[test]
fn flags_change_the_cfg_in_both_passes_and_nothing_else() {
    let project = with_library("flags", include_str!("sources/program.rs"));
    let build = |flags: &str| cargo(&project, format!("rustc --bin flags --message-format=json -- {flags}").trim_end());
    let plain = output(&project, &mut build(""));
    let [results, "true true", ptx] = parts(&plain)[..] else { panic!("{plain}") };
    assert_eq!(results, "[151, 131]");
    assert_eq!(ptx.matches("barrier.sync").count(), 2, "{ptx}");

    let flags = "-Copt-level=2 -Cdebug-assertions=no -Cpanic=abort -Ctarget-cpu=native -Cstrip=symbols";
    let released = output(&project, &mut build(flags));
    assert_eq!(parts(&released), [results, "false false", ptx]);

    let small = output(&project, &mut build("-Copt-level=z -Cdebug-assertions=no -Clink-dead-code"));
    assert_eq!(parts(&small), [results, "false true", ptx]);

    // The wrapper hands rustc its arguments in a file, as cargo does when they are many.
    let wrapper = r#"rustc=$1; shift; printf '%s\n' "$@" > "$0.$$"; exec "$rustc" "@$0.$$""#;
    let mut covered = build("-Cinstrument-coverage --remap-path-prefix=src=/elsewhere");
    let covered = output(&project, covered.env("RUSTC_WRAPPER", script(&project, "wrapper", wrapper)));
    assert_eq!(parts(&covered)[..2], [results, "true true"]);
    assert!(covered.contains("/elsewhere/main.rs"), "{covered}");
    let mut files = std::fs::read_dir(project.path("")).unwrap().map(|file| file.unwrap().file_name());
    assert!(files.any(|name| name.to_string_lossy().ends_with(".profraw")));
}
