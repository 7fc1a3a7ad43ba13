//! Keeps `a < n && b < n` as two comparisons.
//!
//! ```text
//! %x = icmp ult i64 %a, %n   =>   %x = icmp ult i64 %a, %n
//! %y = icmp ult i64 %b, %n        %y = asm "setp.lt.u64"(%b, %n)
//! ```
//!
//! The back end would make it `max(a, b) < n`, and a 64-bit maximum costs four instructions where a comparison costs
//! two. In 32 bits it gains nothing, and neither comparison could then be hoisted or shared.
//!
//! The inline PTX is the same comparison, but opaque to the back end.

use crate::ir::{Asm, Builder, Compare, Op, Value};
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;

pub(crate) fn run(Kernel { module, .. }: &Kernel) {
    let is_logical_op =
        |user: &Value| user.ty().int_bits() == Some(1) && matches!(user.op(), Some(Op::And | Op::Or | Op::Select));
    for block in module.definitions().into_iter().flat_map(Value::blocks) {
        let mut compared = FxHashSet::default();
        for test in block.instructions() {
            let Some(name) = relation(test).filter(|_| test.users().iter().any(is_logical_op)) else { continue };
            let fresh = test.operands().into_iter().filter(|&operand| compared.insert(operand)).count();
            if fresh < 2 {
                let (bits, constraints) =
                    if test.operand(0).ty().int_bits() == Some(64) { (64, "=b,l,l") } else { (32, "=b,r,r") };
                let template = &format!("setp.{name}{bits} $0, $1, $2;");
                let asm = Asm { template, constraints, result: test.ty(), effects: false };
                test.replace(Builder::before(test).pure_asm(&asm, &test.operands()));
            }
        }
    }
}

/// PTX's name for an ordering of 32- or 64-bit integers.
fn relation(test: Value) -> Option<&'static str> {
    Some(match test.comparison().filter(|_| matches!(test.operand(0).ty().int_bits(), Some(32 | 64)))? {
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
