//! The forms that the table of passes is written in.

use crate::{kernel::Kernel, link::Libraries, problem::Problem};

/// A part of the pipeline that a variant runs whole, or not at all.
pub(crate) struct Stage {
    /// What the IR is afterwards, for the name of its dump.
    pub(crate) result: &'static str,
    pub(crate) steps: &'static [Step],
}

pub(crate) enum Step {
    Run(PassEntry),
    /// LLVM's passes, written as for `opt -passes`.
    Llvm(&'static str),
    Group(&'static [Step]),
    /// Runs the first steps, which buy speed with registers, or the second if the build is frugal.
    Spending(&'static [Step], &'static [Step]),
    /// Runs the pass, and then the steps if it changed anything.
    If(PassEntry, &'static [Step]),
    /// Repeats that until the pass changes nothing, at most so many times.
    While(PassEntry, usize, &'static [Step]),
    /// Repeats the steps until they no longer change the measure or it is zero, at most so many times.
    WhileShrinking(fn(&Kernel) -> usize, usize, &'static [Step]),
}

pub(crate) struct PassEntry {
    pub(crate) name: &'static str,
    /// Whether `WARPLOOM_DISABLE` can name it. A pass that makes a variant is left out with that variant instead.
    pub(crate) is_optional: bool,
    /// Returns whether it may have changed anything.
    pub(crate) run: fn(&mut Kernel, &Libraries) -> Result<bool, Problem>,
}

impl Stage {
    /// In order, with repeats.
    pub(crate) fn passes(&self) -> Vec<&'static PassEntry> {
        self.steps.iter().flat_map(Step::passes).collect()
    }
}

impl Step {
    fn passes(&self) -> Vec<&PassEntry> {
        let (pass, steps): (_, &[Step]) = match self {
            Step::Run(pass) => (Some(pass), &[]),
            Step::Llvm(_) => (None, &[]),
            Step::Spending(steps, frugal) => return steps.iter().chain(*frugal).flat_map(Step::passes).collect(),
            Step::Group(steps) | Step::WhileShrinking(_, _, steps) => (None, steps),
            Step::If(pass, steps) | Step::While(pass, _, steps) => (Some(pass), steps),
        };
        pass.into_iter().chain(steps.iter().flat_map(Step::passes)).collect()
    }
}

/// What a pass may return: whether it changed anything, or nothing if it does not say, and either in a `Result`.
pub(super) trait Outcome {
    fn changed(self) -> Result<bool, Problem>;
}

impl Outcome for () {
    fn changed(self) -> Result<bool, Problem> {
        Ok(true)
    }
}

impl Outcome for bool {
    fn changed(self) -> Result<bool, Problem> {
        Ok(self)
    }
}

impl<T: Outcome> Outcome for Result<T, Problem> {
    fn changed(self) -> Result<bool, Problem> {
        self?.changed()
    }
}

/// `required!(folder::module)` or `required!(name = function)`.
macro_rules! required {
    ($folder:ident::$name:ident) => {
        required!($name = $folder::$name::run)
    };
    ($name:ident = $function:path) => {
        PassEntry {
            name: stringify!($name),
            is_optional: false,
            run: |kernel, _| super::step::Outcome::changed($function(kernel)),
        }
    };
}

macro_rules! optional {
    ($($pass:tt)*) => {
        PassEntry { is_optional: true, ..required!($($pass)*) }
    };
}

pub(super) use {optional, required};
