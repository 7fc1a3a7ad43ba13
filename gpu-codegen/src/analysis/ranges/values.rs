//! The set of each kind of instruction.

use super::{ANY, Bounds, Fact, Ranges, Scope, integer};
use crate::analysis::arithmetic::Checked;
use crate::analysis::clause::Clause;
use crate::analysis::parameters::{self, FieldLoad};
use crate::conventions::SPECIAL_REGISTER;
use crate::ir::{AttributeIndex, Intrinsic, Op, Value};
use gpu_abi::proof::{Integer, Operation, Relation, Step, StepId, StridedInterval};
use std::ops::Range;

/// How many instructions deep a value is followed.
const DEPTH: usize = 64;
/// How many `select`s are evaluated with the facts of their use. Each in a chain doubles the scopes beneath it.
const MAX_SELECTS: usize = 1024;
/// How many of the facts about one value are applied.
const MAX_REFINEMENTS: usize = 8;

impl Ranges<'_> {
    pub(crate) fn set(&mut self, value: Value, scope: Scope) -> StepId {
        if let Some(&known) = self.known.get(&(value, scope)) {
            return known;
        }
        let Some(ty) = integer(value, false).filter(|_| self.depth < DEPTH) else { return ANY };
        // A cycle finds this.
        self.known.insert((value, scope), ANY);
        self.depth += 1;
        let computed = self.compute(value, ty, scope).unwrap_or(ANY);
        let set = if self.steps.is_single(computed) { computed } else { self.refine(value, computed, scope) };
        self.depth -= 1;
        self.known.insert((value, scope), set);
        set
    }

    /// The part of `set` that the facts about `value`, or about `value` plus a constant, leave.
    pub(super) fn refine(&mut self, value: Value, mut set: StepId, scope: Scope) -> StepId {
        let facts = self.facts.within(scope);
        if facts.is_empty() {
            return set;
        }
        let (form, mut related) = (self.facts.form(value), Vec::new());
        for fact in facts.iter() {
            if let Some(distance) = fact.form.distance_from(&form) {
                related.push((fact, distance, None));
            } else if let Some((source, ty)) = &fact.source
                && let Some(distance) = source.distance_from(&form)
            {
                related.push((fact, distance, Some(*ty)));
            }
        }
        for (fact, distance, extension) in related.into_iter().take(MAX_REFINEMENTS).rev() {
            let other = self.set(fact.other, fact.before);
            if other != ANY {
                let subject = self.steps.offset(set, distance);
                let subject = extension.map_or(subject, |ty| self.steps.read(subject, ty));
                let satisfying = self.steps.select(subject, fact.relation, other, fact.ty);
                set = self.steps.offset(satisfying, distance.wrapping_neg());
            }
        }
        set
    }

    /// The values of its subject that satisfy `fact`, and whether both sides are single numbers.
    pub(crate) fn satisfying(&mut self, fact: &Fact) -> (StepId, bool) {
        let [subject, other] = [fact.subject, fact.other].map(|side| self.set(side, fact.before));
        let is_exact = self.steps.is_single(subject) && self.steps.is_single(other);
        (self.steps.select(subject, fact.relation, other, fact.ty), is_exact)
    }

    /// `set`, or nothing if the arguments keep every thread out of `scope`. Only the host knows them.
    pub(crate) fn if_reached(&mut self, set: StepId, scope: Scope) -> StepId {
        if set == ANY || !self.steps.is_for_proof() {
            return set;
        }
        let mut reached = None;
        // One side of each comparison is enough.
        for fact in self.facts.within(scope).iter().step_by(2).rev() {
            if let (satisfying, true) = self.satisfying(fact) {
                reached = Some(reached.map_or(satisfying, |reached| self.steps.given(reached, satisfying)));
            }
        }
        reached.map_or(set, |reached| self.steps.given(set, reached))
    }

    fn compute(&mut self, value: Value, ty: Integer, scope: Scope) -> Option<StepId> {
        if let Some(number) = value.as_signed() {
            return Some(self.steps.constant(number));
        }
        if value.is_argument() {
            return self.argument(value, ty);
        }
        if let Some(checked) = Checked::with_overflow(value).filter(|_| scope != Scope::SPECULATED) {
            return self.overflow(checked, scope);
        }
        let op = value.instruction_op()?;
        Some(match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => self.arithmetic(value, op, ty, scope)?,
            Op::Or if value.is_disjoint() => self.arithmetic(value, Op::Add, ty, scope)?,
            Op::Xor if value.operand(1).as_signed() == Some(-1) => {
                self.binary(Op::Sub, [value.operand(1), value.operand(0)], ty, scope)?
            }
            Op::And if !self.steps.is_for_proof() => self.rounded_down(value, ty, scope)?,
            Op::Trunc => self.set(value.operand(0), scope),
            Op::ZExt | Op::SExt => {
                let source = self.set(value.operand(0), scope);
                let ty = integer(value.operand(0), op == Op::SExt)?;
                let set = self.steps.read(source, ty);
                if value.has_nneg() && scope != Scope::SPECULATED && !self.steps.is_for_proof() {
                    let end = self.steps.constant(1 << (ty.bits - 1));
                    self.steps.select(set, Relation::Less, end, ty)
                } else {
                    set
                }
            }
            Op::ICmp => self.choice(value, [1, 0].map(|truth| value.ty().constant(truth)), scope),
            Op::Select => {
                self.selects += 1;
                let scope =
                    if self.selects <= MAX_SELECTS || scope == Scope::SPECULATED { scope } else { Scope::EMPTY };
                self.choice(value.operand(0), [1, 2].map(|arm| value.operand(arm)), scope)
            }
            Op::Phi => self.phi(value, ty),
            Op::Call => self.call(value, ty, scope)?,
            Op::Load => {
                let declared = value.loaded_range();
                match FieldLoad::of(self.kernel, value).and_then(|load| self.field(&load, declared.clone(), scope)) {
                    Some(set) => set,
                    None => self.steps.push_within(Step::Any, interval(declared)),
                }
            }
            Op::ExtractValue => {
                let Checked { op, operands, .. } = Checked::with_result(value)?;
                self.binary(op, operands, ty, scope)?
            }
            _ => self.binary(op, value.operands().try_into().ok()?, ty, scope)?,
        })
    }

    fn binary(&mut self, op: Op, operands: [Value; 2], ty: Integer, scope: Scope) -> Option<StepId> {
        let operation = match op {
            Op::Add => Operation::Add,
            Op::Sub => Operation::Subtract,
            Op::Mul => Operation::Multiply,
            Op::UDiv | Op::SDiv => Operation::Divide,
            Op::URem | Op::SRem => Operation::Remainder,
            Op::Shl => Operation::ShiftLeft,
            Op::LShr | Op::AShr => Operation::ShiftRight,
            Op::And => Operation::And,
            Op::Or => Operation::Or,
            Op::Xor => Operation::Xor,
            _ => return None,
        };
        let signed = matches!(op, Op::SDiv | Op::SRem | Op::AShr);
        Some(self.apply(operation, operands, Integer { signed, ..ty }, scope))
    }

    fn apply(&mut self, operation: Operation, operands: [Value; 2], ty: Integer, scope: Scope) -> StepId {
        let [left, right] = operands.map(|operand| self.set(operand, scope));
        self.steps.apply(left, operation, right, ty)
    }

    /// For an `and`. One that clears only low bits keeps the least value too, as an unrolled loop's trip count needs.
    fn rounded_down(&mut self, value: Value, ty: Integer, scope: Scope) -> Option<StepId> {
        let masked = self.binary(Op::And, [value.operand(0), value.operand(1)], ty, scope)?;
        let Some(mask) = value.operand(1).as_int().filter(|mask| (1..64).contains(&mask.trailing_zeros())) else {
            return Some(masked);
        };
        let (low, Bounds { min, max }) = ((1 << mask.trailing_zeros()) - 1, self.bounds(value.operand(0), scope));
        if (mask | low) & (mask | low).wrapping_add(1) != 0 || max > mask | low {
            return Some(masked);
        }
        let least = self.steps.constant((min & mask).cast_signed());
        Some(self.steps.select(masked, Relation::AtLeast, least, ty))
    }

    /// For an operation that may have the flags `nuw` and `nsw`.
    fn arithmetic(&mut self, value: Value, op: Op, ty: Integer, scope: Scope) -> Option<StepId> {
        let operands = [value.operand(0), value.operand(1)];
        let grouped = if matches!(op, Op::Add | Op::Sub) { self.grouped_sum(value, scope) } else { None };
        if let Some(grouped) = grouped.filter(|_| self.steps.is_for_proof()) {
            return Some(grouped);
        }
        let mut set = self.binary(op, operands, ty, scope)?;
        if scope != Scope::SPECULATED {
            set = self.without_wrapping(value, set, |ranges| operands.map(|operand| ranges.set(operand, scope)));
        }
        // Neither is always the smaller, since a polynomial forgets the flags of what it reads through.
        Some(grouped.map_or(set, |grouped| self.steps.intersect(grouped, set, ty)))
    }

    /// Cuts `wrapping`, the set of `value`, down to the results that its flags allow, which saturating arithmetic also
    /// gives. A proof has no need of that, since the host sees whether anything wraps.
    pub(super) fn without_wrapping(
        &mut self,
        value: Value,
        mut wrapping: StepId,
        operands: impl Fn(&mut Self) -> [StepId; 2],
    ) -> StepId {
        let operation = value.instruction_op().and_then(saturating).filter(|_| !self.steps.is_for_proof());
        for (has_flag, signed) in [(value.has_nuw(), false), (value.has_nsw(), true)] {
            if let (Some(operation), Some(ty)) = (operation, integer(value, signed))
                && has_flag
                && !self.steps.fits(wrapping, ty)
            {
                let [left, right] = operands(self);
                let saturated = self.steps.apply(left, operation, right, ty);
                wrapping = self.steps.intersect(saturated, wrapping, ty);
            }
        }
        wrapping
    }

    /// An operation can overflow only if saturating it can give an end of the type.
    fn overflow(&mut self, Checked { op, signed, operands }: Checked, scope: Scope) -> Option<StepId> {
        let ty = integer(operands[0], signed)?;
        let witness = if op == Op::Sub && !signed {
            let [left, right] = operands.map(|operand| self.set(operand, scope));
            self.steps.select(left, Relation::Less, right, ty)
        } else {
            let saturated = self.apply(saturating(op)?, operands, ty, scope);
            let ends = if signed { vec![-1 << (ty.bits - 1), !(-1 << (ty.bits - 1))] } else { vec![-1] };
            let at_ends = Vec::from_iter(ends.into_iter().map(|end| {
                let end = self.steps.constant(end);
                self.steps.select(saturated, Relation::Equal, end, ty)
            }));
            at_ends.into_iter().reduce(|first, second| self.steps.union(first, second))?
        };
        let [no, yes] = [0, 1].map(|truth| self.steps.constant(truth));
        let yes = self.steps.given(yes, witness);
        Some(self.steps.union(no, yes))
    }

    fn argument(&mut self, argument: Value, ty: Integer) -> Option<StepId> {
        let declared = argument.parameter_of().range(argument.attribute_index());
        let size = ty.bits / 8;
        let is_whole =
            |&index: &usize| ty.bits.is_multiple_of(8) && u32::from(size) <= self.kernel.image.parameters[index];
        let index =
            self.steps.is_for_proof().then(|| parameters::index_of(self.kernel, argument)).flatten().filter(is_whole);
        let step = index.map_or(Step::Any, |index| Step::Parameter { at: self.kernel.parameter_start(index), size });
        Some(self.steps.push_within(step, interval(declared)))
    }

    /// The fields at the offsets that the load can have.
    fn field(&mut self, load: &FieldLoad, declared: Option<Range<u64>>, scope: Scope) -> Option<StepId> {
        let offset = Some(self.linear(&load.offset, 64, scope)).filter(|&offset| offset != ANY)?;
        let (offsets, mut union) = (load.offsets(|at| self.steps.may_equal(offset, at))?, None);
        for &at in &offsets {
            let step = Step::Parameter { at: load.start + at, size: load.size };
            let mut field = self.steps.push_within(step, interval(declared.clone()));
            if offsets.len() > 1 {
                let at = self.steps.constant(at.into());
                let reads_it = self.steps.select(offset, Relation::Equal, at, super::WIDEST);
                field = self.steps.given(field, reads_it);
            }
            union = Some(union.map_or(field, |union| self.steps.union(union, field)));
        }
        union
    }

    fn choice(&mut self, condition: Value, [yes, no]: [Value; 2], scope: Scope) -> StepId {
        let arms = [(yes, true), (no, false)];
        let arms = arms.map(|(arm, holds)| (arm, self.facts.with(scope, Clause { condition, holds }.split())));
        self.union(arms.into())
    }

    /// An arm that is `undef` may be anything, since `false & undef` is defined. One that is poison needs no members.
    pub(super) fn union(&mut self, arms: Vec<(Value, Scope)>) -> StepId {
        let mut union = None;
        for (value, scope) in arms.into_iter().filter(|(value, _)| !value.is_poison()) {
            let set = self.set(value, scope);
            if set == ANY {
                return ANY;
            }
            let set = self.if_reached(set, scope);
            union = Some(union.map_or(set, |union| self.steps.union(union, set)));
        }
        union.unwrap_or(ANY)
    }

    fn call(&mut self, call: Value, ty: Integer, scope: Scope) -> Option<StepId> {
        use Intrinsic::*;
        let Some(intrinsic) = call.intrinsic() else { return self.special_register(call.callee()?) };
        let operation = match intrinsic {
            UMin | SMin => Operation::Min,
            UMax | SMax => Operation::Max,
            UAddSat | SAddSat => Operation::SaturatingAdd,
            USubSat | SSubSat => Operation::SaturatingSub,
            Abs => return Some(self.absolute(call.operand(0), Integer { signed: true, ..ty }, scope)),
            CountOnes | LeadingZeros | TrailingZeros => return Some(self.steps.opaque(0, ty.bits.into())),
            _ => return None,
        };
        let signed = matches!(intrinsic, SMin | SMax | SAddSat | SSubSat);
        Some(self.apply(operation, [call.operand(0), call.operand(1)], Integer { signed, ..ty }, scope))
    }

    fn absolute(&mut self, operand: Value, ty: Integer, scope: Scope) -> StepId {
        let (set, zero) = (self.set(operand, scope), self.steps.constant(0));
        let set = self.steps.read(set, ty);
        if set == ANY {
            return ANY;
        }
        let [positive, negative] =
            [Relation::AtLeast, Relation::Less].map(|side| self.steps.select(set, side, zero, ty));
        let negated = self.steps.scale(negative, -1);
        self.steps.union(positive, negated)
    }

    fn special_register(&mut self, reader: Value) -> Option<StepId> {
        let (name, declared) = (reader.name(), reader.range(AttributeIndex::Result));
        let register = name.strip_prefix(SPECIAL_REGISTER).and_then(|name| name.split_once('.'));
        let register =
            register.and_then(|(name, axis)| Some((name, ["x", "y", "z"].iter().position(|&each| each == axis)?)));
        let size = match register.filter(|_| self.steps.is_for_proof()) {
            Some(("tid", axis)) => self.steps.constant(self.kernel.instance.manifest.block[axis].into()),
            Some(("nctaid", axis)) => {
                return Some(self.steps.push_within(Step::Blocks(axis as u8), interval(declared)));
            }
            Some(("ctaid", axis)) => {
                let sizes = declared.map(|indices| 1..indices.end + 1);
                self.steps.push_within(Step::Blocks(axis as u8), interval(sizes))
            }
            _ => return Some(self.steps.push_within(Step::Any, interval(declared))),
        };
        Some(self.steps.push(Step::Below(size)))
    }
}

fn saturating(op: Op) -> Option<Operation> {
    match op {
        Op::Add => Some(Operation::SaturatingAdd),
        Op::Sub => Some(Operation::SaturatingSub),
        Op::Mul => Some(Operation::SaturatingMultiply),
        _ => None,
    }
}

/// The set of a value with this `range` attribute.
fn interval(declared: Option<Range<u64>>) -> Option<StridedInterval> {
    match declared {
        Some(range) => StridedInterval::between(range.start.into(), i128::from(range.end) - 1),
        None => Some(StridedInterval::ANY),
    }
}
