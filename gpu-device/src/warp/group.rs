//! Any set of a warp's lanes.

use super::instruction::{Members, ShuffleMode};
use super::lane;
use bytemuck::Pod;

/// The lanes of a mask: what CUDA's `_sync` functions take first. Only they need call its methods together.
///
/// Lanes keep the numbers that they have in the warp.
#[derive(Clone, Copy, Debug)]
pub struct Group(Members);

/// The group of the lanes in `mask`, each of which must give the same mask.
///
/// ```
/// use warploom::prelude::*;
///
/// /// Counts each key with one atomic addition per warp.
/// #[kernel(block = 5)]
/// fn count(keys: &[u32], counts: &[Slot<u32>]) {
///     let key = keys[thread::index().x];
///     let peers = warp::group(warp::match_any(key));
///     if peers.rank() == 0 {
///         counts[key as usize].atomic().fetch_add(peers.size() as u32);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut counts = gpu.zeros(3)?;
/// count::launch(&gpu, Grid::blocks(1), &gpu.upload(&[2, 0, 2, 2, 1])?, &mut counts)?;
/// assert_eq!(counts.to_vec()?, [1, 1, 3]);
/// # Ok::<(), warploom::Error>(())
/// ```
///
/// # Panics
///
/// If `mask` leaves out the calling lane.
#[inline(always)]
#[track_caller]
pub fn group(mask: u32) -> Group {
    assert!(mask >> lane() & 1 == 1, "warp::group: the mask leaves out the lane that gave it");
    Group(Members(mask & u32::MAX >> (super::WIDTH - super::size())))
}

/// The lanes that happen to run this call together: CUDA's `__activemask`, or `coalesced_threads`.
///
/// That may be fewer than took the same branch. For exactly those, [`ballot`](super::ballot) before the branch.
#[inline(always)]
pub fn active() -> Group {
    Group(Members::active())
}

impl Group {
    /// A bit for each lane.
    #[inline(always)]
    pub fn mask(self) -> u32 {
        self.0.0
    }

    /// How many lanes it has.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.mask().count_ones() as usize
    }

    /// How many of its lanes come before the caller.
    #[inline(always)]
    pub fn rank(self) -> usize {
        self.before().count_ones() as usize
    }

    /// Its first lane.
    #[inline(always)]
    pub fn leader(self) -> usize {
        self.mask().trailing_zeros() as usize
    }

    /// As [`warp::sync`](super::sync).
    #[inline(always)]
    pub fn sync(self) {
        self.0.sync();
    }

    /// As [`warp::shuffle`](super::shuffle). Where `source` is not in the group, the caller's own value.
    #[inline(always)]
    pub fn shuffle<T: Pod>(self, value: T, source: usize) -> T {
        let source = if self.mask().wrapping_shr(source as u32) & 1 == 1 { source } else { lane() };
        self.0.shuffle(value, ShuffleMode::Lane, source as u32, 31).0
    }

    /// As [`warp::all`](super::all).
    #[inline(always)]
    pub fn all(self, vote: bool) -> bool {
        self.0.all(vote)
    }

    /// As [`warp::any`](super::any).
    #[inline(always)]
    pub fn any(self, vote: bool) -> bool {
        self.0.any(vote)
    }

    /// As [`warp::ballot`](super::ballot).
    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u32 {
        self.0.ballot(vote)
    }

    /// As [`warp::match_any`](super::match_any).
    #[inline(always)]
    pub fn match_any<T: Pod>(self, value: T) -> u32 {
        self.0.match_any(value)
    }

    /// As [`warp::reduce`](super::reduce).
    #[inline(always)]
    pub fn reduce<T: Pod>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.shuffle(self.inclusive_scan(value, combine), last(self.mask()))
    }

    /// As [`warp::inclusive_scan`](super::inclusive_scan).
    #[inline(always)]
    pub fn inclusive_scan<T: Pod>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        // Each lane points at the member `distance` ranks before it, and takes over that one's pointer.
        let (mut earlier, mut distance) = (last(self.before()), 1);
        while distance < self.size() {
            let left = self.shuffle(value, earlier);
            if distance <= self.rank() {
                value = combine(left, value);
            }
            earlier = self.shuffle(earlier as u32, earlier) as usize;
            distance *= 2;
        }
        value
    }

    #[inline(always)]
    fn before(self) -> u32 {
        self.mask() & !(u32::MAX << lane())
    }
}

/// The last lane of `mask`, or lane 0 if it has none.
#[inline(always)]
fn last(mask: u32) -> usize {
    (mask | 1).ilog2() as usize
}
