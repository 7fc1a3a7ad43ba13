//! The names that a function declares, in nested braces.

use std::collections::HashMap;

use super::Place;
use crate::program::{SINK, Slot};
use crate::ptx::{Type, Variable};

#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    /// A 128-bit register also has the next row.
    Register(u32, Type),
    /// A local variable, or a parameter of a call.
    Frame(Slot),
    Symbol(Place),
    /// The number of a basic block.
    Label(u32),
    Targets(&'a [&'a str]),
}

#[derive(Default)]
struct Scope<'a> {
    names: HashMap<&'a str, Binding<'a>>,
    /// Declarations like `%r<9>`, whose members get a row when first used.
    families: HashMap<&'a str, (u32, Type)>,
    /// Where the frame's free space began when this scope opened.
    frame_start: u64,
}

pub(super) struct Scopes<'a> {
    stack: Vec<Scope<'a>>,
    frame_next: u64,
    pub rows: u32,
    pub frame_bytes: u64,
    pub frame_align: u64,
}

impl<'a> Scopes<'a> {
    pub(super) fn new() -> Self {
        Self { stack: vec![Scope::default()], frame_next: 0, rows: SINK + 1, frame_bytes: 0, frame_align: 4 }
    }

    pub(super) fn open(&mut self) {
        self.stack.push(Scope { frame_start: self.frame_next, ..Scope::default() });
    }

    pub(super) fn close(&mut self) {
        self.frame_next = self.stack.pop().map_or(0, |scope| scope.frame_start);
    }

    pub(super) fn bind(&mut self, name: &'a str, binding: Binding<'a>) {
        if let Some(scope) = self.stack.last_mut() {
            scope.names.insert(name, binding);
        }
    }

    pub(super) fn new_row(&mut self, ty: Type) -> u32 {
        let row = self.rows;
        self.rows += ty.bits().div_ceil(64);
        row
    }

    pub(super) fn declare_register(&mut self, variable: &Variable<'a>) {
        if let (Some(count), Some(scope)) = (variable.numbered, self.stack.last_mut()) {
            scope.families.insert(variable.name, (count, variable.ty));
        } else {
            let row = self.new_row(variable.ty);
            self.bind(variable.name, Binding::Register(row, variable.ty));
        }
    }

    /// Finds room for a variable after those in scope.
    pub(super) fn reserve(&mut self, variable: &Variable<'a>) -> Slot {
        let slot = Slot { offset: self.frame_next.next_multiple_of(variable.align.max(4)), bytes: variable.bytes };
        self.frame_next = (slot.offset + slot.bytes).next_multiple_of(4);
        self.frame_bytes = self.frame_bytes.max(self.frame_next);
        self.frame_align = self.frame_align.max(variable.align);
        slot
    }

    pub(super) fn find(&mut self, name: &'a str) -> Option<Binding<'a>> {
        let digits_start = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        for depth in (0..self.stack.len()).rev() {
            let scope = &self.stack[depth];
            if let Some(&binding) = scope.names.get(name) {
                return Some(binding);
            }
            let member = (digits_start..name.len()).find_map(|split| {
                let &(count, ty) = scope.families.get(&name[..split])?;
                (name[split..].parse::<u32>().ok()? < count).then_some(ty)
            });
            if let Some(ty) = member {
                let binding = Binding::Register(self.new_row(ty), ty);
                self.stack[depth].names.insert(name, binding);
                return Some(binding);
            }
        }
        None
    }
}
