//! The harness refuses a wrong output, whoever wrote it.

use crate::rehearsal;
use anyhow::Result;
use benchmarks::harness::{Bench, Nvcc, Tolerance, Work};
use warploom::Span;

fn writes(values: &'static [f32]) -> impl FnMut(&mut Span<f32>) -> Result<()> {
    move |out| Ok(out[..values.len()].write(values)?)
}

/// Why a race to write `[0, 1, 2]` fails.
fn failure(first: &'static [f32], second: &'static [f32]) -> Option<String> {
    let bench = rehearsal();
    let race = bench.race("three".into(), Work::Bytes(12), 3).ours(None, writes(first)).witness(writes(second));
    race.run(Tolerance::absolute(0.1), |i| i as f64).err().map(|error| format!("{error:#}"))
}

#[test]
fn only_values_within_the_tolerance_pass() {
    assert_eq!(failure(&[0.0, 1.05, 2.0], &[0.0, 0.95, 2.0]), None);
    assert_eq!(failure(&[0.0, 1.25, 2.0], &[]).unwrap(), "the kernel failed: element 1 is 1.25, and the CPU has 1");
}

#[test]
fn an_entrant_cannot_pass_on_what_the_one_before_wrote() {
    let failure = failure(&[0.0, 1.0, 2.0], &[0.0, 1.0]).unwrap();
    assert_eq!(failure, "the witness failed: element 2 is NaN, and the CPU has 2");
}

#[test]
fn a_wrong_element_outside_the_sample_is_found_by_comparing_entrants() -> Result<()> {
    let bench = Bench::timed(rehearsal().gpu, Nvcc::new("sm_90", env!("CARGO_TARGET_TMPDIR").as_ref())?, 0)?;
    let race = bench.race("ones".into(), Work::Bytes(0), 40_000).ours(None, |out| Ok(out.fill(1u32)?));
    let race = race.witness(|out| Ok(out.fill(1).and_then(|()| out[12_345..12_346].fill(2))?));
    let failure = format!("{:#}", race.run(Tolerance::EXACT, |_| 1.0).err().unwrap());
    assert_eq!(failure, "the witness failed: element 12345 is [2.0], and the first entrant has [1.0]");
    Ok(())
}
