//! Turns a sum of products of the bytes of two words into `dp4a`, and one of halves and bytes into `dp2a`.
//!
//! ```text
//! sum + a.0 * b.0 + a.1 * b.1 + a.2 * b.2 + a.3 * b.3     =>     dp4a(a, b, sum)
//! ```
//!
//! Wrapping additions may be done in any order, and no such product overflows 32 bits.

mod lane;

use super::sums;
use crate::ir::{Builder, Module, Op, Value};
use crate::{kernel::Kernel, problem::Problem};
use lane::{Lane, Lanes};

/// The product of two lanes, the wider first.
#[derive(Clone, Copy)]
struct Product {
    term: Value,
    factors: [Lane; 2],
}

pub(crate) fn run(Kernel { module, .. }: &Kernel) -> Result<(), Problem> {
    for block in module.definitions().into_iter().flat_map(Value::blocks) {
        let mut lanes = Lanes::new(module, block);
        for sum in sums::in_block(block) {
            rewrite(module, sum, &mut lanes)?;
        }
    }
    Ok(())
}

fn rewrite(module: &Module, sum: Value, lanes: &mut Lanes) -> Result<(), Problem> {
    let Some(mut terms) = sums::terms(sum) else { return Ok(()) };
    let mut products = Vec::from_iter(terms.iter().filter_map(|&term| Product::of(term, lanes)));
    if products.len() < 2 {
        return Ok(());
    }
    // In the order of the source, or every word would be live until the last is loaded.
    let order = sum.block().instructions();
    products.sort_by_cached_key(|product| order.iter().position(|&each| each == product.term));
    let mut groups = Vec::new();
    for first in products.clone().into_iter().filter(|product| product.factors[0].index == 0) {
        let Some(group) = first.group_in(&products) else { continue };
        for term in group {
            products.remove(products.iter().position(|product| product.term == term).expect("it was found there"));
            terms.swap_remove(terms.iter().position(|&each| each == term).expect("each product is a term"));
        }
        groups.push(first.factors);
    }
    if groups.is_empty() {
        return Ok(());
    }
    let builder = Builder::before(sum);
    let mut total =
        terms.into_iter().reduce(|total, term| builder.binary(Op::Add, total, term)).unwrap_or(sum.ty().zero());
    for factors @ [wide, byte] in groups {
        let [a, b] = factors.map(|factor| lanes.word(factor, &builder));
        let [left, right] = factors.map(|factor| if factor.signed { 's' } else { 'u' });
        total = if wide.bits == 8 {
            builder.call(module.intrinsic(&format!("llvm.nvvm.idp4a.{left}.{right}"), &[])?, &[a, b, total])
        } else {
            let is_high = module.int(1).constant((byte.index == 2).into());
            builder.call(module.intrinsic(&format!("llvm.nvvm.idp2a.{left}.{right}"), &[])?, &[a, b, is_high, total])
        };
    }
    sum.replace_uses(total);
    Ok(())
}

impl Product {
    fn of(term: Value, lanes: &mut Lanes) -> Option<Product> {
        // LLVM may have multiplied in 16 bits, where that loses nothing.
        let (product, extension) = match term.instruction_op()? {
            op @ (Op::ZExt | Op::SExt) => (term.operand(0), Some(op)),
            _ => (term, None),
        };
        let [left, right] = product.operands_of(Op::Mul)?;
        let (left, right) = (lanes.lane(left)?, lanes.lane(right)?);
        let is_exact = match extension {
            Some(Op::ZExt) => product.has_nuw() && !left.signed && !right.signed,
            Some(_) => product.has_nsw(),
            None => true,
        };
        let factors = if left.bits >= right.bits { [left, right] } else { [right, left] };
        (is_exact && factors[1].bits == 8).then_some(Product { term, factors })
    }

    /// The terms of `products` that one instruction computes, of which this is the first.
    fn group_in(self, products: &[Product]) -> Option<Vec<Value>> {
        let count = 32 / self.factors[0].bits;
        let member = |step: u32| {
            let [a, b] = self.factors.map(|lane| lane.after(step));
            Some(products.iter().find(|product| product.factors == [a, b] || product.factors == [b, a])?.term)
        };
        self.factors[1].index.is_multiple_of(count).then(|| (0..count).map(member).collect()).flatten()
    }
}
