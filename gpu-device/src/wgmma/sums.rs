//! A warpgroup's sums while its threads have them, and the round that hands them to the tensor cores.

use super::factor::{Factor, Fragments, Left};
use super::in_flight::InFlight;
use super::instruction::Registers;
use crate::mma::{self, A, AnyAccumulator, Half, Multiplies, Operand};
use crate::tile::Matrix;
use core::ops::{Deref, DerefMut};
use core::{fmt, marker::PhantomData};

/// A thread's share of 64×`N` sums, in `N / 2` registers. `N` is a multiple of 8, up to 256.
///
/// It dereferences to one `F` for each 8 columns. The warpgroup's warp `w` holds rows `16 * w..16 * (w + 1)`. Index
/// them by constants, as in an `#[unroll]` loop, so that they stay in registers.
///
/// For `i8` and `u8`, `F` is [`mma::IntegerAccumulator`], and an `N` past 32 is a multiple of 16.
pub struct Sums<const N: usize, F = mma::Accumulator> {
    registers: Registers<N, F>,
    /// The first product then replaces them, and ptxas need not write the zeros.
    is_zero: bool,
}

impl<const N: usize, F: AnyAccumulator> Sums<N, F> {
    /// All zeros.
    pub const ZERO: Self = Sums { registers: Registers::ZERO, is_zero: true };

    /// Starts the products that `issue` [adds](Round::add), and does not wait for them.
    ///
    /// `held` is what their factors come from, such as a [`Full`](crate::pipeline::Full) stage, a reference to a tile,
    /// or a tuple of those, as in `(&fragments, stage)`. `issue` takes them from its argument, and does not capture
    /// them. `held` is dropped once the products have finished. If threads wrote a tile, they have called
    /// [`tma::fence`](crate::tma::fence) and passed a barrier.
    #[inline(always)]
    pub fn start<H>(
        mut self,
        held: H,
        issue: impl for<'held> FnOnce(&mut Round<'held, N, F>, &'held H),
    ) -> InFlight<N, F, H> {
        issue(&mut Round { sums: &mut self, is_fenced: false, held: PhantomData }, &held);
        // SAFETY: it only counts. Threads that do not call it together can only hang or get arbitrary sums.
        unsafe { super::commit() };
        InFlight::new(self, held)
    }

    /// As [`start`](Self::start) on [`ZERO`](Self::ZERO), but in these sums' registers.
    ///
    /// Given new registers, ptxas may start the products before it has finished with the old sums, and then spill.
    #[inline(always)]
    pub fn start_over<H>(
        mut self,
        held: H,
        issue: impl for<'held> FnOnce(&mut Round<'held, N, F>, &'held H),
    ) -> InFlight<N, F, H> {
        self.is_zero = true;
        self.start(held, |round, held| {
            issue(round, held);
            if round.sums.is_zero {
                round.sums.registers = Registers::ZERO;
            }
        })
    }

    /// Follows the wait for their products.
    #[inline(always)]
    pub(super) fn pinned(mut self) -> Self {
        self.registers.pin();
        self
    }
}

impl<const N: usize> Sums<N> {
    /// Rounds the sums, to multiply again or to [`store`](A::store) them. No data moves between lanes.
    #[inline(always)]
    pub fn to_fragments<T: Half>(&self) -> Fragments<T, N> {
        Fragments::from_fn(|column| A::from_accumulators(self[column / 8], self[column / 8 + 1]))
    }
}

impl<const N: usize, F: AnyAccumulator> Deref for Sums<N, F> {
    type Target = [F];

    #[inline(always)]
    fn deref(&self) -> &[F] {
        self.registers.fragments()
    }
}

impl<const N: usize, F: AnyAccumulator> DerefMut for Sums<N, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [F] {
        self.is_zero = false;
        self.registers.fragments_mut()
    }
}

impl<const N: usize, F: AnyAccumulator> fmt::Debug for Sums<N, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

/// The products that one [`Sums::start`] begins. Their factors must live for `'held`.
pub struct Round<'held, const N: usize, F = mma::Accumulator> {
    sums: &'held mut Sums<N, F>,
    is_fenced: bool,
    held: PhantomData<fn(&'held ()) -> &'held ()>,
}

impl<'held, const N: usize, F: AnyAccumulator> Round<'held, N, F> {
    /// Adds `left × right`, which must be equally deep: one `wgmma` for each 32 bytes of that, under one fence.
    ///
    /// # Panics
    ///
    /// If a [`Factor`] is misplaced.
    #[inline(always)]
    #[track_caller]
    pub fn add<L, M, const MN_MAJOR: bool>(&mut self, left: L, right: Factor<'held, M, MN_MAJOR>)
    where
        L: Left<'held, Element: Operand<Accumulator = F> + Multiplies<M::Element>>,
        M: Matrix<Element: Operand>,
    {
        const {
            assert!(L::STEPS == Factor::<M, MN_MAJOR>::STEPS, "the factors of a product must be equally deep");
            assert!(L::ROWS >= 64, "the left factor's tile must span at least 64 along M");
            assert!(Factor::<M, MN_MAJOR>::EXTENT >= N, "the right factor's tile must span the sums' width along N");
        }
        left.issue(self, right);
    }

    /// Fences if this is the first, or `has_new_registers`. Gives the sums, and whether to add to them.
    #[inline(always)]
    pub(super) fn next_product(&mut self, has_new_registers: bool) -> (&mut Registers<N, F>, bool) {
        if !core::mem::replace(&mut self.is_fenced, true) || has_new_registers {
            // SAFETY: it only orders. Threads that do not call it together can only hang or get arbitrary sums.
            unsafe { self.sums.registers.fence() };
        }
        (&mut self.sums.registers, !core::mem::take(&mut self.sums.is_zero))
    }
}

impl<const N: usize, F> fmt::Debug for Round<'_, N, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Round").finish_non_exhaustive()
    }
}
