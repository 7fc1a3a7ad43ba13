//! What a typed launch costs the host, beside a bare `cuLaunchKernel` of the same kernel on the same stream.

use std::error::Error;
use std::ffi::{CString, c_void};
use std::ptr;
use std::time::Instant;

use cudarc::driver::{result, sys};
use warploom::prelude::*;

/// The most that a typed launch may cost, in bare ones.
const TARGET: f64 = 1.15;
/// Fewer than a stream holds, so that the host never waits for the GPU within a batch.
const BATCH: usize = 500;
const ROUNDS: usize = 201;
const THREADS: usize = 32;

#[kernel(block = THREADS)]
fn saxpy(a: f32, x: &[f32], y: &[Slot<f32>]) {
    let i = thread::global_index().x;
    y[i].set(a * x[i] + y[i].get());
}

/// Loads the kernel again, past the runtime.
fn load_bare(gpu: &Device) -> Result<sys::CUfunction, Box<dyn Error>> {
    let runs = |arch: &&warploom::Arch| arch.ptx_runs_on(gpu.properties().compute_capability);
    let ptx = warploom::Arch::ALL.iter().rev().filter(runs).find_map(|arch| saxpy::ptx(arch.name()));
    let ptx = ptx.ok_or("the kernel was not built for this GPU")?;
    let entry = ptx.split_once(".entry").and_then(|(_, rest)| rest.split_once('(')).ok_or("the PTX has no entry")?.0;
    // SAFETY: the PTX is a C string, and the module is never unloaded.
    unsafe {
        let module = result::module::load_data(CString::new(ptx)?.as_ptr().cast())?;
        Ok(result::module::get_function(module, CString::new(entry.trim())?)?)
    }
}

/// The host's time for one call of `launch`, in nanoseconds. It is called with each of `sizes`.
fn time_batch<E: Error + 'static>(
    gpu: &Device,
    sizes: &[usize; BATCH],
    mut launch: impl FnMut(usize) -> Result<(), E>,
) -> Result<f64, Box<dyn Error>> {
    let start = Instant::now();
    for &size in sizes {
        launch(size)?;
    }
    let time = start.elapsed();
    gpu.sync()?;
    Ok(time.as_secs_f64() * 1e9 / BATCH as f64)
}

/// The first quartile, the median and the third quartile.
fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}

/// Times both kinds of launch alternately, and gives the median ratio. Each size sets the grid and both lengths.
fn compare(case: &str, gpu: &Device, stream: &Stream, sizes: &[usize; BATCH]) -> Result<f64, Box<dyn Error>> {
    let len = sizes.iter().copied().fold(0, usize::max);
    let (x, mut y) = (gpu.upload(&vec![1.0f32; len])?, gpu.zeros::<f32>(len)?);
    gpu.sync()?;
    let (function, raw) = (load_bare(gpu)?, stream.to_cudarc()?.cu_stream());
    // The last two are for reporting panics, of which these launches have none.
    let values = [1f32.to_bits().into(), x.address(), len as u64, y.address(), len as u64, 0, 0];
    let mut parameters = values.each_ref().map(|value| ptr::from_ref(value).cast_mut().cast::<c_void>());

    let (mut bare, mut typed) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        bare.push(time_batch(gpu, sizes, |size| {
            let (blocks, threads, parameters) = ((size / THREADS) as u32, THREADS as u32, parameters.as_mut_ptr());
            // SAFETY: these are the kernel's parameters, and the buffers outlive the batch.
            unsafe { sys::cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, raw, parameters, ptr::null_mut()) }
                .result()
        })?);
        typed.push(time_batch(gpu, sizes, |size| {
            saxpy::launch(stream, Grid::cover(size), 1.0, &x[..size], &mut y[..size])
        })?);
    }
    let launches_over = |i| (2 * ROUNDS * sizes.iter().filter(|&&size| i < size).count()) as f32;
    assert!(y.to_vec()?.into_iter().eq((0..len).map(launches_over)), "every launch ran");

    let [low, ratio, high] = quartiles(typed.iter().zip(&bare).map(|(typed, bare)| typed / bare).collect());
    let (bare, typed) = (quartiles(bare)[1], quartiles(typed)[1]);
    println!("{case:<16} bare {bare:.0} ns, typed {typed:.0} ns, ratio {ratio:.3} (quartiles {low:.3} to {high:.3})");
    Ok(ratio)
}

fn main() -> Result<(), Box<dyn Error>> {
    let gpu = Device::open()?;
    if gpu.is_simulator() {
        println!("Not run: the cost of a launch is measured on a GPU.");
        return Ok(());
    }
    println!("The host's time for a launch on {gpu}; medians of {ROUNDS} batches of {BATCH}");
    // Each comes once in a batch, in a scattered order, so that remembering recent sizes gains nothing.
    let new_sizes = std::array::from_fn(|launch| (launch * 211 % BATCH + 1) * THREADS);
    let alone = compare("the only stream", &gpu, gpu.default_stream(), &[THREADS; BATCH])?;
    let resized = compare("with new sizes", &gpu, gpu.default_stream(), &new_sizes)?;
    let streams = [gpu.stream()?, gpu.stream()?, gpu.stream()?];
    let among_others = compare("one of four", &gpu, &streams[1], &[THREADS; BATCH])?;
    if alone.max(resized).max(among_others) > TARGET {
        return Err(format!("a typed launch costs more than {TARGET} times a bare one").into());
    }
    Ok(())
}
