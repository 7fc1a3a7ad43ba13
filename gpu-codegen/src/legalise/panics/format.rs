//! Reads a `fmt::Arguments` at build time.
//!
//! Numbers, `bool`, `char` and constant strings are shown, without their formatting options. Any other value is shown
//! as its type's name. The layouts are private to `core`; one that we do not recognise costs only the wording.

use super::message::Writer;
use crate::ir::{Op, Space, Value};
use gpu_model::manifest::Shown;

/// A `fmt::rt::Argument` is the address of a value and the function that shows it.
const ARGUMENT: u64 = 16;

impl Writer<'_> {
    /// Writes the `fmt::Arguments` that a call's `arguments` begin with.
    pub(super) fn arguments(&mut self, arguments: &[Value]) -> Option<()> {
        match *arguments {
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
                    // Flags, width and precision, each if its bit is set.
                    take((fields & 1) * 4 + (fields >> 1 & 1) * 2 + (fields >> 2 & 1) * 2)?;
                    let index = if fields & 8 != 0 { number(take(2)?) } else { next };
                    self.argument(values, index);
                    next = index + 1;
                }
            }
        }
    }

    /// Before Rust 1.93: a slice of strings, a slice of values, and an optional slice of options.
    fn pieces(&mut self, arguments: Value) -> Option<()> {
        let number = |offset| self.stored(arguments, offset)?.as_word();
        let (pieces, count) = (self.module.data(self.stored(arguments, 0)?)?, number(8)?);
        // Options may reorder the values.
        let (values, known) = (self.stored(arguments, 16)?, if number(32)? == 0 { number(24)? } else { 0 });
        for index in 0..count {
            self.text(&pieces.at(index as usize * 16).text()?);
            if index < known {
                self.argument(values, index);
            } else if index + 1 < count {
                self.text("{…}");
            }
        }
        Some(())
    }

    fn argument(&mut self, values: Value, index: u64) {
        let (builder, pointer) = (self.builder, self.module.pointer(Space::Generic));
        let known = self.stored(values, index * ARGUMENT).filter(|value| value.is_constant() || value.is(Op::Alloca));
        let address = || known.unwrap_or_else(|| builder.load(pointer, builder.offset(values, index * ARGUMENT)));
        self.formatted(self.stored(values, index * ARGUMENT + 8), address);
    }

    /// Writes the value at `address`, whose type shows in the name of the function that would format it.
    pub(super) fn formatted(&mut self, formatter: Option<Value>, address: impl FnOnce() -> Value) {
        let path = formatter.filter(|formatter| formatter.is_function()).map(Value::path).unwrap_or_default();
        let ty = path.strip_prefix('<').and_then(|rest| rest.rsplit_once(" as core::fmt::")).map(|(ty, _)| ty);
        let ty = ty.or_else(|| Some(path.split_once(" for ")?.1.split_once('>')?.0));
        self.value(ty.unwrap_or("…"), address);
    }

    pub(super) fn value(&mut self, ty: &str, address: impl FnOnce() -> Value) {
        let referent = ty.trim_start_matches(['&']).trim_start_matches("mut ");
        if self.simple_value(referent, ty.matches('&').count(), address).is_none() {
            let name = referent.split('<').next().and_then(|path| path.rsplit("::").next());
            self.text(&format!("{{{}}}", name.unwrap_or(referent)));
        }
    }

    fn simple_value(&mut self, ty: &str, references: usize, address: impl FnOnce() -> Value) -> Option<()> {
        if ty == "str" {
            let slice = (1..references).try_fold(address(), |pointer, _| self.stored(pointer, 0))?;
            self.text(&self.module.string(self.stored(slice, 0)?, self.stored(slice, 8)?.as_int()?)?);
            return Some(());
        }
        let (shown, bits) = match (ty, ty.split_at_checked(1)?) {
            ("bool", _) => (Shown::Bool, 8),
            ("char", _) => (Shown::Char, 32),
            ("f32", _) => (Shown::F32, 32),
            ("f64", _) => (Shown::F64, 64),
            (_, (sign @ ("i" | "u"), width @ ("8" | "16" | "32" | "64" | "size"))) => {
                (if sign == "i" { Shown::Signed } else { Shown::Unsigned }, width.parse().unwrap_or(64))
            }
            _ => return None,
        };
        let (builder, pointer) = (self.builder, self.module.pointer(Space::Generic));
        let address = (0..references).fold(address(), |address, _| builder.load(pointer, address));
        let value = builder.load(builder.int(bits), address).aligned(1);
        let piece = self.capture(builder.resize(value, builder.int(64), shown == Shown::Signed), shown)?;
        self.message.pieces.push(piece);
        Some(())
    }

    /// The word `offset` bytes past `pointer`, in a constant or in a local variable that is written just once.
    fn stored(&self, pointer: Value, offset: u64) -> Option<Value> {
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
                if user.is(Op::Gep) {
                    pending.push(user);
                } else if user.is(Op::Store) && user.operand(1) == address && at == wanted {
                    found.push(Some(user.operand(0)));
                } else if is_copy && user.operand(0) == address && wanted.wrapping_sub(at) < user.operand(2).as_int()? {
                    let source = Some(user.operand(1)).filter(|&source| module.data(source).is_some());
                    found.push(source.and_then(|source| self.stored(source, wanted - at)));
                }
            }
        }
        found.dedup();
        if let [only] = found[..] { only } else { None }
    }
}
