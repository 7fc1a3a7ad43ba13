//! Explains how a kernel reaches something: the chain of calls, at the user's lines.

use super::Kernel;
use crate::ir::Value;
use crate::problem::{Place, Position, Problem};
use std::collections::{HashSet, VecDeque};
use std::fmt::Display;

/// One function on the way, and where it calls the next if that is in the user's code.
struct Step {
    function: String,
    at: Option<Position>,
}

impl Kernel<'_> {
    /// The error "kernel `name` {does}", at `culprit`: an instruction, or a global that the kernel refers to.
    pub(crate) fn refuse(&self, culprit: Value, does: impl Display) -> Problem {
        let instruction = culprit.is_instruction().then_some(culprit);
        let mut steps: Vec<Step> =
            instruction.into_iter().chain(self.callers(culprit)).flat_map(|at| self.steps(at)).collect();
        let places = steps.iter().filter_map(|step| step.at.clone()).collect();
        let mut problem = Problem { place: Place::Source(places), ..Problem::new(crate::Key::Kernel, "") };
        problem.message = format!("kernel `{}` {does}", self.name());

        steps.retain(|step| !step.function.starts_with("__warploom"));
        steps.reverse();
        // A leading underscore marks what a macro or a pass calls, which is no name that the user wrote.
        let is_public = |path: &String| !path.rsplit("::").next().unwrap_or(path).starts_with('_');
        let last = instruction.and_then(Value::callee).filter(|&callee| crate::marker::name(callee).is_none());
        let last = last.filter(|callee| !callee.is_intrinsic()).map(Value::path).filter(is_public);
        let callees = steps.iter().skip(1).map(|step| Some(step.function.clone())).chain([last]);
        for (step, callee) in steps.iter().zip(callees) {
            let Some(Position { file, line, .. }) = &step.at else { continue };
            problem = match callee {
                Some(callee) => problem.note(format!("`{}` calls `{callee}` at {file}:{line}", step.function)),
                None => problem.note(format!("`{}` does so at {file}:{line}", step.function)),
            };
        }
        problem
    }

    /// The instructions through which the entry reaches `target`, innermost first.
    pub(crate) fn callers(&self, target: Value) -> Vec<Value> {
        let holder = |value: Value| if value.is_instruction() { value.block().function() } else { value };
        let (entry, mut seen) = (self.entry(), HashSet::new());
        let mut pending = VecDeque::from([(holder(target), Vec::new())]);
        while let Some((value, path)) = pending.pop_front() {
            if value == entry {
                return path;
            }
            for user in value.users().into_iter().rev().filter(|&user| seen.insert(holder(user))) {
                pending.push_back((
                    holder(user),
                    path.iter().copied().chain(user.is_instruction().then_some(user)).collect(),
                ));
            }
        }
        Vec::new()
    }

    /// The functions that were inlined around `instruction`, innermost first.
    fn steps(&self, instruction: Value) -> Vec<Step> {
        let step = |frame: crate::ir::Location| {
            let name = frame.subprogram().map(|function| function.name()).unwrap_or_default();
            let function = match name.split('<').next().unwrap_or_default() {
                closure if closure.starts_with("{closure") => "{closure}",
                plain => plain,
            };
            Step { function: function.into(), at: self.sources.users_position(frame) }
        };
        let steps: Vec<Step> = instruction.frames().map(step).collect();
        if steps.is_empty() { vec![Step { function: instruction.block().function().path(), at: None }] } else { steps }
    }
}
