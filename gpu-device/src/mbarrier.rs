//! Barriers in shared memory that count both threads and bytes.

use crate::marker::{self, Operation};
use crate::{Slot, cluster, window};
use bytemuck::{Pod, Zeroable};
use gpu_model::Arch;

/// A barrier for `#[shared]` memory, from `sm_90` on, at which arriving and waiting are separate steps.
///
/// It goes through phases, numbered from 0. One ends when the number of arrivals given to [`init`](Slot::init) have
/// come, and the bytes announced by [`arrive_expect_tx`](Slot::arrive_expect_tx) have been copied. What a thread wrote
/// before it arrived, and what was copied, is visible to the threads that then [`wait`](Slot::wait).
///
/// Its methods are those of `Slot<Mbarrier>`, and panic outside shared memory. Miscounting, or use before `init`,
/// makes the kernel hang or fault. A panic in a kernel that waits on one must trap, as nothing else would release
/// the waiting threads, and the GPU is then unusable until the process restarts.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Mbarrier(u64);

// SAFETY: it is a `u64`.
unsafe impl Zeroable for Mbarrier {}
// SAFETY: it is a `u64`.
unsafe impl Pod for Mbarrier {}

/// Both counters have 20 bits.
const LIMIT: usize = 1 << 20;

const fn operation(code: &'static str, constraints: &'static str) -> Operation {
    Operation::new(code, constraints, Operation::NEEDS_TRAP).since("an mbarrier", Arch::Sm90, 80)
}

/// Makes the barriers that this thread has initialised visible to the cluster and to the copy engine.
#[inline(always)]
pub(crate) fn fence_init() {
    const FENCE: &Operation = &operation("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;", "");
    // SAFETY: it only orders.
    let [] = unsafe { marker::operate(FENCE, []) };
}

impl Slot<Mbarrier> {
    /// Starts phase 0, and sets how many arrivals each phase takes.
    ///
    /// One thread calls it, once. [`block::sync`](crate::block::sync) must follow before other threads use the
    /// barrier, or [`cluster::sync`] before other blocks do.
    ///
    /// # Panics
    ///
    /// Unless `arrivals` is from 1 to 2²⁰ − 1.
    #[inline(always)]
    #[track_caller]
    pub fn init(&self, arrivals: usize) {
        self.init_unfenced(arrivals);
        fence_init();
    }

    /// [`fence_init`] must follow.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn init_unfenced(&self, arrivals: usize) {
        const INIT: &Operation = &operation("mbarrier.init.shared::cta.b64 [$0], $1;", "r,r");
        assert!((1..LIMIT).contains(&arrivals), "an mbarrier counts 1 to 1048575 arrivals, not {arrivals}");
        // SAFETY: it writes only this slot.
        let [] = unsafe { marker::operate(INIT, [self.address(), arrivals as u64]) };
    }

    /// Arrives, and does not wait.
    #[inline(always)]
    #[track_caller]
    pub fn arrive(&self) {
        self.located().arrive();
    }

    /// Arrives, and keeps the phase open until copies have brought `bytes` more.
    ///
    /// # Panics
    ///
    /// If `bytes` is 2²⁰ or more.
    #[inline(always)]
    #[track_caller]
    pub fn arrive_expect_tx(&self, bytes: usize) {
        const ARRIVE: &Operation = &operation("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", "r,r");
        assert!(bytes < LIMIT, "an mbarrier expects at most 1048575 bytes, not {bytes}");
        // SAFETY: it writes only this slot.
        let [] = unsafe { marker::operate(ARRIVE, [self.address(), bytes as u64]) };
    }

    /// Arrives at the same barrier in the cluster's block of that `rank`.
    ///
    /// This says that the thread has finished reading. To pass on what it wrote as well, call [`cluster::fence`]
    /// before this, and again in the other block after the wait.
    ///
    /// # Panics
    ///
    /// If the cluster has no such block.
    ///
    /// # Safety
    ///
    /// That block has initialised the barrier, and does not end before this has reached it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn arrive_at(&self, rank: usize) {
        // SAFETY: the caller's guarantee.
        unsafe { self.located().arrive_at_if(cluster::checked_rank(rank), true) }
    }

    /// Whether `phase` has ended. It may wait a short while for that.
    ///
    /// The barrier knows only whether its phase is odd or even, so `phase` must be the present one or the one before.
    /// The one before phase 0 is any odd number, and has ended.
    #[inline(always)]
    #[track_caller]
    pub fn try_wait(&self, phase: usize) -> bool {
        const TRY: &Operation = &operation("mbarrier.try_wait.parity.shared::cta.b64 $0, [$1], $2;", "=b,r,r");
        // SAFETY: it reads only this slot.
        let [ended] = unsafe { marker::operate(TRY, [self.address(), phase as u64 % 2]) };
        ended != 0
    }

    /// Waits until `phase` has ended. See [`try_wait`](Slot::try_wait) for which it may be.
    #[inline(always)]
    #[track_caller]
    pub fn wait(&self, phase: usize) {
        while !self.try_wait(phase) {}
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn address(&self) -> u64 {
        window::shared(self, align_of::<Mbarrier>())
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn located(&self) -> Located {
        Located(self.address() as u32)
    }
}

/// A barrier's shared address, which has been checked. A loop can carry it with no more checks.
#[derive(Clone, Copy)]
pub(crate) struct Located(u32);

impl Located {
    #[inline(always)]
    pub(crate) fn arrive(self) {
        const ARRIVE: &Operation = &operation("mbarrier.arrive.shared::cta.b64 _, [$0];", "r");
        // SAFETY: it writes only that slot.
        let [] = unsafe { marker::operate(ARRIVE, [self.0.into()]) };
    }

    /// `rank` is one of the cluster's. It does nothing unless it `is_wanted`. A branch would split the caller's code,
    /// and LLVM would then move work from before it to after it, away from the products that it should overlap.
    ///
    /// # Safety
    ///
    /// As for [`Slot::arrive_at`].
    #[inline(always)]
    pub(crate) unsafe fn arrive_at_if(self, rank: u64, is_wanted: bool) {
        const ARRIVE: &Operation = &operation(
            "{ .reg .b32 there; mapa.shared::cluster.u32 there, $0, $1; \
             @$2 mbarrier.arrive.shared::cluster.b64 _, [there]; }",
            "r,r,b",
        );
        // SAFETY: it writes only that block's slot, which is there by the caller's guarantee.
        let [] = unsafe { marker::operate(ARRIVE, [self.0.into(), rank, is_wanted.into()]) };
    }
}
