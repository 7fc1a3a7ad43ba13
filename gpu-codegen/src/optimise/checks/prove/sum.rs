//! An integer as a sum, so that a test of `a + b` still applies once LLVM has made `(a + row) + b` of an index.

use crate::ir::{Op, Value};
use crate::optimise::speculate::exact_op;

/// How many instructions deep a sum is read.
const DEPTH: usize = 6;

#[derive(Clone)]
pub(super) struct Sum {
    /// One that is narrower than the sum is extended without its sign.
    pub(super) terms: Vec<Value>,
    pub(super) constant: i64,
    bits: Option<u32>,
}

impl Sum {
    pub(super) fn of(value: Value) -> Sum {
        let mut sum = Sum { terms: Vec::new(), constant: 0, bits: value.ty().int_bits() };
        sum.add(value, DEPTH);
        sum
    }

    fn add(&mut self, value: Value, depth: usize) {
        let is_extended = value.ty().int_bits() != self.bits;
        let number = if is_extended { value.as_int().map(u64::cast_signed) } else { value.as_signed() };
        let op = exact_op(value).or(value.op().filter(|&op| op == Op::ZExt || !is_extended));
        match (number, op.filter(|_| depth > 0 && value.is_instruction())) {
            (Some(number), _) => self.constant = self.constant.wrapping_add(number),
            (_, Some(Op::Add | Op::ZExt)) => value.operands().into_iter().for_each(|each| self.add(each, depth - 1)),
            _ => self.terms.push(value),
        }
    }

    /// What is left without `part`, if this has all its terms.
    pub(super) fn without(&self, part: &Sum) -> Option<Sum> {
        let mut terms = Some(self.terms.clone()).filter(|_| self.bits == part.bits)?;
        for term in &part.terms {
            terms.remove(terms.iter().position(|each| each == term)?);
        }
        Some(Sum { terms, constant: self.constant.wrapping_sub(part.constant), bits: self.bits })
    }

    /// How much greater this is than `other`, if that is a constant.
    pub(super) fn beyond(&self, other: &Sum) -> Option<i64> {
        (self.terms.len() == other.terms.len()).then(|| self.without(other))?.map(|rest| rest.constant)
    }
}
