use warploom::prelude::*;

#[kernel]
fn scale(gain: f32, input: &[f32], output: &[Slot<f32>]) {
    let i = thread::global_index().x;
    output[i].set(gain * input[i]);
}

fn wrong_element(gpu: &Device, input: &Buffer<u32>, output: &mut Buffer<f32>) -> warploom::Result<()> {
    scale::launch(gpu, Grid::cover(1), 2.0, input, output)
}

fn read_only_output(gpu: &Device, input: &Buffer<f32>, output: &Buffer<f32>) -> warploom::Result<()> {
    scale::launch(gpu, Grid::cover(1), 2.0, input, output)
}

fn missing_argument(gpu: &Device, input: &Buffer<f32>) -> warploom::Result<()> {
    scale::launch(gpu, Grid::cover(1), 2.0, input)
}

fn input_as_output(gpu: &Device, mut both: Buffer<f32>) -> warploom::Result<()> {
    scale::launch(gpu, Grid::cover(1), 2.0, &both, &mut both)
}

fn main() {}
