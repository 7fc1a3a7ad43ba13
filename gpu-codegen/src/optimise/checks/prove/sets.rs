//! The set of each integer in a kernel, as steps of a proof.
//!
//! A set covers every execution in which the value is not poison and the facts of its scope hold. That is enough, since
//! a branch on poison is undefined, and what is narrowed was poison if an operand is. A `freeze`, like a load, may be
//! anything. The executions are those of the kernel with all its checks, so a fact may come from one that is removed.

use super::facts::{Fact, Facts, Scope, integer};
use super::steps::Steps;
use super::sum::Sum;
use crate::analysis::Flow;
use crate::ir::{Block, Op, Value};
use crate::kernel::Kernel;
use crate::optimise::checks::Cold;
use crate::optimise::clause::Clause;
use gpu_abi::proof::{Integer, Operation, Relation, Step, StepId};
use std::collections::HashMap;

/// How many instructions deep a value is followed.
const DEPTH: usize = 64;
/// How many times a `select` is worked out with the facts of its use. Each in a chain doubles the scopes beneath it.
const MOST_CHOICES: usize = 1024;
/// For the operations that are the same at any width.
const WIDEST: Integer = Integer { bits: 64, signed: true };

pub(super) struct Sets<'a> {
    kernel: &'a Kernel<'a>,
    pub(super) flow: &'a Flow,
    pub(super) facts: Facts,
    pub(super) steps: Steps,
    known: HashMap<(Value, Scope), StepId>,
    phis: HashMap<Value, StepId>,
    depth: usize,
    choices: usize,
}

impl<'a> Sets<'a> {
    pub(super) fn new(kernel: &'a Kernel, flow: &'a Flow, cold: &Cold) -> Sets<'a> {
        let (known, phis, depth, choices) = Default::default();
        Sets { kernel, flow, facts: Facts::of(flow, cold), steps: Steps::new(kernel), known, phis, depth, choices }
    }

    /// Has the proof show that `clause` holds at the end of `block`, if it is likely to.
    pub(super) fn prove(&mut self, clause: Clause, block: Block) -> bool {
        let (scope, ways) = (self.facts.at(block), Clause { holds: !clause.holds, ..clause }.split());
        let (mut failure, mut is_likely, mut is_exact) = (None, false, true);
        for &way in &ways {
            let before = self.facts.with(scope, ways.iter().copied().filter(|&other| other != way));
            let Some([fact, _]) = Fact::sides(way, before) else { return false };
            let (meeting, is_uniform) = self.meeting(&fact);
            is_likely |= self.steps.can_empty(meeting);
            is_exact &= is_uniform;
            failure = Some(failure.map_or(meeting, |failure| self.steps.add(Step::Given(failure, meeting))));
        }
        failure.filter(|_| is_likely || is_exact).is_some_and(|failure| {
            let failure = self.if_reached(failure, scope);
            self.steps.require_empty(failure)
        })
    }

    /// Has the proof show that `values` fit in 32 bits, if they do in a large launch.
    pub(super) fn prove_narrow(&mut self, values: &[Value], signed: bool, block: Block) -> bool {
        let (scope, end, mut failure) = (self.facts.at(block), self.constant(1 << 32), None);
        for &value in values {
            let set = self.of(value, scope);
            let raised = self.plus(set, if signed { 1 << 31 } else { 0 });
            let beyond = self.select(raised, Relation::AtLeast, end, Integer { signed: false, ..WIDEST });
            failure = Some(failure.map_or(beyond, |failure| self.steps.add(Step::Union(failure, beyond))));
        }
        failure.is_some_and(|failure| self.steps.is_empty_at_large(failure) && self.steps.require_empty(failure))
    }

    /// The values of its subject that meet `fact`, and whether all threads agree on it.
    fn meeting(&mut self, fact: &Fact) -> (StepId, bool) {
        let [subject, other] = [fact.subject, fact.other].map(|side| self.of(side, fact.before));
        let is_uniform = self.steps.is_uniform(subject) && self.steps.is_uniform(other);
        (self.steps.add(Step::Where(subject, fact.relation, other, fact.ty)), is_uniform)
    }

    /// `set`, or nothing if the arguments keep every thread out of `scope`.
    fn if_reached(&mut self, set: StepId, scope: Scope) -> StepId {
        let mut reached = None;
        for [fact, _] in self.facts.within(scope).iter().rev().filter(|_| set != Steps::ANY) {
            if let (meeting, true) = self.meeting(fact) {
                reached = Some(reached.map_or(meeting, |reached| self.steps.add(Step::Given(reached, meeting))));
            }
        }
        reached.map_or(set, |reached| self.steps.add(Step::Given(set, reached)))
    }

    pub(super) fn of(&mut self, value: Value, scope: Scope) -> StepId {
        if let Some(&known) = self.known.get(&(value, scope)) {
            return known;
        }
        // A cycle finds this.
        self.known.insert((value, scope), Steps::ANY);
        let Some(ty) = integer(value, false).filter(|_| self.depth < DEPTH) else { return Steps::ANY };
        self.depth += 1;
        let computed = self.compute(value, ty, scope).unwrap_or(Steps::ANY);
        let set = if self.steps.is_uniform(computed) { computed } else { self.refine(value, computed, scope) };
        self.depth -= 1;
        self.known.insert((value, scope), set);
        set
    }

    /// The part of `set` that the facts about `value` leave.
    pub(super) fn refine(&mut self, value: Value, mut set: StepId, scope: Scope) -> StepId {
        let sum = Sum::of(value);
        for fact in self.facts.within(scope).iter().rev().flatten() {
            let by_source = |(source, ty): &(Sum, Integer)| Some((source.beyond(&sum)?, Some(*ty)));
            let related = fact.sum.beyond(&sum).map(|gap| (gap, None)).or(fact.source.as_ref().and_then(by_source));
            let Some((gap, extension)) = related else { continue };
            let other = self.of(fact.other, fact.before);
            if other != Steps::ANY {
                let subject = self.plus(set, gap);
                let subject = extension.map_or(subject, |ty| self.read(subject, ty));
                let meeting = self.steps.add(Step::Where(subject, fact.relation, other, fact.ty));
                set = self.plus(meeting, gap.wrapping_neg());
            }
        }
        set
    }

    fn compute(&mut self, value: Value, ty: Integer, scope: Scope) -> Option<StepId> {
        if let Some(number) = value.as_signed() {
            return Some(self.constant(number));
        }
        if value.is_argument() {
            return self.parameter(value, 0, ty);
        }
        let op = value.is_instruction().then(|| value.op())??;
        let (operation, signed) = match op {
            Op::Add | Op::Or if op == Op::Add || value.is_disjoint() => return Some(self.sum(value, scope)),
            Op::Xor if value.operand(1).as_signed() == Some(-1) => {
                let (ones, operand) = (self.constant(-1), self.of(value.operand(0), scope));
                return Some(self.apply(ones, Operation::Subtract, operand, ty));
            }
            Op::Trunc => return Some(self.of(value.operand(0), scope)),
            Op::ZExt | Op::SExt => {
                let (source, ty) = (self.of(value.operand(0), scope), integer(value.operand(0), op == Op::SExt)?);
                return Some(self.read(source, ty));
            }
            Op::ICmp => return Some(self.choice(value, [1, 0].map(|truth| value.ty().constant(truth)), scope)),
            Op::Select => {
                self.choices += 1;
                let scope = if self.choices <= MOST_CHOICES { scope } else { self.facts.at(value.block()) };
                return Some(self.choice(value.operand(0), [1, 2].map(|arm| value.operand(arm)), scope));
            }
            Op::Phi => return Some(self.phi(value)),
            Op::Call => return self.call(value, ty, scope),
            Op::Load => {
                let (base, offset) = self.kernel.module.base_of(value.operand(0));
                (base.is_argument() && base.is_marked("byval")).then_some(())?;
                return self.parameter(base, offset, ty);
            }
            Op::Sub => (Operation::Subtract, false),
            Op::Mul => (Operation::Multiply, false),
            Op::UDiv | Op::SDiv => (Operation::Divide, op == Op::SDiv),
            Op::URem | Op::SRem => (Operation::Remainder, op == Op::SRem),
            Op::Shl => (Operation::ShiftLeft, false),
            Op::LShr | Op::AShr => (Operation::ShiftRight, op == Op::AShr),
            Op::And => (Operation::And, false),
            Op::Or => (Operation::Or, false),
            Op::Xor => (Operation::Xor, false),
            _ => return None,
        };
        let [left, right] = [0, 1].map(|index| self.of(value.operand(index), scope));
        Some(self.apply(left, operation, right, Integer { signed, ..ty }))
    }

    fn parameter(&mut self, parameter: Value, offset: u64, Integer { bits, .. }: Integer) -> Option<StepId> {
        let index = self.kernel.entry().parameters().iter().position(|&each| each == parameter)?;
        let is_inside = offset.checked_add((bits / 8).into())? <= self.kernel.image.parameters[index].into();
        let step = || Step::Parameter { at: self.kernel.parameter_start(index) + offset as u32, size: bits / 8 };
        (is_inside && bits % 8 == 0).then(step).map(|step| self.steps.add(step))
    }

    /// Takes as one each group of terms that a fact is about.
    fn sum(&mut self, value: Value, scope: Scope) -> StepId {
        let (whole, mut parts) = (Sum::of(value), Vec::new());
        let mut rest = whole.clone();
        for fact in self.facts.within(scope).iter().flatten() {
            if (2..whole.terms.len()).contains(&fact.sum.terms.len())
                && let Some(less) = rest.without(&fact.sum)
            {
                parts.push(self.of(fact.subject, scope));
                rest = less;
            }
        }
        if parts.is_empty() {
            let [left, right] = [0, 1].map(|index| self.of(value.operand(index), scope));
            return self.apply(left, Operation::Add, right, WIDEST);
        }
        for term in rest.terms {
            let (set, narrower) = (self.of(term, scope), integer(term, false).filter(|_| term.ty() != value.ty()));
            parts.push(narrower.map_or(set, |ty| self.read(set, ty)));
        }
        let total = parts.into_iter().reduce(|total, part| self.apply(total, Operation::Add, part, WIDEST));
        self.plus(total.unwrap_or(Steps::ANY), rest.constant)
    }

    fn choice(&mut self, condition: Value, [yes, no]: [Value; 2], scope: Scope) -> StepId {
        let arms = [(yes, true), (no, false)];
        let arms = arms.map(|(arm, holds)| (arm, self.facts.with(scope, Clause { condition, holds }.split())));
        self.union(arms.into())
    }

    fn phi(&mut self, phi: Value) -> StepId {
        if let Some(&known) = self.phis.get(&phi) {
            return known;
        }
        self.phis.insert(phi, Steps::ANY);
        let set = if phi.incoming().iter().any(|&(_, from)| self.flow.dominates(phi.block(), from)) {
            self.counter(phi).unwrap_or(Steps::ANY)
        } else {
            let arms = phi.incoming().into_iter().map(|(value, from)| (value, self.facts.on_edge(from, phi.block())));
            let arms = arms.collect();
            self.union(arms)
        };
        self.phis.insert(phi, set);
        set
    }

    fn union(&mut self, arms: Vec<(Value, Scope)>) -> StepId {
        let mut union = None;
        for (value, scope) in arms {
            let set = self.of(value, scope);
            if set == Steps::ANY {
                return set;
            }
            let set = self.if_reached(set, scope);
            union = Some(union.map_or(set, |union| self.steps.add(Step::Union(union, set))));
        }
        union.unwrap_or(Steps::ANY)
    }

    fn call(&mut self, call: Value, ty: Integer, scope: Scope) -> Option<StepId> {
        let name = call.callee()?.name();
        let (name, suffix) = name.rsplit_once('.')?;
        if let Some(register) = name.strip_prefix("llvm.nvvm.read.ptx.sreg.") {
            let axis = ["x", "y", "z"].iter().position(|&axis| axis == suffix)?;
            let size = match register {
                "tid" => self.constant(self.kernel.instance.manifest.block[axis].into()),
                "ctaid" | "nctaid" => self.steps.add(Step::Blocks(axis as u8)),
                _ => return None,
            };
            return Some(if register == "nctaid" { size } else { self.steps.add(Step::Below(size)) });
        }
        let operation = match name {
            "llvm.umin" | "llvm.smin" => Operation::Min,
            "llvm.umax" | "llvm.smax" => Operation::Max,
            "llvm.usub.sat" => Operation::SaturatingSub,
            _ => return None,
        };
        let [left, right] = [0, 1].map(|index| self.of(call.operand(index), scope));
        Some(self.apply(left, operation, right, Integer { signed: name.starts_with("llvm.s"), ..ty }))
    }

    pub(super) fn constant(&mut self, number: i64) -> StepId {
        self.steps.add(Step::Constant(number))
    }

    pub(super) fn plus(&mut self, set: StepId, number: i64) -> StepId {
        if number == 0 {
            return set;
        }
        let number = self.constant(number);
        self.add(set, number)
    }

    pub(super) fn add(&mut self, left: StepId, right: StepId) -> StepId {
        self.apply(left, Operation::Add, right, WIDEST)
    }

    /// The size of its type says too little about what a byte from memory indexes.
    pub(super) fn read(&mut self, set: StepId, ty: Integer) -> StepId {
        if set == Steps::ANY { set } else { self.steps.add(Step::Read(set, ty)) }
    }

    fn apply(&mut self, left: StepId, operation: Operation, right: StepId, ty: Integer) -> StepId {
        use Operation::*;
        let limits = matches!(operation, Remainder | And | Min | Max | ShiftRight);
        let is_unknown = !limits && [left, right].contains(&Steps::ANY);
        if is_unknown { Steps::ANY } else { self.steps.add(Step::Apply(left, operation, right, ty)) }
    }

    pub(super) fn select(&mut self, set: StepId, relation: Relation, other: StepId, ty: Integer) -> StepId {
        self.steps.add(Step::Where(set, relation, other, ty))
    }
}
