//! Times several things in turn by the device's clock.

use super::Bench;
use anyhow::Result;

const WARM_UP_ROUNDS: usize = 4;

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

/// Times `launch(0)` to `launch(count - 1)`, or nothing if the bench has no rounds.
///
/// Nothing waits until all is queued, so the host runs ahead and no time includes its share of a launch. The order
/// reverses each round, so that neither a drifting clock nor what is left in the cache favours anyone.
pub(super) fn interleaved(
    bench: &Bench,
    count: usize,
    mut launch: impl FnMut(usize) -> Result<()>,
) -> Result<Vec<Times>> {
    if bench.rounds == 0 {
        return Ok(Vec::new());
    }
    let round =
        |number: usize| (0..count).map(move |turn| if number.is_multiple_of(2) { turn } else { count - 1 - turn });
    (0..WARM_UP_ROUNDS).flat_map(round).try_for_each(&mut launch)?;
    let order: Vec<usize> = (0..bench.rounds).flat_map(round).collect();
    let mut events = vec![bench.stream.record()?];
    for &which in &order {
        launch(which)?;
        events.push(bench.stream.record()?);
    }
    bench.stream.sync()?;
    let mut times = vec![Times(Vec::new()); count];
    for (&which, around) in order.iter().zip(events.windows(2)) {
        times[which].0.push(around[1].since(&around[0])?.as_secs_f64());
    }
    times.iter_mut().for_each(|times| times.0.sort_by(f64::total_cmp));
    Ok(times)
}
