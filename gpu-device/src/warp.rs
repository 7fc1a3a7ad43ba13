//! The running thread's warp: the 32 threads, called lanes, that can exchange registers without going through memory.
//!
//! Every lane of the warp must make each call here, as with a full mask in CUDA. The simulator reports a lane that
//! does not; on a GPU the result is then arbitrary, or the warp waits for ever. A block's last warp may have fewer than
//! 32 lanes, and the functions allow for that. For part of a warp, use a [`tile`] or a [`group`].
//!
//! ```
//! use warploom::prelude::*;
//!
//! #[kernel(block = 32)]
//! fn neighbours(out: &[Slot<[u32; 4]>]) {
//!     let lane = warp::lane();
//!     let mine = 10 * lane as u32;
//!     let odd_lanes = warp::ballot(lane % 2 == 1);
//!     out[lane].set([warp::shuffle(mine, 7), warp::shuffle_xor(mine, 1), warp::shuffle_down(mine, 2), odd_lanes]);
//! }
//!
//! let gpu = Device::open()?;
//! let mut out = gpu.zeros(32)?;
//! neighbours::launch(&gpu, Grid::blocks(1), &mut out)?;
//! assert_eq!(out.to_vec()?[4], [70, 50, 60, 0xaaaa_aaaa]);
//! # Ok::<(), warploom::Error>(())
//! ```

mod group;
mod instruction;
mod number;
mod tile;

pub use group::{Group, active, group};
pub use number::Number;
pub use tile::{Tile, tile};

use crate::thread;
use bytemuck::Pod;

/// The lanes of a whole warp.
pub(crate) const WIDTH: usize = 32;

#[inline(always)]
fn whole() -> Tile<WIDTH> {
    tile()
}

/// The thread's number in its warp, from 0 to 31.
#[inline(always)]
pub fn lane() -> usize {
    thread::linear_index() % WIDTH
}

/// The warp's number in its block.
#[inline(always)]
pub fn index() -> usize {
    thread::linear_index() / WIDTH
}

/// The warp's lanes: 32, or fewer at the end of a block whose size is no multiple of 32.
#[inline(always)]
pub fn size() -> usize {
    whole().size()
}

/// Waits for the other lanes, and makes their earlier writes visible: CUDA's `__syncwarp`.
#[inline(always)]
pub fn sync() {
    whole().sync();
}

/// The `value` of lane `source % 32`: CUDA's `__shfl_sync`. Where there is no such lane, the caller's own.
#[inline(always)]
pub fn shuffle<T: Pod>(value: T, source: usize) -> T {
    whole().shuffle(value, source)
}

/// The `value` of lane `lane() - distance`: CUDA's `__shfl_up_sync`. Where there is no such lane, the caller's own.
#[inline(always)]
pub fn shuffle_up<T: Pod>(value: T, distance: usize) -> T {
    whole().shuffle_up(value, distance)
}

/// The `value` of lane `lane() + distance`: CUDA's `__shfl_down_sync`. Where there is no such lane, the caller's own.
#[inline(always)]
pub fn shuffle_down<T: Pod>(value: T, distance: usize) -> T {
    whole().shuffle_down(value, distance)
}

/// The `value` of lane `lane() ^ mask`: CUDA's `__shfl_xor_sync`. Where there is no such lane, the caller's own.
#[inline(always)]
pub fn shuffle_xor<T: Pod>(value: T, mask: usize) -> T {
    whole().shuffle_xor(value, mask)
}

/// Whether `vote` is true in every lane: CUDA's `__all_sync`.
#[inline(always)]
pub fn all(vote: bool) -> bool {
    whole().all(vote)
}

/// Whether `vote` is true in any lane: CUDA's `__any_sync`.
#[inline(always)]
pub fn any(vote: bool) -> bool {
    whole().any(vote)
}

/// A bit for each lane whose `vote` is true: CUDA's `__ballot_sync`.
#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    whole().ballot(vote)
}

/// A bit for each lane whose `value` has the same bits as the caller's: CUDA's `__match_any_sync`. [`group`] has an
/// example.
#[inline(always)]
pub fn match_any<T: Pod>(value: T) -> u32 {
    whole().match_any(value)
}

/// Whether `value` has the same bits in every lane: CUDA's `__match_all_sync`.
#[inline(always)]
pub fn match_all<T: Pod>(value: T) -> bool {
    whole().match_all(value)
}

/// Combines the lanes' values in their order, and gives every lane the result. `combine` must be associative, and
/// need not be commutative.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 4)]
/// fn totals(out: &[Slot<[u32; 4]>]) {
///     let mine = warp::lane() as u32 + 1;
///     let product = warp::reduce(mine, |a, b| a * b);
///     let up_to_me = warp::inclusive_scan(mine, |a, b| a + b);
///     let before_me = warp::exclusive_scan(mine, 0, |a, b| a + b);
///     out[warp::lane()].set([product, warp::sum(mine), up_to_me, before_me]);
/// }
///
/// let gpu = Device::open()?;
/// let mut out = gpu.zeros(4)?;
/// totals::launch(&gpu, Grid::blocks(1), &mut out)?;
/// assert_eq!(out.to_vec()?[2], [24, 10, 6, 3]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    whole().reduce(value, combine)
}

/// The sum of the lanes' values. From `sm_80` on, 32-bit integers take one instruction: CUDA's `__reduce_add_sync`.
#[inline(always)]
pub fn sum<T: Number>(value: T) -> T {
    whole().sum(value)
}

/// The minimum of the lanes' values, as fast as [`sum`]. It is NaN only if all are.
#[inline(always)]
pub fn min<T: Number>(value: T) -> T {
    whole().min(value)
}

/// The maximum of the lanes' values, as fast as [`sum`]. It is NaN only if all are.
#[inline(always)]
pub fn max<T: Number>(value: T) -> T {
    whole().max(value)
}

/// Combines the values of the lanes up to and including the caller, as [`reduce`] would.
#[inline(always)]
pub fn inclusive_scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    whole().inclusive_scan(value, combine)
}

/// Combines `initial` and the values of the lanes before the caller, as [`reduce`] would.
#[inline(always)]
pub fn exclusive_scan<T: Pod>(value: T, initial: T, combine: impl Fn(T, T) -> T) -> T {
    whole().exclusive_scan(value, initial, combine)
}
