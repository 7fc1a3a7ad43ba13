//! Overlaps copies with kernels: while one chunk is computed, the next is uploaded and the last downloaded.
//!
//! There is no event or wait to write. Work on the same memory keeps its program order, and work on different chunks
//! is free to overlap.

use std::time::Instant;

use warploom::prelude::*;
use warploom::{Pinned, Result};

const CHUNKS: usize = 16;

/// Enough arithmetic to take about as long as the copies.
fn scramble(mut value: u32) -> u32 {
    for _ in 0..300 {
        value = (value ^ value >> 15).wrapping_mul(0x2c1b_3c6d);
    }
    value
}

#[kernel]
fn scramble_all(values: &[Slot<u32>]) {
    if let Some(value) = values.get(thread::global_index().x) {
        value.set(scramble(value.get()));
    }
}

/// Sends each chunk up, through the kernel and down again, on the streams in turn.
fn process(streams: &[Stream], input: &Pinned<u32>, buffer: &mut Buffer<u32>, output: &mut Pinned<u32>) -> Result<()> {
    let size = input.len().div_ceil(CHUNKS);
    let chunks = input.chunks(size).zip(buffer.chunks_mut(size)).zip(output.chunks_mut(size));
    for (((input, chunk), output), stream) in chunks.zip(streams.iter().cycle()) {
        chunk.copy_from_on(stream, input)?;
        scramble_all::launch(stream, Grid::cover(chunk.len()), chunk)?;
        output.copy_from_on(stream, chunk)?;
    }
    streams.iter().try_for_each(Stream::sync)
}

fn main() -> Result<()> {
    let gpu = Device::open()?;
    let len = if gpu.is_simulator() { 1 << 11 } else { 1 << 25 };
    // Only copies of pinned memory leave the host free to queue more.
    let (mut input, mut output) = (gpu.pinned::<u32>(len)?, gpu.pinned::<u32>(len)?);
    input.as_mut_slice()?.iter_mut().zip(0..).for_each(|(value, i)| *value = i);
    let mut buffer = gpu.zeros::<u32>(len)?;
    let streams = [gpu.stream()?, gpu.stream()?, gpu.stream()?, gpu.stream()?];

    // The first launch loads the kernel.
    process(&streams, &input, &mut buffer, &mut output)?;
    println!("{len} values on {gpu}");
    for streams in [&streams[..1], &streams[..]] {
        output.as_mut_slice()?.fill(0);
        let start = Instant::now();
        process(streams, &input, &mut buffer, &mut output)?;
        println!("{} stream(s): {:.2?}", streams.len(), start.elapsed());

        let output = output.as_slice()?;
        assert!((0..len).step_by(len / 2048 + 1).all(|i| output[i] == scramble(i as u32)));
    }
    if gpu.is_simulator() {
        println!("The simulator runs one thing at a time, so only a GPU shows the gain.");
    }
    Ok(())
}
