//! Attention's forward pass, in the manner of FlashAttention: a block keeps some queries and their results, and goes
//! through the keys and values once. Start reading at `hopper.rs`.

mod hopper;
mod order;
mod portable;
mod softmax;

use crate::matrix::{Form, operand::Aligned};
use std::num::NonZero;
use warploom::mma::Half;
use warploom::{Queue, Result, Span};

/// The sizes, as the kernels see them. None is zero.
#[derive(Clone, Copy)]
pub(crate) struct Problem {
    batches: u32,
    heads: NonZero<u32>,
    /// The heads of queries for each head of keys.
    group: NonZero<u32>,
    queries: u32,
    keys: u32,
    head_size: u32,
    /// How many keys the first query sees. Each later one sees one more, up to all.
    first_sees: u32,
    scale: f32,
}

pub(crate) struct Operands<'a, T> {
    /// The queries, the keys and the values.
    pub(crate) inputs: [(&'a Span<T>, Aligned<4>); 3],
    pub(crate) out: &'a mut Span<T>,
    pub(crate) out_layout: Aligned<4>,
}

impl Problem {
    /// The shapes agree, and have no length of zero or of more than `LONGEST`.
    pub(crate) fn new(queries: [usize; 4], keys: [usize; 4], scale: f32, is_causal: bool) -> Self {
        let [[batches, heads, queries, head_size], [_, key_heads, keys, _]] =
            [queries, keys].map(|shape| shape.map(|length| length as u32));
        let [heads, group] = [heads, heads / key_heads].map(|count| NonZero::new(count).unwrap_or(NonZero::<u32>::MIN));
        let first_sees = if is_causal { keys - queries + 1 } else { keys };
        Problem { batches, heads, group, queries, keys, head_size, first_sees, scale }
    }

    /// How many keys the query at `position` sees.
    #[inline(always)]
    fn seen_by(self, position: u32) -> u32 {
        self.keys.min(self.first_sees + position)
    }
}

pub(crate) fn run<T: Half + Send + Sync>(
    queue: &dyn Queue,
    form: Form,
    problem: Problem,
    operands: Operands<T>,
) -> Result<()> {
    match (form, problem.head_size) {
        (Form::Hopper { multiprocessors }, _) => hopper::launch(queue, multiprocessors, problem, operands),
        (Form::Portable, ..=64) => portable::launch::<T, 64>(queue, problem, operands),
        (Form::Portable, _) => portable::launch::<T, 128>(queue, problem, operands),
    }
}
