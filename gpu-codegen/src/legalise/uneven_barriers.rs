//! Warns when the threads of a group reach a barrier or a warp operation unequally often.
//!
//! ```text
//! if i >= n { return }      With `n` = 100, thread 0 arrives once, and thread 100 never.
//! block::sync();
//! ```
//!
//! The uniformity analysis clears most kernels: the whole group runs each such operation or skips it. It cannot clear
//! two arms that each have a barrier, and cannot tell a fault from a condition that it does not understand. So for the
//! rest we look for a *witness*: a launch in which no thread panics, and two threads whose arrivals differ. `program`
//! keeps the integer code that decides the way to each operation, `run` interprets it for one thread, `launches` tries
//! arguments, and `witness` compares the threads. There is no warning without a witness, so a fault can be missed, but
//! what is reported can happen.
//!
//! Only local arrays and constant tables are modelled. Any other load gives the same arbitrary number, and a branch on
//! it is followed only if the analysis says that the group agrees on it. The threads must then differ for some other
//! reason.

mod arithmetic;
mod dependences;
mod launches;
mod memory;
mod program;
mod run;
mod translate;
mod witness;

use crate::analysis::collective::{Group, LibraryCall};
use crate::analysis::uniformity::Uniformity;
use crate::instance::LintLevel;
use crate::ir::{AttributeIndex, Value};
use crate::{kernel::Kernel, problem::Problem};
use program::{Input, Program, Scope};
use run::Thread;
use rustc_hash::{FxHashMap, FxHashSet};
use witness::Witness;

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    let level = kernel.instance.uneven_barriers;
    if level == LintLevel::Allow {
        return Ok(());
    }
    let (entry, holders) = (kernel.entry(), holders(kernel));
    let found = match holders.iter().find(|&&function| function != entry) {
        _ if holders.is_empty() => None,
        None => check(kernel, &holders),
        Some(_) => {
            let copy = inlined(kernel)?;
            check(&copy, &self::holders(&copy))
        }
    };
    match found {
        Some(problem) if level == LintLevel::Deny => return Err(problem),
        Some(problem) => {
            let help = r#"in `#[kernel(…)]`, `deny = "uneven_barriers"` makes this an error, and `allow = "uneven_barriers"` silences it"#;
            kernel.notes.warnings.push(Problem { is_lint: true, ..problem.help(help) });
        }
        None => {}
    }
    Ok(())
}

/// The functions that have such an operation, or call one that does.
fn holders(kernel: &Kernel) -> FxHashSet<Value> {
    let operations = kernel.module.instructions().into_iter().filter(|&each| Group::of(kernel, each).is_some());
    let (mut pending, mut found) = (Vec::from_iter(operations), FxHashSet::default());
    while let Some(function) = pending.pop().map(|instruction| instruction.block().function()) {
        if found.insert(function) {
            pending.extend(function.calls());
        }
    }
    found
}

/// A copy in which the entry has absorbed those functions, as far as recursion allows.
fn inlined<'c>(kernel: &Kernel<'c>) -> Result<Kernel<'c>, Problem> {
    /// Counts each function once for each call.
    const MAX_INSTRUCTIONS: usize = 50_000;
    let copy = kernel.duplicate()?;
    let callees = Vec::from_iter(holders(&copy).into_iter().filter(|&function| function != copy.entry()));
    let mut counted = FxHashMap::from_iter([(copy.entry(), 1)]);
    let sizes =
        callees.iter().map(|&function| function.instructions().len().saturating_mul(copies(function, &mut counted)));
    if sizes.fold(0, usize::saturating_add) <= MAX_INSTRUCTIONS {
        for function in callees {
            function.calls().into_iter().chain([function]).for_each(|each| each.remove("noinline"));
            function.add_flags(AttributeIndex::Function, &["alwaysinline"]);
        }
        copy.run(&format!("always-inline,{}", super::CLEAN_UP))?;
    }
    Ok(copy)
}

/// How many copies of `function` inlining makes. A recursive call makes none.
fn copies(function: Value, counted: &mut FxHashMap<Value, usize>) -> usize {
    if let Some(&count) = counted.get(&function) {
        return count;
    }
    counted.insert(function, 0);
    let each = function.calls().into_iter().map(|call| copies(call.block().function(), counted));
    let count = each.fold(0, usize::saturating_add);
    counted.insert(function, count);
    count
}

fn check(kernel: &Kernel, holders: &FxHashSet<Value>) -> Option<Problem> {
    let (entry, uniformity) = (kernel.entry(), Uniformity::without_races(kernel));
    let is_suspect = |call: Value| {
        Group::of(kernel, call).is_some_and(|group| uniformity.block(call.block()) < Scope::of(group).level())
    };
    if !entry.instructions().into_iter().any(is_suspect) {
        return None;
    }
    let program = Program::new(kernel, &uniformity, holders);
    Some(explain(kernel, &program, &launches::search(&program)?))
}

fn explain(kernel: &Kernel, program: &Program, witness: &Witness) -> Problem {
    let Witness { scope, operation, branch, threads, both_arrive, .. } = *witness;
    let (kind, group) = match scope {
        Scope::Warp => ("warp operation", "every lane that it names"),
        Scope::Warpgroup => ("warpgroup operation", "every thread of the warpgroup"),
        Scope::Block => ("barrier", "every thread of the block"),
        Scope::Grid => ("barrier", "every thread of the grid"),
    };
    let name = LibraryCall::of(kernel, operation)
        .map_or_else(|| format!("a {kind}"), |call| format!("the {kind} in `{}`", call.path));
    let [first, second] = threads.map(|thread| describe_thread(program, thread, scope));
    let difference = if both_arrive { "the first then arrives more often" } else { "only the first then arrives" };
    let line = kernel
        .sources
        .line_of(branch)
        .unwrap_or_else(|| kernel.line_of(branch.condition().filter(|it| it.is_instruction()).unwrap_or(branch)));
    let mut problem = kernel
        .refuse(operation, format!("reaches {name} unevenly"))
        .note(format!("{first} and {second} part at the branch at {line}, and {difference}"));
    let mut arguments =
        Vec::from_iter(witness.inputs.iter().filter_map(|&(input, value)| describe_input(kernel, input, value)));
    arguments.sort();
    arguments.dedup();
    if !arguments.is_empty() {
        let takes_arguments =
            witness.inputs.iter().any(|(input, _)| matches!(input, Input::Parameter { .. } | Input::Field { .. }));
        let what = if takes_arguments { "arguments" } else { "grids" };
        problem = problem.note(format!("this happens with certain {what}, as when {}", arguments.join(" and ")));
    }
    problem.help(format!("{group} must arrive equally often, so move it out of the branch, and guard only the work"))
}

fn describe_thread(program: &Program, thread: Thread, scope: Scope) -> String {
    let tuple = |[x, y, z]: [u64; 3], is_flat: bool| if is_flat { x.to_string() } else { format!("({x}, {y}, {z})") };
    let mut text = format!("thread {}", tuple(program.position(thread.index), program.block[1..] == [1, 1]));
    if thread.block != [0; 3] || scope == Scope::Grid {
        text += &format!(" of block {}", tuple(thread.block, thread.block[1..] == [0, 0]));
    }
    text
}

fn describe_input(kernel: &Kernel, input: Input, value: u64) -> Option<String> {
    let name = |index: usize| &kernel.image.parameter_names[index];
    Some(match input {
        Input::Parameter { index, .. } if kernel.image.spans.iter().any(|span| span.parameter + 1 == index) => {
            format!("`{}` has {value} elements", name(index))
        }
        Input::Parameter { index, is_pair: true, .. } | Input::Field { index, .. } => {
            format!("`{}` has certain fields", name(index))
        }
        Input::Parameter { index, bits: ..=8, .. } if value <= 1 => {
            format!("`{}` is {value} (or {})", name(index), value == 1)
        }
        Input::Parameter { index, .. } => format!("`{}` is {value}", name(index)),
        Input::GridSize(1..) if value == 1 => return None,
        Input::GridSize(axis) => format!("the grid's size along {} is {value}", ["x", "y", "z"][axis]),
    })
}
