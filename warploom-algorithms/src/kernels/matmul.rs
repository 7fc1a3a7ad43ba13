//! Matrix products. Start reading at `hopper.rs`.
//!
//! The kernels copy whole, aligned rows. A factor that has none is first repacked. For a result that has none, and
//! when K is split to fill the GPU, they write bare sums to temporary memory, which `finish.rs` takes from there.

mod divisor;
mod finish;
mod hopper;
mod loader;
mod order;
mod portable;
mod problem;
mod results;
mod tiling;

use self::problem::Problem;
use self::tiling::Tiling;
use crate::matrix::epilogue::{Epilogue, Unchanged};
use crate::matrix::operand::{Aligned, Operand};
use crate::matrix::{Form, input::MatmulInput, output::MatmulOutput};
use warploom::mma::Multiplies;
use warploom::{Buffer, Queue, Result, Span, Strided};

/// The factors have the axes batch, M or N, and K.
pub(crate) struct Request<'a, T, U> {
    pub(crate) form: Form,
    pub(crate) left: Strided<&'a Span<T>, 3>,
    /// The second counts only for a gated epilogue.
    pub(crate) right: [Strided<&'a Span<U>, 3>; 2],
}

/// What a kernel reads and writes.
struct Operands<'a, T, U, O> {
    left: Operand<'a, T>,
    right: [Operand<'a, U>; 2],
    out: &'a mut Span<O>,
    /// It has a batch for each part of K of each batch.
    out_layout: Aligned<3>,
}

/// The shapes agree, and `out` is not empty.
pub(crate) fn run<T, U, O, E, const FAST: bool>(
    queue: &dyn Queue,
    Request { form, left, right }: Request<'_, T, U>,
    epilogue: E,
    mut out: Strided<&mut Span<O>, 3>,
) -> Result<()>
where
    T: MatmulInput + Multiplies<U>,
    U: MatmulInput,
    O: MatmulOutput,
    E: Epilogue<T::Sum, Value = O::Value>,
{
    let (shape @ [batches, m, n], strides, k) = (out.shape(), out.strides(), left.shape()[2]);
    if k == 0 {
        return finish::run(queue, &Buffer::<T::Sum>::unzeroed_on(&queue, 0)?, 0, epilogue, out);
    }
    let (mut left_copy, mut right_copy, mut up_copy) = (None, None, None);
    let left = match Operand::in_place(left, T::CAN_BE_MN_MAJOR) {
        Some(left) => left,
        None => Operand::repacked(queue, left, &mut left_copy)?,
    };
    let right = match right.map(|right| Operand::in_place(right, U::CAN_BE_MN_MAJOR)) {
        [Some(right), Some(up)] if right.is_mn_major == up.is_mn_major => [right, up],
        _ if E::FACTORS == 1 => [Operand::repacked(queue, right[0], &mut right_copy)?; 2],
        _ => [Operand::repacked(queue, right[0], &mut right_copy)?, Operand::repacked(queue, right[1], &mut up_copy)?],
    };
    let problem = Problem::new::<T>(shape, k, &left, &right);
    let in_place = Aligned::of_output(out.reborrow().into_span(), shape, strides);
    let Tiling { width, splits } = Tiling::choose(queue, form, problem, E::FACTORS, in_place.is_some());

    if let (Some(out_layout), 1) = (in_place, splits) {
        let operands = Operands { left, right, out: out.into_span(), out_layout };
        return match form {
            Form::Hopper { multiprocessors } => {
                hopper::launch::<T, U, O, E, FAST>(queue, (width, multiprocessors), problem, operands, epilogue)
            }
            Form::Portable => portable::launch::<T, U, O, E, FAST>(queue, problem, operands, epilogue),
        };
    }
    let (problem, pitch) = (problem.split(splits), finish::pitch(n));
    let layers = batches * problem.splits.get() as usize;
    let mut sums = Buffer::<T::Sum>::unzeroed_on(&queue, (layers * m).saturating_mul(pitch * E::FACTORS))?;
    let out_layout = Aligned { shape: [layers, m, pitch], strides: [m * pitch, pitch, 1] };
    for (factor, &only) in right[..E::FACTORS].iter().enumerate() {
        let out = &mut sums[factor * layers * m * pitch..][..layers * m * pitch];
        let (problem, operands) = (problem.with_only(factor), Operands { left, right: [only; 2], out, out_layout });
        match form {
            Form::Hopper { multiprocessors } => hopper::launch_narrow::<T, U, T::Sum, Unchanged, FAST>(
                queue,
                multiprocessors,
                problem,
                operands,
                Unchanged,
            ),
            Form::Portable => portable::launch::<T, U, T::Sum, _, FAST>(queue, problem, operands, Unchanged),
        }?;
    }
    finish::run(queue, &sums, problem.splits.get() as usize, epilogue, out)
}
