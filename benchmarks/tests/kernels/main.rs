//! The benchmark's kernels at small sizes against the CPU, on whichever device `WARPLOOM_DEVICE` chooses.

mod code;
mod library;
mod verification;

use benchmarks::harness::{Bench, Program};
use benchmarks::{Case, cases};
use warploom::Device;

warploom::instantiate!();

fn rehearsal() -> Bench {
    Bench::rehearsal(Device::open().expect("there is always the simulator")).expect("a new device makes a stream")
}

fn is_pair(case: &Case) -> bool {
    matches!(case.needs, Some(Program::Pair { .. }))
}

#[test]
fn every_tuned_case_agrees_with_the_cpu() {
    assert_agree(cases().filter(|case| !is_pair(case)));
}

#[test]
fn every_pair_agrees_with_the_cpu() {
    assert_agree(cases().filter(|case| is_pair(case)));
}

fn assert_agree(cases: impl Iterator<Item = &'static Case>) {
    let failure = |case: &Case| Some(format!("{}: {:#}", case.name, (case.run)(&rehearsal()).err()?));
    let failures: Vec<String> = cases.filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
