//! The matrix kernels against `f64` on the CPU, in both their forms, on whichever device `WARPLOOM_DEVICE` chooses.
//!
//! Each pair of types and each epilogue compiles seven kernels, so the tests share a few.

mod attention;
mod matmul;

use fastrand::Rng;
use warploom::{Buffer, Device, Pod, Result, Span, Strided};

warploom::instantiate!();

/// The chosen device if it has tensor cores, and otherwise the simulator.
fn device() -> Result<Device> {
    let gpu = Device::open()?;
    if gpu.properties().compute_capability >= (8, 0) { Ok(gpu) } else { Device::simulator() }
}

/// How a tensor lies in its buffer.
#[derive(Clone, Copy, Debug)]
struct Layout<const RANK: usize> {
    /// From the outermost in memory to the innermost.
    axes: [usize; RANK],
    /// The innermost axis is padded to a multiple of this.
    pitch: usize,
    /// The elements before the first.
    start: usize,
}

impl<const RANK: usize> Layout<RANK> {
    const fn aligned(axes: [usize; RANK]) -> Self {
        Layout { axes, pitch: 16, start: 16 }
    }

    const fn odd(axes: [usize; RANK]) -> Self {
        Layout { axes, pitch: 1, start: 1 }
    }
}

/// Random values, on the host and on the device. The gaps have values too, which must not matter or change.
struct Tensor<T, const RANK: usize> {
    shape: [usize; RANK],
    strides: [isize; RANK],
    start: usize,
    values: Vec<T>,
    buffer: Buffer<T>,
}

impl<T: Pod + Send, const RANK: usize> Tensor<T, RANK> {
    fn new(gpu: &Device, shape: [usize; RANK], layout: Layout<RANK>, draw: fn(&mut Rng) -> T) -> Result<Self> {
        let (mut strides, mut len) = ([0; RANK], 1);
        for (depth, &axis) in layout.axes.iter().rev().enumerate() {
            strides[axis] = len as isize;
            len *= shape[axis].max(1).next_multiple_of(if depth == 0 { layout.pitch } else { 1 });
        }
        thread_local!(static RNG: std::cell::RefCell<Rng> = Rng::with_seed(1).into());
        let values = RNG.with_borrow_mut(|rng| Vec::from_iter((0..layout.start + len + 16).map(|_| draw(rng))));
        Ok(Tensor { shape, strides, start: layout.start, buffer: gpu.upload(&values)?, values })
    }

    fn offset(&self, at: [usize; RANK]) -> usize {
        self.start + at.iter().zip(self.strides).map(|(index, stride)| index * stride as usize).sum::<usize>()
    }

    fn at(&self, at: [usize; RANK]) -> f64
    where
        T: Into<f64>,
    {
        self.values[self.offset(at)].into()
    }

    fn view(&self) -> Result<Strided<&Span<T>, RANK>> {
        self.buffer[self.start..].view_with_strides(self.shape, self.strides)
    }

    fn view_mut(&mut self) -> Result<Strided<&mut Span<T>, RANK>> {
        self.buffer[self.start..].view_mut_with_strides(self.shape, self.strides)
    }

    /// Asserts that the device has `expected(position)` within `tolerance`, and that the gaps are as they were. Of a
    /// large tensor it checks only some hundreds of rows, from the last, at up to 128 places each.
    #[track_caller]
    fn assert_is(&self, tolerance: f64, case: &str, expected: impl Fn([usize; RANK]) -> f64) -> Result<()>
    where
        T: Into<f64>,
    {
        let (mut found, columns) = (self.buffer.to_vec()?, self.shape[RANK - 1]);
        let rows = self.shape[..RANK - 1].iter().product::<usize>();
        let is_large = rows * columns > 100_000;
        let [down, across] = [rows / 150, columns / 128].map(|step| if is_large { step | 1 } else { 1 });
        for row in (0..rows).rev().step_by(down) {
            for index in (row * columns..(row + 1) * columns).rev().skip(row % across).step_by(across) {
                let inner = |axis: usize| self.shape[axis + 1..].iter().product::<usize>();
                let at = std::array::from_fn(|axis| index / inner(axis) % self.shape[axis]);
                let value = std::mem::replace(&mut found[self.offset(at)], self.values[self.offset(at)]).into();
                let expected = expected(at);
                assert!((value - expected).abs() <= tolerance, "{case}: {at:?} is {value}, not {expected}");
            }
        }
        let is_as_before = || found.iter().zip(&self.values).all(|(&a, &b)| a.into() == b.into());
        assert!(is_large || is_as_before(), "{case}: it wrote in a gap");
        Ok(())
    }
}
