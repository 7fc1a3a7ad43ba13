//! Fragments to and from shared memory.
//!
//! `ldmatrix` and `stmatrix` move one block of 8 rows by 16 bytes for each register. Each group of eight lanes
//! addresses the rows of one block.

use super::{A, B, Half, Operand, lane};
use crate::marker::{self, Operation, execute};
use crate::template::{Template, instruction};
use crate::tile::{self, CHUNK, Matrix};
use crate::{Slot, window};
use core::{array, marker::PhantomData};

/// Each method panics unless its matrix is in shared memory, holds the whole fragment, and aligns the fragment's rows
/// to 16 bytes.
impl<T: Operand> A<T> {
    /// Loads the fragment whose top left corner is at `row` and `column`: `ldmatrix`.
    #[inline(always)]
    #[track_caller]
    pub fn load(matrix: &Slot<impl Matrix<Element = T>>, row: usize, column: usize) -> Self {
        A(ldmatrix::<4, false>(address(matrix, row, column, Order::Down)), PhantomData)
    }

    /// Loads the transpose of the 16×16 elements there: `ldmatrix.trans`.
    #[inline(always)]
    #[track_caller]
    pub fn load_transposed(matrix: &Slot<impl Matrix<Element = T>>, row: usize, column: usize) -> Self
    where
        T: Half,
    {
        A(ldmatrix::<4, true>(address(matrix, row, column, Order::Across)), PhantomData)
    }

    /// Stores the fragment with its top left corner at `row` and `column`: `stmatrix`, from `sm_90` on.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, matrix: &Slot<impl Matrix<Element = T>>, row: usize, column: usize) {
        stmatrix::<false>(address(matrix, row, column, Order::Down), self.0);
    }

    /// Stores its transpose there: `stmatrix.trans`, from `sm_90` on.
    #[inline(always)]
    #[track_caller]
    pub fn store_transposed(self, matrix: &Slot<impl Matrix<Element = T>>, row: usize, column: usize)
    where
        T: Half,
    {
        stmatrix::<true>(address(matrix, row, column, Order::Across), self.0);
    }
}

/// Each method loads one fragment or two neighbours, as in `let [left, right] = B::load(…)`. It panics unless its
/// matrix is in shared memory, holds them whole, and aligns their rows to 16 bytes.
impl<T: Operand> B<T> {
    /// Loads from a matrix that has K down its rows, as the right factor does: `ldmatrix.trans`.
    #[inline(always)]
    #[track_caller]
    pub fn load<const N: usize>(matrix: &Slot<impl Matrix<Element = T>>, row: usize, column: usize) -> [Self; N]
    where
        T: Half,
    {
        Self::one_or_two::<N, true>(address(matrix, row, column, if N == 1 { Order::Column } else { Order::Down }))
    }

    /// Loads from a matrix that has K along its rows, as the right factor's transpose does: `ldmatrix`.
    #[inline(always)]
    #[track_caller]
    pub fn load_transposed<const N: usize>(
        matrix: &Slot<impl Matrix<Element = T>>,
        row: usize,
        column: usize,
    ) -> [Self; N] {
        Self::one_or_two::<N, false>(address(matrix, row, column, if N == 1 { Order::Row } else { Order::Across }))
    }

    #[inline(always)]
    fn one_or_two<const N: usize, const TRANSPOSE: bool>(address: u64) -> [Self; N] {
        const { assert!(matches!(N, 1 | 2), "`ldmatrix` loads one or two fragments of B") };
        if N == 1 {
            return [B(ldmatrix::<2, TRANSPOSE>(address), PhantomData); N];
        }
        let registers = ldmatrix::<4, TRANSPOSE>(address);
        array::from_fn(|index| B([registers[2 * index], registers[2 * index + 1]], PhantomData))
    }
}

/// How the registers' blocks lie in the matrix.
#[derive(Clone, Copy)]
enum Order {
    /// Two, one below the other.
    Column,
    /// Two, side by side.
    Row,
    /// Two columns of two.
    Down,
    /// Two rows of two.
    Across,
}

/// The address that this lane supplies.
#[inline(always)]
#[track_caller]
fn address<M: Matrix>(matrix: &Slot<M>, row: usize, column: usize, order: Order) -> u64 {
    const { assert!(size_of::<M>().is_multiple_of(M::ROWS * CHUNK), "the matrix's rows must be multiples of 16 bytes") };
    let (first, second) = (lane() / 8 % 2, lane() / 16);
    let (down, across) = match order {
        Order::Column => (first, 0),
        Order::Row => (0, first),
        Order::Down => (first, second),
        Order::Across => (second, first),
    };
    // Aligned, and in a row of whole chunks, the element's 16 bytes end within the matrix.
    let width = CHUNK / size_of::<M::Element>();
    assert!(column.is_multiple_of(width), "a fragment cannot start at column {column}, which is not at 16 bytes");
    let (below, beside) = (down * 8 + lane() % 8, across * width);
    tile::check::<M>(row + below, column + beside);
    // The swizzle repeats every eight rows and in each panel. So few addresses differ by more than a constant, which
    // the instruction adds for free, provided that LLVM does not merge it into the lane's bits.
    let panel = M::PANEL / size_of::<M::Element>();
    let (top, left) = (row / 8 * 8, if M::SWIZZLE == 0 { column } else { column / panel * panel });
    let of_lane = opaque(tile::swizzled::<M>(row - top + below, column - left + beside) as u32);
    let start = (window::shared(matrix, CHUNK) as u32).wrapping_add(of_lane);
    start.wrapping_add(tile::unswizzled::<M>(top, left) as u32).into()
}

#[inline(always)]
fn opaque(value: u32) -> u32 {
    // SAFETY: it only moves a number.
    let [same] = unsafe { execute!("mov.b32 $0, $1;", "=r,r", PURE; value) };
    same as u32
}

#[inline(always)]
fn ldmatrix<const N: usize, const TRANSPOSE: bool>(address: u64) -> [u32; N] {
    let load = instruction!(
        Template::new("ldmatrix.sync.aligned.m8n8.x")
            .number(N)
            .text_if(TRANSPOSE, ".trans")
            .text(".shared.b16 {")
            .operands("=r", N)
            .text("}, [")
            .operand("r")
            .text("];"),
        Operation::CONVERGENT,
        "`ldmatrix`",
        Sm75,
        65
    );
    marker::converge();
    // SAFETY: each lane's address is that of 16 bytes of slots, and any bits are valid.
    unsafe { marker::operate(load, [address]) }.map(|bits| bits as u32)
}

#[inline(always)]
fn stmatrix<const TRANSPOSE: bool>(address: u64, [a, b, c, d]: [u32; 4]) {
    let store = instruction!(
        Template::new("stmatrix.sync.aligned.m8n8.x4")
            .text_if(TRANSPOSE, ".trans")
            .text(".shared.b16 [")
            .operand("r")
            .text("], {")
            .operands("r", 4)
            .text("};"),
        Operation::CONVERGENT,
        "`stmatrix`",
        Sm90,
        78
    );
    marker::converge();
    // SAFETY: each lane's address is that of 16 bytes of slots.
    let [] = unsafe { marker::operate(store, [address, a.into(), b.into(), c.into(), d.into()]) };
}
