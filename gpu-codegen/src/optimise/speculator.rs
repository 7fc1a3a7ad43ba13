//! Computes values ahead of their place, as they would be if the code got there.
//!
//! The copies have no `nuw`, `nsw` or other poison flags, since those may rest on the very checks being moved.

use crate::analysis::arithmetic::exact_op;
use crate::analysis::induction::{InductionVariable, SimpleLoop};
use crate::ir::{Builder, Op, Value};
use rustc_hash::FxHashMap;

pub(super) struct Speculator<'a> {
    builder: &'a Builder,
    /// Whether a value can be used as it is where the builder stands.
    available: &'a dyn Fn(Value) -> bool,
    /// What each value is there; with `true`, what it is once extended to 64 bits.
    copies: FxHashMap<(Value, bool), Value>,
}

impl<'a> Speculator<'a> {
    pub(super) fn new(builder: &'a Builder, available: &'a dyn Fn(Value) -> bool) -> Speculator<'a> {
        Speculator { builder, available, copies: FxHashMap::default() }
    }

    /// They compute a loop's affine values as those are in its first iteration, and in its second.
    pub(super) fn for_first_two_iterations(
        simple: SimpleLoop,
        builder: &'a Builder,
        outside: &'a dyn Fn(Value) -> bool,
    ) -> [Speculator<'a>; 2] {
        [false, true].map(|is_second| {
            let mut speculator = Speculator::new(builder, outside);
            for InductionVariable { phi, start, step, .. } in simple.affine_variables() {
                let step = if is_second { speculator.copy(step) } else { step.ty().zero() };
                let widen = |value| builder.resize(value, builder.int(64), false);
                speculator.copies.insert((phi, false), builder.binary(Op::Add, start, step));
                speculator.copies.insert((phi, true), builder.binary(Op::Add, widen(start), widen(step)));
            }
            speculator
        })
    }

    /// `value` is computable from what is available or already copied, and from loads that are safe here.
    pub(super) fn copy(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.copies.get(&(value, false)) {
            return copy;
        }
        let copy = match (value.op(), value.comparison()) {
            _ if (self.available)(value) => value,
            // These two agree with how `Polynomial` and `is_affine` read them, even where the original would be poison.
            (Some(Op::ZExt), _) if value.ty().int_bits() == Some(64) => self.wide(value.operand(0)),
            (Some(Op::Or), _) if value.is_disjoint() => {
                let (left, right) = (self.copy(value.operand(0)), self.copy(value.operand(1)));
                self.builder.binary(Op::Add, left, right)
            }
            (_, Some(how)) => {
                let (left, right) = (self.copy(value.operand(0)), self.copy(value.operand(1)));
                self.builder.compare(how, left, right)
            }
            _ => {
                let operands: Vec<Value> = value.operands().into_iter().map(|operand| self.copy(operand)).collect();
                let copy = self.builder.duplicate(value, &operands);
                copy.drop_poison_flags();
                copy
            }
        };
        self.copies.insert((value, false), copy);
        copy
    }

    fn wide(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.copies.get(&(value, true)) {
            return copy;
        }
        let copy = match exact_op(value).filter(|_| !(self.available)(value)) {
            Some(op) => {
                let (left, right) = (self.wide(value.operand(0)), self.wide(value.operand(1)));
                self.builder.binary(op, left, right)
            }
            None => {
                let narrow = self.copy(value);
                self.builder.resize(narrow, self.builder.int(64), false)
            }
        };
        self.copies.insert((value, true), copy);
        copy
    }
}
