//! A histogram of bytes: atomics, and how a copy in shared memory keeps threads from queueing at them.

use warploom::prelude::*;

const BINS: usize = 256;

/// Many threads add to one bin, so the bins are slots and not an `Output`. Each block counts into its own bins, and
/// adds them to the global ones once.
#[kernel(max_shared = BINS * 4, min_occupancy = 1.0)]
fn histogram(bytes: &[u8], counts: &[Slot<u32>]) {
    #[shared]
    let bins: [u32; BINS];

    block::stride(BINS).for_each(|bin| bins[bin].set(0));
    block::sync();
    for i in grid::stride(bytes.len()) {
        // A `u8` cannot be out of bounds here, so no check is left.
        bins[usize::from(bytes[i])].atomic().fetch_add(1);
    }
    block::sync();
    for bin in block::stride(BINS) {
        counts[bin].atomic().fetch_add(bins[bin].get());
    }
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let bytes: Vec<u8> = (0..300_007u64).map(|i| (i * i % 65_521).isqrt() as u8).collect();

    // With a grid-stride loop, the grid fits the device and not the data.
    let grid = Grid::blocks(histogram::resident_blocks(&gpu)?);
    let mut counts = gpu.zeros(BINS)?;
    histogram::launch(&gpu, grid, &gpu.upload(&bytes)?, &mut counts)?;

    let mut expected = [0; BINS];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    assert_eq!(counts.to_vec()?, expected);
    println!("the histogram of {} bytes on {} agrees with the CPU", bytes.len(), gpu.properties().name);
    Ok(())
}
