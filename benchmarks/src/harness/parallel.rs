//! Spreads the CPU's reference computations over its cores.

use std::thread;

/// `work(0)` to `work(count - 1)`, in order.
pub(crate) fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let share = count.div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(1);
    let part = |first: usize| (first..count.min(first + share)).map(&work).collect::<Vec<_>>();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..count).step_by(share).map(|first| scope.spawn(move || part(first))).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a reference computation panicked")).collect()
    })
}
