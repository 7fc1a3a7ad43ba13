//! A run of neighbouring lanes that acts as a small warp.

use super::instruction::{Members, ShuffleMode};
use super::{Number, WIDTH, lane};
use crate::{block, marker, thread};
use bytemuck::Pod;

/// `N` neighbouring lanes that act as a warp of their own: CUDA's `tiled_partition<N>`, or a shuffle's `width`.
///
/// Its methods are the [functions of a warp](super), with lanes counted from the tile's first. Only the lanes of one
/// tile need call them together.
///
/// ```
/// use warploom::prelude::*;
///
/// /// Sums each row of eight values.
/// #[kernel(block = 16)]
/// fn row_sums(values: &[f32], sums: &[Slot<f32>]) {
///     let (row, t) = (warp::tile::<8>(), thread::index().x);
///     let sum = row.sum(values[t]);
///     if row.lane() == 0 {
///         sums[t / 8].set(sum);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut sums = gpu.zeros(2)?;
/// row_sums::launch(&gpu, Grid::blocks(1), &gpu.upload([[1.0; 8], [2.0; 8]].as_flattened())?, &mut sums)?;
/// assert_eq!(sums.to_vec()?, [8.0, 16.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tile<const N: usize>(());

/// The tile of `N` lanes that holds the running thread. `N` is a power of two up to 32.
#[inline(always)]
pub fn tile<const N: usize>() -> Tile<N> {
    const { assert!(N.is_power_of_two() && N <= WIDTH, "a tile has 1, 2, 4, 8, 16 or 32 lanes") };
    Tile(())
}

impl<const N: usize> Tile<N> {
    /// The thread's number in the tile.
    #[inline(always)]
    pub fn lane(self) -> usize {
        thread::linear_index() % N
    }

    /// The tile's lanes: `N`, or fewer at the end of the block.
    #[inline(always)]
    pub fn size(self) -> usize {
        if Self::all_are_full() { N } else { (block::size().count() - thread::linear_index() / N * N).min(N) }
    }

    /// As [`warp::sync`](super::sync).
    #[inline(always)]
    pub fn sync(self) {
        self.members().sync();
    }

    /// As [`warp::shuffle`](super::shuffle), from lane `source % N`.
    #[inline(always)]
    pub fn shuffle<T: Pod>(self, value: T, source: usize) -> T {
        self.read(value, ShuffleMode::Lane, source).0
    }

    /// As [`warp::shuffle_up`](super::shuffle_up).
    #[inline(always)]
    pub fn shuffle_up<T: Pod>(self, value: T, distance: usize) -> T {
        self.read(value, ShuffleMode::Up, Self::within(distance)).0
    }

    /// As [`warp::shuffle_down`](super::shuffle_down).
    #[inline(always)]
    pub fn shuffle_down<T: Pod>(self, value: T, distance: usize) -> T {
        self.read(value, ShuffleMode::Down, Self::within(distance)).0
    }

    /// As [`warp::shuffle_xor`](super::shuffle_xor).
    #[inline(always)]
    pub fn shuffle_xor<T: Pod>(self, value: T, mask: usize) -> T {
        self.read(value, ShuffleMode::Xor, Self::within(mask)).0
    }

    /// As [`warp::all`](super::all).
    #[inline(always)]
    pub fn all(self, vote: bool) -> bool {
        self.members().all(vote)
    }

    /// As [`warp::any`](super::any).
    #[inline(always)]
    pub fn any(self, vote: bool) -> bool {
        self.members().any(vote)
    }

    /// As [`warp::ballot`](super::ballot).
    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u32 {
        self.members().ballot(vote) >> Self::first()
    }

    /// As [`warp::match_any`](super::match_any).
    #[inline(always)]
    pub fn match_any<T: Pod>(self, value: T) -> u32 {
        self.members().match_any(value) >> Self::first()
    }

    /// As [`warp::match_all`](super::match_all).
    #[inline(always)]
    pub fn match_all<T: Pod>(self, value: T) -> bool {
        self.members().match_any(value) == self.members().0
    }

    /// As [`warp::reduce`](super::reduce).
    #[inline(always)]
    pub fn reduce<T: Pod>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        // Putting several words in order at each step of a butterfly costs more than a broadcast at the end.
        self.reduce_by(value, combine, size_of::<T>() <= 4)
    }

    /// A butterfly leaves the result in every lane, but needs them all.
    #[inline(always)]
    fn reduce_by<T: Pod>(self, mut value: T, combine: impl Fn(T, T) -> T, prefers_butterfly: bool) -> T {
        let is_butterfly = prefers_butterfly && Self::all_are_full();
        // Distances grow, so that each step joins two adjacent runs of lanes.
        let mut distance = 1;
        while distance < N.min(block::size().count()) {
            if is_butterfly {
                // The optimiser drops this choice where `combine` is commutative.
                let other = self.read(value, ShuffleMode::Xor, distance).0;
                let (left, right) = if self.lane() & distance == 0 { (value, other) } else { (other, value) };
                value = combine(left, right);
            } else if let (right, true) = self.read(value, ShuffleMode::Down, distance) {
                value = combine(value, right);
            }
            distance *= 2;
        }
        if is_butterfly { value } else { self.shuffle(value, 0) }
    }

    /// As [`warp::sum`](super::sum).
    #[inline(always)]
    pub fn sum<T: Number>(self, value: T) -> T {
        match T::REDUX {
            Some([sum, ..]) if Self::has_redux() => sum.over(self.members(), value),
            _ => self.reduce_by(value, T::add, true),
        }
    }

    /// As [`warp::min`](super::min).
    #[inline(always)]
    pub fn min<T: Number>(self, value: T) -> T {
        match T::REDUX {
            Some([_, min, _]) if Self::has_redux() => min.over(self.members(), value),
            _ => self.reduce_by(value, T::least, true),
        }
    }

    /// As [`warp::max`](super::max).
    #[inline(always)]
    pub fn max<T: Number>(self, value: T) -> T {
        match T::REDUX {
            Some([.., max]) if Self::has_redux() => max.over(self.members(), value),
            _ => self.reduce_by(value, T::greatest, true),
        }
    }

    /// As [`warp::inclusive_scan`](super::inclusive_scan).
    #[inline(always)]
    pub fn inclusive_scan<T: Pod>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        let mut distance = 1;
        while distance < N.min(block::size().count()) {
            if let (left, true) = self.read(value, ShuffleMode::Up, distance) {
                value = combine(left, value);
            }
            distance *= 2;
        }
        value
    }

    /// As [`warp::exclusive_scan`](super::exclusive_scan).
    #[inline(always)]
    pub fn exclusive_scan<T: Pod>(self, value: T, initial: T, combine: impl Fn(T, T) -> T) -> T {
        match self.read(self.inclusive_scan(value, &combine), ShuffleMode::Up, 1) {
            (before, true) => combine(initial, before),
            _ => initial,
        }
    }

    /// The compiler knows this, so whole warps pay nothing for the partial one that other blocks have.
    #[inline(always)]
    fn all_are_full() -> bool {
        block::size().count().is_multiple_of(N)
    }

    /// A warp runs the instruction once for each mask, so small tiles are better off with shuffles.
    #[inline(always)]
    fn has_redux() -> bool {
        N == WIDTH && marker::arch() >= 80
    }

    /// The tile's first lane in the warp.
    #[inline(always)]
    fn first() -> usize {
        lane() / N * N
    }

    /// The hardware would take a distance modulo 32. Zero names the caller, as any distance past the tile should.
    #[inline(always)]
    fn within(distance: usize) -> usize {
        if distance < N { distance } else { 0 }
    }

    #[inline(always)]
    fn members(self) -> Members {
        Members(u32::MAX >> (WIDTH - self.size()) << Self::first())
    }

    #[inline(always)]
    fn read<T: Pod>(self, value: T, source: ShuffleMode, operand: usize) -> (T, bool) {
        let limit = if matches!(source, ShuffleMode::Up) { 0 } else { self.size() - 1 };
        self.members().shuffle(value, source, operand as u32, ((WIDTH - N) << 8 | limit) as u32)
    }
}
