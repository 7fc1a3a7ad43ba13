//! The factors of a warpgroup's product: tiles in shared memory, or for the left one, fragments in registers.

use super::descriptor::encode;
use super::instruction::{Registers, pin};
use crate::mma::element::sealed::Format;
use crate::mma::{A, Half, Operand};
use crate::tile::{self, Matrix};
use crate::{Slot, marker};
use core::ops::{Deref, DerefMut};

/// A [`Tile`](crate::Tile)'s whole depth as a factor, from [`Slot::k_major`] or [`Slot::mn_major`].
///
/// As a left factor it spans 64 along M, and as a right factor, the sums' width along N.
pub struct Factor<'tile, M, const MN_MAJOR: bool> {
    tile: &'tile Slot<M>,
    /// Along M or N.
    first: usize,
}

impl<M: Matrix<Element: Operand>> Slot<M> {
    /// The tile as a factor that has K along its rows, as a row-major left factor does, from `first_row` down.
    ///
    /// The product panics unless that is a multiple of 8, and the tile is in shared memory and holds all of the factor.
    #[inline(always)]
    pub fn k_major(&self, first_row: usize) -> Factor<'_, M, false> {
        Factor { tile: self, first: first_row }
    }

    /// The tile as a factor that has K down its rows, as a row-major right factor does, from `first_column` on.
    ///
    /// The product panics unless a panel starts there, and the tile is in shared memory and holds all of the factor.
    #[inline(always)]
    pub fn mn_major(&self, first_column: usize) -> Factor<'_, M, true>
    where
        M::Element: Half,
    {
        Factor { tile: self, first: first_column }
    }
}

impl<M: Matrix<Element: Operand>, const MN_MAJOR: bool> Factor<'_, M, MN_MAJOR> {
    /// The tile's, along M or N.
    pub(super) const EXTENT: usize = if MN_MAJOR { M::COLUMNS } else { M::ROWS };
    /// How many instructions a product takes.
    pub(super) const STEPS: usize = {
        let depth = if MN_MAJOR { M::ROWS } else { M::COLUMNS };
        assert!(M::IS_TILE && M::PANEL > 0, "`wgmma` needs a `Tile`, not an array of arrays");
        assert!(depth.is_multiple_of(M::Element::DEPTH), "a factor's depth is a multiple of 32 bytes");
        depth / M::Element::DEPTH
    };

    #[inline(always)]
    #[track_caller]
    pub(super) fn descriptor<const EXTENT: usize>(&self, step: usize) -> u64 {
        let room = Self::EXTENT.saturating_sub(EXTENT);
        let (first, k) = (self.first, step * M::Element::DEPTH);
        assert!(first <= room, "the factor that starts at {first} overruns its tile");
        if MN_MAJOR {
            let (panel, _) = tile::panel_and_swizzle::<M>();
            assert!(first.is_multiple_of(panel), "an MN-major factor starts at a panel, not at column {first}");
            encode(self.tile, k, first, true)
        } else {
            assert!(first.is_multiple_of(8), "a K-major factor starts at a multiple of 8 rows, not at {first}");
            encode(self.tile, first, k, false)
        }
    }
}

impl<M, const MN_MAJOR: bool> Clone for Factor<'_, M, MN_MAJOR> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<M, const MN_MAJOR: bool> Copy for Factor<'_, M, MN_MAJOR> {}

impl<M, const MN_MAJOR: bool> core::fmt::Debug for Factor<'_, M, MN_MAJOR> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Factor").field("first", &self.first).finish_non_exhaustive()
    }
}

/// The deepest left factor in registers.
const MAX_STEPS: usize = 16;

/// A left factor of 64×`DEPTH` in registers. It dereferences to this warp's 16 rows, as fragments from left to right.
///
/// `DEPTH` elements are a multiple of 32 bytes, up to 512.
#[derive(Clone, Copy, Debug)]
pub struct Fragments<T, const DEPTH: usize>([A<T>; MAX_STEPS]);

impl<T: Operand, const DEPTH: usize> Fragments<T, DEPTH> {
    const STEPS: usize = {
        let fits = DEPTH.is_multiple_of(T::DEPTH) && matches!(DEPTH / T::DEPTH, 1..=MAX_STEPS);
        assert!(fits, "a factor in registers has a depth of 32 to 512 bytes, in steps of 32");
        DEPTH / T::DEPTH
    };

    /// Asks `fragment(column)` for each fragment, by its first column.
    #[inline(always)]
    pub fn from_fn(mut fragment: impl FnMut(usize) -> A<T>) -> Self {
        let mut fragments = [A::ZERO; MAX_STEPS];
        #[allow(clippy::needless_range_loop)] // A counted loop is what unrolls into registers.
        for step in 0..Self::STEPS {
            marker::unroll(0);
            fragments[step] = fragment(step * T::DEPTH);
        }
        Fragments(fragments)
    }

    /// The same fragments, moved to other registers at this point.
    ///
    /// ptxas runs products one at a time if a factor in registers is computed while another product is in flight. To
    /// overlap the two, compute it then, and multiply a copy that is made after the wait.
    #[inline(always)]
    pub fn copied(&self) -> Self {
        // ptxas would see through a `mov`.
        // SAFETY: it only moves a number.
        let copy = |word: u32| unsafe { marker::execute!("prmt.b32 $0, $1, 0, 0x3210;", "=r,r", NO_MEMORY; word) };
        Self::from_fn(|column| {
            let mut fragment = self[column / T::DEPTH];
            fragment.0 = fragment.0.map(copy).map(|[word]| word as u32);
            fragment
        })
    }
}

impl<T: Operand, const DEPTH: usize> Deref for Fragments<T, DEPTH> {
    type Target = [A<T>];

    #[inline(always)]
    fn deref(&self) -> &[A<T>] {
        &self.0[..Self::STEPS]
    }
}

impl<T: Operand, const DEPTH: usize> DerefMut for Fragments<T, DEPTH> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [A<T>] {
        &mut self.0[..Self::STEPS]
    }
}

/// A left factor that lives for `'held`: a [`Factor`], or a reference to [`Fragments`] or to an array of
/// [`mma::A`](A).
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a left factor",
    note = "use `tile.k_major(row)`, `tile.mn_major(column)`, or a reference to `Fragments` or to an array of `mma::A`"
)]
pub trait Left<'held>: sealed::Issue<Of = Self::Element> {
    /// The type of its elements.
    type Element: Operand;
}

pub(super) mod sealed {
    use super::{Factor, Matrix, Operand};
    use crate::wgmma::Round;

    pub trait Issue {
        type Of: Operand;
        const STEPS: usize;
        const ROWS: usize = 64;

        /// Starts to add `self × right`, which are equally deep.
        #[track_caller]
        fn issue<const N: usize, M: Matrix<Element: Operand>, const MN_MAJOR: bool>(
            self,
            round: &mut Round<'_, N, <Self::Of as Operand>::Accumulator>,
            right: Factor<'_, M, MN_MAJOR>,
        );
    }
}

impl<'held, 'tile: 'held, M: Matrix<Element: Operand>, const MN_MAJOR: bool> Left<'held>
    for Factor<'tile, M, MN_MAJOR>
{
    type Element = M::Element;
}

impl<L: Matrix<Element: Operand>, const LEFT_MN: bool> sealed::Issue for Factor<'_, L, LEFT_MN> {
    type Of = L::Element;
    const STEPS: usize = Self::STEPS;
    const ROWS: usize = Self::EXTENT;

    #[inline(always)]
    fn issue<const N: usize, M: Matrix<Element: Operand>, const MN_MAJOR: bool>(
        self,
        round: &mut super::Round<'_, N, <Self::Of as Operand>::Accumulator>,
        right: Factor<'_, M, MN_MAJOR>,
    ) {
        for step in 0..Self::STEPS {
            marker::unroll(0);
            let (a, b) = (self.descriptor::<64>(step), right.descriptor::<N>(step));
            let (sums, accumulate): (&mut Registers<N, _>, _) = round.next_product(false);
            // SAFETY: the descriptors lie within tiles, and the round has fenced and will be waited for.
            unsafe { sums.mma::<L::Element, M::Element, LEFT_MN, MN_MAJOR>(a, b, accumulate) };
        }
    }
}

macro_rules! in_registers {
    ($($ty:ty, $steps:expr;)*) => {$(
        impl<'held, 'fragments: 'held, T: Operand, const COUNT: usize> Left<'held> for &'fragments $ty {
            type Element = T;
        }

        impl<T: Operand, const COUNT: usize> sealed::Issue for &$ty {
            type Of = T;
            const STEPS: usize = $steps;

            #[inline(always)]
            fn issue<const N: usize, M: Matrix<Element: Operand>, const MN_MAJOR: bool>(
                self,
                round: &mut super::Round<'_, N, T::Accumulator>,
                right: Factor<'_, M, MN_MAJOR>,
            ) {
                for step in 0..Self::STEPS {
                    marker::unroll(0);
                    pin(self[step]);
                }
                for step in 0..Self::STEPS {
                    marker::unroll(0);
                    let (b, (sums, accumulate)) = (right.descriptor::<N>(step), round.next_product(step == 0));
                    // SAFETY: the descriptor lies within a tile, and the round has fenced and will be waited for.
                    unsafe { sums.mma_from_registers::<T, M::Element, MN_MAJOR>(self[step], b, accumulate) };
                }
            }
        }
    )*};
}

in_registers! {
    Fragments<T, COUNT>, Fragments::<T, COUNT>::STEPS;
    [A<T>; COUNT], COUNT;
}
