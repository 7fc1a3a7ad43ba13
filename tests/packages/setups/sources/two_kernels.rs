//! Runs two kernels that take the same parameters, and prints their code.

use warploom::prelude::*;

#[kernel]
fn double(values: &[Slot<u32>]) {
    grid::stride(values.len()).for_each(|i| values[i].set(values[i].get() * 2));
}

#[kernel]
fn increment(values: &[Slot<u32>]) {
    grid::stride(values.len()).for_each(|i| values[i].set(values[i].get() + 1));
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let mut values = gpu.upload(&[3, 4])?;
    double::launch(&gpu, Grid::blocks(1), &mut values)?;
    increment::launch(&gpu, Grid::blocks(1), &mut values)?;
    assert_eq!(values.to_vec()?, [3, 4].map(|value| value * 2 + 1));
    println!("{:?} {:?}", double::ptx("sm_75"), increment::ptx("sm_75"));
    Ok(())
}
