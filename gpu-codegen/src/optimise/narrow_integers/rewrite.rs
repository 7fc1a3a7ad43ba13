//! Replaces 64-bit instructions with 32-bit ones.

use super::Fit;
use crate::ir::{Builder, Intrinsic, Module, Op, Value};
use crate::problem::Problem;
use rustc_hash::{FxHashMap, FxHashSet};

/// The 32-bit form of each instruction so far, and those of them that may be negative.
#[derive(Default)]
struct Narrowed(FxHashMap<Value, Value>, FxHashSet<Value>);

pub(in crate::optimise) fn rewrite(module: &Module, chosen: &[(Value, Fit)]) -> Result<(), Problem> {
    let mut narrowed = Narrowed::default();
    for &(wide, fit) in chosen {
        let narrow = narrowed.rebuild(module, wide, fit)?;
        if matches!(fit, Fit::Small | Fit::Unsigned)
            && matches!(narrow.instruction_op(), Some(Op::Add | Op::Mul | Op::Shl))
        {
            // The back end moves a constant out of an address only if it knows this.
            narrow.with_no_wrap(true, fit == Fit::Small);
        }
        narrowed.0.insert(wide, narrow);
        narrowed.1.extend((fit == Fit::Signed).then_some(wide));
    }
    for (phi, _) in chosen.iter().filter(|(each, _)| each.is(Op::Phi)) {
        // A block may come twice, and must give the same value each time.
        let mut given = FxHashMap::default();
        for (value, from) in phi.incoming() {
            let low =
                given.entry(from).or_insert_with(|| narrowed.low_half(&Builder::before(from.terminator()), value));
            narrowed.0[phi].add_incoming(*low, from);
        }
    }
    for &(wide, fit) in chosen {
        if fit == Fit::Uses {
            // Their `nuw` and `nsw` are about the upper half, which changes.
            wide.users().into_iter().filter(|user| user.is(Op::Trunc)).for_each(Value::drop_poison_flags);
        }
        let (narrow, place) = (narrowed.0[&wide], if wide.is(Op::Phi) { wide.block().after_phis() } else { wide });
        let is_same_type = narrow.ty() == wide.ty();
        wide.replace(if is_same_type {
            narrow
        } else {
            Builder::before(place).resize(narrow, wide.ty(), fit == Fit::Signed)
        });
    }
    Ok(())
}

impl Narrowed {
    fn low_half(&self, builder: &Builder, value: Value) -> Value {
        let signed = || value.operands_of(Op::SExt).filter(|[source]| source.ty().int_bits() == Some(32));
        let source = value.operands_of(Op::ZExt).or_else(signed).map_or(value, |[source]| source);
        self.0.get(&value).copied().unwrap_or_else(|| builder.resize(source, builder.int(32), false))
    }

    /// The result has none of the original's flags.
    fn rebuild(&self, module: &Module, wide: Value, fit: Fit) -> Result<Value, Problem> {
        let builder = Builder::before(wide);
        let (word, low) = (builder.int(32), |index| self.low_half(&builder, wide.operand(index)));
        Ok(match (wide.op(), wide.comparison(), wide.intrinsic()) {
            (_, Some(how), _) => builder.compare(how, low(0), low(1)),
            (_, _, Some(intrinsic)) => {
                let operand = |index| match fit {
                    Fit::Result => self.clamped(module, &builder, wide.operand(index)),
                    _ => Ok(low(index)),
                };
                builder.call(module.intrinsic(intrinsic.name(), &[word])?, &[operand(0)?, operand(1)?])
            }
            (Some(Op::Phi), ..) => builder.phi(word),
            (Some(Op::Select), ..) => builder.select(wide.operand(0), low(1), low(2)),
            (Some(op @ (Op::UiToFp | Op::SiToFp)), ..) => builder.cast(op, low(0), wide.ty()),
            (Some(Op::Or), ..) if wide.is_disjoint() => builder.binary(Op::Add, low(0), low(1)),
            // Their operands are not negative.
            (Some(Op::SDiv), ..) => builder.binary(Op::UDiv, low(0), low(1)),
            (Some(Op::SRem), ..) => builder.binary(Op::URem, low(0), low(1)),
            (Some(op), ..) => builder.binary(op, low(0), low(1)),
            (None, ..) => return Err(Problem::bug("an unknown instruction was chosen for narrowing")),
        })
    }

    /// An operand of a minimum whose result is small. Clamping a large one is often done once for several minimums.
    fn clamped(&self, module: &Module, builder: &Builder, operand: Value) -> Result<Value, Problem> {
        let is_extension = operand.operands_of(Op::ZExt).is_some_and(|[source]| source.ty().int_bits() <= Some(32));
        if is_extension || self.0.contains_key(&operand) && !self.1.contains(&operand) {
            return Ok(self.low_half(builder, operand));
        }
        let (min, max) =
            (module.intrinsic(Intrinsic::UMin.name(), &[operand.ty()])?, operand.ty().constant(u32::MAX.into()));
        Ok(builder.resize(builder.call(min, &[operand, max]), builder.int(32), false))
    }
}
