//! Reductions and scans over a block.
//!
//! Each warp works in registers, and leaves its total in shared memory. Every function ends after a barrier that
//! follows its last read of those totals, so calls can follow each other, or sit in a loop, with none between them.

use super::{size, sync};
use crate::declare::{Declaration, shared};
use crate::warp::{self, Number, WIDTH};
use crate::{Slot, thread};
use bytemuck::Pod;

/// Up to this many warps, it is quicker for every thread to combine their totals than to wait for one that does.
const FEW_WARPS: usize = 8;

/// Combines the threads' values in the order of [`thread::linear_index`], and gives every thread the result.
///
/// `combine` must be associative, and need not be commutative. Every thread of the block must make the call. It takes
/// shared memory for about one value a warp, which budgets count. The order of operations depends only on the block's
/// size, so a sum of floats is the same in every run.
///
/// ```
/// use warploom::prelude::*;
///
/// /// Finds the greatest value, and the first place that has it.
/// #[kernel(block = 100)]
/// fn greatest(values: &[u32], out: &[Slot<[u32; 2]>]) {
///     let t = thread::index().x;
///     let best = block::reduce([values[t], t as u32], |a, b| if b[0] > a[0] { b } else { a });
///     if t == 0 {
///         out[0].set(best);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let (values, mut out) = (Vec::from_iter((0..100).map(|i| i % 40)), gpu.zeros(1)?);
/// greatest::launch(&gpu, Grid::blocks(1), &gpu.upload(&values)?, &mut out)?;
/// assert_eq!(out.to_vec()?, [[39, 39]]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    across_warps(warp::reduce(value, &combine), combine)
}

/// The sum of the threads' values: [`reduce`] on top of [`warp::sum`].
#[inline(always)]
pub fn sum<T: Number>(value: T) -> T {
    across_warps(warp::sum(value), T::add)
}

/// The least of the threads' values: [`reduce`] on top of [`warp::min`].
#[inline(always)]
pub fn min<T: Number>(value: T) -> T {
    across_warps(warp::min(value), T::least)
}

/// The greatest of the threads' values: [`reduce`] on top of [`warp::max`].
#[inline(always)]
pub fn max<T: Number>(value: T) -> T {
    across_warps(warp::max(value), T::greatest)
}

/// Combines the values of the threads up to and including the caller, as [`reduce`] would.
#[inline(always)]
pub fn inclusive_scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let in_warp = warp::inclusive_scan(value, &combine);
    let (before, _) = earlier_warps(in_warp, &combine);
    before.map_or(in_warp, |before| combine(before, in_warp))
}

/// Combines `initial` and the values of the threads before the caller, as [`reduce`] would.
#[inline(always)]
pub fn exclusive_scan<T: Pod>(value: T, initial: T, combine: impl Fn(T, T) -> T) -> T {
    scan(value, initial, combine).exclusive
}

/// What [`scan`] gives a thread. Each value starts with the initial one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scan<T> {
    /// The values of the threads before this one, combined.
    pub exclusive: T,
    /// The same, with this thread's.
    pub inclusive: T,
    /// The same, with every thread's.
    pub total: T,
}

/// Both scans and the block's total, for the price of one.
///
/// ```
/// use warploom::prelude::*;
///
/// /// Packs the odd values to the front, and counts them.
/// #[kernel(block = 6)]
/// fn keep_odd(values: &[u32], kept: &[Slot<u32>], count: &[Slot<u32>]) {
///     let value = values[thread::index().x];
///     let places = block::scan(value % 2, 0, |a, b| a + b);
///     if value % 2 == 1 {
///         kept[places.exclusive as usize].set(value);
///     }
///     if thread::index().x == 0 {
///         count[0].set(places.total);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let (mut kept, mut count) = (gpu.zeros(6)?, gpu.zeros(1)?);
/// keep_odd::launch(&gpu, Grid::blocks(1), &gpu.upload(&[4, 7, 1, 8, 2, 9])?, &mut kept, &mut count)?;
/// assert_eq!((kept.to_vec()?, count.to_vec()?), (vec![7, 1, 9, 0, 0, 0], vec![3]));
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn scan<T: Pod>(value: T, initial: T, combine: impl Fn(T, T) -> T) -> Scan<T> {
    let in_warp = warp::inclusive_scan(value, &combine);
    let earlier_lanes = warp::shuffle_up(in_warp, 1);
    let (before, total) = earlier_warps(in_warp, &combine);
    let start = before.map_or(initial, |before| combine(initial, before));
    Scan {
        exclusive: if warp::lane() == 0 { start } else { combine(start, earlier_lanes) },
        inclusive: combine(start, in_warp),
        total: combine(initial, total),
    }
}

#[inline(always)]
fn across_warps<T: Pod>(of_warp: T, combine: impl Fn(T, T) -> T) -> T {
    if warps() == 1 {
        return of_warp;
    }
    let totals = publish(of_warp, 0);
    let fold = || totals[1..].iter().fold(totals[0].get(), |left, right| combine(left, right.get()));
    if warps() <= FEW_WARPS {
        let total = fold();
        sync();
        return total;
    }
    // The next call writes this only after its first barrier, which no thread reaches before it has read.
    let total = shared::<BlockTotal, T>();
    if thread::linear_index() == 0 {
        total.set(fold());
    }
    sync();
    total.get()
}

/// From each warp's inclusive scan, what the warps before this one come to, and what all do.
#[inline(always)]
fn earlier_warps<T: Pod>(in_warp: T, combine: impl Fn(T, T) -> T) -> (Option<T>, T) {
    if warps() == 1 {
        return (None, warp::shuffle(in_warp, warp::size() - 1));
    }
    let totals = publish(in_warp, warp::size() - 1);
    let mut total = totals[0].get();
    let mut before = total;
    for (index, next) in totals.iter().enumerate().skip(1) {
        if index == warp::index() {
            before = total;
        }
        total = combine(total, next.get());
    }
    sync();
    ((warp::index() != 0).then_some(before), total)
}

/// The `value` of each warp's lane `lane`.
#[inline(always)]
fn publish<'block, T: Pod>(value: T, lane: usize) -> &'block [Slot<T>] {
    // A type cannot depend on the block's size, but the compiler drops the other arms before it lays out memory.
    let room: &[Slot<T>] = match warps() {
        ..=2 => shared::<WarpTotals, [T; 2]>(),
        3..=4 => shared::<WarpTotals, [T; 4]>(),
        5..=8 => shared::<WarpTotals, [T; 8]>(),
        9..=16 => shared::<WarpTotals, [T; 16]>(),
        _ => shared::<WarpTotals, [T; 32]>(),
    };
    let totals = &room[..warps()];
    if warp::lane() == lane {
        totals[warp::index()].set(value);
    }
    sync();
    totals
}

#[inline(always)]
fn warps() -> usize {
    size().count().div_ceil(WIDTH)
}

struct WarpTotals;

impl Declaration for WarpTotals {
    const NAME: &'static str = "warp_totals";
    const FILE: &'static str = file!();
    const LINE: u32 = line!();
}

struct BlockTotal;

impl Declaration for BlockTotal {
    const NAME: &'static str = "block_total";
    const FILE: &'static str = file!();
    const LINE: u32 = line!();
}
