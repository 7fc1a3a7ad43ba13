//! A tiled matrix product: two-dimensional blocks, and shared memory as a cache that the program manages.

use warploom::prelude::*;

const TILE: usize = 16;

/// `a` is `rows × depth`, `b` is `depth × columns`, and all three matrices are stored row by row.
#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    depth: usize,
    columns: usize,
}

/// Each block computes one tile of `c`. A value that it fetches from global memory serves 16 of its threads.
#[kernel(block = [TILE, TILE], max_registers = 64, max_shared = 2 * TILE * TILE * 4)]
fn matmul(shape: Shape, a: &[f32], b: &[f32], c: &[Slot<f32>]) {
    #[shared]
    let a_tile: [[f32; TILE]; TILE];
    #[shared]
    let b_tile: [[f32; TILE]; TILE];

    let Shape { rows, depth, columns } = shape;
    let (x, y) = (thread::index().x, thread::index().y);
    let (column, row) = (thread::global_index().x, thread::global_index().y);
    let mut sum = 0.0;
    for start in (0..depth).step_by(TILE) {
        // Threads beyond the edge fetch zeros, and still reach every barrier.
        a_tile[y][x].set(if row < rows && start + x < depth { a[row * depth + start + x] } else { 0.0 });
        b_tile[y][x].set(if start + y < depth && column < columns { b[(start + y) * columns + column] } else { 0.0 });
        block::sync();
        for k in 0..TILE {
            sum += a_tile[y][k].get() * b_tile[k][x].get();
        }
        block::sync();
    }
    if row < rows && column < columns {
        c[row * columns + column].set(sum);
    }
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let shape @ Shape { rows, depth, columns } = Shape { rows: 100, depth: 75, columns: 130 };
    // Small whole numbers keep every sum exact, in any order.
    let a: Vec<f32> = (0..rows * depth).map(|i| (i * 7 % 11) as f32 - 5.0).collect();
    let b: Vec<f32> = (0..depth * columns).map(|i| (i * 5 % 13) as f32 - 6.0).collect();

    let mut c = gpu.zeros(rows * columns)?;
    matmul::launch(&gpu, Grid::cover([columns, rows]), shape, &gpu.upload(&a)?, &gpu.upload(&b)?, &mut c)?;

    let element = |i: usize| (0..depth).map(|k| a[i / columns * depth + k] * b[k * columns + i % columns]).sum();
    assert_eq!(c.to_vec()?, (0..rows * columns).map(element).collect::<Vec<f32>>());
    println!("a {rows}×{depth} by {depth}×{columns} product on {} agrees with the CPU", gpu.properties().name);
    Ok(())
}
