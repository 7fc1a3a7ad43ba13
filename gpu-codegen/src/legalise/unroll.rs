//! Turns the marker that `#[unroll]` puts in a loop's body into LLVM's metadata on that loop.

use crate::analysis::Flow;
use crate::ir::Value;
use crate::{kernel::Kernel, marker, problem::Problem};
use std::collections::HashMap;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    let mut loops = HashMap::new();
    for call in marker::calls(&kernel.module, "unroll") {
        let (block, times) = (call.block(), kernel.constant_argument(call, 0)?);
        let loops = loops.entry(block.function()).or_insert_with(|| Flow::of(block.function()).loops());
        // A body that always leaves is in no loop.
        if let Some(innermost) = loops.iter().find(|each| each.contains(block)) {
            let latches: Vec<Value> = innermost.latches.iter().map(|latch| latch.terminator()).collect();
            match times {
                0 => Value::describe_loop(&latches, "llvm.loop.unroll.enable", None),
                1 => Value::describe_loop(&latches, "llvm.loop.unroll.disable", None),
                _ => Value::describe_loop(&latches, "llvm.loop.unroll.count", Some(call.operand(0))),
            }
        }
        call.erase();
    }
    Ok(())
}
