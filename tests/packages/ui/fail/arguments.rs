use warploom::prelude::*;

#[kernel(arch = "sm_75")]
fn apply(function: impl Fn(f32) -> f32, out: &[Slot<f32>]) {
    out[0].update(function);
}

#[derive(Clone, Copy)]
enum Source {
    Value(f32),
    Named { names: [Option<&'static str>; 2] },
}

#[kernel(arch = "sm_75")]
fn nested(_source: (u8, Source)) {}

#[kernel(arch = "sm_75")]
fn pointer_to_function(_function: fn(f32) -> f32) {}

#[kernel(arch = "sm_75", max_shared = 1024)]
fn tiled<T: Pod>(out: &[Slot<T>]) {
    #[shared]
    let tile: [T; 256];
    tile[thread::index().x].set(out[0].get());
    block::sync();
    out[1].set(tile[0].get());
}

fn main() -> warploom::Result<()> {
    let gpu = Device::simulator()?;
    let table = &[1.0, 2.0];
    apply::launch(&gpu, Grid::blocks(1), move |x| table[1] * x, &mut gpu.zeros(1)?)?;
    // These hold no address, and pass.
    apply::launch(&gpu, Grid::blocks(1), f32::abs, &mut gpu.zeros(1)?)?;
    let table = *table;
    apply::launch(&gpu, Grid::blocks(1), move |x| table[1] * x, &mut gpu.zeros(1)?)?;

    // Only the second instance is over the budget.
    tiled::launch::<f32>(&gpu, Grid::blocks(1), &mut gpu.zeros(2)?)?;
    tiled::launch::<f64>(&gpu, Grid::blocks(1), &mut gpu.zeros(2)?)
}

#[kernel]
fn call(f: impl Fn() -> usize, mut out: Output<usize>) {
    out.iter_mut().for_each(|(_, out)| *out = f());
}

#[unsafe(no_mangle)]
fn a_span_in_an_enum(gpu: &Device, table: Option<warploom::GpuSlice<u8>>, out: &mut Span<usize>) {
    _ = call::launch(gpu, Grid::cover(1), move || table.map_or(0, |table| table.len()), out);
}

#[kernel]
fn call_too(f: impl Fn()) {
    f();
}

#[unsafe(no_mangle)]
fn forgets_move(gpu: &Device, limit: u32) {
    _ = call_too::launch(gpu, Grid::cover(1), || assert!(limit > 0));
}
