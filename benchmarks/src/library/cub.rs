//! Calls the functions of `cub.cu`.

use crate::harness::{Bench, Program};
use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{CUdeviceptr, CUstream};
use libloading::Library;
use std::mem::ManuallyDrop;
use warploom::{Buffer, Span};

type Function = unsafe extern "C" fn(CUdeviceptr, *mut usize, CUdeviceptr, CUdeviceptr, i32, CUstream) -> i32;

/// One of the functions on one input. The first call loads it and allocates its scratch memory.
pub(super) fn entrant<'a, T>(
    bench: &'a Bench,
    name: &'static str,
    input: &'a Span<T>,
) -> impl FnMut(&mut Span<T>) -> Result<()> + 'a {
    let mut loaded: Option<(Function, Buffer<u8>)> = None;
    move |output| {
        let (stream, n) = (bench.stream.to_cudarc()?.cu_stream(), i32::try_from(input.len())?);
        let call = |function: Function, scratch: CUdeviceptr, mut bytes: usize| {
            // SAFETY: the input has `n` elements and the output as many as the function writes. They and the scratch
            // memory outlive the race, which waits for the stream.
            let status = unsafe { function(scratch, &mut bytes, input.address(), output.address(), n, stream) };
            ensure!(status == 0, "CUB's {name} gave CUDA error {status}");
            Ok(bytes)
        };
        let (function, scratch) = match &mut loaded {
            Some(loaded) => loaded,
            None => {
                let function = load(bench, name)?;
                loaded.insert((function, bench.stream.zeros(call(function, 0, 0)?)?))
            }
        };
        call(*function, scratch.address(), scratch.len()).map(drop)
    }
}

fn load(bench: &Bench, name: &str) -> Result<Function> {
    let path = bench.nvcc.as_ref().context("a rehearsal has no CUB")?.built(Program::Cub)?;
    // SAFETY: the library is built from `cub.cu`, whose functions have this type. It is never unloaded.
    Ok(unsafe { *ManuallyDrop::new(Library::new(path)?).get(name)? })
}
