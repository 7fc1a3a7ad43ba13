//! Reductions and scans over a block.
//!
//! Each warp works in registers, and leaves its total in shared memory. The totals are read only between a call's two
//! barriers. What one thread computes from them for the others is written only there. So calls can follow each other,
//! or sit in a loop, with no barrier between them.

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
/// shared memory for one or two values per warp, which budgets count. The order of operations depends only on the
/// block's size, so a sum of floats is the same in every run.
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

/// The minimum of the threads' values: [`reduce`] on top of [`warp::min`].
#[inline(always)]
pub fn min<T: Number>(value: T) -> T {
    across_warps(warp::min(value), T::least)
}

/// The maximum of the threads' values: [`reduce`] on top of [`warp::max`].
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
    if warps() <= FEW_WARPS {
        let total = fold(totals, combine, |_, _| {});
        sync();
        return total;
    }
    let total = shared::<Combined, T>();
    if thread::linear_index() == 0 {
        total.set(fold(totals, combine, |_, _| {}));
    }
    sync();
    total.get()
}

/// From each warp's inclusive scan, the total of the warps before this one, and that of all warps.
#[inline(always)]
fn earlier_warps<T: Pod>(in_warp: T, combine: impl Fn(T, T) -> T) -> (Option<T>, T) {
    let (last_lane, previous) = (warp::size() - 1, warp::index().checked_sub(1));
    if warps() == 1 {
        return (None, warp::shuffle(in_warp, last_lane));
    }
    let totals = publish(in_warp, last_lane);
    if warps() <= FEW_WARPS {
        let mut before = in_warp;
        let total = fold(totals, combine, |index, so_far| {
            if index + 1 == warp::index() {
                before = so_far;
            }
        });
        sync();
        return (previous.map(|_| before), total);
    }
    let running = one_for_each_warp::<Combined, T>();
    if thread::linear_index() == 0 {
        fold(totals, combine, |index, so_far| running[index].set(so_far));
    }
    sync();
    (previous.map(|previous| running[previous].get()), running[warps() - 1].get())
}

/// Combines `totals` in order, and calls `visit` with each inclusive prefix.
#[inline(always)]
fn fold<T: Pod>(totals: &[Slot<T>], combine: impl Fn(T, T) -> T, mut visit: impl FnMut(usize, T)) -> T {
    (0..warps()).fold(totals[0].get(), |before, index| {
        let so_far = if index == 0 { before } else { combine(before, totals[index].get()) };
        visit(index, so_far);
        so_far
    })
}

/// The `value` of each warp's lane `lane`.
#[inline(always)]
fn publish<'block, T: Pod>(value: T, lane: usize) -> &'block [Slot<T>] {
    let totals = one_for_each_warp::<WarpTotals, T>();
    if warp::lane() == lane {
        totals[warp::index()].set(value);
    }
    sync();
    totals
}

#[inline(always)]
fn one_for_each_warp<'block, D: Declaration, T: Pod>() -> &'block [Slot<T>] {
    // A type cannot depend on the block's size, but the compiler drops the other arms before it lays out memory.
    match warps() {
        ..=2 => shared::<D, [T; 2]>(),
        3..=4 => shared::<D, [T; 4]>(),
        5..=8 => shared::<D, [T; 8]>(),
        9..=16 => shared::<D, [T; 16]>(),
        _ => shared::<D, [T; 32]>(),
    }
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

struct Combined;

impl Declaration for Combined {
    const NAME: &'static str = "combined_totals";
    const FILE: &'static str = file!();
    const LINE: u32 = line!();
}
