//! `y = a·x + y`: a first kernel, and how to move 16 bytes at a time.

use warploom::prelude::*;

/// Four floats, aligned so that the GPU moves them in one access.
#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Four([f32; 4]);

/// Each thread takes one element. The last block has more threads than there are elements, hence `get`.
#[kernel(max_registers = 24)]
fn saxpy(a: f32, x: &[f32], y: &[Slot<f32>]) {
    let i = thread::global_index().x;
    if let (Some(x), Some(y)) = (x.get(i), y.get(i)) {
        y.set(a * x + y.get());
    }
}

/// The same, four per thread, which is what it takes to fill the memory bus.
#[kernel(max_registers = 24)]
fn saxpy_by_fours(a: f32, x: &[Four], y: &[Slot<Four>]) {
    let i = thread::global_index().x;
    if let (Some(Four(x)), Some(y)) = (x.get(i), y.get(i)) {
        y.update(|Four(y)| Four(std::array::from_fn(|k| a * x[k] + y[k])));
    }
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let (a, n) = (2.5, 100_000);
    let x: Vec<f32> = (0..n).map(|i| (i % 1000) as f32).collect();
    let y: Vec<f32> = (0..n).map(|i| (i % 7) as f32).collect();
    let expected: Vec<f32> = x.iter().zip(&y).map(|(x, y)| a * x + y).collect();

    let mut result = gpu.upload(&y)?;
    saxpy::launch(&gpu, Grid::cover(n), a, &gpu.upload(&x)?, &mut result)?;
    assert_eq!(result.to_vec()?, expected);

    let fours = |values: &[f32]| values.as_chunks().0.iter().copied().map(Four).collect::<Vec<_>>();
    let mut result = gpu.upload(&fours(&y))?;
    saxpy_by_fours::launch(&gpu, Grid::cover(n / 4), a, &gpu.upload(&fours(&x))?, &mut result)?;
    assert!(result.to_vec()?.iter().flat_map(|four| four.0).eq(expected));

    println!("saxpy of {n} floats on {} agrees with the CPU", gpu.properties().name);
    Ok(())
}
