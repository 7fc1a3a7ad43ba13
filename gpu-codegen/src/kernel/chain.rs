//! Explains how a kernel reaches something: the chain of calls, at the user's lines.

use super::Kernel;
use crate::ir::{Location, Value};
use crate::problem::{Place, Position, Problem};
use crate::source::without_modules;
use std::collections::{HashSet, VecDeque};
use std::fmt::Display;

/// One function on the way.
struct Step {
    /// As a note shows it.
    function: String,
    /// Where it leads on to the next, if that is in the user's code.
    at: Option<Position>,
    /// Whether it calls the next, and does not merely mention it.
    calls: bool,
}

impl Kernel<'_> {
    /// The error "kernel `name` {does}", at `culprit`: an instruction, or a global that the kernel refers to.
    pub(crate) fn refuse(&self, culprit: Value, does: impl Display) -> Problem {
        let (mut steps, mut reached) = (Vec::new(), culprit);
        if culprit.is_instruction() {
            steps.extend(culprit.callee().and_then(declared));
            steps.extend(self.steps(culprit, true));
            reached = culprit.block().function();
        }
        for user in self.callers(culprit) {
            steps.extend(self.steps(user, user.callee() == Some(reached)));
            reached = user.block().function();
        }
        let places = steps.iter().filter_map(|step| step.at.clone()).collect();
        let headline = format!("kernel `{}` {does}", self.name());
        let mut problem =
            Problem { place: Place::Source(places), ..Problem::new(crate::problem::Key::Kernel, headline) };

        steps.retain(|step| !step.function.starts_with("`__"));
        steps.reverse();
        for (index, Step { function, at, calls }) in steps.iter().enumerate() {
            let Some(Position { file, line, .. }) = at else { continue };
            let leads = match steps.get(index + 1) {
                Some(next) if *calls => format!("calls {}", next.function),
                Some(next) => format!("makes a `dyn` or a pointer that leads to {}", next.function),
                None => "does so".into(),
            };
            problem = problem.note(format!("{function} {leads} at {file}:{line}"));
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
    fn steps(&self, instruction: Value, calls: bool) -> Vec<Step> {
        let step = |frame: Location| {
            let name = frame.subprogram().map(|function| function.name()).unwrap_or_default();
            let function = shown(name.split('<').next().unwrap_or_default(), self.sources.library_of(frame).as_deref());
            Step { function, at: self.sources.users_position(frame), calls: true }
        };
        let mut steps: Vec<Step> = instruction.frames().map(step).collect();
        if steps.is_empty() {
            steps.extend(declared(instruction.block().function()));
        } else if let Some(users) = steps.iter().position(|step| step.at.is_some()).filter(|_| !calls) {
            // Whichever library function first touched the address is beside the point.
            steps.drain(..users);
            steps[0].calls = false;
        }
        steps
    }
}

/// The step for a function without debug information, unless only a macro or a pass would call it.
fn declared(function: Value) -> Option<Step> {
    let path = function.path();
    let own = path.rsplit("::").next()?;
    if function.is_intrinsic() || own.starts_with('_') || crate::marker::name(function).is_some() {
        return None;
    }
    // `<a::B as c::D>::e` is `B::e`.
    let owner = path.strip_prefix('<').and_then(|rest| rest.split(['<', '>', ' ']).next()).map(without_modules);
    let name = owner.map_or_else(|| own.to_owned(), |owner| format!("{owner}::{own}"));
    let library = path.split_once("::").map(|(library, _)| library.trim_start_matches(['<', '&', '[']));
    Some(Step { function: shown(&name, library), at: None, calls: true })
}

fn shown(name: &str, library: Option<&str>) -> String {
    let name = if name.starts_with('{') { "a closure".into() } else { format!("`{name}`") };
    library.map_or(name.clone(), |library| format!("{name} (from `{library}`)"))
}
