//! Finds the line to report for a panic.
//!
//! It is the line that the CPU would report, if that is the user's. Otherwise it is the user's line that leads there,
//! unless several do and the code cannot tell which did.

use crate::ir::{Op, Value};
use crate::kernel::Kernel;
use gpu_abi::manifest::SourceLine;
use rustc_hash::FxHashSet;

pub(super) struct Locations {
    pub(super) default: SourceLine,
    /// Each overrides the default if its two pointers are equal.
    pub(super) others: Vec<([Value; 2], SourceLine)>,
}

pub(super) fn of(kernel: &Kernel, call: Value) -> Locations {
    // A `#[track_caller]` function takes a `Location` last. One that is not inlined passes on its own caller's.
    let given = call.arguments().pop().filter(|last| last.ty().is_pointer() && kernel.options.known_panic_layouts);
    let placed = |(location, user)| Some(([given?, location], choose(kernel, read(kernel, location)?, user)));
    let mut others: Vec<_> =
        given.into_iter().flat_map(|given| possible_constants(given, call)).filter_map(placed).collect();
    let default = others.pop().map_or_else(|| kernel.line_of(call), |(_, at)| at);
    others.retain(|(_, at)| *at != default);
    Locations { default, others }
}

/// The constants that `value` may be, each with the call that is given it.
fn possible_constants(value: Value, call: Value) -> Vec<(Value, Value)> {
    let (mut pending, mut seen, mut found) = (vec![(value, call)], FxHashSet::default(), Vec::new());
    while let Some((value, user)) = pending.pop() {
        match value.op() {
            _ if !seen.insert(value) => {}
            _ if value.is_constant() => found.push((value, user)),
            Some(Op::Phi) => pending.extend(value.operands().into_iter().map(|value| (value, user))),
            Some(Op::Select) => pending.extend([1, 2].map(|index| (value.operand(index), user))),
            _ if value.is_argument() => {
                let function = user.block().function();
                let index = function.parameters().into_iter().take_while(|&each| each != value).count();
                pending.extend(
                    function.calls().into_iter().filter_map(|call| Some((*call.arguments().get(index)?, call))),
                );
            }
            _ => {}
        }
    }
    found
}

fn read(kernel: &Kernel, location: Value) -> Option<SourceLine> {
    let location = kernel.module.data(location)?;
    let (file, line) = (location.text()?, location.at(16).u32()?);
    file.ends_with(".rs").then_some(SourceLine { file, line })
}

/// `location` is what the CPU reports when it is given to `call`.
fn choose(kernel: &Kernel, location: SourceLine, call: Value) -> SourceLine {
    if kernel.sources.is_user_code(&location.file) {
        return location;
    }
    let (mut pending, mut seen, mut lines) = (vec![call], FxHashSet::default(), FxHashSet::default());
    while let Some(user) = pending.pop() {
        match user.is_instruction().then(|| kernel.sources.line_of(user)) {
            _ if !seen.insert(user) => {}
            Some(Some(line)) => drop(lines.insert(line)),
            Some(None) => pending.extend(user.block().function().users()),
            // A vtable or a table of functions.
            None => pending.extend(user.users()),
        }
    }
    if lines.len() == 1 { lines.into_iter().next().unwrap_or(location) } else { location }
}
