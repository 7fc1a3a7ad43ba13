//! DLPack, with exported tensors for a framework's. The PyTorch example's tests use real ones.

use std::cell::Cell;
use std::sync::Arc;

use warploom::ErrorKind::{InvalidInput, Panic};
use warploom::dlpack::{Tensor, call};
use warploom::{Device, Grid, OutputNd, Result, e4m3, e5m2, kernel};

use super::kernels::{mix, pick};
use super::{assert_fails, delay};

#[test]
fn tensors_pass_out_and_back_in_program_order() -> Result<()> {
    let gpu = Device::open()?;
    let (stream, mut late) = (Arc::new(gpu.stream()?), gpu.zeros::<u32>(6)?);
    mix::launch(&gpu, Grid::cover(6), delay(&gpu), 0, &gpu.upload(&[1, 2, 3, 4, 5, 6])?, &mut late)?;
    // SAFETY: it is an exported tensor, which is used only on its stream.
    let input = unsafe { Tensor::from_raw(Tensor::export(late, &[2, 3], &stream)?.into_raw()) }?;
    let output = Tensor::export(gpu.upload(&[1u32; 6])?, &[6], &stream)?;
    call(&stream, |call| {
        assert_eq!(call.view::<u32, 2>("input", &input)?.strides(), [3, 1]);
        mix::launch(
            &stream,
            Grid::cover(6),
            delay(&gpu),
            0,
            call.span("input", &input)?,
            call.span_mut("output", &output)?,
        )
    })?;
    drop(input);
    let _takes_its_place = gpu.zeros::<u32>(6)?;
    assert_eq!(call(&stream, |call| call.span::<u32>("output", &output)?.to_vec())?, [4, 5, 6, 7, 8, 9]);
    Ok(())
}

#[test]
fn misuse_is_an_error_that_names_the_argument() -> Result<()> {
    let gpu = Device::open()?;
    let stream = Arc::new(gpu.stream()?);
    let (x, y) =
        (Tensor::export(gpu.zeros::<u32>(4)?, &[4], &stream)?, Tensor::export(gpu.zeros::<u32>(1)?, &[], &stream)?);
    assert_fails(Tensor::export(gpu.zeros::<u32>(4)?, &[5], &stream), InvalidInput, &["[5]"]);
    let small = Tensor::export(gpu.zeros::<e4m3>(4)?, &[4], &stream)?;
    call(&stream, |outer| {
        assert_fails(outer.span::<e5m2>("w", &small), InvalidInput, &["float8_e4m3fn, and must hold float8_e5m2"]);
        assert_fails(outer.span::<f32>("x", &x), InvalidInput, &["`x` holds uint32, and must hold float32"]);
        assert_fails(outer.view::<u32, 2>("x", &x), InvalidInput, &["`x`", "2 axes"]);
        outer.span::<u32>("x", &x)?;
        assert_fails(outer.span_mut::<u32>("out", &x), InvalidInput, &["`out`", "overlaps `x`"]);
        assert_fails(call(&stream, |inner| inner.span_mut::<u32>("out", &x).map(drop)), InvalidInput, &["`out`"]);
        Ok(())
    })?;
    let queued = call(&stream, |call| {
        pick::launch(&stream, Grid::blocks(2), 0, 9, call.span("x", &x)?, call.span_mut("y", &y)?)
    });
    assert_fails(queued.and_then(|()| stream.sync()), Panic, &["`pick`"]);
    Ok(())
}

#[kernel]
fn number(mut out: OutputNd<u32, 2>) {
    out.iter_mut().for_each(|([row, column], out)| *out += (10 * row + column) as u32);
}

#[test]
fn a_strided_output_on_the_cpu_leaves_its_gaps_to_others() -> Result<()> {
    use dlpark::ffi::{DLDataType, DLDevice, DLDeviceType, DLManagedTensor, DLTensor};
    let (simulator, memory) = (Device::simulator()?, [const { Cell::new(100u32) }; 6]);
    let (mut shape, mut strides) = ([2, 2], [-4, 1]);
    let (shape, strides, data) = (shape.as_mut_ptr(), strides.as_mut_ptr(), memory.as_ptr().cast_mut().cast());
    let device = DLDevice { device_type: DLDeviceType::CPU, device_id: 0 };
    let dl_tensor = DLTensor { data, device, ndim: 2, dtype: DLDataType::U32, shape, strides, byte_offset: 16 };
    let mut managed = DLManagedTensor { dl_tensor, manager_ctx: std::ptr::null_mut(), deleter: None };
    // SAFETY: it describes the first and the last two elements of `memory`, which nothing else uses during the call.
    let tensor = unsafe { Tensor::from_raw_unversioned((&raw mut managed).cast()) }?;
    call(simulator.default_stream(), |call| {
        number::launch(&simulator, Grid::cover(4), call.view_mut("out", &tensor)?)?;
        memory[2].set(7);
        Ok(())
    })?;
    assert_eq!(memory.map(Cell::into_inner), [110, 111, 7, 100, 100, 101]);
    Ok(())
}
