//! Kernels in every kind of target, and in dependencies.

use crate::{SCRATCH, cargo, run, with_library};
use test_project::{Outcome, Project};

const PROGRAM: &str = include_str!("sources/program.rs");

#[test]
fn kernels_run_from_libraries_tests_and_doctests() {
    let project = with_library("places", "");
    std::fs::remove_file(project.path("src/main.rs")).unwrap();
    project.edit("Cargo.toml", "[dependencies]", "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n\n[dependencies]");
    project.write("src/lib.rs", include_str!("sources/instances.rs"));
    project.write("tests/loader.rs", include_str!("sources/loader.rs"));

    let report = run(&project, "test").success();
    let passed = |count| report.matches(&format!("ok. {count} passed")).count();
    assert_eq!((passed(1), passed(2)), (2, 1), "{report}");
    let report = run(&project, "test --doc --package places-library").success();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[test]
fn kernels_run_from_a_bench_in_edition_2018() {
    let project = Project::new(SCRATCH, "old-bench");
    project.edit("Cargo.toml", "\"2024\"", "\"2018\"");
    project.edit("Cargo.toml", "[workspace]", "[workspace]\nresolver = \"3\"");
    project.write("benches/old.rs", include_str!("sources/edition_2018.rs"));
    assert!(run(&project, "test --benches").success().contains("ok. 1 passed"));
}

#[test]
fn the_error_for_a_missing_instance_says_what_to_write() {
    let main = "fn main() -> warploom::Result<()> {
        let gpu = warploom::Device::open()?;
        library::map::launch(&gpu, warploom::Grid::cover(1), |x: u8| x, &mut gpu.zeros(1)?)
    }";
    let project = with_library("forgetful", main);
    let said = run(&project, "run").failure("warploom::instantiate!();");
    assert!(said.contains("kernel `map`"), "{said}");
    project.edit("src/main.rs", "fn main", "warploom::instantiate!();\nfn main");
    run(&project, "run").success();
}

#[test]
fn each_crate_that_launches_a_library_kernel_must_compile_it_or_not_link() {
    const LAUNCH: &str = "pub fn launch() {
        library::call::launch(&warploom::Device::open().unwrap(), warploom::Grid::blocks(1), || {}).unwrap();
    }";
    const INSTANTIATE: &str = "warploom::instantiate!();";
    let project = with_library("linked", "");
    for (in_library, in_program) in [(INSTANTIATE, ""), ("", INSTANTIATE), (INSTANTIATE, INSTANTIATE)] {
        project.write("src/lib.rs", &format!("{in_library}\n{LAUNCH}"));
        project.write("src/main.rs", &format!("{in_program}\n{LAUNCH}\nfn main() {{ launch(); linked::launch() }}"));
        if in_library == in_program {
            run(&project, "run").success();
            run(&project, "rustc --bin linked -- -Copt-level=2 -Ccodegen-units=16").success();
        } else {
            run(&project, "build").failure("must have the line `warploom::instantiate!();`");
        }
    }
}

#[test]
fn a_dependencys_immutable_table_needs_no_bitcode() {
    let project = Project::new(SCRATCH, "tabled");
    project.add_dependency("tables", "pub static SQUARES: [u16; 4] = [0, 1, 4, 9]; pub static mut LAST: u16 = 3;");
    let main = r#"use warploom::prelude::*;
        #[kernel]
        fn look_up(mut out: Output<u16>) { out.iter_mut().for_each(|(i, out)| *out = tables::SQUARES[i]) }
        fn main() -> warploom::Result<()> {
            let mut out = Device::open()?.zeros(4)?;
            look_up::launch(&out.device(), Grid::cover(4), &mut out)?;
            Ok(println!("{:?}", out.to_vec()?))
        }"#;
    project.write("src/main.rs", main);
    assert!(run(&project, "run").success().contains("[0, 1, 4, 9]"));
    project.edit("src/main.rs", "tables::SQUARES[i]", "unsafe { tables::LAST } + i as u16");
    run(&project, "build").failure("reads `tables::LAST`");
}

#[test]
fn assertions_show_their_values_when_a_dependency_has_the_like() {
    let project = Project::new(SCRATCH, "shared-assertions");
    project.add_dependency("asserts", "pub fn equal(a: i16, b: f32) { assert_eq!(a, 1); assert_eq!(b, 1.0); }");
    project.write("src/main.rs", include_str!("sources/shared_assertions.rs"));
    let said = run(&project, "run").success();
    assert!(said.contains("`left != right` failed: with -3\n  left: 0.5\n right: 0.5\n"), "{said}");
    assert!(said.contains("`left == right` failed\n  left: -3\n right: 1\n"), "{said}");
}

#[test]
fn no_nvidia_software_is_needed_but_for_ones_own_register_budgets() {
    let project = with_library("bare", PROGRAM);
    let bare = || Outcome::of(cargo(&project, "run").env("WARPLOOM_PTXAS", "none").env("WARPLOOM_LIBDEVICE", "none"));
    assert!(bare().success().starts_with("[151, 131]"));
    project.edit("src/main.rs", "block = 2", "block = 2, max_registers = 64");
    bare().failure("cargo warploom setup");
}

#[test]
fn check_clippy_and_doc_are_quiet_and_compile_no_kernel() {
    let project = with_library("quiet", PROGRAM);
    // As a member, the library is linted too.
    project.edit("Cargo.toml", "exclude", "members");
    for line in ["check --workspace", "clippy --workspace", "doc --workspace --no-deps"] {
        // Compiling any kernel would now fail.
        let outcome = Outcome::of(cargo(&project, line).env("WARPLOOM_ARCH", "sm_0"));
        assert!(outcome.code == Some(0) && !outcome.stderr.contains("warning: `quiet"), "{line}: {}", outcome.stderr);
    }
    Outcome::of(cargo(&project, "build").env("WARPLOOM_ARCH", "sm_0")).failure("unknown architecture `sm_0`");
}
