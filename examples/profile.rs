//! Finds out why two transposes are slow, with the simulator's profile and no GPU.
//!
//! The direct one writes a column at a time, so it moves eight times the sectors that it needs. Going through a tile
//! of shared memory fixes that, but a column of a 32-wide tile lies in one bank. One word of padding fixes that too.

use warploom::prelude::*;
use warploom::simulator::Options;

const SIZE: usize = 256;

#[kernel(block = [32, 32])]
fn direct(input: &[f32], output: &[Slot<f32>]) {
    let at = thread::global_index();
    let value = input[at.y * SIZE + at.x];
    output[at.x * SIZE + at.y].set(value);
}

#[kernel(block = [32, 32])]
fn tiled<const WIDTH: usize>(input: &[f32], output: &[Slot<f32>]) {
    #[shared]
    let tile: [[f32; WIDTH]; 32];

    let (t, at, block) = (thread::index(), thread::global_index(), block::index());
    tile[t.y][t.x].set(input[at.y * SIZE + at.x]);
    block::sync();
    let value = tile[t.x][t.y].get();
    output[(block.x * 32 + t.y) * SIZE + block.y * 32 + t.x].set(value);
}

type Transpose = fn(&Device, Grid, &Span<f32>, &mut Span<f32>) -> warploom::Result<()>;

/// Runs one transpose and checks it against the CPU.
fn run(device: &Device, transpose: Transpose) -> warploom::Result<()> {
    let matrix: Vec<f32> = (0..SIZE * SIZE).map(|i| i as f32).collect();
    let (input, mut output) = (device.upload(&matrix)?, device.zeros(matrix.len())?);
    transpose(device, Grid::cover([SIZE, SIZE]), &input, &mut output)?;
    assert!(output.to_vec()?.iter().enumerate().all(|(i, &value)| value == matrix[i % SIZE * SIZE + i / SIZE]));
    Ok(())
}

fn main() -> warploom::Result<()> {
    let mut options = Options::default();
    options.profile = true;
    let (device, profiler) = (Device::open()?, Device::simulator_with(options)?);

    let transposes: [Transpose; 3] = [
        |device, grid, input, output| direct::launch(device, grid, input, output),
        |device, grid, input, output| tiled::launch::<32>(device, grid, input, output),
        |device, grid, input, output| tiled::launch::<33>(device, grid, input, output),
    ];
    let mut totals = Vec::new();
    for transpose in transposes {
        run(&device, transpose)?;
        run(&profiler, transpose)?;
        let profile = profiler.take_profile().unwrap_or_default();
        println!("{profile}\n");
        totals.push(profile.total());
    }

    let (direct, unpadded, padded) = (totals[0], totals[1], totals[2]);
    assert!(direct.sectors_moved > 4 * direct.sectors_needed && unpadded.sectors_moved == unpadded.sectors_needed);
    assert!(unpadded.bank_conflicts > 0 && padded.bank_conflicts == 0);
    println!(
        "Padding the tile removed all {} bank conflicts. All three are right on {device}.",
        unpadded.bank_conflicts
    );
    Ok(())
}
