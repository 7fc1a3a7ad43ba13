//! Jumps, calls and the ways in which a thread ends.

use super::function::{Decoded, Decoder, malformed, unsupported};
use super::scope::Binding;
use crate::program::{Op, Slot};
use crate::ptx::{Operand, Type};

impl<'a> Decoder<'a, '_> {
    pub(super) fn control(&mut self, name: &str) -> Decoded {
        self.modifiers.take("uni");
        match name {
            "bra" => {
                let [Operand::Name(label, 0)] = self.exactly()? else { return malformed("expected a label") };
                let (target, next) = (self.label(label)?, self.new_block());
                let op = if self.guard.is_some() { Op::Branch([target, next]) } else { Op::Jump(target) };
                self.end_block(op, &[], next);
            }
            "brx" => self.switch()?,
            "call" => self.call()?,
            "nanosleep" => {
                self.modifiers.require(&["u32"])?;
                let [duration] = self.exactly()?;
                let duration = self.input(duration, Type::U32)?;
                self.emit(Op::Sleep, &[], &[duration]);
            }
            _ => {
                let [] = self.exactly()?;
                let op = match name {
                    "ret" => Op::Return,
                    "exit" => Op::Exit,
                    _ => Op::Trap,
                };
                if self.guard.is_some() {
                    self.emit(op, &[], &[]);
                } else {
                    let unreachable = self.new_block();
                    self.end_block(op, &[], unreachable);
                }
            }
        }
        Ok(())
    }

    fn label(&mut self, name: &'a str) -> Decoded<u32> {
        match self.scopes.find(name) {
            Some(Binding::Label(block)) => Ok(block),
            _ => malformed(format!("`{name}` is not a label")),
        }
    }

    fn switch(&mut self) -> Decoded {
        self.modifiers.require(&["idx"])?;
        let [index, Operand::Name(list, 0)] = self.exactly()? else { return malformed("expected a list of targets") };
        let Some(Binding::Targets(labels @ [_, ..])) = self.scopes.find(list) else {
            return malformed(format!("`{list}` is not a list of targets"));
        };
        let targets = labels.iter().map(|label| self.label(label)).collect::<Decoded<_>>()?;
        let (index, next) = (self.input(index, Type::U32)?, self.new_block());
        if self.guard.is_some() {
            let taken = self.new_block();
            self.end_block(Op::Branch([taken, next]), &[], taken);
            self.guard = None;
        }
        self.end_block(Op::Switch(targets), &[index], next);
        Ok(())
    }

    /// `call (results), function, (arguments), prototype`, where only the function must be there.
    fn call(&mut self) -> Decoded {
        let (results, rest) = match self.operands {
            [Operand::List(results), rest @ ..] => (results.as_slice(), rest),
            rest => (&[][..], rest),
        };
        let (function, name, arguments) = match rest {
            [function @ Operand::Name(name, 0), Operand::List(arguments), ..] => (function, name, arguments.as_slice()),
            [function @ Operand::Name(name, 0), ..] => (function, name, &[][..]),
            _ => return malformed("expected a function"),
        };
        if self.binding(name).is_none() {
            return unsupported(format!("the module does not define `{name}`"));
        }
        let function = self.input(function, Type::U64)?;
        let op = Op::Call { arguments: self.slots(arguments)?, results: self.slots(results)? };
        self.emit(op, &[], &[function]);
        Ok(())
    }

    fn slots(&mut self, operands: &[Operand<'a>]) -> Decoded<Box<[Slot]>> {
        let slot = |operand: &Operand<'a>| match *operand {
            Operand::Name(name, 0) => match self.scopes.find(name) {
                Some(Binding::Frame(slot)) => Ok(slot),
                _ => unsupported(format!("`{name}` must be a `.param` variable")),
            },
            _ => unsupported("arguments must be `.param` variables"),
        };
        operands.iter().map(slot).collect()
    }
}
