//! Translates x86-64 instructions into IR, for the assembly that crates use where no portable code is left to choose.
//!
//! ```text
//! test al, al                 =>   %zero = icmp eq i8 %al, 0
//! cmovnz rcx, rdx                  %rcx = select i1 %zero, i64 %rcx, i64 %rdx
//! ```
//!
//! It knows the common integer instructions, and those of SSE2 on integers, which every x86-64 CPU has. Each register
//! and flag is a local variable, which LLVM promotes. Whatever it does not know is `None`, and the caller then discards
//! the function that it was writing.

mod integer;
mod syntax;
mod vector;

pub(crate) use syntax::{Instruction, Operand, Register};

use crate::ir::{Block, Builder, Module, Op, Space, Type, Value};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use syntax::Memory;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Flag {
    Carry,
    Zero,
    Sign,
    Overflow,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Integer(u32),
    Vector(u32),
    Flag(Flag),
}

/// Writes the body of one function.
pub(crate) struct Translator<'a> {
    module: &'a Module<'a>,
    /// Where the next instruction goes.
    pub(crate) builder: Builder,
    /// Holds the variables, and jumps to the first instruction.
    entry: Block,
    cells: RefCell<FxHashMap<Cell, Value>>,
    /// The address that the next instruction's operand relative to `rip` stands for.
    pub(crate) relocated: Option<Value>,
}

impl<'a> Translator<'a> {
    pub(crate) fn new(module: &'a Module<'a>, function: Value) -> Self {
        let (entry, first) = (function.append_block(), function.append_block());
        Builder::at_end(entry).jump(first);
        Translator { module, builder: Builder::at_end(first), entry, cells: RefCell::default(), relocated: None }
    }

    /// Any instruction but a jump or a return.
    pub(crate) fn translate(&self, instruction: &Instruction) -> Option<()> {
        if instruction.operands.iter().any(Operand::is_vector) {
            self.vector(instruction)
        } else {
            self.integer(instruction)
        }
    }

    /// A local variable, as aligned as a stack.
    pub(crate) fn local(&self, ty: Type) -> Value {
        Builder::before(self.entry.terminator()).alloca(ty).aligned(16)
    }

    fn type_of(&self, cell: Cell) -> Type {
        match cell {
            Cell::Integer(_) => self.module.int(64),
            Cell::Vector(_) => self.module.int(32).vector(4),
            Cell::Flag(_) => self.module.int(1),
        }
    }

    /// What nothing has written is undefined on the CPU, so zero will do.
    fn variable(&self, cell: Cell) -> Value {
        *self.cells.borrow_mut().entry(cell).or_insert_with(|| {
            let variable = self.local(self.type_of(cell));
            Builder::before(self.entry.terminator()).store(self.type_of(cell).zero(), variable);
            variable
        })
    }

    fn get(&self, cell: Cell) -> Value {
        self.builder.load(self.type_of(cell), self.variable(cell))
    }

    fn set(&self, cell: Cell, value: Value) {
        self.builder.store(self.builder.cast(Op::BitCast, value, self.type_of(cell)), self.variable(cell));
    }

    /// Puts a number, a pointer or a vector of 128 bits in the low bits of `register`.
    pub(crate) fn pass_in(&self, register: Register, value: Value) -> Option<()> {
        match (register.is_vector(), value.ty().bits().unwrap_or(64)) {
            (false, ..=64) => self.set(Cell::Integer(register.number), self.builder.to_word(value)),
            (true, ..=64) => self.set_lanes(&Operand::Register(register), &[self.builder.to_word(value)])?,
            (true, 128) => self.set(Cell::Vector(register.number), value),
            _ => return None,
        }
        Some(())
    }

    /// The inverse of `pass_in`.
    pub(crate) fn pass_out(&self, register: Register, ty: Type) -> Option<Value> {
        Some(match (register.is_vector(), ty.bits().unwrap_or(64)) {
            (false, ..=64) => self.builder.word_as(self.get(Cell::Integer(register.number)), ty),
            (true, ..=64) => self.builder.word_as(self.lanes(&Operand::Register(register), 64)?[0], ty),
            (true, 128) => self.builder.cast(Op::BitCast, self.get(Cell::Vector(register.number)), ty),
            _ => return None,
        })
    }

    fn number(&self, bits: u32, value: i64) -> Value {
        self.module.int(bits).constant(i128::from(value).cast_unsigned() & u128::MAX >> (128 - bits))
    }

    fn address(&self, Memory { terms, displacement, is_relative, .. }: &Memory) -> Option<Value> {
        let start = if *is_relative { self.builder.to_word(self.relocated?) } else { self.number(64, *displacement) };
        terms.iter().try_fold(start, |sum, &(register, scale)| {
            let term = self.read(&Operand::Register(register), 64)?;
            Some(self.builder.binary(Op::Add, sum, self.builder.binary(Op::Mul, term, self.number(64, scale))))
        })
    }

    fn pointer(&self, memory: &Memory) -> Option<Value> {
        Some(self.builder.cast(Op::IntToPtr, self.address(memory)?, self.module.pointer(Space::Generic)))
    }

    /// An integer operand that has `bits`, or no size of its own.
    fn read(&self, operand: &Operand, bits: u32) -> Option<Value> {
        let ty = self.module.int(bits);
        match operand {
            _ if bits > 64 || operand.bits().is_some_and(|own| own != bits) => None,
            Operand::Register(register) => {
                Some(self.builder.resize(self.get(Cell::Integer(register.number)), ty, false))
            }
            Operand::Immediate(value) => Some(self.number(bits, *value)),
            Operand::Memory(memory) => Some(self.builder.load(ty, self.pointer(memory)?).aligned(1)),
        }
    }

    fn write(&self, operand: &Operand, value: Value) -> Option<()> {
        let (builder, bits) = (&self.builder, value.ty().int_bits()?);
        match operand {
            Operand::Register(register) if register.bits == bits => {
                // Writing 32 bits clears the rest, and writing fewer keeps it.
                let (cell, kept) = (Cell::Integer(register.number), if bits < 32 { -1 << bits } else { 0 });
                let kept = builder.binary(Op::And, self.get(cell), self.number(64, kept));
                self.set(cell, builder.binary(Op::Or, kept, builder.to_word(value)));
            }
            Operand::Memory(memory) => _ = builder.store(value, self.pointer(memory)?).aligned(1),
            _ => return None,
        }
        Some(())
    }
}
