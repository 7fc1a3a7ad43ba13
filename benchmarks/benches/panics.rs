//! What being able to panic costs a kernel, in registers and time, beside the same kernel without bounds checks.

use std::time::Duration;
use warploom::{Resources, Result, prelude::*};

const LENGTH: usize = 1 << 24;
const TAPS: usize = 16;
const ROUNDS: usize = 21;

#[inline(always)]
fn at<const CHECKED: bool, T>(slice: &[T], index: usize) -> &T {
    // SAFETY: the checked twin runs first, on the same arguments.
    if CHECKED { &slice[index] } else { unsafe { slice.get_unchecked(index) } }
}

/// Three checks of the thread's own index.
#[kernel(arch = ["sm_75", "sm_90"])]
fn add<const CHECKED: bool>(indices: &[u32], values: &[f32], out: &[Slot<f32>]) {
    let i = thread::global_index().x;
    at::<CHECKED, _>(out, i).set(*at::<CHECKED, _>(indices, i) as f32 + at::<CHECKED, _>(values, i));
}

/// A check that has to wait for a load.
#[kernel(arch = ["sm_75", "sm_90"])]
fn gather<const CHECKED: bool>(indices: &[u32], values: &[f32], out: &[Slot<f32>]) {
    let i = thread::global_index().x;
    at::<CHECKED, _>(out, i).set(*at::<CHECKED, _>(values, *at::<CHECKED, _>(indices, i) as usize));
}

/// Checks in a loop.
#[kernel(arch = ["sm_75", "sm_90"])]
fn window<const CHECKED: bool>(_: &[u32], values: &[f32], out: &[Slot<f32>]) {
    let i = thread::global_index().x;
    at::<CHECKED, _>(out, i).set((0..TAPS).map(|tap| at::<CHECKED, _>(values, i + tap)).sum());
}

type Launch = fn(&Stream, Grid, &Span<u32>, &Span<f32>, &mut Span<f32>) -> Result<()>;

/// The checked kernel, then its twin.
macro_rules! twins {
    ($($name:ident)*) => {[$((
        stringify!($name),
        [$name::resources::<true>("sm_90"), $name::resources::<false>("sm_90")],
        [$name::launch::<true> as Launch, $name::launch::<false>],
    )),*]};
}

fn main() -> Result<()> {
    let gpu = Device::open()?;
    println!("On {gpu}, with checks and without:");
    for (name, resources, launches) in twins!(add gather window) {
        let running = |used: Resources| used.fastest_registers.unwrap_or(used.registers);
        let registers = |used: Option<Resources>| used.map_or("?".into(), |used| running(used).to_string());
        print!("{name:8}{} registers", resources.map(registers).join(" and "));
        if !gpu.is_simulator() {
            let [checked, unchecked] = medians(&gpu, launches)?;
            print!(", {checked:.1?} and {unchecked:.1?} ({:.3}x)", checked.div_duration_f64(unchecked));
        }
        println!();
    }
    Ok(())
}

/// The two alternate, so that both see the same clocks.
fn medians(gpu: &Device, launches: [Launch; 2]) -> Result<[Duration; 2]> {
    let indices = gpu.upload(&(0..LENGTH as u32).map(|i| i ^ 0x1234).collect::<Vec<_>>())?;
    let (stream, values, mut out) = (gpu.stream()?, gpu.zeros(LENGTH + TAPS)?, gpu.zeros(LENGTH)?);
    let mut times = [const { Vec::new() }; 2];
    for _ in 0..ROUNDS {
        for (launch, times) in launches.iter().zip(&mut times) {
            let mut repeat =
                || (0..10).try_for_each(|_| launch(&stream, Grid::cover(LENGTH), &indices, &values, &mut out));
            times.push(stream.time(&mut repeat)? / 10);
        }
    }
    Ok(times.map(|mut times| {
        times.sort();
        times[ROUNDS / 2]
    }))
}
