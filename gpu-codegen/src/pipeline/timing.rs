//! Adds up the time of each kernel, and of each pass over all of a crate's kernels, for `WARPLOOM_DEBUG=time`.

use crate::config::Options;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Default)]
struct Total {
    time: Duration,
    runs: u32,
}

static TOTALS: Mutex<BTreeMap<String, Total>> = Mutex::new(BTreeMap::new());

pub(crate) fn measure<T>(options: &Options, name: &str, work: impl FnOnce() -> T) -> T {
    if !options.time {
        return work();
    }
    let start = Instant::now();
    let (result, time) = (work(), start.elapsed());
    let mut totals = TOTALS.lock().unwrap_or_else(PoisonError::into_inner);
    let total = totals.entry(name.into()).or_default();
    total.time += time;
    total.runs += 1;
    result
}

/// A table, with the slowest first, and without what rounds to zero.
pub(crate) fn report() -> String {
    let mut totals = Vec::from_iter(TOTALS.lock().unwrap_or_else(PoisonError::into_inner).clone());
    totals.retain(|(_, total)| total.time >= Duration::from_micros(500));
    totals.sort_by_key(|(_, total)| std::cmp::Reverse(total.time));
    let row =
        |(name, Total { time, runs }): (String, Total)| format!("{:>9.3}  {runs:>5}  {name}\n", time.as_secs_f64());
    format!("  seconds   runs  kernel or pass\n{}", String::from_iter(totals.into_iter().map(row)))
}
