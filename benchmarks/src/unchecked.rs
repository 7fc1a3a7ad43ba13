//! Four kernels of the suite again, with unchecked indexing. Nothing in them can panic, so they show what bounds
//! checks and panic reports cost.
//!
//! # Safety
//!
//! Launch each only as its checked original runs without a panic.

use crate::suite::spmv::LANES;
use crate::suite::stencil::COLUMN;
use crate::suite::transpose::{ROWS, TILE};
use std::ops::Index;
use warploom::prelude::*;

/// A slice whose indices are trusted. Only the `unsafe` kernels below can make one.
struct Trusted<'a, T>(&'a [T]);

impl<T> Index<usize> for Trusted<'_, T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        // SAFETY: the launch guarantees that the checked kernel, which uses the same indices, would not panic.
        unsafe { self.0.get_unchecked(index) }
    }
}

#[kernel(block = 256)]
pub(crate) unsafe fn unchecked_saxpy(a: f32, x: &[Float4], y: &[Float4], out: &[Slot<Float4>]) {
    let i = thread::global_index().x;
    if i < out.len() {
        out[i].set(Trusted(x)[i] * a + Trusted(y)[i]);
    }
}

#[kernel(block = [TILE, ROWS])]
pub(crate) unsafe fn unchecked_transpose(input: &[f32], output: &[Slot<f32>], width: usize, height: usize) {
    #[shared]
    let tile: [[f32; TILE + 1]; TILE];

    let (t, input, output) = (thread::index(), Trusted(input), Trusted(output));
    let (left, top) = (block::index().x * TILE, block::index().y * TILE);
    #[unroll]
    for j in (0..TILE).step_by(ROWS) {
        let (x, y) = (left + t.x, top + t.y + j);
        if x < width && y < height {
            tile[t.y + j][t.x].set(input[y * width + x]);
        }
    }
    block::sync();
    #[unroll]
    for j in (0..TILE).step_by(ROWS) {
        let (x, y) = (top + t.x, left + t.y + j);
        if x < height && y < width {
            output[y * height + x].set(tile[t.x][t.y + j].get());
        }
    }
}

#[kernel(block = [64, 4])]
pub(crate) unsafe fn unchecked_stencil(rate: f64, input: &[f64], output: &[Slot<f64>], n: usize) {
    let (x, y) = (thread::global_index().x, thread::global_index().y);
    if x >= n || y >= n {
        return;
    }
    let (input, output) = (Trusted(input), Trusted(output));
    let (first, plane) = (block::index().z * COLUMN, n * n);
    let on_side = x == 0 || y == 0 || x == n - 1 || y == n - 1;
    let mut i = first * plane + y * n + x;
    let mut below = if first > 0 { input[i - plane] } else { 0.0 };
    let mut here = input[i];
    for z in first..n.min(first + COLUMN) {
        let above = if z < n - 1 { input[i + plane] } else { 0.0 };
        let mut next = here;
        if !on_side && z > 0 && z < n - 1 {
            let around = input[i - 1] + input[i + 1] + input[i - n] + input[i + n] + below + above;
            next += rate * (around - 6.0 * here);
        }
        output[i].set(next);
        (below, here) = (here, above);
        i += plane;
    }
}

#[kernel(block = 256)]
pub(crate) unsafe fn unchecked_spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &[Slot<f32>]) {
    let (starts, columns, values, x) = (Trusted(starts), Trusted(columns), Trusted(values), Trusted(x));
    let (row, lane) = (thread::global_index().x / LANES, thread::global_index().x % LANES);
    let mut sum = 0.0;
    if row < y.len() {
        for j in (starts[row] as usize + lane..starts[row + 1] as usize).step_by(LANES) {
            sum += values[j] * x[columns[j] as usize];
        }
    }
    #[unroll]
    for mask in [4, 2, 1] {
        sum += warp::shuffle_xor(sum, mask);
    }
    if row < y.len() && lane == 0 {
        y[row].set(sum);
    }
}
