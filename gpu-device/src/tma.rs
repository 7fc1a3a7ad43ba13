//! Hopper's copy engine, the Tensor Memory Accelerator (TMA), from `sm_90` on: one thread moves a whole matrix between
//! a tensor in global memory and shared memory.
//!
//! The host describes the tensor with a `TensorMap`, which the kernel takes as a [`&Source`](Source), or with a
//! `TensorMapMut`, which it takes as a [`&Destination`](Destination). `M` is what one copy moves: a
//! [`Tile`](crate::Tile) or an array of arrays, of at most 256 rows. It spans the tensor's last two axes.
//!
//! Coordinates are those of the matrix's first element, outermost axis first. The last is at a multiple of 16 bytes.
//! What lies outside the tensor loads as zeros, and is not stored.
//!
//! The copies here are `unsafe`. A [`pipeline`](crate::pipeline) loads safely, and an [`outbox`] stores safely.

mod outbox;
mod reduction;
mod slices;

pub use outbox::{Outbox, outbox};
pub use reduction::{Add, And, Max, Min, Or, Reduction, Xor};
pub use slices::{load_slice, reduce_slice, store_slice};

use crate::marker::{self, Operation};
use crate::template::{Template, instruction};
use crate::tile::{self, CHUNK, Matrix};
use crate::{Mbarrier, Slot, cluster, param::Param};
use core::marker::PhantomData;

const FEATURE: &str = "a bulk tensor copy";

/// A tensor of `RANK` axes that a kernel loads from, one `M` at a time.
pub struct Source<M, const RANK: usize = 2>(Map<M, RANK>);

/// A tensor of `RANK` axes that a kernel stores to, one `M` at a time.
pub struct Destination<M, const RANK: usize = 2>(Map<M, RANK>);

/// CUDA's `CUtensorMap`. It is never moved, as the copy engine reads it among the kernel's parameters.
#[repr(C, align(64))]
struct Map<M, const RANK: usize>([u8; 128], PhantomData<M>);

impl<M: Matrix, const RANK: usize> Source<M, RANK> {
    /// Starts to fill `to`. When it is full, `size_of::<M>()` bytes count towards `barrier`'s phase, which must expect
    /// them by [`arrive_expect_tx`](Slot::arrive_expect_tx).
    ///
    /// # Panics
    ///
    /// If `to` or `barrier` is not in shared memory, or `to` or the last coordinate is misaligned.
    ///
    /// # Safety
    ///
    /// `barrier` is initialised, and a thread of the block waits for that phase before the block ends.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load(&self, at: [i32; RANK], to: &Slot<M>, barrier: &Slot<Mbarrier>) {
        let load = instruction!(load(RANK).text(";"), Operation::NEEDS_TRAP, FEATURE, Sm90, 80);
        // SAFETY: the caller's guarantee.
        unsafe { self.0.copy(load, at, to, [barrier.address(), 0]) }
    }

    /// As [`load`](Source::load), but reads once and fills `to` in each block of the cluster whose rank is a bit of
    /// `blocks`. The bytes count towards each block's own `barrier`. It needs `sm_90a`.
    ///
    /// # Panics
    ///
    /// Also if `blocks` names no block, or one that the cluster lacks.
    ///
    /// # Safety
    ///
    /// In each of those blocks, `barrier` is initialised, and a thread waits for that phase before the block ends.
    /// This block does not end before they have.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load_multicast(&self, at: [i32; RANK], to: &Slot<M>, barrier: &Slot<Mbarrier>, blocks: u16) {
        let load = instruction!(multicast(RANK), Operation::NEEDS_TRAP, "a multicast copy", Sm90a, 80);
        let known = blocks != 0 && u32::from(blocks) >> cluster::size().count() == 0;
        assert!(known, "a multicast needs a mask of the cluster's blocks, and {blocks} is none");
        // SAFETY: the caller's guarantee.
        unsafe { self.0.copy(load, at, to, [barrier.address(), blocks.into()]) }
    }

    /// Fetches the map itself ahead of the first copy.
    #[inline(always)]
    pub fn prefetch(&self) {
        self.0.prefetch();
    }
}

impl<M: Matrix, const RANK: usize> Destination<M, RANK> {
    /// Starts to store `from`. The threads that wrote it call [`fence`], and then synchronise with this one at a
    /// barrier.
    ///
    /// # Panics
    ///
    /// If `from` is not in shared memory, `from` or the last coordinate is misaligned, or a coordinate is negative.
    ///
    /// # Safety
    ///
    /// This thread calls [`commit`], and waits with [`wait_read`] or [`wait`], before the block ends.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store(&self, at: [i32; RANK], from: &Slot<M>) {
        let store = instruction!(store(RANK), Operation::NEEDS_TRAP, FEATURE, Sm90, 80);
        // SAFETY: the caller's guarantee.
        unsafe { self.write(store, at, from) }
    }

    /// As [`store`](Self::store), but combines each element atomically with the one that is there.
    ///
    /// # Safety
    ///
    /// As for `store`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn reduce<R: Reduction<M::Element>>(&self, _: R, at: [i32; RANK], from: &Slot<M>) {
        let reduce = instruction!(reduce(RANK, R::NAME), Operation::NEEDS_TRAP, FEATURE, Sm90, 80);
        // SAFETY: the caller's guarantee.
        unsafe { self.write(reduce, at, from) }
    }

    /// # Safety
    ///
    /// As for `store`, and `instruction` is a store or a reduction.
    #[inline(always)]
    #[track_caller]
    unsafe fn write(&self, instruction: &'static Operation, at: [i32; RANK], from: &Slot<M>) {
        assert!(at.iter().all(|&coordinate| coordinate >= 0), "a bulk tensor store cannot have a negative coordinate");
        // SAFETY: the caller's guarantee.
        unsafe { self.0.copy(instruction, at, from, [0, 0]) }
    }

    /// Fetches the map itself ahead of the first copy.
    #[inline(always)]
    pub fn prefetch(&self) {
        self.0.prefetch();
    }
}

/// Every copy has the same operands: `$0` is the matrix, `$1` the map, `$2` the barrier, `$3` the mask.
const fn copy(name: &str, rank: usize) -> Template {
    let operands = Template::new("")
        .implicit_operands("r", 1)
        .implicit_operands("l", 1)
        .implicit_operands("r", 1)
        .implicit_operands("h", 1);
    operands.text(name).text(".async.bulk.tensor.").number(rank)
}

const fn any_load(rank: usize, modifier: &str) -> Template {
    let name = copy("cp", rank).text("d.shared::cluster.global.tile.mbarrier::complete_tx::bytes").text(modifier);
    name.text(" [$0], [$1, {").operands("r", rank).text("}], [$2]")
}

const fn load(rank: usize) -> Template {
    any_load(rank, "")
}

const fn multicast(rank: usize) -> Template {
    any_load(rank, ".multicast::cluster").text(", $3;")
}

const fn store(rank: usize) -> Template {
    to_global(copy("cp", rank), rank, "")
}

const fn reduce(rank: usize, operation: &str) -> Template {
    to_global(copy("cp.reduce", rank), rank, operation)
}

const fn to_global(start: Template, rank: usize, operation: &str) -> Template {
    let name = start.text("d.global.shared::cta").text(operation).text(".tile.bulk_group");
    name.text(" [$1, {").operands("r", rank).text("}], [$0];")
}

impl<M: Matrix, const RANK: usize> Map<M, RANK> {
    /// Executes `copy` for each panel, since a swizzled box is one panel wide.
    ///
    /// # Safety
    ///
    /// `copy` is one of the templates above, and the conditions of the public method that runs it hold.
    #[inline(always)]
    #[track_caller]
    unsafe fn copy(&self, copy: &'static Operation, at: [i32; RANK], matrix: &Slot<M>, [barrier, mask]: [u64; 2]) {
        let (width, column) = (M::PANEL / size_of::<M::Element>(), at[RANK - 1]);
        let aligned = (column as usize).wrapping_mul(size_of::<M::Element>()).is_multiple_of(CHUNK);
        assert!(aligned, "a bulk tensor copy cannot start at column {column}, which is not at 16 bytes");
        let mut inputs = [tile::address(matrix), self.address(), barrier, mask, 0, 0, 0, 0, 0];
        // PTX has the innermost axis first.
        for axis in 0..RANK {
            marker::unroll(0);
            inputs[4 + axis] = at[RANK - 1 - axis].cast_unsigned().into();
        }
        for _ in 0..M::COLUMNS / width {
            marker::unroll(0);
            // SAFETY: the host built the map for panels of an `M`, over memory that the launch may use. The rest is
            // the caller's guarantee.
            let [] = unsafe { marker::operate(copy, inputs) };
            inputs[0] += (M::ROWS * M::PANEL) as u64;
            inputs[4] += width as u64;
        }
    }

    #[inline(always)]
    fn prefetch(&self) {
        let prefetch =
            instruction!(Template::new("prefetch.tensormap [").operand("l").text("];"), 0, FEATURE, Sm90, 80);
        // SAFETY: it only warms a cache.
        let [] = unsafe { marker::operate(prefetch, [self.address()]) };
    }

    #[inline(always)]
    fn address(&self) -> u64 {
        core::ptr::from_ref(self) as u64
    }
}

/// Makes this thread's writes to shared memory visible to the copy engine and to [`wgmma`](crate::wgmma), which may
/// read them after the next barrier: `fence.proxy.async`.
#[inline(always)]
pub fn fence() {
    let fence = instruction!(Template::new("fence.proxy.async.shared::cta;"), 0, "a proxy fence", Sm90, 80);
    // SAFETY: it only orders.
    let [] = unsafe { marker::operate(fence, []) };
}

/// Makes one group of the stores that this thread has started since its last call. The group may be empty.
#[inline(always)]
pub fn commit() {
    let commit = instruction!(Template::new("cp.async.bulk.commit_group;"), 0, FEATURE, Sm90, 80);
    // SAFETY: it only counts.
    let [] = unsafe { marker::operate(commit, []) };
}

/// Waits until all of this thread's groups but the newest `PENDING` have read their shared memory, which may then be
/// written again.
#[inline(always)]
pub fn wait_read<const PENDING: usize>() {
    let wait =
        instruction!(Template::new("cp.async.bulk.wait_group.read ").number(PENDING).text(";"), 0, FEATURE, Sm90, 80);
    // SAFETY: it only waits.
    let [] = unsafe { marker::operate(wait, []) };
}

/// Waits until all of this thread's groups but the newest `PENDING` have reached global memory.
#[inline(always)]
pub fn wait<const PENDING: usize>() {
    let wait = instruction!(Template::new("cp.async.bulk.wait_group ").number(PENDING).text(";"), 0, FEATURE, Sm90, 80);
    // SAFETY: it only waits.
    let [] = unsafe { marker::operate(wait, []) };
}

macro_rules! parameters {
    ($($ty:ident)*) => {$(
        // SAFETY: one map on both sides.
        unsafe impl<M: Matrix, const RANK: usize> Param<true> for &$ty<M, RANK> {
            type Passing = $ty<M, RANK>;

            #[inline(always)]
            unsafe fn receive() -> Self {
                // SAFETY: the host sent a map, which stays in place for the whole launch.
                unsafe { &*marker::value_parameter(128, 64).cast() }
            }
        }

        impl<M, const RANK: usize> core::fmt::Debug for $ty<M, RANK> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($ty)).finish_non_exhaustive()
            }
        }
    )*};
}
parameters!(Source Destination);
