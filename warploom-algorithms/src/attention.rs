//! Scaled dot-product attention on the tensor cores.

use crate::kernels::attention::{self as kernels, Operands, Problem};
use crate::matrix::{CHUNK, Form, LONGEST, operand::Aligned};
use std::fmt;
use warploom::mma::Half;
use warploom::{Buffer, Error, Queue, Result, Span, Strided};

const MAX_HEAD_SIZE: usize = 128;

/// `softmax(scale · queries·keysᵀ)·values` for each head, with no matrix of scores in memory. `T` is `f16` or `bf16`.
///
/// Each view has the axes batch, head, position and element. A head has a multiple of 8 elements, up to 128, which are
/// contiguous and start at a multiple of 16 bytes. The other strides are positive, or zero for a batch or a head, so
/// `[batch, position, head, element]` takes a [`permute`](Strided::permute). With fewer heads of keys and values, each
/// serves a group of neighbouring heads of queries.
///
/// Nothing runs until it is collected. It needs `sm_80` or newer.
///
/// ```no_run
/// use warploom::{bf16, prelude::*};
/// use warploom_algorithms::prelude::*;
///
/// /// One sequence of `len` tokens, with 32 heads of queries in 8 groups.
/// fn attend(len: usize, q: &Span<bf16>, k: &Span<bf16>, v: &Span<bf16>) -> warploom::Result<Buffer<bf16>> {
///     let (q, k, v) = (q.view([1, 32, len, 128])?, k.view([1, 8, len, 128])?, v.view([1, 8, len, 128])?);
///     attention(q, k, v).causal().collect()
/// }
/// ```
pub fn attention<'a, T: Half + Send + Sync>(
    queries: Strided<&'a Span<T>, 4>,
    keys: Strided<&'a Span<T>, 4>,
    values: Strided<&'a Span<T>, 4>,
) -> Attention<'a, T> {
    let scale = (queries.shape()[3].max(1) as f32).sqrt().recip();
    Attention { queries, keys, values, scale, is_causal: false, is_portable: false }
}

/// An attention that has not run yet, from [`attention`].
#[derive(Clone, Copy)]
#[must_use = "an attention does nothing until it is collected"]
pub struct Attention<'a, T> {
    queries: Strided<&'a Span<T>, 4>,
    keys: Strided<&'a Span<T>, 4>,
    values: Strided<&'a Span<T>, 4>,
    scale: f32,
    is_causal: bool,
    is_portable: bool,
}

impl<T: Half + Send + Sync> Attention<'_, T> {
    /// Hides from each query the keys after its own. With more keys than queries, the queries are the last positions,
    /// as when the earlier keys come from a cache.
    pub fn causal(self) -> Self {
        Attention { is_causal: true, ..self }
    }

    /// Multiplies the scores by this positive number. By default it is one over the square root of a head's size.
    pub fn scale(self, scale: f32) -> Self {
        Attention { scale, ..self }
    }

    /// Runs the kernel for GPUs other than Hopper, even on Hopper or the simulator. That is for tests.
    pub fn portable(self) -> Self {
        Attention { is_portable: true, ..self }
    }

    /// The result, which has the queries' shape, in row-major order.
    pub fn collect(self) -> Result<Buffer<T>> {
        self.check()?;
        let (shape, device) = (self.queries.shape(), self.queries.into_span().device());
        let mut out = Buffer::unzeroed_on(&device, self.queries.len())?;
        crate::waiting::run(&device, |stream| self.collect_into(stream, out.view_mut(shape)?)).map(|()| out)
    }

    /// Queues it into `out`, which has the queries' shape and is aligned as they are, and does not wait.
    pub fn collect_into(self, queue: &dyn Queue, out: Strided<&mut Span<T>, 4>) -> Result<()> {
        self.check()?;
        let (shape, found, strides) = (self.queries.shape(), out.shape(), out.strides());
        if found != shape {
            return Err(Error::invalid_input(format_args!("`out` must have the shape {shape:?}, but has {found:?}")));
        }
        let form = Form::choose(queue, self.is_portable, "`attention`")?;
        if out.is_empty() {
            return Ok(());
        }
        let input = |name, view: Strided<_, 4>| {
            let span = Strided::<&Span<T>, 4>::into_span(view);
            aligned(name, span, view.shape(), view.strides()).map(|layout| (span, layout))
        };
        let inputs = [input("queries", self.queries)?, input("keys", self.keys)?, input("values", self.values)?];
        let out = out.into_span();
        let operands = Operands { inputs, out_layout: aligned("out", out, shape, strides)?, out };
        kernels::run(queue, form, Problem::new(shape, self.keys.shape(), self.scale, self.is_causal), operands)
    }

    fn check(&self) -> Result<()> {
        let (queries, keys, values) = (self.queries.shape(), self.keys.shape(), self.values.shape());
        let ([batches, heads, len, size], [key_batches, key_heads, key_len, key_size]) = (queries, keys);
        let why = if values != keys {
            format!("the values must have the keys' shape, but have {values:?}")
        } else if (batches, size) != (key_batches, key_size) {
            "they must have as many batches, and heads of one size".into()
        } else if !size.is_multiple_of(8) || size > MAX_HEAD_SIZE {
            format!("a head has a multiple of 8 elements, up to {MAX_HEAD_SIZE}")
        } else if !heads.is_multiple_of(key_heads) {
            "the keys' heads must divide the queries'".into()
        } else if key_len < if self.is_causal { len } else { len.min(1) } {
            "some query would see no key".into()
        } else if queries.iter().chain(&keys).any(|&axis| axis > LONGEST) {
            format!("an axis has at most {LONGEST} elements")
        } else if !(self.scale > 0.0 && self.scale.is_normal()) {
            format!("the scale must be positive and finite, not {}", self.scale)
        } else {
            return Ok(());
        };
        Err(Error::invalid_input(format_args!("cannot attend with queries of {queries:?} and keys of {keys:?}: {why}")))
    }
}

fn aligned<T>(name: &str, span: &Span<T>, shape: [usize; 4], strides: [isize; 4]) -> Result<Aligned<4>> {
    Aligned::of(span, shape, strides).ok_or_else(|| {
        if !span.address().is_multiple_of(CHUNK as u64) {
            return Error::invalid_input(format_args!("`{name}` must start at a multiple of 16 bytes"));
        }
        Error::invalid_input(format_args!(
            "`{name}` has the strides {strides:?}; none may be negative, and each position must be its own contiguous \
             run that starts at a multiple of 16 bytes"
        ))
    })
}

impl<T> fmt::Debug for Attention<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attention({:?} over {:?})", self.queries.shape(), self.keys.shape())
    }
}
