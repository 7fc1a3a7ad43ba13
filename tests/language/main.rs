//! Rust in a kernel gives the CPU's answer, on whichever device `WARPLOOM_DEVICE` chooses.
//!
//! Values arrive in buffers, or LLVM would fold the cases away. Kernels are built for the oldest default architecture
//! alone, whose PTX every GPU can run.

#[cfg(target_arch = "aarch64")]
mod arm;
mod atomics;
mod back_end;
mod dispatch;
mod floats;
mod hangs;
mod integers;
mod library;
mod loops;
mod panics;
mod pitfalls;
mod pointers;
#[cfg(target_arch = "x86_64")]
mod sse;
mod types;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::fmt::Debug;
use warploom::prelude::*;

fn device() -> Device {
    Device::open().expect("there is always the simulator")
}

#[kernel(block = 32, arch = "sm_75", fma = false)]
fn map<I: Pod, O: Pod>(function: impl Fn(I) -> O, inputs: &[I], outputs: &[Slot<O>]) {
    let i = thread::global_index().x;
    if let (Some(&input), Some(output)) = (inputs.get(i), outputs.get(i)) {
        output.set(function(input));
    }
}

/// `function` of each of `inputs`, in a thread of its own.
fn run<I: Pod, O: Pod>(
    gpu: &Device,
    inputs: &[I],
    function: impl Fn(I) -> O + Copy + Send + 'static,
) -> warploom::Result<Vec<O>> {
    let mut outputs = gpu.zeros(inputs.len())?;
    map::launch(gpu, Grid::cover(inputs.len()), function, &gpu.upload(inputs)?, &mut outputs)?;
    outputs.to_vec()
}

/// Asserts that `function` gives the same in a kernel as on the CPU.
#[track_caller]
fn agree<I, O>(inputs: &[I], function: impl Fn(I) -> O + Copy + Send + 'static)
where
    I: Pod + Debug,
    O: Pod + Debug + PartialEq,
{
    for (&input, output) in inputs.iter().zip(run(&device(), inputs, function).unwrap()) {
        assert_eq!(output, function(input), "the kernel is on the left, for {input:?}");
    }
}

/// Small numbers, the edges of each width, and some with every bit in use.
fn numbers() -> Vec<u32> {
    let edges = [127, 128, 255, 256, 32767, 32768, 65535, 65536, i32::MAX as u32, 1 << 31, u32::MAX];
    (0..24).chain(edges).chain((1..30).map(|n: u32| n.wrapping_mul(0x9e37_79b9))).collect()
}
