//! Launches a CUDA C++ kernel through cudarc, on the bench's stream and buffers.

use anyhow::Result;
use cudarc::driver::{CudaFunction, CudaModule, CudaStream, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use std::{path::Path, sync::Arc};
use warploom::{Dim3, Span, Stream};

/// One argument of a twin. The driver reads as many of its bytes as the parameter has.
pub(crate) struct Argument(u64);

impl Argument {
    /// Lending the span would put events around the launch, which the twin would be timed with. The one stream
    /// keeps the order without them.
    pub(crate) fn pointer<T>(span: &Span<T>) -> Self {
        Self(span.address())
    }

    pub(crate) fn int(value: usize) -> Self {
        Self(i32::try_from(value).expect("the twins index with 32 bits") as u64)
    }

    pub(crate) fn float(value: f32) -> Self {
        Self(value.to_bits().into())
    }

    pub(crate) fn double(value: f64) -> Self {
        Self(value.to_bits())
    }
}

/// A kernel of the twins' cubin.
pub(crate) struct Twin {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
    function: CudaFunction,
}

impl Twin {
    pub(super) fn load(stream: &Stream, cubin: &Path, name: &str) -> Result<Self> {
        let stream = stream.to_cudarc()?;
        let module = stream.context().load_module(Ptx::from_binary(std::fs::read(cubin)?))?;
        Ok(Self { function: module.load_function(name)?, module, stream })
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
            launch.arg(&argument.0);
        }
        // SAFETY: the twins are this crate's own. Each case passes its twin the buffers and sizes on which the
        // bounds-checked Rust kernel has just run, and they outlive the race, which waits for the stream.
        unsafe { launch.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }?;
        Ok(())
    }
}
