//! `y = a·x + y`: a first kernel, and how to move 16 bytes at a time.

use warploom::prelude::*;

/// An `Output` gives each thread `&mut` to its own elements: here one, or none for the spare threads of the last block.
#[kernel(max_registers = 24)]
fn saxpy(a: f32, x: &[f32], mut y: Output<f32>) {
    if let (i, Some(y)) = (y.index(), y.get_mut()) {
        *y += a * x[i];
    }
}

/// Four floats, aligned so that the GPU moves them in one access.
///
/// It is `Pod`, plain old data: any bits are a valid value. An `Output` needs only `Copy`, but `cast` needs this.
#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Four([f32; 4]);

/// The same, four per thread, which is what it takes to fill the memory bus.
#[kernel(max_registers = 24)]
fn saxpy_by_fours(a: f32, x: &[Four], mut y: Output<Four>) {
    if let (i, Some(y)) = (y.index(), y.get_mut()) {
        let (Four(x), Four(old)) = (x[i], *y);
        *y = Four(std::array::from_fn(|k| a * x[k] + old[k]));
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

    result.write(&y)?;
    saxpy_by_fours::launch(&gpu, Grid::cover(n / 4), a, gpu.upload(&x)?.cast()?, result.cast_mut()?)?;
    assert_eq!(result.to_vec()?, expected);

    println!("saxpy of {n} floats on {} agrees with the CPU", gpu.properties().name);
    Ok(())
}
