//! The proofs that a stage is free or full.

use super::stage::Stage;
use crate::mbarrier::Located;
use crate::tile::Matrix;
use crate::tma::{self, Source};
use crate::{Mbarrier, Slot, cluster, marker, warp};
use bytemuck::Pod;
use core::{fmt, mem::ManuallyDrop};

/// A part of a stage that no consumer is reading. Each method starts to fill it, and does not wait.
///
/// Dropping it unfilled panics, as its consumers would wait for ever.
#[must_use = "a free stage must be filled"]
pub struct Free<M: 'static, const MULTICAST: bool = false> {
    slot: &'static Slot<M>,
    full: &'static Slot<Mbarrier>,
}

impl<M: Pod, const MULTICAST: bool> Free<M, MULTICAST> {
    #[inline(always)]
    pub(super) fn new(slot: &'static Slot<M>, full: &'static Slot<Mbarrier>) -> Self {
        Free { slot, full }
    }

    /// Makes the stage wait for `bytes`, which the caller must then have copied to it. So the pipeline, which waits
    /// for every stage before the block ends, waits for those copies.
    #[inline(always)]
    fn expect(self, bytes: usize) -> (&'static Slot<M>, &'static Slot<Mbarrier>) {
        let this = ManuallyDrop::new(self);
        this.full.arrive_expect_tx(bytes);
        (this.slot, this.full)
    }

    /// Writes it from this thread, which suits a few words, such as what the stage is for.
    #[inline(always)]
    pub fn set(self, value: M) {
        self.slot.set(value);
        tma::fence();
        self.expect(0);
    }
}

impl<M: Matrix, const MULTICAST: bool> Free<M, MULTICAST> {
    /// Loads the matrix at `at`, as [`Source::load`] does, and panics as that does.
    #[inline(always)]
    #[track_caller]
    pub fn load<const RANK: usize>(self, source: &Source<M, RANK>, at: [i32; RANK]) {
        // So that an error in the tile's shape points at the caller.
        let _ = M::PANEL;
        let (slot, full) = self.expect(size_of::<M>());
        // SAFETY: the pipeline has initialised the barrier, and waits for this phase.
        unsafe { source.load(at, slot, full) };
    }

    /// Loads it as equal pieces that lie one after another in shared memory, as those of [`split`](Slot::split) do.
    /// `place(index)` gives each one's source and coordinates.
    #[inline(always)]
    #[track_caller]
    pub fn load_pieces<'map, P: Matrix<Element = M::Element>, const RANK: usize>(
        self,
        place: impl FnMut(usize) -> (&'map Source<P, RANK>, [i32; RANK]),
    ) {
        self.load_first_pieces(size_of::<M>() / size_of::<P>(), place);
    }

    /// As [`load_pieces`](Self::load_pieces), for only the first `count`. The rest is left as it was, which is faster
    /// than filling it with the zeros from outside a tensor.
    ///
    /// # Panics
    ///
    /// Also if it has fewer pieces.
    #[inline(always)]
    #[track_caller]
    pub fn load_first_pieces<'map, P: Matrix<Element = M::Element>, const RANK: usize>(
        self,
        count: usize,
        mut place: impl FnMut(usize) -> (&'map Source<P, RANK>, [i32; RANK]),
    ) {
        let pieces = &pieces::<M, P>(self.slot)[..count];
        let (_, full) = self.expect(size_of_val(pieces));
        for (index, piece) in pieces.iter().enumerate() {
            let (source, at) = place(index);
            // SAFETY: the pipeline has initialised the barrier, and waits for this phase.
            unsafe { source.load(at, piece, full) };
        }
    }
}

impl<M: Matrix> Free<M, true> {
    /// As [`load_pieces`](Self::load_pieces), where every block of the cluster wants the same matrix in this stage.
    /// They all make this call, with the same `P`, and each loads its share of the pieces once, for all. It needs
    /// `sm_90a`.
    ///
    /// # Panics
    ///
    /// Also if there are fewer pieces than blocks.
    #[inline(always)]
    #[track_caller]
    pub fn load_multicast<'map, P: Matrix<Element = M::Element>, const RANK: usize>(
        self,
        mut place: impl FnMut(usize) -> (&'map Source<P, RANK>, [i32; RANK]),
    ) {
        let blocks = cluster::size().count();
        if blocks == 1 {
            return self.load_pieces(place);
        }
        let (slot, full) = self.expect(size_of::<M>());
        let (pieces, everyone) = (pieces::<M, P>(slot), ((1u32 << blocks) - 1) as u16);
        let count = pieces.len();
        assert!(count >= blocks, "{count} pieces are too few for a cluster of {blocks} blocks");
        for turn in 0..count.div_ceil(blocks) {
            marker::unroll(0);
            let index = turn * blocks + cluster::block_rank();
            if index >= count {
                break;
            }
            let (source, at) = place(index);
            // SAFETY: every block's pipeline has initialised the barrier. The blocks make this call together, so each
            // expects all the shares, and none ends before they have arrived.
            unsafe { source.load_multicast(at, &pieces[index], full, everyone) };
        }
    }
}

#[inline(always)]
fn pieces<M: Matrix, P: Matrix>(whole: &Slot<M>) -> &[Slot<P>] {
    const { assert!(size_of::<M>().is_multiple_of(size_of::<P>()), "the pieces must divide the stage") };
    const { assert!(M::SWIZZLE == P::SWIZZLE, "the pieces of a tile must have panels as wide as its own") };
    const {
        let has_one_panel = M::COLUMNS * size_of::<M::Element>() == M::PANEL;
        assert!(P::ROWS == M::ROWS || has_one_panel, "only a tile of one panel splits by rows");
    }
    Slot::cast_slice(core::slice::from_ref(whole))
}

impl<T: Pod, const N: usize, const MULTICAST: bool> Free<[T; N], MULTICAST> {
    /// Copies `from` to its start, as [`tma::load_slice`] does. The rest is left as it was.
    ///
    /// # Panics
    ///
    /// As `load_slice` does, or if `from` is longer.
    #[inline(always)]
    #[track_caller]
    pub fn copy_from(self, from: &[T]) {
        let len = from.len();
        assert!(len <= N, "{len} elements do not fit in the stage");
        let (slot, full) = self.expect(size_of_val(from));
        // SAFETY: the pipeline has initialised the barrier, and waits for this phase.
        unsafe { tma::load_slice(&slot[..len], from, full) };
    }
}

impl<M, const MULTICAST: bool> Drop for Free<M, MULTICAST> {
    #[inline(always)]
    fn drop(&mut self) {
        panic!("a free stage was dropped, and must be filled");
    }
}

/// A stage whose bytes have arrived, and which the producer leaves alone until every consumer warp has dropped this.
///
/// It dereferences to the stage's slot. For a tuple, [`parts`](Self::parts) gives each one's. The whole warp drops it
/// together.
pub struct Full<S: Stage> {
    pub(super) slots: S::Slots,
    free: Located,
    /// Those whose producers wait for it.
    blocks: usize,
}

impl<S: Stage> Full<S> {
    #[inline(always)]
    pub(super) fn new(slots: S::Slots, free: &'static Slot<Mbarrier>, blocks: usize) -> Self {
        Full { slots, free: free.located(), blocks }
    }
}

/// How many arrivals at a block's barrier come from one warp in each of `blocks`, when they drop a [`Full`].
#[inline(always)]
pub(super) fn arrivals(blocks: usize) -> usize {
    if blocks == 1 { warp::WIDTH } else { blocks }
}

impl<S: Stage> Drop for Full<S> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.blocks == 1 {
            // Every lane does, as compute-sanitizer's racecheck does not see that one could speak for the others.
            self.free.arrive();
        } else {
            warp::sync();
            // SAFETY: that block's pipeline has initialised the barrier, and outlasts this thread.
            unsafe { self.free.arrive_at_if((warp::lane() % self.blocks) as u64, warp::lane() < self.blocks) };
        }
    }
}

impl<M, const MULTICAST: bool> fmt::Debug for Free<M, MULTICAST> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Free").finish_non_exhaustive()
    }
}

impl<S: Stage> fmt::Debug for Full<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Full").finish_non_exhaustive()
    }
}
