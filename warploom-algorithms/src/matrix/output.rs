//! The types that a product is rounded to.

use warploom::mma::{self, A, Half};
use warploom::{Tile, bf16, e4m3, e5m2, f16, prelude::*};

/// What [`matmul`](crate::matmul) writes: `f32`, `f16`, `bf16`, `e4m3`, `e5m2`, `i32`, `i8` or `u8`.
#[diagnostic::on_unimplemented(
    message = "`matmul` writes `f32`, `f16`, `bf16`, `e4m3`, `e5m2`, `i32`, `i8` or `u8`, not `{Self}`"
)]
pub trait MatmulOutput: Packed<Wide = Self::Value> + Send + Sync {
    /// What the epilogue returns for it. An `f32` is rounded to the nearest, and an `i32` is clamped.
    type Value: Pod;
}

/// What a warp hands to the copy engine at once.
pub(crate) type Panel<O, const COLUMNS: usize> = Tile<O, 16, COLUMNS>;

/// No other crate can name this.
#[allow(unreachable_pub)]
pub trait Packed: Pod {
    type Wide: Copy;
    /// A lane's share of 16×16 results.
    type Square: Copy;

    fn narrow(values: [Self::Wide; 2]) -> [Self; 2];
    /// Of two fragments that lie side by side.
    fn pack(values: [[Self::Wide; 4]; 2]) -> Self::Square;
    fn store<const PANEL: usize>(square: Self::Square, panel: &Slot<Panel<Self, PANEL>>, column: usize);
}

macro_rules! outputs {
    ($($ty:ident from $wide:ty, $layout:ident, $narrow:expr;)*) => {$(
        impl MatmulOutput for $ty {
            type Value = $wide;
        }

        impl Packed for $ty {
            type Wide = $wide;

            #[inline(always)]
            fn narrow(values: [$wide; 2]) -> [Self; 2] {
                $narrow(values)
            }

            $layout!();
        }
    )*};
}

macro_rules! as_fragment {
    () => {
        type Square = A<Self>;

        #[inline(always)]
        fn pack([left, right]: [[f32; 4]; 2]) -> A<Self> {
            A::from_accumulators(mma::Accumulator(left), mma::Accumulator(right))
        }

        #[inline(always)]
        fn store<const PANEL: usize>(square: A<Self>, panel: &Slot<Panel<Self, PANEL>>, column: usize) {
            square.store(panel, 0, column);
        }
    };
}

macro_rules! as_pairs {
    () => {
        type Square = [[Self; 2]; 4];

        #[inline(always)]
        fn pack([[a, b, c, d], [e, f, g, h]]: [[Self::Wide; 4]; 2]) -> Self::Square {
            [Self::narrow([a, b]), Self::narrow([c, d]), Self::narrow([e, f]), Self::narrow([g, h])]
        }

        #[device]
        fn store<const PANEL: usize>(square: Self::Square, panel: &Slot<Panel<Self, PANEL>>, column: usize) {
            #[unroll]
            for index in 0..4 {
                let (y, x) = mma::Accumulator::positions()[index % 2 * 2];
                panel.chunk::<2>(y, column + index / 2 * 8 + x).set(square[index]);
            }
        }
    };
}

outputs! {
    f16 from f32, as_fragment, f16::pair_from_f32;
    bf16 from f32, as_fragment, bf16::pair_from_f32;
    f32 from f32, as_pairs, std::convert::identity;
    e4m3 from f32, as_pairs, e4m3::pair_from_f32;
    e5m2 from f32, as_pairs, e5m2::pair_from_f32;
    i32 from i32, as_pairs, std::convert::identity;
    i8 from i32, as_pairs, |values: [i32; 2]| values.map(|value| value.clamp(-128, 127) as i8);
    u8 from i32, as_pairs, |values: [i32; 2]| values.map(|value| value.clamp(0, 255) as u8);
}
