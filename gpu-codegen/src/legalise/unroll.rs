//! Turns the marker that `#[unroll]` puts in a loop's body into LLVM's metadata on that loop.

use crate::analysis::Flow;
use crate::conventions::{UNROLL_AT_ALL, UNROLL_FULLY};
use crate::ir::Value;
use crate::problem::{Key, Place, Problem};
use crate::{kernel::Kernel, marker};
use rustc_hash::FxHashMap;

/// LLVM obeys any count, for as long as that takes. A larger one than this is treated as a plain `#[unroll]`.
const MAX_COUNT: u64 = 1024;

/// LLVM's `-pragma-unroll-threshold`: the size past which it does not unroll a loop fully.
const MAX_INSTRUCTIONS: &str = "16,384";

const ENABLE: (&str, Option<Value>) = ("llvm.loop.unroll.enable", None);

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    let mut flows = FxHashMap::default();
    for call in marker::calls(&kernel.module, "unroll") {
        let (block, count) = (call.block(), kernel.constant_argument(call, 0)?);
        let flow = flows.entry(block.function()).or_insert_with(|| Flow::of(block.function()));
        // A body that always exits is in no loop.
        let latches = flow.loop_of(block).map(|cycle| cycle.backedges()).unwrap_or_default();
        if count == 1 {
            Value::keep_rolled(&latches);
        } else {
            let rolled = warning(kernel, call, "could not be unrolled");
            let mut properties = vec![(UNROLL_AT_ALL, keep(kernel, rolled))];
            match count {
                0 => {
                    let limit = format!(
                        "a loop is unrolled fully only if that makes fewer than {MAX_INSTRUCTIONS} instructions"
                    );
                    let warning = warning(kernel, call, "could not be unrolled fully").note(limit);
                    properties.extend([
                        ENABLE,
                        (UNROLL_FULLY, keep(kernel, warning.help("give it a count, as in `#[unroll(16)]`"))),
                    ]);
                }
                1..=MAX_COUNT => properties.push(("llvm.loop.unroll.count", Some(call.operand(0)))),
                _ => {
                    properties.push(ENABLE);
                    let warning =
                        warning(kernel, call, &format!("has `#[unroll({count})]`, which is treated as `#[unroll]`"));
                    kernel.notes.warnings.push(warning.help(format!("give it a count of at most {MAX_COUNT}")));
                }
            }
            Value::set_loop_metadata(&latches, &properties);
        }
        call.erase();
    }
    Ok(())
}

/// Keeps `warning` for `check_unrolling`, and returns its index.
fn keep(kernel: &mut Kernel, warning: Problem) -> Option<Value> {
    kernel.notes.unroll_warnings.push(warning);
    Some(kernel.module.int(32).constant(kernel.notes.unroll_warnings.len() as u128 - 1))
}

fn warning(kernel: &Kernel, marker: Value, does: &str) -> Problem {
    let places = marker.frames().filter_map(|frame| kernel.sources.user_position(frame)).collect();
    let headline = format!("the loop at {} in kernel `{}` {does}", kernel.line_of(marker), kernel.name());
    Problem { place: Place::Source(places), ..Problem::new(Key::Kernel, headline) }
}
