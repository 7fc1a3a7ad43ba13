//! Removes assembly that is only a comment, with which a crate hides a value or a store from the optimiser.
//!
//! ```text
//! asm!("/* {} */", inout(reg) x)   =>   x
//! ```

use crate::cpu::Cpu;
use crate::ir::{Asm, Builder, Module, Value};

pub(super) fn lower(module: &Module, cpu: Cpu) {
    let is_empty =
        |call: &Value| call.is_asm() && !call.has(Asm::OURS) && cpu.statements(&call.asm_template()).is_empty();
    for call in module.instructions().into_iter().filter(is_empty) {
        let (builder, constraints) = (Builder::before(call), call.asm_constraints());
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            constraints.split(',').filter(|each| !each.starts_with('~')).partition(|each| each.starts_with('='));
        let types = call.ty().fields().unwrap_or_else(|| vec![call.ty()]);
        let output = |(index, constraint): (usize, &&str)| {
            // An `inout` operand names its output, or the same register.
            let is_tied = |input: &&str| {
                input.parse() == Ok(index)
                    || input.starts_with('{') && constraint.trim_start_matches(['=', '&']) == *input
            };
            match inputs.iter().position(is_tied).map(|input| call.operand(input)) {
                Some(input) if input.ty() == types[index] => Some(input),
                Some(input) if input.ty().bits() <= Some(64) && types[index].bits() <= Some(64) => {
                    Some(builder.word_as(builder.to_word(input), types[index]))
                }
                _ => None,
            }
        };
        if let Some(values) = outputs.iter().enumerate().map(output).collect::<Option<Vec<_>>>() {
            super::result(&builder, call.ty(), &values).into_iter().for_each(|result| call.replace_uses(result));
            call.erase();
        }
    }
}
