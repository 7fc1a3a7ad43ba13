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

#[test]
fn only_the_stated_share_of_outliers_passes() {
    let bench = rehearsal();
    let passes = |values| {
        let race = bench.race("four".into(), Work::Bytes(16), 4).outliers(0.25).ours(None, writes(values));
        race.run(Tolerance::EXACT, |i| i as f64).is_ok()
    };
    assert!(passes(&[0.0, 9.0, 2.0, 3.0]));
    assert!(!passes(&[0.0, 9.0, 9.0, 3.0]));
    assert!(!passes(&[0.0, 1.0, 2.0]), "an element that was not written is no outlier");
}

#[test]
fn our_kernel_is_timed_alone_from_a_fresh_output() -> Result<()> {
    let bench = Bench::timed_alone(rehearsal().gpu, 2)?;
    let initial = bench.gpu.upload(&[7u32])?;
    let race = bench.race("one".into(), Work::Bytes(4), 1).updating(&initial).ours(None, |out| {
        assert_eq!(out.to_vec()?, [7]);
        Ok(out.fill(8)?)
    });
    race.witness(|_| panic!("only ours is entered")).run(Tolerance::EXACT, |_| 8.0).map(drop)
}
