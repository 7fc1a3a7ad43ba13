//! An index multiplied out, so that the distance between two can be read off.

use super::speculate::exact_op;
use crate::ir::{Op, Value};
use std::collections::HashSet;

/// How many instructions deep an index is read.
const DEPTH: usize = 12;

/// A sum of weighted products of values, modulo 2^64. A constant is the empty product.
#[derive(Clone, Default)]
pub(super) struct Polynomial(Vec<(Vec<Value>, u64)>);

/// Whether a polynomial or an address is read through `value`, taking it at its word if it promises not to wrap.
pub(super) fn is_arithmetic(value: Value) -> bool {
    use Op::*;
    exact_op(value).is_some()
        || value.is_instruction() && matches!(value.op(), Some(Add | Sub | Mul | Shl | ZExt | Gep))
}

/// The instructions that `value` is added and multiplied from, itself included. If it is not poison, none of them is.
pub(super) fn parts(value: Value) -> HashSet<Value> {
    let (mut parts, mut level) = (HashSet::new(), vec![value]);
    // An address has a few steps of its own above its index.
    for _ in 0..DEPTH + 4 {
        level.retain(|&part| part.is_instruction() && parts.insert(part));
        level = level.into_iter().filter(|&part| is_arithmetic(part)).flat_map(Value::operands).collect();
    }
    parts
}

impl Polynomial {
    /// For an integer of 64 bits.
    pub(super) fn of(value: Value) -> Polynomial {
        Polynomial::expand(value, false, DEPTH)
    }

    /// `value`, extended without its sign if it is `narrow`.
    fn expand(value: Value, narrow: bool, depth: usize) -> Polynomial {
        if let Some(number) = value.as_int() {
            return Polynomial::default().plus(&Polynomial(vec![(Vec::new(), number)]), 1);
        }
        let op = exact_op(value)
            .or(value.op().filter(|&op| op == Op::ZExt || !narrow))
            .filter(|_| depth > 0 && value.is_instruction());
        let operand = |index| Polynomial::expand(value.operand(index), narrow, depth - 1);
        let expanded = match op {
            Some(Op::ZExt) if !narrow => Some(Polynomial::expand(value.operand(0), true, depth - 1)),
            Some(Op::Add) => Some(operand(0).plus(&operand(1), 1)),
            Some(Op::Sub) => Some(operand(0).minus(&operand(1))),
            Some(Op::Mul) => Some(operand(0).times(&operand(1))),
            Some(Op::Shl) => value
                .operand(1)
                .as_int()
                .filter(|&bits| bits < 64)
                .map(|bits| Polynomial::default().plus(&operand(0), 1 << bits)),
            _ => None,
        };
        expanded.filter(|sum| sum.0.len() <= 24).unwrap_or_else(|| Polynomial(vec![(vec![value], 1)]))
    }

    pub(super) fn plus(&self, other: &Polynomial, factor: u64) -> Polynomial {
        let mut terms = self.0.clone();
        for (product, weight) in &other.0 {
            let weight = weight.wrapping_mul(factor);
            match terms.iter_mut().find(|(known, _)| known == product) {
                Some((_, sum)) => *sum = sum.wrapping_add(weight),
                None => terms.push((product.clone(), weight)),
            }
        }
        terms.retain(|&(_, weight)| weight != 0);
        Polynomial(terms)
    }

    pub(super) fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus(other, u64::MAX)
    }

    fn times(&self, other: &Polynomial) -> Polynomial {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        pairs.fold(Polynomial::default(), |sum, (left, right)| {
            let mut product = [&left.0[..], &right.0].concat();
            product.sort();
            sum.plus(&Polynomial(vec![(product, left.1)]), right.1)
        })
    }

    pub(super) fn products(&self) -> impl Iterator<Item = &[Value]> {
        self.0.iter().map(|(product, _)| &product[..])
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        match &self.0[..] {
            [] => Some(0),
            [(product, weight)] if product.is_empty() => Some(weight.cast_signed()),
            _ => None,
        }
    }

    /// If this is at most one value times a weight, plus a constant: the value and its weight, and the constant.
    pub(super) fn as_step(&self) -> Option<(Option<(Value, u64)>, u64)> {
        let (constant, rest): (Vec<_>, Vec<_>) = self.0.iter().partition(|(product, _)| product.is_empty());
        let stride = match rest[..] {
            [] => None,
            [(product, weight)] if product.len() == 1 => Some((product[0], *weight)),
            _ => return None,
        };
        Some((stride, constant.first().map_or(0, |&&(_, weight)| weight)))
    }

    /// The number of `step`s that make this.
    pub(super) fn multiple_of(&self, step: &Polynomial) -> Option<i64> {
        let (product, unit) = step.0.first().filter(|_| self.0.len() <= step.0.len())?;
        let (_, weight) = self.0.iter().find(|(known, _)| known == product)?;
        let count = weight.cast_signed().checked_div(unit.cast_signed())?;
        self.plus(step, count.wrapping_neg().cast_unsigned()).0.is_empty().then_some(count)
    }
}
