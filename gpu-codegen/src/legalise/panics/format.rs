//! Reads a `fmt::Arguments` at build time.
//!
//! Numbers, `bool`, `char` and constant strings are shown as on the host. Any other value is shown as its type's
//! name. The layouts are private to `core`. Where the self-check finds that they have changed, only the text is kept.

use super::message::Writer;
use crate::ir::{Op, Space, Value};
use gpu_abi::manifest::{Notation, Shown, Style};

/// A `fmt::rt::Argument` is the address of a value and the function that shows it.
const ARGUMENT: u64 = 16;

/// A `fmt::rt::Placeholder` is a precision, a width, the index of a value, and flags.
const PLACEHOLDER: usize = 48;

const NOTATIONS: [Notation; 7] = {
    use Notation::*;
    [Debug, LowerHex, UpperHex, Octal, Binary, LowerExp, UpperExp]
};

impl Writer<'_> {
    /// Writes the `fmt::Arguments` that a call's `arguments` begin with.
    pub(super) fn arguments(&mut self, arguments: &[Value]) -> Option<()> {
        match *arguments {
            [template, ..] if !self.known_layouts => self.text_only(template),
            [template, values, ..]
                if template.is_constant() && self.module.data(template).and_then(|data| data.pointer()).is_none() =>
            {
                match values.as_word() {
                    Some(tagged) if tagged & 1 == 1 => self.text(&self.module.string(template, tagged >> 1)?),
                    _ => self.template(template, values)?,
                }
                Some(())
            }
            [in_memory, ..] if in_memory.ty().is_pointer() => self.pieces(in_memory),
            _ => None,
        }
    }

    /// In an unknown layout: the runs of text in the constant `template`, with a mark for each gap between them.
    fn text_only(&mut self, template: Value) -> Option<()> {
        let data = self.module.data(template)?;
        let bytes = Vec::from_iter((0..).map_while(|at| data.at(at).bytes(1)).flatten());
        let text = String::from_utf8_lossy(&bytes);
        let runs = text.split(|c: char| c == char::REPLACEMENT_CHARACTER || c.is_control());
        // A length before a run may itself read as a character.
        let without_length = |run| match str::as_bytes(run) {
            [length, rest @ ..] if usize::from(*length) == rest.len() => &run[1..],
            _ => run,
        };
        let runs = Vec::from_iter(runs.map(without_length).filter(|run| !run.is_empty()));
        let ends_in_value = text.trim_end_matches(char::is_control).ends_with(char::REPLACEMENT_CHARACTER);
        (!runs.is_empty()).then(|| self.text(&(runs.join("{…}") + if ends_in_value { "{…}" } else { "" })))
    }

    /// From Rust 1.93: text and placeholders as a string of bytes.
    fn template(&mut self, template: Value, values: Value) -> Option<()> {
        let (data, mut at, mut next) = (self.module.data(template)?, 0, 0);
        let mut take = |length: u64| {
            at += length as usize;
            data.at(at - length as usize).bytes(length)
        };
        let number = |bytes: Vec<u8>| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        loop {
            match number(take(1)?) {
                0 => return Some(()),
                length @ ..0x80 => self.text(&String::from_utf8_lossy(&take(length)?)),
                0x80 => {
                    let length = number(take(2)?);
                    self.text(&String::from_utf8_lossy(&take(length)?));
                }
                fields => {
                    // Flags, width, precision and index, each if its bit is set.
                    let mut field =
                        |bit: u64, size| Some(if fields & bit != 0 { Some(number(take(size)?)) } else { None });
                    let (flags, width, precision, index) = (field(1, 4)?, field(2, 2)?, field(4, 2)?, field(8, 2)?);
                    // Two more bits say that the width or the precision is itself an argument.
                    let width = width.filter(|_| fields & 16 == 0);
                    let precision = (fields & 32 == 0).then(|| precision.unwrap_or(0));
                    let index = index.unwrap_or(next);
                    self.argument(values, index, flags.map(|flags| style(flags, width, precision)).unwrap_or_default());
                    next = index + 1;
                }
            }
        }
    }

    /// Before Rust 1.93: a slice of strings, a slice of values, and an optional slice of options.
    fn pieces(&mut self, arguments: Value) -> Option<()> {
        let number = |offset| self.stored_value(arguments, offset)?.as_word();
        let (pieces, count) = (self.module.data(self.stored_value(arguments, 0)?)?, number(8)?);
        let (values, options) =
            (self.stored_value(arguments, 16)?, self.module.data(self.stored_value(arguments, 32)?));
        let places = number(if options.is_some() { 40 } else { 24 })?;
        for index in 0..count.max(places) {
            if index < count {
                self.text(&pieces.at(index as usize * 16).text()?);
            }
            match options.map(|all| all.at(index as usize * PLACEHOLDER)) {
                _ if index >= places => {}
                None => self.argument(values, index, Style::default()),
                Some(option) => {
                    // A count's tag is 0 for a number, 1 for an argument, and 2 for none.
                    let [precision, width] = [0, 16].map(|count| match option.at(count).number(2)? {
                        0 => Some(option.at(count + 2).number(2)? as u64),
                        _ => None,
                    });
                    self.argument(values, option.at(32).u64()?, style(option.at(40).u32()?.into(), width, precision));
                }
            }
        }
        Some(())
    }

    fn argument(&mut self, values: Value, index: u64, style: Style) {
        let (builder, pointer) = (self.builder, self.module.pointer(Space::Generic));
        let known =
            self.stored_value(values, index * ARGUMENT).filter(|value| value.is_constant() || value.is(Op::Alloca));
        let address = || known.unwrap_or_else(|| builder.load(pointer, builder.offset(values, index * ARGUMENT)));
        self.formatted(self.stored_value(values, index * ARGUMENT + 8), style, address);
    }

    /// Writes the value at `address`, whose type shows in the name of the function that would format it.
    pub(super) fn formatted(&mut self, formatter: Option<Value>, mut style: Style, address: impl FnOnce() -> Value) {
        let path = formatter.filter(|formatter| formatter.is_function()).map(Value::path).unwrap_or_default();
        let as_trait = path.strip_prefix('<').and_then(|rest| rest.rsplit_once(" as core::fmt::"));
        let for_type = || Some(path.split_once(" for ")?).map(|(name, ty)| (ty.split('>').next().unwrap_or(ty), name));
        let (ty, trait_name) = as_trait.or_else(for_type).unwrap_or(("…", ""));
        let notation = NOTATIONS.into_iter().find(|notation| trait_name.contains(&format!("{notation:?}")));
        // `{:x?}` has already chosen, for an integer.
        if style.notation == Notation::Display || integer(ty.trim_start_matches('&')).is_none() {
            style.notation = notation.unwrap_or_default();
        }
        if trait_name.contains("Pointer") { self.text("{pointer}") } else { self.value(ty, style, address) }
    }

    pub(super) fn value(&mut self, ty: &str, style: Style, address: impl FnOnce() -> Value) {
        let referent = ty.trim_start_matches("&mut ").trim_start_matches('&').trim_start_matches("mut ");
        let references = ty[..ty.len() - referent.len()].matches('&').count();
        if self.simple_value(referent, references, style, address).is_none() {
            self.text(&format!("{{{}}}", crate::source::without_modules(referent)));
        }
    }

    fn simple_value(
        &mut self,
        ty: &str,
        references: usize,
        style: Style,
        address: impl FnOnce() -> Value,
    ) -> Option<()> {
        if ty == "str" {
            references.checked_sub(1)?;
            let slice = (1..references).try_fold(address(), |pointer, _| self.stored_value(pointer, 0))?;
            self.text(
                &style.text(self.module.string(self.stored_value(slice, 0)?, self.stored_value(slice, 8)?.as_int()?)?),
            );
            return Some(());
        }
        let (shown, bits) = match ty {
            "bool" => (Shown::Bool, 8),
            "char" => (Shown::Char, 32),
            "f32" => (Shown::F32, 32),
            "f64" => (Shown::F64, 64),
            _ => integer(ty).map(|(bits, signed)| (Shown::Integer { bits, signed }, bits))?,
        };
        let (builder, pointer) = (self.builder, self.module.pointer(Space::Generic));
        let address = (0..references).fold(address(), |address, _| builder.load(pointer, address));
        let word = |offset: u64| {
            let value = builder.load(builder.int(bits.min(64)), builder.offset(address, offset)).aligned(1);
            builder.resize(value, builder.int(64), false)
        };
        let words: Vec<Value> = (0..u64::from(bits) / 8).step_by(8).map(word).collect();
        let piece = self.capture(&words, shown, style)?;
        self.message.pieces.push(piece);
        Some(())
    }

    /// The word `offset` bytes past `pointer`, in a constant or in a local variable that is written just once.
    fn stored_value(&self, pointer: Value, offset: u64) -> Option<Value> {
        let module = self.module;
        if let Some(data) = module.data(pointer).map(|data| data.at(offset as usize)) {
            return data.pointer().or_else(|| Some(module.int(64).constant(data.u64()?.into())));
        }
        let (variable, start) = module.base_of(pointer);
        let wanted = start.wrapping_add(offset);
        let (mut pending, mut found) = (Vec::from_iter(variable.is(Op::Alloca).then_some(variable)), Vec::new());
        while let Some(address) = pending.pop() {
            let at = module.base_of(address).1;
            for user in address.users() {
                let is_copy = user.callee().is_some_and(|callee| callee.name().starts_with("llvm.memcpy"));
                let escapes =
                    user.is(Op::Call) && !user.callee().is_some_and(|to| to.is_intrinsic() || to.has("noreturn"));
                if escapes || user.is(Op::Phi) || user.is(Op::Select) {
                    return None;
                } else if user.is(Op::Gep) {
                    pending.push(user);
                } else if user.is(Op::Store) && user.operand(1) == address && at == wanted {
                    found.push(Some(user.operand(0)));
                } else if is_copy && user.operand(0) == address && wanted.wrapping_sub(at) < user.operand(2).as_int()? {
                    let source = Some(user.operand(1)).filter(|&source| module.data(source).is_some());
                    found.push(source.and_then(|source| self.stored_value(source, wanted - at)));
                }
            }
        }
        found.dedup();
        if let [only] = found[..] { only } else { None }
    }
}

/// The width of the integer type `name`, and whether it has a sign.
fn integer(name: &str) -> Option<(u32, bool)> {
    let (sign @ ("i" | "u"), width @ ("8" | "16" | "32" | "64" | "128" | "size")) = name.split_at_checked(1)? else {
        return None;
    };
    Some((width.parse().unwrap_or(64), sign == "i"))
}

/// `flags` are those of `fmt::FormattingOptions`: the fill in 21 bits, then one bit for each switch, then the
/// alignment.
fn style(flags: u64, width: Option<u64>, precision: Option<u64>) -> Style {
    let (has, fill) = (|bit: u32| flags >> bit & 1 != 0, char::from_u32(flags as u32 & 0x1f_ffff).unwrap_or(' '));
    let hex = [(25, Notation::LowerHex), (26, Notation::UpperHex)].into_iter().find(|&(bit, _)| has(bit));
    Style {
        notation: hex.map_or(Notation::Display, |(_, notation)| notation),
        plus: has(21),
        alternate: has(23),
        zeros: has(24),
        width: width.unwrap_or(0) as u16,
        precision: precision.filter(|_| has(28)).map(|precision| precision as u16),
        align: [0, 2, 1].get(flags as usize >> 29 & 3).map(|&halves| (fill, halves)),
    }
}
