//! A sum by a tree in shared memory: how the threads of a block work together.

use warploom::prelude::*;

const THREADS: usize = 256;

/// Each block adds up its share of `values`, and writes one partial sum.
#[kernel(block = THREADS, max_shared = THREADS * 8, min_occupancy = 1.0)]
fn sum_blocks(values: &[u64], sums: &[Slot<u64>]) {
    #[shared]
    let partial: [u64; THREADS];

    let t = thread::index().x;
    partial[t].set(values.get(thread::global_index().x).copied().unwrap_or(0));
    let mut active = THREADS / 2;
    while active > 0 {
        // Without this, a thread could read its neighbour's slot too early. The simulator would report the race.
        block::sync();
        if t < active {
            partial[t].set(partial[t].get() + partial[t + active].get());
        }
        active /= 2;
    }
    if t == 0 {
        sums[block::index().x].set(partial[0].get());
    }
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let values: Vec<u64> = (0..200_003).map(|i| i * i % 1009).collect();

    // Each launch leaves one value for every 256, and sees the results of the one before.
    let mut level = gpu.upload(&values)?;
    while level.len() > 1 {
        let mut sums = gpu.zeros(level.len().div_ceil(THREADS))?;
        sum_blocks::launch(&gpu, Grid::cover(level.len()), &level, &mut sums)?;
        level = sums;
    }

    let sum = level.to_vec()?[0];
    assert_eq!(sum, values.iter().sum());
    println!("the sum of {} values on {} is {sum}, as on the CPU", values.len(), gpu.properties().name);
    Ok(())
}
