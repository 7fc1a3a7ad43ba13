//! Inlines everything, as a GPU wants, except recursion, `#[inline(never)]`, and what would grow without bound.
//!
//! Markers then see their constants, and a panic sees its caller's line.

use crate::ir::{AttributeIndex, Value};
use crate::{conventions::TOOLCHAIN, kernel::Kernel, problem::Problem};
use rustc_hash::FxHashMap;

/// How many instructions the copies of one function may add, counted before any optimisation.
const MAX_GROWTH: usize = 100_000;
/// The same for a function that the toolchain compiled, which holds no marker and was not written to be inlined.
const MAX_TOOLCHAIN_GROWTH: usize = 200;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    let mut planner = Planner::default();
    kernel.module.definitions().into_iter().for_each(|function| planner.visit(function));
    let entry = kernel.entry();
    entry.remove("alwaysinline");
    kernel.run(&format!("cgscc(inline<only-mandatory>,{}),globaldce", super::CLEAN_UP))
}

#[derive(Default)]
struct Planner {
    /// What a call to each visited function adds to its caller.
    costs: FxHashMap<Value, usize>,
    path: Vec<Value>,
    /// Keeping these as calls breaks every cycle.
    recursive: Vec<Value>,
}

impl Planner {
    fn visit(&mut self, function: Value) {
        if self.path.contains(&function) {
            self.recursive.push(function);
        }
        if self.costs.contains_key(&function) {
            return;
        }
        self.costs.insert(function, 0);
        self.path.push(function);
        let mut size = 0usize;
        for instruction in function.instructions() {
            let callee = instruction.callee().filter(|callee| !callee.is_declaration());
            if let Some(callee) = callee {
                self.visit(callee);
            }
            size = size.saturating_add(1 + callee.map_or(0, |callee| self.costs[&callee]));
        }
        self.path.pop();

        // A function that never returns is on the way to a panic, which needs no call.
        let is_noinline = function.has("noinline") && !function.has("noreturn");
        let is_from_toolchain = function.has(TOOLCHAIN) && !function.has("noreturn");
        let copies = function.calls().len().saturating_sub(usize::from(!function.is_address_taken()));
        let too_big = !function.has("alwaysinline")
            && size.saturating_mul(copies) > if is_from_toolchain { MAX_TOOLCHAIN_GROWTH } else { MAX_GROWTH };
        if self.recursive.contains(&function) {
            function.remove("alwaysinline");
        } else if too_big && is_from_toolchain {
            function.add_flags(AttributeIndex::Function, &["noinline"]);
        } else if !is_noinline && !too_big {
            ["noinline", "optnone"].iter().for_each(|name| function.remove(name));
            function.add_flags(AttributeIndex::Function, &["alwaysinline"]);
            self.costs.insert(function, size);
        }
    }
}
