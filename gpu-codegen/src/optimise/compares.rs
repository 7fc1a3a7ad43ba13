//! Keeps `a < n && b < n` as two comparisons when they have 64 bits.
//!
//! The back end would make it `max(a, b) < n`, and a 64-bit maximum costs four instructions where a comparison costs two.

use crate::ir::{Asm, Builder, Compare, Module, Op, Slot, Value};

pub(super) fn keep_apart(module: &Module) {
    for join in module.instructions().into_iter().filter(|each| each.ty().int_bits() == Some(1)) {
        let tests: Vec<Value> = match join.op() {
            Some(Op::And | Op::Or | Op::Select) => {
                join.operands().into_iter().filter(|&test| relation(test).is_some()).collect()
            }
            _ => continue,
        };
        let &[first, second] = &tests[..] else { continue };
        if let Some(name) =
            relation(second).filter(|_| first.operands().iter().any(|operand| second.operands().contains(operand)))
        {
            let template = &format!("setp.{name}64 $0, $1, $2;");
            let asm = Asm { template, constraints: "=b,l,l", result: second.ty(), effects: false };
            let opaque = Builder::before(second).asm(&asm, &second.operands());
            opaque.touches_nothing();
            opaque.add_flags(Slot::Function, &["willreturn"]);
            second.replace_uses(opaque);
        }
    }
}

/// PTX's name for an ordering of 64-bit integers.
fn relation(test: Value) -> Option<&'static str> {
    Some(match test.comparison().filter(|_| test.operand(0).ty().int_bits() == Some(64))? {
        Compare::Ult => "lt.u",
        Compare::Ule => "le.u",
        Compare::Ugt => "gt.u",
        Compare::Uge => "ge.u",
        Compare::Slt => "lt.s",
        Compare::Sle => "le.s",
        Compare::Sgt => "gt.s",
        Compare::Sge => "ge.s",
        Compare::Eq | Compare::Ne => return None,
    })
}
