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
    /// Whether it is in a crate that the user chose, and so not in the toolchain or in Warploom.
    is_in_dependency: bool,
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
        // How a library's kernel gets to the user's closure is beside the point.
        chain.drain(..chain.iter().position(|link| link.at.is_some()).unwrap_or(0));
        for (index, CallFrame { function, is_in_dependency, at, calls }) in chain.iter().enumerate() {
            if at.is_none() && !is_in_dependency {
                continue;
            }
            let leads = match chain.get(index + 1) {
                Some(next) if *calls => format!("calls {}", next.function),
                Some(next) => format!("makes a `dyn` or a pointer that leads to {}", next.function),
                None => "does so".into(),
            };
            let place = at.as_ref().map(|Position { file, line, .. }| format!(" at {file}:{line}")).unwrap_or_default();
            problem = problem.note(format!("{function} {leads}{place}"));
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
            let function = frame.subprogram()?;
            let name = function.name();
            if name.is_empty() {
                return CallFrame::of_path(&function.linkage_path());
            }
            let own = CallFrame::new(name.split('<').next()?, self.sources.library_of(frame).as_deref());
            Some(CallFrame { at: self.sources.user_position(frame), ..own })
        };
        let mut chain: Vec<CallFrame> = instruction.frames().filter_map(link).collect();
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
    let is_hidden = function.is_intrinsic() || crate::marker::name(function).is_some();
    if is_hidden { None } else { CallFrame::of_path(&function.path()) }
}

impl CallFrame {
    fn new(name: &str, library: Option<&str>) -> CallFrame {
        let name = if name.starts_with('{') { "a closure".into() } else { format!("`{name}`") };
        let function = library.map_or(name.clone(), |library| format!("{name} (from `{library}`)"));
        let given = ["core", "alloc", "std", "std_detect", "stdarch", "warploom", "gpu_device", "gpu_abi"];
        CallFrame {
            function,
            is_in_dependency: library.is_some_and(|library| !given.contains(&library)),
            at: None,
            calls: true,
        }
    }

    fn of_path(path: &str) -> Option<CallFrame> {
        let (path, _) = crate::source::split_generics(path);
        let own = path.rsplit("::").next().filter(|own| !own.starts_with('_'))?;
        // `<a::B as c::D>::e` is `B::e`.
        let owner = path.strip_prefix('<').and_then(|rest| rest.split(['<', '>', ' ']).next()).map(without_modules);
        let name =
            owner.filter(|_| !own.starts_with('{')).map_or_else(|| own.to_owned(), |owner| format!("{owner}::{own}"));
        let library = path.split_once("::").and_then(|(start, _)| start.rsplit(['<', '&', '[', '(', ' ']).next());
        Some(CallFrame::new(&name, library))
    }
}
