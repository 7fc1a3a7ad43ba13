//! The benchmark's kernels at small sizes against the CPU, on whichever device `WARPLOOM_DEVICE` chooses.

mod bf16_gemm;
mod code;
mod library;
mod verification;

use benchmarks::harness::Bench;
use warploom::Device;

warploom::instantiate!();

fn rehearsal() -> Bench {
    Bench::rehearsal(Device::open().expect("there is always the simulator")).expect("a new device makes a stream")
}

#[test]
fn every_case_agrees_with_the_cpu() {
    let failure = |case: &benchmarks::Case| Some(format!("{}: {:#}", case.name, (case.run)(&rehearsal()).err()?));
    let failures: Vec<String> = benchmarks::CASES.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
