//! What each of `core`'s panics would say, as text and the values to fill in.

use crate::analysis::panic_functions::{FIXED, WITH_TEXT, is_panic, split};
use crate::conventions::ABSENT_FEATURE;
use crate::ir::{Builder, Compare, Module, Value};
use crate::kernel::Kernel;
use gpu_abi::manifest::{Notation, Piece, Shown, Style};

/// A panic's message. The values are `i64`s computed just before the call.
pub(super) struct Message {
    pub(super) pieces: Vec<Piece>,
    pub(super) values: Vec<Value>,
    /// Alternative messages, each with the condition under which it applies. A later one wins.
    pub(super) alternatives: Vec<(Value, Vec<Piece>)>,
}

/// Builds a message from a call.
pub(super) struct Writer<'a> {
    pub(super) module: &'a Module<'a>,
    pub(super) builder: &'a Builder,
    pub(super) message: Message,
    /// Whether `fmt::Arguments` can be read.
    pub(super) known_layouts: bool,
}

/// Stands for a message that is chosen or computed at run time.
const UNKNOWN: &str = "{a message that is not known at build time}";

const DEBUG: Style = Style {
    notation: Notation::Debug,
    plus: false,
    alternate: false,
    zeros: false,
    width: 0,
    precision: None,
    align: None,
};

impl Message {
    /// What `call`, to the function at `path`, would say.
    pub(super) fn of(kernel: &Kernel, builder: &Builder, call: Value, path: &str) -> Message {
        let message = Message { pieces: Vec::new(), values: Vec::new(), alternatives: Vec::new() };
        let mut writer =
            Writer { module: &kernel.module, builder, message, known_layouts: kernel.options.known_panic_layouts };
        let is_core = ["llvm.trap", ABSENT_FEATURE].contains(&path) || call.callee().is_some_and(is_panic);
        // Code that was already optimised may have lost arguments, or made them unrecognisable.
        if (!is_core || writer.write(path, &call.arguments()).is_none()) && writer.message.pieces.is_empty() {
            writer.text(&if is_core { UNKNOWN.into() } else { format!("a panic in `{path}`") });
        }
        writer.message
    }
}

impl Writer<'_> {
    fn write(&mut self, path: &str, arguments: &[Value]) -> Option<()> {
        let (name, generics) = split(path);
        if let Some((_, template)) = FIXED.iter().find(|(known, _)| *known == name) {
            self.message.pieces = self.numbers(template, arguments)?;
            return if name == "slice_index_fail" { self.range_alternatives(arguments) } else { Some(()) };
        }
        match (name, arguments) {
            ("unwrap_failed", [_]) => self.text("called `Option::unwrap()` on a `None` value"),
            ("unwrap_failed" | "unwrap_failed_inner", &[start, length, error, vtable, _]) => {
                let text = length.as_int().and_then(|length| self.module.string(start, length));
                self.text(&format!("{}: ", text.as_deref().unwrap_or(UNKNOWN)));
                // After the drop function, the size and the alignment.
                self.formatted(self.module.data(vtable).and_then(|vtable| vtable.at(24).pointer()), DEBUG, || error);
            }
            ("panic_fmt" | "panic_nounwind_fmt", _) => self.arguments(arguments)?,
            ("assert_failed", [kind, rest @ .., _]) => self.assertion(kind.as_int()?, generics, rest),
            (_, &[start, length, ..]) if WITH_TEXT.contains(&name) => {
                self.text(&self.module.string(start, length.as_int()?)?)
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn text(&mut self, text: &str) {
        match self.message.pieces.last_mut() {
            Some(Piece::Text(last)) => *last += text,
            _ => self.message.pieces.push(Piece::Text(text.into())),
        }
    }

    /// The piece that shows the value in `words`, if the record has room for it.
    pub(super) fn capture(&mut self, words: &[Value], shown: Shown, style: Style) -> Option<Piece> {
        let values = &mut self.message.values;
        let index = values.windows(words.len()).position(|known| known == words).or_else(|| {
            (values.len() + words.len() <= gpu_abi::mailbox::PANIC_VALUES).then(|| {
                values.extend(words);
                values.len() - words.len()
            })
        });
        Some(Piece::Value(index? as u8, shown, style))
    }

    fn numbers(&mut self, template: &str, arguments: &[Value]) -> Option<Vec<Piece>> {
        let piece = |(index, part): (usize, &str)| match index % 2 {
            0 => Some(Piece::Text(part.into())),
            _ => {
                let number =
                    arguments.get(part.parse::<usize>().ok()?).filter(|number| number.ty().int_bits() == Some(64));
                self.capture(&[*number?], Shown::Integer { bits: 64, signed: false }, Style::default())
            }
        };
        template.split(['{', '}']).enumerate().filter(|(_, part)| !part.is_empty()).map(piece).collect()
    }

    /// One function reports all that can be wrong with a range.
    fn range_alternatives(&mut self, arguments: &[Value]) -> Option<()> {
        let &[start, end, length, ..] = arguments else { return None };
        let cases = [
            (start, end, "slice index starts at {0} but ends at {1}"),
            (end, length, "range end index {1} out of range for slice of length {2}"),
            (start, length, "range start index {0} out of range for slice of length {2}"),
        ];
        for (larger, smaller, template) in cases {
            let pieces = self.numbers(template, arguments)?;
            self.message.alternatives.push((self.builder.compare(Compare::Ugt, larger, smaller), pieces));
        }
        Some(())
    }

    /// `assert_eq!` and `assert_ne!`. `arguments` are the two references and an optional message.
    fn assertion(&mut self, kind: u64, generics: &str, arguments: &[Value]) {
        self.text(["assertion `left == right` failed", "assertion `left != right` failed"][kind.min(1) as usize]);
        let Some((left, right)) = split_pair(generics) else { return };
        // A reference to an unsized value is two arguments.
        let words = |ty: &str| if is_unsized(ty) { 2 } else { 1 };
        let Some((pointers, message)) = arguments.split_at_checked(words(left) + words(right)) else { return };
        let before = self.message.pieces.clone();
        self.text(": ");
        if self.arguments(message).is_none() {
            self.message.pieces = before;
        }
        for (label, ty, pointer) in [("\n  left: ", left, pointers[0]), ("\n right: ", right, pointers[words(left)])] {
            self.text(label);
            self.value(ty, DEBUG, || pointer);
        }
    }
}

/// Two types, which may hold commas of their own.
fn split_pair(generics: &str) -> Option<(&str, &str)> {
    let is_outermost = |&(at, _): &(usize, &str)| {
        let before = generics[..at].replace("->", "");
        before.matches(['<', '(', '[']).count() == before.matches(['>', ')', ']']).count()
    };
    generics.match_indices(", ").find(is_outermost).map(|(at, _)| (&generics[..at], &generics[at + 2..]))
}

fn is_unsized(ty: &str) -> bool {
    let is_slice = ty.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).is_some_and(|inside| {
        !inside
            .rsplit_once("; ")
            .is_some_and(|(_, length)| length.starts_with(|c: char| c.is_ascii_digit()) && !length.contains(']'))
    });
    is_slice || ty == "str" || ty.starts_with("dyn ")
}
