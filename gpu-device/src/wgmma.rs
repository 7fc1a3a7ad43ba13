//! A warpgroup's matrix products on Hopper's tensor cores, on `sm_90a`. They read shared memory and run while the
//! threads go on.
//!
//! [`Sums::start`] gives a product that is [`InFlight`]. That owns the sums, and whatever keeps its factors alive,
//! until it has been waited for. All 128 threads of the warpgroup make each call together, with the same tiles and
//! positions. Otherwise the numbers are arbitrary or the kernel hangs, and the simulator reports it.
//!
//! [`Accumulator`] and [`Descriptor`] are the bare instructions, which are `unsafe`.
//!
//! ptxas must see all of a product in one function, with the sums in registers. If it cannot, it runs the products one
//! at a time, and the build warns of it.

mod descriptor;
mod factor;
mod in_flight;
mod instruction;
mod sums;

pub use descriptor::Descriptor;
pub use factor::{Factor, Fragments, Left};
pub use in_flight::{InFlight, Overlapped};
pub use sums::{Round, Sums};

use self::instruction::{FEATURE, FLAGS, Registers};
use crate::marker;
use crate::mma::{self, Element};
use crate::template::{Template, instruction};

/// A thread's share of 64×`N` sums, in `N / 2` registers. `N` is a multiple of 8, up to 256.
///
/// A round is [`fence`](Self::fence), some [`mma`](Self::mma)s, and [`commit`]. [`wait`] says when older rounds have
/// finished reading their tiles, and [`finish`](Self::finish) gives the sums. [`Sums`] does all that with no `unsafe`.
///
/// The warpgroup's warp `w` holds rows `16 * w..16 * (w + 1)`, as one [`mma::Accumulator`] for each 8 columns.
pub struct Accumulator<const N: usize>(Registers<N, mma::Accumulator>);

impl<const N: usize> Accumulator<N> {
    /// All zeros.
    pub const ZERO: Self = Accumulator(Registers::ZERO);

    /// Hands the sums to the tensor cores, at the start of a round: `wgmma.fence`.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together.
    #[inline(always)]
    pub unsafe fn fence(&mut self) {
        // SAFETY: the caller's guarantee.
        unsafe { self.0.fence() }
    }

    /// Starts to add `a × b` to the sums, or without `accumulate`, to replace them: `wgmma.mma_async`.
    ///
    /// The tiles must not change until a wait has covered it, or the sums are arbitrary. If threads wrote them, they
    /// called [`tma::fence`](crate::tma::fence) and passed a barrier.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together, with the same arguments. It has called [`fence`](Self::fence) since it
    /// made the sums or last saw them, and waits for the product before it drops them.
    #[inline(always)]
    pub unsafe fn mma<T: Element, const A_MN_MAJOR: bool, const B_MN_MAJOR: bool>(
        &mut self,
        a: Descriptor<'_, T, 64, A_MN_MAJOR>,
        b: Descriptor<'_, T, N, B_MN_MAJOR>,
        accumulate: bool,
    ) {
        // SAFETY: the descriptors lie within tiles. The rest is the caller's guarantee.
        unsafe { self.0.mma::<T, T, A_MN_MAJOR, B_MN_MAJOR>(a.0, b.0, accumulate) }
    }

    /// As [`mma`](Self::mma), with each warp's 16 rows of the left factor in registers. It includes the fence,
    /// so a round of several is faster through [`Round::add`], which has one for all.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together, with the same `b` and `accumulate`, and waits for the product before it
    /// drops the sums.
    #[inline(always)]
    pub unsafe fn mma_from_registers<T: Element, const B_MN_MAJOR: bool>(
        &mut self,
        a: mma::A<T>,
        b: Descriptor<'_, T, N, B_MN_MAJOR>,
        accumulate: bool,
    ) {
        // SAFETY: the descriptor lies within a tile. The rest is the caller's guarantee.
        unsafe {
            instruction::pin(a);
            self.0.fence();
            self.0.mma_from_registers::<T, T, B_MN_MAJOR>(a, b.0, accumulate);
        }
    }

    /// Waits for all that the warpgroup has committed, and gives this warp's sums: one fragment for each 8 columns.
    ///
    /// Index them by constants, as in an `#[unroll]` loop, so that they stay in registers.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together, and has committed every product into these sums.
    #[inline(always)]
    pub unsafe fn finish(&mut self) -> &mut [mma::Accumulator] {
        // SAFETY: the caller's guarantee.
        unsafe { self.finish_before::<0>() }
    }

    /// As [`finish`](Self::finish), while the newest `PENDING` groups go on.
    ///
    /// # Safety
    ///
    /// As for `finish`, and those groups hold no product into these sums.
    #[inline(always)]
    pub unsafe fn finish_before<const PENDING: usize>(&mut self) -> &mut [mma::Accumulator] {
        // SAFETY: the caller's guarantee.
        unsafe {
            wait::<PENDING>();
            self.0.pin();
        }
        self.0.fragments_mut()
    }
}

impl<const N: usize> core::fmt::Debug for Accumulator<N> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Accumulator").finish_non_exhaustive()
    }
}

/// Makes one group of the products that the warpgroup has started since its last call.
///
/// # Safety
///
/// The whole warpgroup calls it together.
#[inline(always)]
pub unsafe fn commit() {
    let commit = instruction!(Template::new("wgmma.commit_group.sync.aligned;"), FLAGS, FEATURE, Sm90a, 80);
    marker::converge();
    // SAFETY: the caller's guarantee.
    let [] = unsafe { marker::operate(commit, []) };
}

/// Waits for this warp's part in all groups but the newest `PENDING`.
///
/// # Safety
///
/// The whole warpgroup calls it together.
#[inline(always)]
pub unsafe fn wait<const PENDING: usize>() {
    let wait = instruction!(
        Template::new("wgmma.wait_group.sync.aligned ").number(PENDING).text(";"),
        FLAGS,
        FEATURE,
        Sm90a,
        80
    );
    marker::converge();
    // SAFETY: the caller's guarantee.
    let [] = unsafe { marker::operate(wait, []) };
}
