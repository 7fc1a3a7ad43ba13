//! An integer or an address as a weighted sum, so that the distance between two can be read off.

use super::arithmetic::exact_op;
use crate::ir::{Module, Op, Value};
use rustc_hash::FxHashSet;

/// How many instructions deep a value is read.
const DEPTH: usize = 12;
/// An address has a few steps of its own above its index.
pub(super) const PARTS_DEPTH: usize = DEPTH + 4;
/// A longer sum stays one term.
const MAX_TERMS: usize = 24;

/// A constant plus weighted products of values, modulo two to the power of the integer's width. A factor that is
/// narrower than that is zero-extended.
#[derive(Clone, Default)]
pub(crate) struct Polynomial {
    /// No weight is zero, and no product comes twice.
    pub(crate) terms: Vec<Term>,
    pub(crate) constant: u64,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Term {
    /// Sorted by address, so no output may depend on their order.
    pub(crate) factors: Vec<Value>,
    pub(crate) weight: u64,
}

/// What becomes of a product of two values that are not constants.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Products {
    /// It is one factor, so the polynomial is linear.
    Opaque,
    MultipliedOut,
}

/// A value times a weight, if there is one, plus a constant.
#[derive(Clone, Copy)]
pub(crate) struct Offset {
    pub(crate) scaled: Option<(Value, u64)>,
    pub(crate) constant: u64,
}

/// Whether a polynomial or an address is read through `value`, trusting its flags.
pub(crate) fn is_arithmetic(value: Value) -> bool {
    use Op::*;
    exact_op(value).is_some() || matches!(value.instruction_op(), Some(Add | Sub | Mul | Shl | ZExt | Gep))
}

/// The instructions that `value` is added and multiplied from, itself included. If it is not poison, none of them is.
pub(crate) fn parts(value: Value) -> FxHashSet<Value> {
    let (mut parts, mut level) = (FxHashSet::default(), vec![value]);
    for _ in 0..PARTS_DEPTH {
        level.retain(|&part| part.is_instruction() && parts.insert(part));
        level = level.into_iter().filter(|&part| is_arithmetic(part)).flat_map(Value::operands).collect();
    }
    parts
}

/// The `getelementptr`s with one 64-bit index that lead to `address`, last first, and the pointer that they start from.
pub(crate) fn address_steps(mut address: Value) -> (Vec<Value>, Value) {
    let mut steps = Vec::new();
    while let Some([start, index]) = address.operands_of(Op::Gep)
        && index.ty().int_bits() == Some(64)
    {
        steps.push(std::mem::replace(&mut address, start));
    }
    (steps, address)
}

impl Polynomial {
    /// For an integer of at most 64 bits.
    pub(crate) fn of(value: Value, products: Products) -> Polynomial {
        Polynomial::expand(value, products, false, DEPTH)
    }

    /// The pointer that `address` starts from, and its offset from that in bytes.
    pub(crate) fn of_address(module: &Module, address: Value, products: Products) -> (Value, Polynomial) {
        let (steps, base) = address_steps(address);
        let add =
            |sum: Polynomial, step: Value| sum.plus(&Polynomial::of(step.operand(1), products), module.stride(step));
        (base, steps.into_iter().fold(Polynomial::default(), add))
    }

    pub(crate) fn constant(constant: u64) -> Polynomial {
        Polynomial { terms: Vec::new(), constant }
    }

    /// Beneath a zero extension, only operations that cannot wrap are read through.
    fn expand(value: Value, products: Products, is_extended: bool, depth: usize) -> Polynomial {
        if let Some(number) = if is_extended { value.as_int() } else { value.as_signed().map(i64::cast_unsigned) } {
            return Polynomial::constant(number);
        }
        let op = exact_op(value).or(value.instruction_op().filter(|&op| op == Op::ZExt || !is_extended));
        let operand = |index| Polynomial::expand(value.operand(index), products, is_extended, depth - 1);
        let expanded = match op.filter(|_| depth > 0) {
            Some(Op::ZExt) => Some(Polynomial::expand(value.operand(0), products, true, depth - 1)),
            Some(Op::Add) => Some(operand(0).plus(&operand(1), 1)),
            Some(Op::Sub) => Some(operand(0).minus(&operand(1))),
            Some(Op::Mul) if products == Products::MultipliedOut || value.operand(1).as_int().is_some() => {
                Some(operand(0).times(&operand(1)))
            }
            Some(Op::Shl) => {
                value.operand(1).as_int().filter(|&bits| bits < 64).map(|bits| operand(0).scaled(1 << bits))
            }
            _ => None,
        };
        let opaque = || Polynomial { terms: vec![Term { factors: vec![value], weight: 1 }], constant: 0 };
        expanded.filter(|sum| sum.terms.len() < MAX_TERMS).unwrap_or_else(opaque)
    }

    /// This plus `factor` times `other`.
    pub(crate) fn plus(mut self, other: &Polynomial, factor: u64) -> Polynomial {
        for Term { factors, weight } in &other.terms {
            self.add_term(factors, weight.wrapping_mul(factor));
        }
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        self
    }

    pub(crate) fn minus(&self, other: &Polynomial) -> Polynomial {
        self.clone().plus(other, u64::MAX)
    }

    fn scaled(&self, factor: u64) -> Polynomial {
        Polynomial::default().plus(self, factor)
    }

    fn times(&self, other: &Polynomial) -> Polynomial {
        let mut product = self.scaled(other.constant);
        for right in &other.terms {
            product.add_term(&right.factors, right.weight.wrapping_mul(self.constant));
            for left in &self.terms {
                let mut factors = [&left.factors[..], &right.factors].concat();
                factors.sort();
                product.add_term(&factors, left.weight.wrapping_mul(right.weight));
            }
        }
        product
    }

    fn add_term(&mut self, factors: &[Value], weight: u64) {
        match self.terms.iter().position(|term| term.factors == factors) {
            Some(index) if self.terms[index].weight == weight.wrapping_neg() => _ = self.terms.remove(index),
            Some(index) => self.terms[index].weight = self.terms[index].weight.wrapping_add(weight),
            None if weight == 0 => {}
            None => self.terms.push(Term { factors: factors.to_vec(), weight }),
        }
    }

    /// This over `divisor`, if that divides the constant and every weight.
    pub(crate) fn divided(mut self, divisor: i64) -> Option<Polynomial> {
        for number in self.terms.iter_mut().map(|term| &mut term.weight).chain([&mut self.constant]) {
            *number = exact_quotient(*number, divisor.cast_unsigned())?.cast_unsigned();
        }
        Some(self)
    }

    /// How much greater this is than `other`, if that is a constant.
    pub(crate) fn distance_from(&self, other: &Polynomial) -> Option<i64> {
        let is_parallel =
            self.terms.len() == other.terms.len() && self.terms.iter().all(|term| other.terms.contains(term));
        is_parallel.then(|| self.constant.wrapping_sub(other.constant).cast_signed())
    }

    /// If this has all the terms of `part`, times one factor: that factor, and what is left without so many `part`s.
    pub(crate) fn split_off(&self, part: &Polynomial) -> Option<(i64, Polynomial)> {
        let weight_of = |wanted: &Term| Some(self.terms.iter().find(|term| term.factors == wanted.factors)?.weight);
        let first = part.terms.first().filter(|_| part.terms.len() <= self.terms.len())?;
        let factor = exact_quotient(weight_of(first)?, first.weight)?;
        let has_all =
            part.terms.iter().all(|term| weight_of(term) == Some(term.weight.wrapping_mul(factor.cast_unsigned())));
        has_all.then(|| (factor, self.clone().plus(part, factor.wrapping_neg().cast_unsigned())))
    }

    /// The number of `step`s that make this.
    pub(crate) fn multiple_of(&self, step: &Polynomial) -> Option<i64> {
        if self.terms.is_empty() && step.terms.is_empty() {
            return exact_quotient(self.constant, step.constant);
        }
        self.split_off(step).filter(|(_, rest)| rest.terms.is_empty() && rest.constant == 0).map(|(count, _)| count)
    }

    pub(crate) fn as_offset(&self) -> Option<Offset> {
        let scaled = match &self.terms[..] {
            [] => None,
            [Term { factors, weight }] if factors.len() == 1 => Some((factors[0], *weight)),
            _ => return None,
        };
        Some(Offset { scaled, constant: self.constant })
    }
}

/// Both are read as signed.
fn exact_quotient(dividend: u64, divisor: u64) -> Option<i64> {
    let (dividend, divisor) = (dividend.cast_signed(), divisor.cast_signed());
    (dividend.checked_rem(divisor)? == 0).then(|| dividend / divisor)
}
