//! Explains how a kernel reaches something: the chain of calls, at the user's lines.

use super::Kernel;
use crate::ir::{Location, Value};
use crate::problem::{Place, Position, Problem};
use crate::source::without_modules;
use std::collections::{HashSet, VecDeque};
use std::fmt::Display;

/// One function in the call chain.
struct CallFrame {
    /// As a note shows it.
    function: String,
    /// Where it reaches the next, if that is in the user's code.
    at: Option<Position>,
    /// Whether it calls the next, and does not merely mention it.
    calls: bool,
}

impl Kernel<'_> {
    /// The error "kernel `name` {does}", at `culprit`: an instruction, or a global that the kernel refers to.
    pub(crate) fn refuse(&self, culprit: Value, does: impl Display) -> Problem {
        let (mut chain, mut reached) = (Vec::new(), culprit);
        if culprit.is_instruction() {
            chain.extend(culprit.callee().and_then(frame_without_debug_info));
            chain.extend(self.inlined_frames(culprit, true));
            reached = culprit.block().function();
        }
        for user in self.callers(culprit) {
            chain.extend(self.inlined_frames(user, user.callee() == Some(reached)));
            reached = user.block().function();
        }
        let places = chain.iter().filter_map(|link| link.at.clone()).collect();
        let headline = format!("kernel `{}` {does}", self.name());
        let mut problem =
            Problem { place: Place::Source(places), ..Problem::new(crate::problem::Key::Kernel, headline) };

        chain.retain(|link| !link.function.starts_with("`__"));
        chain.reverse();
        for (index, CallFrame { function, at, calls }) in chain.iter().enumerate() {
            let Some(Position { file, line, .. }) = at else { continue };
            let leads = match chain.get(index + 1) {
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
        let owner = |value: Value| if value.is_instruction() { value.block().function() } else { value };
        let (entry, mut seen) = (self.entry(), HashSet::new());
        let mut pending = VecDeque::from([(owner(target), Vec::new())]);
        while let Some((value, path)) = pending.pop_front() {
            if value == entry {
                return path;
            }
            for user in value.users().into_iter().rev().filter(|&user| seen.insert(owner(user))) {
                pending.push_back((
                    owner(user),
                    path.iter().copied().chain(user.is_instruction().then_some(user)).collect(),
                ));
            }
        }
        Vec::new()
    }

    /// The functions that were inlined around `instruction`, innermost first.
    fn inlined_frames(&self, instruction: Value, calls: bool) -> Vec<CallFrame> {
        let link = |frame: Location| {
            let name = frame.subprogram().map(|function| function.name()).unwrap_or_default();
            let function =
                display_name(name.split('<').next().unwrap_or_default(), self.sources.library_of(frame).as_deref());
            CallFrame { function, at: self.sources.user_position(frame), calls: true }
        };
        let mut chain: Vec<CallFrame> = instruction.frames().map(link).collect();
        if chain.is_empty() {
            chain.extend(frame_without_debug_info(instruction.block().function()));
        } else if let Some(users) = chain.iter().position(|link| link.at.is_some()).filter(|_| !calls) {
            // Whichever library function first touched the address is beside the point.
            chain.drain(..users);
            chain[0].calls = false;
        }
        chain
    }
}

/// The frame for a function without debug information, unless only a macro or a pass would call it.
fn frame_without_debug_info(function: Value) -> Option<CallFrame> {
    let path = function.path();
    let own = path.rsplit("::").next()?;
    if function.is_intrinsic() || own.starts_with('_') || crate::marker::name(function).is_some() {
        return None;
    }
    // `<a::B as c::D>::e` is `B::e`.
    let owner = path.strip_prefix('<').and_then(|rest| rest.split(['<', '>', ' ']).next()).map(without_modules);
    let name = owner.map_or_else(|| own.to_owned(), |owner| format!("{owner}::{own}"));
    let library = path.split_once("::").map(|(library, _)| library.trim_start_matches(['<', '&', '[']));
    Some(CallFrame { function: display_name(&name, library), at: None, calls: true })
}

fn display_name(name: &str, library: Option<&str>) -> String {
    let name = if name.starts_with('{') { "a closure".into() } else { format!("`{name}`") };
    library.map_or(name.clone(), |library| format!("{name} (from `{library}`)"))
}
