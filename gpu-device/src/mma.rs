//! A warp's matrix products on the tensor cores, from `sm_80` on: `mma`, `ldmatrix` and `stmatrix`.
//!
//! A fragment is one lane's share of a small matrix that the warp holds in registers. [`Accumulator::mma`] adds the
//! product of an [`A`] and a [`B`] to 16×8 sums.
//!
//! All 32 lanes must multiply, load or store together, and give the same row and column. Otherwise the numbers are
//! arbitrary, and the simulator reports it.
//!
//! ```
//! use warploom::{mma, prelude::*, tf32};
//!
//! #[kernel(block = 32, arch = "sm_80")]
//! fn row_sums(a: &[[f32; 8]], sums: &[Slot<[f32; 8]>]) {
//!     let a = mma::A::from_fn(|row, k| tf32::from_f32(a[row][k]));
//!     let ones = mma::B::from_fn(|_, _| tf32::from_f32(1.0));
//!     let mut product = mma::Accumulator::ZERO;
//!     product.mma(a, ones);
//!     product.for_each(|row, column, sum| sums[row][column].set(sum));
//! }
//!
//! let gpu = Device::simulator()?;
//! let mut sums = gpu.zeros(16)?;
//! row_sums::launch(&gpu, Grid::blocks(1), &gpu.upload(&[[0.5; 8]; 16])?, &mut sums)?;
//! assert_eq!(sums.to_vec()?, [[4.0; 8]; 16]);
//! # Ok::<(), warploom::Error>(())
//! ```

pub(crate) mod element;
pub(crate) mod product;
mod rows;
mod shared;

pub use element::{Element, Half, Multiplies, Operand};
pub use product::AnyAccumulator;
pub use rows::{row_maxima, row_sums};

use crate::marker;
use crate::warp::lane;
use core::{array, marker::PhantomData};

/// A fragment of the left factor: 16 rows of 32 bytes, which is [`T::K`](Element::K) elements.
#[derive(Clone, Copy, Debug)]
pub struct A<T>(pub(crate) [u32; 4], PhantomData<T>);

/// A fragment of the right factor: 8 columns of 32 bytes, which is [`T::K`](Element::K) elements.
#[derive(Clone, Copy, Debug)]
pub struct B<T>([u32; 2], PhantomData<T>);

/// A fragment of 16×8 sums.
///
/// Lane `l` holds columns `l % 4 * 2` and the next: first those of row `l / 4`, then those of row `l / 4 + 8`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Accumulator(pub [f32; 4]);

/// A fragment of 16×8 sums of products of `i8` or `u8`, laid out as an [`Accumulator`]. They wrap when they overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct IntegerAccumulator(pub [i32; 4]);

/// This lane's register of 8 lines of 16 bytes. `element` takes a line and a place along it.
#[inline(always)]
fn register<T: Operand>(mut element: impl FnMut(usize, usize) -> T) -> u32 {
    let (line, first) = (lane() / 4, lane() % 4 * T::PER_REGISTER);
    (0..T::PER_REGISTER).fold(0, |bits, next| bits | element(line, first + next).bits() << (8 * size_of::<T>() * next))
}

impl<T: Operand> A<T> {
    /// All zeros.
    pub const ZERO: Self = A([0; 4], PhantomData);

    /// Asks `element(row, k)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(mut element: impl FnMut(usize, usize) -> T) -> Self {
        let quarter = |index: usize| register(|row, k| element(index % 2 * 8 + row, index / 2 * T::DEPTH / 2 + k));
        A(array::from_fn(quarter), PhantomData)
    }
}

impl<T: Half> A<T> {
    /// Rounds 16×16 sums, to [`store`](A::store) them or to multiply again. No data moves between lanes.
    #[inline(always)]
    pub fn from_accumulators(left: Accumulator, right: Accumulator) -> Self {
        let (Accumulator([a, b, c, d]), Accumulator([e, f, g, h])) = (left, right);
        A([T::pack(a, b), T::pack(c, d), T::pack(e, f), T::pack(g, h)], PhantomData)
    }
}

impl<T: Operand> B<T> {
    /// All zeros.
    pub const ZERO: Self = B([0; 2], PhantomData);

    /// Asks `element(k, column)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(mut element: impl FnMut(usize, usize) -> T) -> Self {
        B(array::from_fn(|half| register(|column, k| element(half * T::DEPTH / 2 + k, column))), PhantomData)
    }
}

macro_rules! accumulators {
    ($($ty:ident($sum:ty) of $operand:path;)*) => {$(
        impl $ty {
            /// All zeros.
            pub const ZERO: Self = $ty([0 as $sum; 4]);

            /// The row and column of each sum that this lane holds.
            #[inline(always)]
            pub fn positions() -> [(usize, usize); 4] {
                array::from_fn(|index| (lane() / 4 + index / 2 * 8, lane() % 4 * 2 + index % 2))
            }

            /// Asks `sum(row, column)` for each sum that this lane holds.
            #[inline(always)]
            pub fn from_fn(mut sum: impl FnMut(usize, usize) -> $sum) -> Self {
                $ty(Self::positions().map(|(row, column)| sum(row, column)))
            }

            /// Calls `visit(row, column, sum)` for each sum that this lane holds.
            #[inline(always)]
            pub fn for_each(self, mut visit: impl FnMut(usize, usize, $sum)) {
                // By reference, since Rust 1.91 leaves zipped by-value iterators in local memory.
                for (&(row, column), &sum) in Self::positions().iter().zip(&self.0) {
                    marker::unroll(0);
                    visit(row, column, sum);
                }
            }

            /// Adds `a × b`: `mma`. The whole warp calls it. [`add_product`](AnyAccumulator::add_product) also takes
            /// factors of two types.
            #[inline(always)]
            pub fn mma<T: $operand>(&mut self, a: A<T>, b: B<T>) {
                self.add_product(a, b);
            }
        }
    )*};
}

accumulators! {
    Accumulator(f32) of Element;
    IntegerAccumulator(i32) of Operand<Accumulator = IntegerAccumulator>;
}
