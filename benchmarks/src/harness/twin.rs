//! Launches a CUDA C++ kernel through cudarc, on the bench's stream and buffers.

use anyhow::Result;
use cudarc::driver::{CudaFunction, CudaModule, CudaStream, DeviceRepr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use std::{path::Path, sync::Arc};
use warploom::{Buffer, Dim3, Span, Stream};

/// One argument of a twin. The driver reads as many of its bytes as the parameter has.
#[repr(C)]
pub(crate) struct Argument([u64; 16]);

// SAFETY: it is plain bytes.
unsafe impl DeviceRepr for Argument {}

/// A twin's arguments: a pointer for each buffer, and an `int` for each `usize`.
macro_rules! arguments {
    ($($value:expr),*) => { vec![$($crate::harness::Argument::from($value)),*] };
}
pub(crate) use arguments;

impl Argument {
    /// A value with the layout of the twin's parameter.
    pub(crate) fn bytes_of<T: bytemuck::Pod>(value: T) -> Self {
        let mut words = [0; 16];
        bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        Self(words)
    }

    /// Lending the span would put events around the launch, which the twin would be timed with. The one stream
    /// keeps the order without them.
    pub(crate) fn pointer<T>(span: &Span<T>) -> Self {
        Self::bytes_of(span.address())
    }

    pub(crate) fn int(value: usize) -> Self {
        Self::bytes_of(i32::try_from(value).expect("the twins index with 32 bits"))
    }

    pub(crate) fn float(value: f32) -> Self {
        Self::bytes_of(value)
    }

    pub(crate) fn double(value: f64) -> Self {
        Self::bytes_of(value)
    }
}

impl<T> From<&Span<T>> for Argument {
    fn from(span: &Span<T>) -> Self {
        Self::pointer(span)
    }
}

impl<T> From<&Buffer<T>> for Argument {
    fn from(buffer: &Buffer<T>) -> Self {
        Self::pointer(buffer)
    }
}

impl From<usize> for Argument {
    fn from(value: usize) -> Self {
        Self::int(value)
    }
}

/// A kernel of a cubin that nvcc built.
pub(crate) struct Twin {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
    function: CudaFunction,
    /// The bytes of dynamic shared memory.
    shared: u32,
}

impl Twin {
    pub(super) fn load(stream: &Stream, cubin: &Path, name: &str) -> Result<Self> {
        let stream = stream.to_cudarc()?;
        let module = stream.context().load_module(Ptx::from_binary(std::fs::read(cubin)?))?;
        Ok(Self { function: module.load_function(name)?, module, stream, shared: 0 })
    }

    pub(super) fn with_shared(self, bytes: usize) -> Result<Self> {
        let limit = cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        self.function.set_attribute(limit, bytes.try_into()?)?;
        Ok(Self { shared: bytes.try_into()?, ..self })
    }

    pub(super) fn registers(&self) -> Result<u32> {
        Ok(self.function.num_regs()?.try_into()?)
    }

    pub(super) fn write_constant(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.stream.memcpy_htod(bytes, &mut self.module.get_global(name, &self.stream)?)?;
        Ok(self.stream.synchronize()?)
    }

    pub(crate) fn launch(&self, blocks: [usize; 3], threads: Dim3, arguments: &[Argument]) -> Result<()> {
        let dimensions = |size: [usize; 3]| size.map(|n| n as u32).into();
        let (grid_dim, block_dim) = (dimensions(blocks), dimensions(threads.into()));
        let mut launch = self.stream.launch_builder(&self.function);
        for argument in arguments {
            launch.arg(argument);
        }
        // SAFETY: the twins are this crate's own. Each case passes its twin the buffers and sizes on which the
        // bounds-checked Rust kernel has just run, and they outlive the race, which waits for the stream.
        unsafe { launch.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: self.shared }) }?;
        Ok(())
    }
}
