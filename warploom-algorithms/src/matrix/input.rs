//! The types that a product multiplies.

use super::output::MatmulOutput;
use warploom::mma::{self, A, AnyAccumulator, B, Multiplies};
use warploom::wgmma::Round;
use warploom::{Matrix, Tile, bf16, e4m3, e5m2, f16, prelude::*, tf32};

/// What [`matmul`](crate::matmul) multiplies: `f16`, `bf16`, `tf32`, `e4m3`, `e5m2`, `i8` or `u8`.
#[diagnostic::on_unimplemented(
    message = "`matmul` multiplies `f16`, `bf16`, `tf32`, `e4m3`, `e5m2`, `i8` or `u8`, not `{Self}`",
    note = "a span of `f32` can be cast to one of `tf32`"
)]
pub trait MatmulInput: mma::Operand<Accumulator: AnyAccumulator<Sum = Self::Sum>> + Send + Sync + Tiled {
    /// What its products are added up in: `f32`, or for integers `i32`.
    type Sum: MatmulOutput<Value = Self::Sum> + Summand;
}

/// Which of a product's two factors have K down their columns in memory, and not along their rows.
#[derive(Clone, Copy)]
#[allow(unreachable_pub)]
pub struct MnMajor {
    pub(crate) left: bool,
    pub(crate) right: bool,
}

/// No other crate can name this. Only 16-bit types can be MN-major, so only they have the methods for it.
#[allow(unreachable_pub)]
pub trait Tiled: mma::Operand {
    const CAN_BE_MN_MAJOR: bool = size_of::<Self>() == 2;
    /// Whether the tensor cores keep too few digits of a long sum.
    const LOSES_DIGITS: bool = false;
    /// The elements in 128 bytes, which is how much of K a stage holds.
    const STAGE_DEPTH: usize = 128 / size_of::<Self>();

    /// A stage of a K-major factor. An MN-major one has the same bytes as a `Tile<Self, STAGE_DEPTH, EXTENT>`.
    type Stage<const EXTENT: usize>: Matrix<Element = Self>;

    /// Adds the product of 64 rows of `left` from `row`, and the first `WIDTH` columns of `right`.
    #[inline(always)]
    fn add_stage<'held, U: Tiled, const HEIGHT: usize, const WIDTH: usize, const LOADED: usize>(
        round: &mut Round<'held, WIDTH, Self::Accumulator>,
        _: MnMajor,
        (left, row): (&'held Slot<Self::Stage<HEIGHT>>, usize),
        right: &'held Slot<U::Stage<LOADED>>,
    ) where
        Self: Multiplies<U>,
    {
        round.add(left.k_major(row), right.k_major(0));
    }

    #[inline(always)]
    fn load_left<const HEIGHT: usize>(stage: &Slot<Self::Stage<HEIGHT>>, _: MnMajor, row: usize, k: usize) -> A<Self> {
        A::load(stage, row, k)
    }

    #[inline(always)]
    fn load_right<const WIDTH: usize>(
        stage: &Slot<Self::Stage<WIDTH>>,
        _: MnMajor,
        column: usize,
        k: usize,
    ) -> [B<Self>; 2] {
        B::load_transposed(stage, column, k)
    }
}

/// The same bytes as another type of that size.
#[inline(always)]
pub(crate) fn recast<U: Pod>(slot: &Slot<impl Pod>) -> &Slot<U> {
    &Slot::cast_slice(std::slice::from_ref(slot))[0]
}

macro_rules! inputs {
    ($($ty:ty: $sum:ty, $depth:literal, { $($items:tt)* })*) => {$(
        impl MatmulInput for $ty {
            type Sum = $sum;
        }

        impl Tiled for $ty {
            type Stage<const EXTENT: usize> = Tile<Self, EXTENT, $depth>;
            $($items)*
        }
    )*};
}

macro_rules! mn_major {
    () => {
        #[inline(always)]
        fn add_stage<'held, U: Tiled, const HEIGHT: usize, const WIDTH: usize, const LOADED: usize>(
            round: &mut Round<'held, WIDTH>,
            mn_major: MnMajor,
            (left, row): (&'held Slot<Self::Stage<HEIGHT>>, usize),
            right: &'held Slot<U::Stage<LOADED>>,
        ) {
            let (left_k, left_mn) = (left.k_major(row), recast::<Tile<Self, 64, HEIGHT>>(left).mn_major(row));
            let right_k = recast::<Self::Stage<LOADED>>(right).k_major(0);
            let right_mn = recast::<Tile<Self, 64, LOADED>>(right).mn_major(0);
            match (mn_major.left, mn_major.right) {
                (false, false) => round.add(left_k, right_k),
                (false, true) => round.add(left_k, right_mn),
                (true, false) => round.add(left_mn, right_k),
                (true, true) => round.add(left_mn, right_mn),
            }
        }

        #[inline(always)]
        fn load_left<const HEIGHT: usize>(
            stage: &Slot<Self::Stage<HEIGHT>>,
            mn_major: MnMajor,
            row: usize,
            k: usize,
        ) -> A<Self> {
            match mn_major.left {
                true => A::load_transposed(recast::<Tile<Self, 64, HEIGHT>>(stage), k, row),
                false => A::load(stage, row, k),
            }
        }

        #[inline(always)]
        fn load_right<const WIDTH: usize>(
            stage: &Slot<Self::Stage<WIDTH>>,
            mn_major: MnMajor,
            column: usize,
            k: usize,
        ) -> [B<Self>; 2] {
            match mn_major.right {
                true => B::load(recast::<Tile<Self, 64, WIDTH>>(stage), k, column),
                false => B::load_transposed(stage, column, k),
            }
        }
    };
}

inputs! {
    f16: f32, 64, { mn_major!(); }
    bf16: f32, 64, { mn_major!(); }
    tf32: f32, 32, {}
    e4m3: f32, 128, { const LOSES_DIGITS: bool = true; }
    e5m2: f32, 128, { const LOSES_DIGITS: bool = true; }
    i8: i32, 128, {}
    u8: i32, 128, {}
}

/// No other crate can name this.
#[allow(unreachable_pub)]
pub trait Summand: Copy {
    /// As the tensor cores add.
    fn plus(self, other: Self) -> Self;
}

impl Summand for f32 {
    #[inline(always)]
    fn plus(self, other: f32) -> f32 {
        self + other
    }
}

impl Summand for i32 {
    #[inline(always)]
    fn plus(self, other: i32) -> i32 {
        self.wrapping_add(other)
    }
}

/// Adds `part` to `total` outside the tensor cores, which keeps all the digits of an `f32`.
#[inline(always)]
pub(crate) fn promote<F: AnyAccumulator<Sum: Summand>>(total: &mut F, part: F) {
    let (before, part) = (total.sums(), part.sums());
    *total = F::from_sums(std::array::from_fn(|index| before[index].plus(part[index])));
}
