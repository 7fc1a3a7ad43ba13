//! Shapes: the idioms that one optimisation pass looks for, with the near misses that it must leave alone.
//!
//! A pass that matches a whole loop or a sum of four products never meets one in a random expression. So each subject
//! here is a grammar, whose rule `shape` gives the body of a block that has a `Digest` for its value.
//!
//! In a template, `$name` is a new expansion of that rule, and `$Name` one that is the same throughout the shape.
//! `${2..9}` is a number in that range. Arithmetic must not overflow, since only the CPU would check it.

mod arithmetic;
mod indices;
mod iterators;
mod loops;
mod stacks;
mod warps;

use crate::Writer;
use crate::expression::Templates;
use std::collections::HashMap;

type Grammar = &'static [(&'static str, Templates)];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Iterators,
    Loops,
    Indices,
    Arithmetic,
}

/// The rules that every grammar may use. `s` is a `u32` that each shape starts with, and `$Row` a row of `out`.
#[rustfmt::skip]
const COMMON: Grammar = &[
    ("seed", &[(1, "a"), (1, "b"), (1, "c"), (1, "d")]),
    ("word", &[(6, "($seed as u32)"), (2, "(($seed >> 32) as u32)"), (1, "p"), (1, "q"), (1, "initial(g)")]),
    ("count", &[
        (3, "n"), (3, "${0..9}usize"), (2, "(t % ${2..9})"), (2, "($seed as usize % ${2..12})"),
        (1, "(p as usize % 4)"),
        (1, "(n + ${1..9})"),
    ]),
    ("flag", &[
        (3, "($seed >> ${0..8} & 1 == 0)"), (2, "(t % ${2..5} == 0)"), (1, "(n > ${0..5})"), (1, "($word < $word)"),
        (1, "(t < ${1..32})"),
    ]),
    ("relation", &[(3, "<"), (2, "<="), (2, ">"), (2, ">="), (1, "=="), (1, "!=")]),
    ("Row", &[(1, "${0..8}")]),
];

impl Writer {
    /// The body of a function. It has few shapes, since the variants of a large kernel skip half of the pipeline.
    pub(crate) fn shapes(&mut self, subject: Subject) {
        let choices: &[(u32, Grammar)] = match subject {
            Subject::Iterators => &[(1, iterators::GRAMMAR)],
            // A thread that panicked would be missing from a shuffle, so these are never mixed with others.
            Subject::Loops if self.one_in(5) => &[(1, warps::GRAMMAR)],
            Subject::Loops => &[(3, loops::GRAMMAR), (2, stacks::GRAMMAR)],
            Subject::Indices => &[(1, indices::GRAMMAR)],
            Subject::Arithmetic => &[(1, arithmetic::GRAMMAR)],
        };
        let has_long_loops = matches!(subject, Subject::Iterators | Subject::Loops);
        for _ in 0..if has_long_loops { self.rng.u32(1..3) } else { self.rng.u32(2..5) } {
            let grammar = self.weighted(choices);
            let shape = self.expand("$shape", grammar, &mut HashMap::new());
            self.line("trace = {");
            self.indent += 1;
            self.line("let mut s = d as u32;");
            // A template spans several lines, so that a panic's line says which check failed.
            shape.lines().for_each(|line| self.line(line.trim()));
            self.indent -= 1;
            self.line("}.digest(trace);");
        }
        self.line("trace");
    }

    /// `fixed` holds the expansions of the capitalised rules.
    fn expand(&mut self, template: &'static str, grammar: Grammar, fixed: &mut HashMap<&str, String>) -> String {
        let mut parts = template.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            if let Some((range, rest)) = part.strip_prefix('{').and_then(|part| part.split_once('}')) {
                let (low, high) = range.split_once("..").expect("a number's hole holds a range");
                text += &(self.rng.u32(low.parse::<u32>().unwrap()..high.parse().unwrap()).to_string() + rest);
                continue;
            }
            let (name, rest) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
            let expansion = fixed.get(name).cloned().unwrap_or_else(|| {
                let rule = grammar.iter().chain(COMMON).find(|(rule, _)| *rule == name);
                let template = self.weighted(rule.unwrap_or_else(|| panic!("there is no rule `{name}`")).1);
                self.expand(template, grammar, fixed)
            });
            text += &expansion;
            text += rest;
            if name.starts_with(char::is_uppercase) {
                fixed.insert(name, expansion);
            }
        }
        text
    }
}
