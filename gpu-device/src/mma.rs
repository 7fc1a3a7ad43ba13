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
mod shared;

pub use element::{Element, Half};

use crate::marker::{self, Operation};
use crate::template::{Template, instruction};
use crate::warp::lane;
use core::{array, marker::PhantomData};

/// A fragment of the left factor: 16 rows by [`T::K`](Element::K).
#[derive(Clone, Copy, Debug)]
pub struct A<T>(pub(crate) [u32; 4], PhantomData<T>);

/// A fragment of the right factor: [`T::K`](Element::K) rows by 8.
#[derive(Clone, Copy, Debug)]
pub struct B<T>([u32; 2], PhantomData<T>);

/// A fragment of 16×8 sums.
///
/// Lane `l` holds columns `l % 4 * 2` and the next: first those of row `l / 4`, then those of row `l / 4 + 8`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Accumulator(pub [f32; 4]);

/// This lane's register of 8 lines of 16 bytes. `element` takes a line and a place along it.
#[inline(always)]
fn register<T: Element>(mut element: impl FnMut(usize, usize) -> T) -> u32 {
    let (line, first) = (lane() / 4, lane() % 4 * T::PER_REGISTER);
    (0..T::PER_REGISTER).fold(0, |bits, next| bits | element(line, first + next).bits() << (16 * next))
}

impl<T: Element> A<T> {
    /// All zeros.
    pub const ZERO: Self = A([0; 4], PhantomData);

    /// Asks `element(row, k)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(mut element: impl FnMut(usize, usize) -> T) -> Self {
        let quarter = |index: usize| register(|row, k| element(index % 2 * 8 + row, index / 2 * T::K / 2 + k));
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

impl<T: Element> B<T> {
    /// All zeros.
    pub const ZERO: Self = B([0; 2], PhantomData);

    /// Asks `element(k, column)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(mut element: impl FnMut(usize, usize) -> T) -> Self {
        B(array::from_fn(|half| register(|column, k| element(half * T::K / 2 + k, column))), PhantomData)
    }
}

impl Accumulator {
    /// All zeros.
    pub const ZERO: Self = Accumulator([0.0; 4]);

    /// The row and column of each sum that this lane holds.
    #[inline(always)]
    pub fn positions() -> [(usize, usize); 4] {
        array::from_fn(|index| (lane() / 4 + index / 2 * 8, lane() % 4 * 2 + index % 2))
    }

    /// Asks `sum(row, column)` for each sum that this lane holds.
    #[inline(always)]
    pub fn from_fn(mut sum: impl FnMut(usize, usize) -> f32) -> Self {
        Accumulator(Self::positions().map(|(row, column)| sum(row, column)))
    }

    /// Calls `visit(row, column, sum)` for each sum that this lane holds.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, usize, f32)) {
        // By reference, since Rust 1.91 leaves zipped by-value iterators in local memory.
        for (&(row, column), &sum) in Self::positions().iter().zip(&self.0) {
            marker::unroll(0);
            visit(row, column, sum);
        }
    }

    /// Adds `a × b`: `mma.m16n8k16`, or `mma.m16n8k8` for `tf32`. The whole warp calls it.
    #[inline(always)]
    pub fn mma<T: Element>(&mut self, a: A<T>, b: B<T>) {
        let mma = instruction!(
            Template::new("mma.sync.aligned.m16n8k")
                .number(T::K)
                .text(".row.col.f32")
                .text(T::NAME)
                .text(T::NAME)
                .text(".f32 {")
                .operands("=f", 4)
                .text("}, {")
                .operands("r", 4)
                .text("}, {")
                .operands("r", 2)
                .text("}, {")
                .operands("f", 4)
                .text("};"),
            Operation::CONVERGENT | Operation::NO_MEMORY,
            "`mma`",
            Sm80,
            70
        );
        let (A([a0, a1, a2, a3], _), B([b0, b1], _), [c0, c1, c2, c3]) = (a, b, self.0.map(f32::to_bits));
        marker::converge();
        // SAFETY: it reads and writes only registers, and any bits in them are valid.
        let sums = unsafe { marker::operate(mma, [a0, a1, a2, a3, b0, b1, c0, c1, c2, c3].map(u64::from)) };
        self.0 = sums.map(|bits| f32::from_bits(bits as u32));
    }
}
