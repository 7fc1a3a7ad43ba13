//! Spells integer negation and `abs` so that ptxas does not reason about their signs, which it gets wrong.
//!
//! ```text
//! neg.s16 d, a;   =>   sub.u16 d, 0, a;
//! abs.s32 d, a;   =>   abs.s32 d, a; prmt.b32 d, d, 0, 0x3210;
//! abs.s64 d, a;   =>   shr.s64 sign, a, 63; xor.b64 d, a, sign; sub.s64 d, d, sign;
//! ```
//!
//! - It negates a signed 16-bit value in a 32-bit register and then takes the result to be sign-extended, so `i16::MIN`
//!   becomes +32768 where it should wrap. A subtraction does the same once ptxas finds its left side to be zero.
//! - It takes `abs(x)`, even of `MIN`, and `-abs(x)` too, never to be negative, and folds comparisons with
//!   them. An identity `prmt` hides where the value came from.
//! - It takes the sign of a 64-bit `abs` from the `abs` of the upper word, which is negative for the 2³² lowest values.
//!
//! In two's complement each replacement gives the same bits for every input, `MIN` included.

use super::{Listing, fusions::identity};

pub(super) fn respell(listing: &mut Listing) {
    let abs = |result: &str, input: &str| format!("abs.s32 {result}, {input}; {}", identity(result));
    for instruction in listing.instructions.clone().iter().filter(|each| !each.is_inline) {
        let respelled = match (instruction.opcode, &instruction.operands[..]) {
            ("sub.s16", [result, left, right]) => format!("sub.u16 \t{result}, {left}, {right};"),
            ("neg.s16", [result, input]) => format!("sub.u16 \t{result}, 0, {input};"),
            ("abs.s16", [result, input]) => format!(
                "{{ .reg .b32 %wide; cvt.s32.s16 %wide, {input}; {} cvt.u16.u32 {result}, %wide; }}",
                abs("%wide", "%wide")
            ),
            ("abs.s32", [result, input]) => abs(result, input),
            ("abs.s64", [result, input]) => format!(
                "{{ .reg .b64 %sign; shr.s64 %sign, {input}, 63; xor.b64 {result}, {input}, %sign; \
                 sub.s64 {result}, {result}, %sign; }}"
            ),
            _ => continue,
        };
        listing.replace(instruction, respelled);
    }
}
