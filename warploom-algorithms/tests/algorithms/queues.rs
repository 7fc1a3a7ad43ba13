//! The forms that do not wait: on streams, and in graphs.

use crate::{inclusive, same};
use fastrand::Rng;
use warploom::{Device, Queue, Result};
use warploom_algorithms::prelude::*;

#[test]
fn a_pipeline_gives_the_same_on_streams_and_in_every_replay() -> Result<()> {
    const LEN: usize = 20_000;
    let (gpu, mut rng) = (Device::open()?, Rng::with_seed(1));
    let (mut values, mut sums, mut negative) = (gpu.zeros::<i32>(LEN)?, gpu.zeros(LEN)?, gpu.zeros(100)?);
    let (mut count, mut total) = (gpu.zeros(1)?, gpu.zeros(1)?);
    let (first, second, mut graph) = (gpu.stream()?, gpu.stream()?, None);
    for round in 0..3 {
        let mut expected = Vec::from_iter((0..LEN).map(|_| rng.i32(-999..999)));
        values.write(&expected)?;
        let mut pipeline = |first: &dyn Queue, second: &dyn Queue| {
            values.sort_on(first)?;
            values.gpu_iter().inclusive_scan_into(second, |a, b| a + b, &mut sums)?;
            values.gpu_iter().filter(|&x| x < 0).collect_into(first, &mut negative, &mut count)?;
            sums.gpu_iter().sum_into(first, &mut total)
        };
        match &graph {
            _ if round == 0 => pipeline(&first, &second)?,
            None => graph.insert(gpu.capture(|graph| pipeline(graph, graph))?).replay(&first)?,
            Some(graph) => graph.replay(&second)?,
        }
        expected.sort();
        let scanned = inclusive(expected.iter().copied(), |a, b| a + b);
        same(&total, [scanned.iter().fold(0, |a: i32, &b| a.wrapping_add(b))]);
        same(&sums, scanned);
        // A short output gets what fits, and the count is of all.
        same(&negative, expected[..100].iter().copied());
        same(&count, [expected.partition_point(|&x| x < 0)]);
    }
    Ok(())
}
