//! What is wrong on one architecture, and how such violations become one error in rustc's style.

use super::Key;
use crate::problem::Problem;
use gpu_abi::manifest::Variable;
use gpu_model::Arch;
use std::cmp::Reverse;
use std::fmt::Display;

/// What the user would have to change. Violations with one cause make one error.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    Registers,
    Shared,
    Local,
    Constants,
    Parameters,
    BlockSize,
    Unmeasured,
}

pub(super) struct Violation {
    cause: Cause,
    key: Key,
    arch: Arch,
    /// Among violations of one cause, the most severe is reported in full.
    severity: u64,
    /// The figure to give when another architecture is reported in full.
    brief: Option<String>,
    headline: String,
    notes: Vec<String>,
    helps: Vec<String>,
    /// The `max_spill` that would make it pass.
    spill: Option<u32>,
}

impl Violation {
    pub(super) fn new(cause: Cause, key: Key, arch: Arch, headline: String) -> Violation {
        Violation {
            cause,
            key,
            arch,
            severity: 0,
            brief: None,
            headline,
            notes: Vec::new(),
            helps: Vec::new(),
            spill: None,
        }
    }

    pub(super) fn ranked(self, severity: impl Into<u64>, brief: String) -> Violation {
        Violation { severity: severity.into(), brief: Some(brief), ..self }
    }

    pub(super) fn fixed_by_spilling(self, spill: Option<u32>) -> Violation {
        Violation { spill, ..self }
    }

    pub(super) fn note(mut self, note: impl Into<Option<String>>) -> Violation {
        self.notes.extend(note.into());
        self
    }

    pub(super) fn help(mut self, help: impl Into<Option<String>>) -> Violation {
        self.helps.extend(help.into());
        self
    }

    /// Notes what uses the memory, largest first, and calls what is left of `total` by the name `rest`.
    pub(super) fn itemised<'a>(
        mut self,
        variables: impl IntoIterator<Item = &'a Variable>,
        total: u64,
        rest: &str,
    ) -> Violation {
        const MAX_LISTED: usize = 12;
        let mut variables: Vec<_> = variables.into_iter().filter(|variable| variable.bytes > 0).collect();
        variables.sort_by_key(|variable| Reverse(variable.bytes));
        let sum = |variables: &[&Variable]| variables.iter().map(|variable| u64::from(variable.bytes)).sum::<u64>();
        let (listed, others) = variables.split_at(variables.len().min(MAX_LISTED));
        for Variable { name, bytes, at } in listed {
            self.notes.push(format!("`{name}` takes {} ({at})", count(*bytes, "byte")));
        }
        if !others.is_empty() {
            self.notes.push(format!("the other {} take {}", others.len(), count(sum(others), "byte")));
        }
        let left = total.saturating_sub(sum(&variables));
        self.note((left > 0).then(|| format!("{rest}: {}", count(left, "byte"))))
    }
}

/// One problem for each cause.
pub(super) fn merge(mut violations: Vec<Violation>) -> Vec<Problem> {
    violations.sort_by_key(|violation| (violation.cause, Reverse(violation.severity), violation.arch));
    let report = |group: &[Violation]| {
        let (worst, others) = (&group[0], &group[1..]);
        let mut others: Vec<_> = others.iter().collect();
        others.sort_by_key(|other| other.arch);
        let elsewhere = others.iter().map(|other| match &other.brief {
            Some(brief) if other.brief != worst.brief => format!("{} ({brief})", other.arch),
            _ => other.arch.to_string(),
        });
        let elsewhere = (!others.is_empty()).then(|| format!("it also fails on {}", list(elsewhere)));
        let notes = worst.notes.iter().chain(&elsewhere).map(|note| format!("\n= note: {note}"));
        let spill = group.iter().try_fold(0, |max, violation| Some(violation.spill?.max(max)));
        let accept = spill.map(|bytes| format!("to accept the spill instead, add `max_spill = {bytes}`"));
        let helps = worst.helps.iter().chain(&accept).map(|help| format!("\n= help: {help}"));
        Problem::new(worst.key, worst.headline.clone() + &notes.chain(helps).collect::<String>())
    };
    violations.chunk_by(|a, b| a.cause == b.cause).map(report).collect()
}

/// `1 block`, `2 blocks`.
pub(super) fn count(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An occupancy, rounded down so that a user can declare what they read.
pub(super) fn fraction(value: f64) -> String {
    format!("{:?}", (value * 1e4 + 1e-6).floor() / 1e4)
}

/// `a, b and c`.
pub(super) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}
