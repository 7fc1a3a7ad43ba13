//! Calls the functions of `cub.cu`.

use crate::harness::{Bench, Program};
use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{CUdeviceptr, CUstream};
use libloading::Library;
use std::mem::ManuallyDrop;
use warploom::{Buffer, Span};

type Function = unsafe extern "C" fn(CUdeviceptr, *mut usize, *const CUdeviceptr, i32, i32, CUstream) -> i32;

/// The function `name`, which takes the output, the `others` and the two `sizes`. The first call loads it and allocates
/// its scratch memory.
pub(super) fn entrant<'a, T>(
    bench: &'a Bench,
    name: &'static str,
    others: &'a [CUdeviceptr],
    sizes: [usize; 2],
) -> impl FnMut(&mut Span<T>) -> Result<()> + 'a {
    let mut loaded: Option<(Function, Buffer<u8>)> = None;
    move |output| {
        let (stream, n, m) = (bench.stream.to_cudarc()?.cu_stream(), sizes[0].try_into()?, sizes[1].try_into()?);
        let addresses = [&[output.address()], others].concat();
        let call = |function: Function, scratch: CUdeviceptr, mut bytes: usize| {
            // SAFETY: each case passes the memory that its function expects. That and the scratch memory outlive the
            // race, which waits for the stream.
            let status = unsafe { function(scratch, &mut bytes, addresses.as_ptr(), n, m, stream) };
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
