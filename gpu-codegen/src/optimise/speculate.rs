//! Computes values ahead of their place, as they would be if the code got there.
//!
//! The copies carry none of the originals' promises not to wrap, which may rest on the very checks being moved.

use crate::ir::{Builder, Op, Value};
use std::collections::HashMap;

/// How many instructions deep a value may be rebuilt.
const DEPTH: usize = 24;

pub(super) struct Speculator<'a> {
    builder: &'a Builder,
    /// Whether a value can be used as it is where the builder stands.
    available: &'a dyn Fn(Value) -> bool,
    /// What each value is there; with `true`, what it is once extended to 64 bits.
    copies: HashMap<(Value, bool), Value>,
}

/// The operands that `value` is computed from, if computing it is harmless at any time.
pub(super) fn inputs(value: Value) -> Option<Vec<Value>> {
    use Op::*;
    match value.op()? {
        Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | Trunc | ZExt | SExt | ICmp | Select | Freeze | Gep
        | SpaceCast | BitCast | PtrToInt | ExtractValue | ExtractElement => {
            Some(value.operands()).filter(|_| !value.is(Freeze) || value.operand(0).is(Load))
        }
        UDiv | URem if value.operand(1).as_int().is_some_and(|divisor| divisor != 0) => Some(value.operands()),
        Call if value.callee().is_some_and(|callee| callee.is_intrinsic() && callee.has("speculatable")) => {
            Some(value.arguments())
        }
        _ => None,
    }
}

/// Whether `value` can be computed from values that are `given`.
pub(super) fn is_computable(value: Value, given: &dyn Fn(Value) -> bool) -> bool {
    fn within(value: Value, given: &dyn Fn(Value) -> bool, depth: usize, known: &mut HashMap<Value, bool>) -> bool {
        if let Some(&answer) = known.get(&value) {
            return answer;
        }
        let from_inputs = |known: &mut _| {
            inputs(value).is_some_and(|all| all.into_iter().all(|input| within(input, given, depth - 1, known)))
        };
        let answer = given(value) || depth > 0 && from_inputs(known);
        known.insert(value, answer);
        answer
    }
    within(value, given, DEPTH, &mut HashMap::new())
}

/// The operation that `value` does on unbounded numbers, if it is one that never wraps.
pub(super) fn exact_op(value: Value) -> Option<Op> {
    match value.is_instruction().then(|| value.op())?? {
        Op::Or if value.is_disjoint() => Some(Op::Add),
        op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl) if value.never_wraps() => Some(op),
        _ => None,
    }
}

impl<'a> Speculator<'a> {
    pub(super) fn new(builder: &'a Builder, available: &'a dyn Fn(Value) -> bool) -> Speculator<'a> {
        Speculator { builder, available, copies: HashMap::new() }
    }

    /// Has `value`, or with `wide` its extension to 64 bits, stand for `copy`.
    pub(super) fn assume(&mut self, value: Value, wide: bool, copy: Value) {
        self.copies.insert((value, wide), copy);
    }

    /// `value` is computable from what is available or assumed, and from loads that are safe here.
    pub(super) fn copy(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.copies.get(&(value, false)) {
            return copy;
        }
        let copy = match (value.op(), value.comparison()) {
            _ if (self.available)(value) => value,
            // These two agree with how `hull` and `hoist` read them, even where the original would be poison.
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
                copy.drop_promises();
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
