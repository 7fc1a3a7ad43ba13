//! Matrix products on the tensor cores.

use crate::kernels::matmul::{self as kernels, Request};
use crate::matrix::epilogue::{Epilogue, Gated, Mapped, Position, Unchanged};
use crate::matrix::{Form, LONGEST, input::MatmulInput, output::MatmulOutput};
use std::fmt;
use warploom::mma::Multiplies;
use warploom::{Buffer, Error, Queue, Result, Span, Strided};

/// The product of `left`, which is `[m, k]`, and `right`, which is `[k, n]`. With three axes, the first is the batch.
///
/// Nothing runs until it is collected. The views may have any strides: transpose one with
/// [`transpose`](Strided::transpose) or [`permute`](Strided::permute), and share one among all batches with
/// [`broadcast`](Strided::broadcast). It needs `sm_80` or newer.
///
/// ```no_run
/// use warploom::{bf16, prelude::*};
/// use warploom_algorithms::prelude::*;
///
/// /// `relu(x·wᵀ + bias)`, as in a linear layer of 512 inputs and 256 outputs.
/// fn layer(x: &Span<bf16>, w: &Span<bf16>, bias: &Span<f32>) -> warploom::Result<Buffer<bf16>> {
///     let (x, w, bias) = (x.view([x.len() / 512, 512])?, w.view([256, 512])?, GpuSlice::new(bias));
///     matmul(x, w.transpose()).map(move |sum, at| (sum + bias[at.column]).max(0.0)).collect()
/// }
/// ```
pub fn matmul<'a, T: MatmulInput + Multiplies<U>, U: MatmulInput, const RANK: usize>(
    left: Strided<&'a Span<T>, RANK>,
    right: Strided<&'a Span<U>, RANK>,
) -> Matmul<'a, T, U, RANK> {
    const { assert!(matches!(RANK, 2 | 3), "the factors of a product have two axes, or three with a batch") };
    Matmul { left, right: [right; 2], epilogue: Unchanged, is_portable: false }
}

/// A product that has not run yet, from [`matmul`].
#[derive(Clone, Copy)]
#[must_use = "a product does nothing until it is collected"]
pub struct Matmul<'a, T, U, const RANK: usize, E = Unchanged, const FAST: bool = false> {
    left: Strided<&'a Span<T>, RANK>,
    /// The same twice, unless it is gated.
    right: [Strided<&'a Span<U>, RANK>; 2],
    epilogue: E,
    is_portable: bool,
}

impl<'a, T: MatmulInput, U, const RANK: usize, E: Epilogue<T::Sum>, const FAST: bool> Matmul<'a, T, U, RANK, E, FAST> {
    /// Stores `epilogue(sum, position)` in place of each sum, in the same kernel. After another epilogue, it takes that
    /// one's value. It is called once for each, and may capture numbers and [`GpuSlice`](warploom::GpuSlice)s by
    /// `move`, such as scales and a bias. The last returns an `f32` or an `i32`, which is rounded to the result's type.
    pub fn map<V, F>(self, epilogue: F) -> Matmul<'a, T, U, RANK, Mapped<F, E>, FAST>
    where
        F: Fn(E::Value, Position) -> V + Copy + Send,
    {
        let epilogue = Mapped(epilogue, self.epilogue);
        Matmul { left: self.left, right: self.right, epilogue, is_portable: self.is_portable }
    }
}

impl<'a, T: MatmulInput, U, const RANK: usize, const FAST: bool> Matmul<'a, T, U, RANK, Unchanged, FAST> {
    /// Also multiplies the left factor by `up`, which has the right factor's shape. It stores
    /// `epilogue(sum, sum_with_up, position)`, as a gated activation needs, and neither sum ever reaches memory.
    pub fn gated<V, F>(self, up: Strided<&'a Span<U>, RANK>, epilogue: F) -> Matmul<'a, T, U, RANK, Gated<F>, FAST>
    where
        F: Fn(T::Sum, T::Sum, Position) -> V + Copy + Send,
    {
        Matmul { left: self.left, right: [self.right[0], up], epilogue: Gated(epilogue), is_portable: self.is_portable }
    }
}

impl<'a, T, U, const RANK: usize, E, const FAST: bool> Matmul<'a, T, U, RANK, E, FAST> {
    /// Leaves the sums of 8-bit floats in the tensor cores, which keep only about 14 bits of them. Otherwise they are
    /// moved to `f32` after every 128 products. It changes nothing for other types.
    pub fn fast_accumulation(self) -> Matmul<'a, T, U, RANK, E, true> {
        Matmul { left: self.left, right: self.right, epilogue: self.epilogue, is_portable: self.is_portable }
    }

    /// Runs the kernel for GPUs other than Hopper, even on Hopper or the simulator. That is for tests.
    pub fn portable(self) -> Self {
        Matmul { is_portable: true, ..self }
    }
}

impl<T, U, const RANK: usize, E, const FAST: bool> Matmul<'_, T, U, RANK, E, FAST>
where
    T: MatmulInput + Multiplies<U>,
    U: MatmulInput,
    E: Epilogue<T::Sum>,
{
    /// The result, in row-major order.
    pub fn collect<O: MatmulOutput<Value = E::Value>>(self) -> Result<Buffer<O>> {
        let (shape, device) = (self.shape()?, self.left.into_span().device());
        let len = shape.iter().fold(1, |len: usize, &axis| len.saturating_mul(axis));
        let mut out = Buffer::unzeroed_on(&device, len)?;
        crate::waiting::run(&device, |stream| self.collect_into(stream, out.view_mut(shape)?)).map(|()| out)
    }

    /// Queues the product into `out`, which may have any strides, and does not wait.
    pub fn collect_into<O: MatmulOutput<Value = E::Value>>(
        self,
        queue: &dyn Queue,
        out: Strided<&mut Span<O>, RANK>,
    ) -> Result<()> {
        let (shape, found) = (self.shape()?, out.shape());
        if found != shape {
            return Err(Error::invalid_input(format_args!("`out` must have the shape {shape:?}, but has {found:?}")));
        }
        let form = Form::choose(queue, self.is_portable, "`matmul`")?;
        if out.is_empty() {
            return Ok(());
        }
        let [gate, up] = self.right.map(|right| right.with_outer_axes().permute([0, 2, 1]));
        let request = Request { form, left: self.left.with_outer_axes(), right: [gate?, up?] };
        kernels::run::<T, U, O, E, FAST>(queue, request, self.epilogue, out.with_outer_axes())
    }

    /// The result's.
    fn shape(&self) -> Result<[usize; RANK]> {
        let (left, [right, up]) = (self.left.shape(), self.right.map(|right| right.shape()));
        let why = if left[RANK - 1] != right[RANK - 2] {
            "the left must have as many columns as the right has rows".into()
        } else if left[..RANK - 2] != right[..RANK - 2] {
            "they must have as many batches; `broadcast` shares a factor among them".into()
        } else if up != right {
            format!("`up` must have the right's shape, but has {up:?}")
        } else if left.iter().chain(&right).any(|&axis| axis > LONGEST) {
            format!("an axis has at most {LONGEST} elements")
        } else {
            return Ok(std::array::from_fn(|axis| if axis == RANK - 1 { right[axis] } else { left[axis] }));
        };
        Err(Error::invalid_input(format_args!("cannot multiply the shapes {left:?} and {right:?}: {why}")))
    }
}

impl<T, U, const RANK: usize, E, const FAST: bool> fmt::Debug for Matmul<'_, T, U, RANK, E, FAST> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matmul({:?} × {:?})", self.left.shape(), self.right[0].shape())
    }
}
