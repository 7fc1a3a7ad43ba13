//! `silu(gate) * up` as a custom operator of candle's, on `bf16` matrices with any strides.

use candle_core::{CpuStorage, CustomOp2, DType, Error, Layout, Result, Shape, Tensor};
use half::bf16;
use warploom::prelude::*;

#[kernel]
fn swiglu(gate: ViewNd<bf16, 2>, up: ViewNd<bf16, 2>, mut out: OutputNd<bf16, 2>) {
    for (at, out) in out.iter_mut() {
        let [x, y] = [gate[at], up[at]].map(|number| warploom::bf16::from(number).to_f32());
        *out = warploom::bf16::from_f32(x / (1.0 + (-x).exp()) * y).into();
    }
}

/// A matrix as candle describes it: all of its storage, and where it lies in that.
type Operand<'a> = (&'a Span<bf16>, &'a Layout);

fn launch(stream: &Stream, gate: Operand, up: Operand, out: &mut Span<bf16>) -> warploom::Result<()> {
    let [gate, up] = [gate, up].map(|(storage, layout)| match (layout.dims(), layout.stride()) {
        (&[rows, columns], &[down, across]) if layout.shape() == gate.1.shape() => {
            storage[layout.start_offset()..].view_with_strides([rows, columns], [down as isize, across as isize])
        }
        _ => Err(warploom::Error::invalid_input("swiglu takes two matrices of one shape")),
    });
    let (gate, up) = (gate?, up?);
    swiglu::launch(stream, Grid::cover(out.len()), gate, up, out.view_mut(gate.shape())?)
}

/// Make one for each of candle's devices, and keep it.
struct SwiGlu {
    stream: Stream,
}

impl SwiGlu {
    fn new(device: &candle_core::Device) -> Result<Self> {
        let stream = match device {
            #[cfg(feature = "cuda")]
            candle_core::Device::Cuda(cuda) => {
                let theirs = cuda.cuda_stream();
                Device::cuda(theirs.context().ordinal()).and_then(|gpu| gpu.stream_from_cudarc(theirs))
            }
            _ => Device::simulator().and_then(|simulator| simulator.stream()),
        };
        Ok(Self { stream: stream.map_err(Error::wrap)? })
    }
}

impl CustomOp2 for SwiGlu {
    fn name(&self) -> &'static str {
        "swiglu"
    }

    fn cpu_fwd(&self, gate: &CpuStorage, a: &Layout, up: &CpuStorage, b: &Layout) -> Result<(CpuStorage, Shape)> {
        let (gate, up, device) = (gate.as_slice::<bf16>()?, up.as_slice::<bf16>()?, self.stream.device());
        let run = || {
            let mut out = device.unzeroed(a.shape().elem_count())?;
            launch(&self.stream, (&*device.upload(gate)?, a), (&*device.upload(up)?, b), &mut out)?;
            out.to_vec()
        };
        Ok((CpuStorage::BF16(run().map_err(Error::wrap)?), a.shape().clone()))
    }

    #[cfg(feature = "cuda")]
    fn cuda_fwd(
        &self,
        gate: &candle_core::CudaStorage,
        a: &Layout,
        up: &candle_core::CudaStorage,
        b: &Layout,
    ) -> Result<(candle_core::CudaStorage, Shape)> {
        // candle reads the results, so this is where an earlier kernel's panic comes back.
        self.stream.device().poll().map_err(Error::wrap)?;
        let (stream, device) = (&self.stream, gate.device.clone());
        let (gate, up) = (gate.as_cuda_slice::<bf16>()?, up.as_cuda_slice::<bf16>()?);
        let mut out = device.alloc_zeros::<bf16>(a.shape().elem_count())?;
        let queued = stream.borrow(gate, |gate| {
            stream.borrow(up, |up| stream.borrow_mut(&mut out, |out| launch(stream, (gate, a), (up, b), out)))
        });
        queued.map_err(Error::wrap)?;
        Ok((candle_core::CudaStorage::wrap_cuda_slice(out, device), a.shape().clone()))
    }
}

fn main() -> Result<()> {
    let device = candle_core::Device::cuda_if_available(0)?;
    let operator = SwiGlu::new(&device)?;
    let numbers = Tensor::arange(0f32, 96.0 * 96.0, &device)?.sin()?.reshape((96, 96))?.to_dtype(DType::BF16)?;
    let layouts = [
        ("contiguous", numbers.clone(), (&numbers * 3.0)?),
        ("halves of each row", numbers.narrow(1, 0, 48)?, numbers.narrow(1, 48, 48)?),
        ("transposed and broadcast", numbers.t()?, numbers.narrow(0, 5, 1)?.broadcast_as((96, 96))?),
    ];
    for (name, gate, up) in layouts {
        let found = gate.apply_op2_no_bwd(&up, &operator)?.to_dtype(DType::F32)?;
        let expected = (gate.to_dtype(DType::F32)?.silu()? * up.to_dtype(DType::F32)?)?;
        let error = (found - expected)?.abs()?.max_all()?.to_scalar::<f32>()?;
        // The results are below 4, and have eight significant bits.
        assert!(error <= 1.0 / 128.0, "{name}: off by {error}");
        println!("{name}: agrees with candle on {}", operator.stream.device());
    }
    operator.stream.sync().map_err(Error::wrap)
}
