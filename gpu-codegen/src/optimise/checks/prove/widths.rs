//! Does in 32 bits the comparisons, limits and divisions whose operands a proof shows to fit.
//!
//! `x + dx - radius` could need 33 bits for all that the compiler knows, but in no ordinary launch.

use super::sets::Sets;
use crate::analysis::Flow;
use crate::ir::{Builder, Module, Op, Value};
use crate::optimise::checks::Cold;
use crate::optimise::ranges::Ranges;
use crate::problem::Problem;

/// An instruction that can be narrowed, if its operands are extended from 32 bits.
pub(super) struct Fitting {
    instruction: Value,
    signed: bool,
}

/// The tests of loops and checks stay as they are, since later passes read them.
pub(super) fn choose(sets: &mut Sets, flow: &Flow, cold: &Cold) -> Vec<Fitting> {
    let (loops, mut ranges) = (flow.loops(), Ranges::default());
    let is_read_later = |user: Value| {
        let (block, next) = (user.block(), user.block().successors());
        let leaves = || loops.iter().any(|cycle| cycle.contains(block) && next.iter().any(|&to| !cycle.contains(to)));
        user.is(Op::Branch) && (cold.check(block).is_some() || leaves())
    };
    let warm = flow.blocks.iter().filter(|&&block| !cold.contains(block)).flat_map(|block| block.instructions());
    let mut fits = |&Fitting { instruction, signed }: &Fitting| {
        let operands = numbers(instruction);
        operands.iter().all(|operand| operand.ty().int_bits() == Some(64))
            && operands.iter().any(|&operand| i32::try_from(ranges.of(operand).most).is_err())
            && !instruction.users().into_iter().any(is_read_later)
            && sets.prove_narrow(&operands, signed, instruction.block())
    };
    warm.filter_map(Fitting::of).filter(&mut fits).collect()
}

fn numbers(instruction: Value) -> Vec<Value> {
    if instruction.is(Op::Call) { instruction.arguments() } else { instruction.operands() }
}

fn extreme(call: Value) -> Option<&'static str> {
    let name = call.callee()?.name();
    let known = ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"];
    known.into_iter().find(|&known| name.strip_suffix(".i64") == Some(known))
}

impl Fitting {
    /// Extending the sign keeps the order of unsigned numbers too.
    fn of(instruction: Value) -> Option<Fitting> {
        let signed = match instruction.op()? {
            Op::ICmp | Op::SiToFp => true,
            Op::Call => extreme(instruction).is_some().then_some(true)?,
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem | Op::UiToFp => false,
            _ => return None,
        };
        Some(Fitting { instruction, signed })
    }

    pub(super) fn narrow(self, module: &Module) -> Result<(), Problem> {
        let Fitting { instruction, signed } = self;
        let builder = Builder::before(instruction);
        let word = builder.int(32);
        let low: Vec<Value> = numbers(instruction).into_iter().map(|each| builder.resize(each, word, false)).collect();
        let widen = |narrow| builder.resize(narrow, instruction.ty(), signed);
        instruction.replace(match (instruction.op(), instruction.comparison(), extreme(instruction)) {
            (_, Some(how), _) => builder.compare(how, low[0], low[1]),
            (_, _, Some(name)) => widen(builder.call(module.intrinsic(name, &[word])?, &low)),
            (Some(op @ (Op::SiToFp | Op::UiToFp)), ..) => builder.cast(op, low[0], instruction.ty()),
            (Some(Op::UDiv | Op::SDiv), ..) => widen(builder.binary(Op::UDiv, low[0], low[1])),
            _ => widen(builder.binary(Op::URem, low[0], low[1])),
        });
        Ok(())
    }
}
