//! Times several launches, interleaved, by the device's clock.

use super::Bench;
use anyhow::Result;
use warploom::{Event, clock, prelude::*};

const WARM_UP_ROUNDS: usize = 4;
/// More than the host takes to queue a launch and an event.
const HOST_MICROSECONDS: u32 = 30;

#[kernel(block = 1)]
fn pause(microseconds: u32) {
    let start = clock::nanoseconds();
    while clock::nanoseconds().wrapping_sub(start) < 1000 * u64::from(microseconds) {}
}

/// The times of one thing, in seconds.
#[derive(Clone)]
pub(super) struct Times(Vec<f64>);

impl Times {
    pub(super) fn median(&self) -> f64 {
        self.quartile(2)
    }

    /// The range of the middle half, as a share of the median.
    pub(super) fn spread(&self) -> f64 {
        (self.quartile(3) - self.quartile(1)) / self.median()
    }

    fn quartile(&self, which: usize) -> f64 {
        self.0[(self.0.len() - 1) * which / 4]
    }
}

/// Times `launch(0)` to `launch(count - 1)`, or nothing if the bench has no rounds. A launch that first queues
/// work which must not be timed returns an event from after that work.
///
/// Nothing waits until all is queued, so the host runs ahead and no time includes its share of a launch. The order
/// reverses each round, so that neither a drifting clock nor what is left in the cache favours anyone.
pub(super) fn interleaved(
    bench: &Bench,
    count: usize,
    mut launch: impl FnMut(usize) -> Result<Option<Event>>,
) -> Result<Vec<Times>> {
    if bench.rounds == 0 {
        return Ok(Vec::new());
    }
    let round = |number: usize| (0..count).map(move |i| if number.is_multiple_of(2) { i } else { count - 1 - i });
    (0..WARM_UP_ROUNDS).flat_map(round).try_for_each(|which| launch(which).map(drop))?;
    let order: Vec<usize> = (0..bench.rounds).flat_map(round).collect();
    // Or the GPU would catch up with the host when the launches are short.
    pause::launch(&bench.stream, Grid::blocks(1), order.len() as u32 * HOST_MICROSECONDS)?;
    (0..count).try_for_each(|which| launch(which).map(drop))?;
    let (mut events, mut starts) = (vec![bench.stream.record()?], Vec::new());
    for &which in &order {
        starts.push(launch(which)?);
        events.push(bench.stream.record()?);
    }
    bench.stream.sync()?;
    let mut times = vec![Times(Vec::new()); count];
    for ((&which, around), start) in order.iter().zip(events.windows(2)).zip(&starts) {
        times[which].0.push(around[1].since(start.as_ref().unwrap_or(&around[0]))?.as_secs_f64());
    }
    times.iter_mut().for_each(|times| times.0.sort_by(f64::total_cmp));
    Ok(times)
}

impl Bench {
    /// The median seconds of `launch(0)` to `launch(count - 1)`, timed as in a race, to find a rival's best setting.
    pub(crate) fn medians(&self, count: usize, mut launch: impl FnMut(usize) -> Result<()>) -> Result<Vec<f64>> {
        Ok(interleaved(self, count, |which| launch(which).map(|()| None))?.iter().map(Times::median).collect())
    }
}
