//! The SM model against the driver, and budgets on a GPU that the build did not measure.

mod workload;

use crate::device;
use warploom::ErrorKind;
use warploom::prelude::*;
use workload::{churn, reverse, tally};

#[kernel(block = THREADS)]
fn shaped<const THREADS: usize, const VALUES: usize, const BYTES: usize>(values: &[Slot<f32>], bytes: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; BYTES];
    reverse(tile, bytes);
    churn::<VALUES>(values, bytes.len() as u32);
}

#[kernel(block = 64, carveout = 25)]
fn carved(bytes: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 9000];
    reverse(tile, bytes);
}

#[kernel(block = 64)]
fn sized_at_launch(data: &[Slot<u32>]) {
    #[shared]
    let first: u32;
    #[shared(max = 5000)]
    let row: [u32];
    first.set(1);
    row[thread::index().x].set(2);
    block::sync();
    data[0].set(first.get() + row[0].get());
}

#[test]
fn the_model_agrees_with_the_driver() -> warploom::Result<()> {
    let gpu = device();
    let (properties, arch) = (gpu.properties(), gpu.properties().arch().map_or("", |arch| arch.name()));
    if gpu.is_simulator() || carved::resources(arch).is_none() {
        eprintln!("not run: comparing occupancy takes a GPU that the tests were built for");
        return Ok(());
    }
    macro_rules! probe {
        ($kernel:ident $($generics:tt)*) => {
            ($kernel::resources$($generics)*(arch).unwrap(), $kernel::resident_blocks$($generics)*(&gpu)?)
        };
    }
    for (kernel, resident) in [
        probe!(shaped::<32, 1, 1>),
        probe!(shaped::<330, 1, 1>),
        probe!(shaped::<96, 40, 1>),
        probe!(shaped::<200, 70, 1>),
        probe!(shaped::<64, 1, 7300>),
        probe!(shaped::<128, 1, 57345>),
        probe!(carved),
        probe!(sized_at_launch),
    ] {
        assert_eq!(kernel.occupancy().blocks_per_sm as usize * properties.multiprocessors, resident, "{kernel}");
    }
    Ok(())
}

/// Turing's 32 warps leave each thread 64 registers. No later SM leaves more than 40.
#[kernel(arch = "sm_75", block = 256, min_occupancy = 1.0)]
fn fills_only_turing(data: &[Slot<f32>], rounds: u32) {
    churn::<48>(data, rounds);
}

/// Its local array must not be taken for a spill.
#[kernel(arch = "sm_75", block = 1, max_registers = 64, max_local = 256)]
fn fits_anywhere(data: &[Slot<u32>]) {
    tally(&mut [0; 61], data);
}

#[test]
fn budgets_are_checked_at_load_on_another_gpu() -> warploom::Result<()> {
    let gpu = device();
    let launch = fills_only_turing::launch(&gpu, Grid::blocks(1), &mut gpu.zeros(0)?, 1);
    if gpu.is_simulator() || gpu.properties().compute_capability == (7, 5) {
        launch?;
    } else {
        let error = launch.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Budget);
        assert!(error.to_string().contains("`min_occupancy` asks for 1"), "{error}");
    }

    let mut data = gpu.upload(&[61u32, 5, 122, 0])?;
    fits_anywhere::launch(&gpu, Grid::blocks(1), &mut data)?;
    assert_eq!(data.to_vec()?[0], 3);
    Ok(())
}

/// As much shared memory as Turing has, and as many parameters as any GPU takes.
#[kernel(block = 1)]
fn at_the_limits(data: &[Slot<u8>], table: [u8; 32728]) {
    #[shared]
    let tile: [u8; 65536];
    let i = 65535 - usize::from(data[0].get());
    tile[i].set(table[32727]);
    block::sync();
    data[0].set(tile[65535].get());
}

#[test]
fn a_kernel_at_the_hardware_limits_runs() -> warploom::Result<()> {
    let gpu = device();
    let mut data = gpu.zeros(1)?;
    at_the_limits::launch(&gpu, Grid::blocks(1), &mut data, std::array::from_fn(|i| (i % 251) as u8))?;
    assert_eq!(data.to_vec()?, [(32727 % 251) as u8]);
    Ok(())
}
