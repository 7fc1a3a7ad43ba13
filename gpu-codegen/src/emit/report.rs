//! Takes a function's calls to our panic, and leaves jumps to blocks at its end that report and stop the thread.
//!
//! The first thread to claim the mailbox writes the record. Threads `exit`, since a `trap` would ruin the CUDA context
//! for the whole process, unless others could be waiting for them in a way that `exit` does not release.

use crate::ir::{Asm, Builder, Value};
use crate::{analysis::checks::Cold, kernel::Kernel};
use crate::{conventions::PANIC, kernel::LaunchWord};
use gpu_abi::mailbox::{Mailbox, PanicRecord};
use std::collections::hash_map::{Entry, HashMap};
use std::mem::offset_of;

/// Beyond this many copies of the report, the rest of a function's panics share one.
const MOST_COPIES: usize = 16;

pub(crate) fn run(kernel: &mut Kernel) {
    let Some(panic) = kernel.module.function(PANIC).filter(|panic| panic.is_used()) else {
        kernel.image.panics.clear();
        return;
    };
    for function in kernel.module.definitions() {
        let calls: Vec<Value> =
            function.instructions().into_iter().filter(|call| call.callee() == Some(panic)).collect();
        groups(function, calls).iter().for_each(|calls| gather(kernel, function, calls));
    }
    panic.delete();
}

/// The calls that one way into cold code can lead to. If paths that left the kernel at different places met again,
/// ptxas would keep the warp's threads ready to reconverge there, at a cost to all the code between.
fn groups(function: Value, calls: Vec<Value>) -> Vec<Vec<Value>> {
    let cold = Cold::of(function);
    let (mut group_of, mut groups) = (HashMap::new(), Vec::<Vec<Value>>::new());
    for call in calls {
        let mut pending = vec![call.block()];
        while let Some(block) = pending.pop() {
            if let Entry::Vacant(unseen) = group_of.entry(block) {
                unseen.insert(groups.len().min(MOST_COPIES));
                pending.extend(
                    [block.predecessors(), block.successors()].concat().into_iter().filter(|&next| cold.contains(next)),
                );
            }
        }
        match groups.get_mut(group_of[&call.block()]) {
            Some(group) => group.push(call),
            None => groups.push(vec![call]),
        }
    }
    groups
}

fn gather(kernel: &Kernel, function: Value, calls: &[Value]) {
    let (module, end) = (&kernel.module, function.append_block());
    let builder = Builder::at_end(end).on_line_of(calls[0]);
    let given = |call: &Value| call.arguments().iter().rposition(|argument| !argument.is_undefined()).unwrap_or(0);
    let values = calls.iter().map(given).max().unwrap_or(0);
    let phis: Vec<Value> = (0..=values).map(|index| builder.phi(calls[0].operand(index).ty())).collect();
    for &call in calls {
        let block = call.block();
        phis.iter().zip(call.arguments()).for_each(|(phi, argument)| phi.add_incoming(argument, block));
        block.terminator().erase();
        Builder::at_end(block).on_line_of(call).jump(end);
        call.erase();
    }
    let inputs: Vec<Value> = LaunchWord::ALL.map(|word| word.read(module, &builder)).into_iter().chain(phis).collect();
    let (template, constraints) =
        (template(values, kernel.image.panic_traps), format!("l,l,r,{}~{{memory}}", "l,".repeat(values)));
    builder.asm(&Asm { template: &template, constraints: &constraints, result: module.void(), effects: true }, &inputs);
    builder.unreachable();
}

/// A thread that finds the mailbox claimed must trap too: the claim may be an earlier kernel's, and then nothing else
/// would release those who wait for it. It first gives the winner some milliseconds to write the record.
const LOSE_AND_TRAP: &str = "@!lost bra won; mov.u32 word, 0; \
    linger: nanosleep.u32 500000; add.u32 word, word, 1; setp.lt.u32 lost, word, 64; @lost bra linger; bra stop; won:";

/// `brkpt` assembles to the same instruction as `trap`. But ptxas makes a `trap` or an `exit` wait for any `wgmma` in
/// flight, and as it cannot do so in a divergent branch, one bounds check would serialise the whole pipeline.
const TRAP: &str = "membar.sys; stop: brkpt; bra stop;";

/// Its operands are the mailbox, the tag, the site and the values.
fn template(values: usize, traps: bool) -> String {
    let store = |bits: u32, offset: usize, what: &str| format!("st.volatile.global.b{bits} [record+{offset}], {what};");
    let mut lines = vec![
        "{".into(),
        ".reg .pred lost; .reg .b32 word; .reg .b64 record;".into(),
        format!("atom.global.cas.b32 word, [$0+{}], 0, 1;", offset_of!(Mailbox, panicked)),
        "setp.ne.u32 lost, word, 0;".into(),
        if traps { LOSE_AND_TRAP } else { "@lost exit;" }.into(),
        format!("ld.global.b64 record, [$0+{}];", offset_of!(Mailbox, record)),
        store(64, offset_of!(PanicRecord, tag), "$1"),
    ];
    lines.extend(
        (0..values).map(|index| store(64, offset_of!(PanicRecord, values) + index * 8, &format!("${}", index + 3))),
    );
    for (register, field) in [("ctaid", offset_of!(PanicRecord, block)), ("tid", offset_of!(PanicRecord, thread))] {
        for (index, axis) in ["x", "y", "z"].into_iter().enumerate() {
            lines.extend([format!("mov.u32 word, %{register}.{axis};"), store(32, field + index * 4, "word")]);
        }
    }
    let stop = if traps { TRAP } else { "exit;" };
    lines.extend(["membar.sys;".into(), store(32, offset_of!(PanicRecord, site), "$2"), stop.into(), "}".into()]);
    lines.join("\n\t")
}
