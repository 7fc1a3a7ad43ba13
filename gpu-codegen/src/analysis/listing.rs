//! Prints a function with what the analyses know of each instruction, for dumps and tests.

use super::Flow;
use super::ranges::{Bounds, Ranges};
use super::uniformity::Uniformity;
use crate::ir::Value;
use crate::kernel::Kernel;

/// Each line ends in the instruction's uniformity, and its bounds if there are any. A terminator's also gives its
/// block's.
pub(crate) fn annotated(kernel: &Kernel, function: Value) -> String {
    let (flow, uniformity) = (Flow::of(function), Uniformity::of(kernel, function));
    let mut ranges = Ranges::new(kernel, &flow);
    let text = function.to_string();
    // Printing instructions one by one would number the whole function each time.
    let mut instructions = function.instructions().into_iter();
    let annotate = |line: &str| {
        let is_instruction = line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
        let Some(instruction) = is_instruction.then(|| instructions.next()).flatten() else {
            return format!("{line}\n");
        };
        let (block, mut notes) = (instruction.block(), format!("{:?}", uniformity.value(instruction)));
        let bounds @ Bounds { min, max } = ranges.at(instruction, block);
        if instruction == block.terminator() {
            notes += &format!(", reached {:?}", uniformity.block(block));
        } else if bounds != Bounds::of_type(instruction) {
            notes += &format!(", {min}..={max}");
        }
        format!("{line} ; {notes};\n")
    };
    text.lines().map(annotate).collect()
}
