//! Budgets under `cargo build`, where a test needs more than one build or another environment than trybuild's.

use crate::{SCRATCH, TOOL};
use test_project::{Outcome, Project};

const BUDGETED: &str = "
use warploom::prelude::*;

#[kernel(max_registers = 32)]
pub fn fill(output: &[Slot<u32>]) {
    output[0].set(7);
}
";

#[test]
fn without_ptxas_a_budget_fails_its_own_package() {
    let project = Project::new(SCRATCH, "own_budget");
    let build = || Outcome::of(project.cargo("build").env("WARPLOOM_PTXAS", "none"));
    project.write("src/lib.rs", BUDGETED);
    let errors = build().failure("run `cargo warploom setup`");
    assert_eq!(errors.matches("cannot be checked").count(), 1, "{errors}");

    // Shared memory is counted without it.
    let shared =
        BUDGETED.replace("output[0].set(7)", "#[shared] let s: u32; s.set(7); block::sync(); output[0].set(s.get())");
    project.write("src/lib.rs", &shared.replace("max_registers = 32", "max_shared = 3"));
    build().failure("uses 4 bytes of shared memory");

    project.write("src/lib.rs", BUDGETED);
    Outcome::of(project.cargo("build").env("WARPLOOM_PTXAS", "/gone/ptxas")).failure("correct or unset WARPLOOM_PTXAS");
}

#[test]
fn without_ptxas_a_dependency_builds_and_runs() {
    let project = Project::new(SCRATCH, "borrowed_budget");
    project.add_dependency("budgeted", BUDGETED);
    let main = r#"
        fn main() -> warploom::Result<()> {
            assert!(budgeted::fill::resources("sm_90").is_none());
            let gpu = warploom::Device::open()?;
            let mut output = gpu.zeros::<u32>(1)?;
            budgeted::fill::launch(&gpu, warploom::Grid::blocks(1), &mut output)?;
            print!("{:?}", output.to_vec()?);
            Ok(())
        }"#;
    project.write("src/main.rs", main);
    project.write("budgeted/src/lib.rs", &BUDGETED.replace("max_registers", "block = 1, max_registers"));
    assert_eq!(Outcome::of(project.cargo("run").env("WARPLOOM_PTXAS", "none")).success(), "[7]");

    let save = || project.command(TOOL);
    let arguments = ["report", "--save", "baseline.json"];
    Outcome::of(save().args(arguments).env("WARPLOOM_PTXAS", "none")).failure("was built for sm_75 without ptxas");
    Outcome::of(save().args(arguments)).success();
}

#[test]
fn the_registers_that_an_error_asks_for_are_exactly_enough() {
    let project = Project::new(SCRATCH, "advice");
    project.write("src/workload.rs", include_str!("../../../tests/behaviour/budgets/workload.rs"));
    let build = |registers: u32| {
        let kernel = format!(
            "#[warploom::kernel(arch = \"sm_80\", max_registers = {registers})]
             fn busy(data: &[warploom::Slot<f32>], rounds: u32) {{ workload::churn::<48>(data, rounds) }}"
        );
        project.write("src/lib.rs", &format!("mod workload;\n{kernel}"));
        Outcome::of(&mut project.cargo("build"))
    };
    let errors = build(24).failure("`max_registers` allows 24");
    let needed: u32 = errors.split("needs ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok()).unwrap();
    build(needed - 1).failure(&format!("needs {needed} registers"));
    build(needed).success();
}
