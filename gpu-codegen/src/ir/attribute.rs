//! The attributes of functions and calls.

use super::{Type, Value, text};
use inkwell::llvm_sys::prelude::LLVMAttributeRef;

const RANGE: &str = "warploom-range";

/// What an attribute describes.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Function,
    Result,
    Parameter(usize),
}

impl Slot {
    fn index(self) -> u32 {
        match self {
            Slot::Function => u32::MAX,
            Slot::Result => 0,
            Slot::Parameter(index) => index as u32 + 1,
        }
    }
}

/// Zero for a name that LLVM has no number for, which makes it a string attribute.
fn kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// Each is for a function or a call.
impl Value {
    pub(crate) fn add_flags(self, slot: Slot, names: &[&str]) {
        names.iter().for_each(|name| self.add_number(slot, name, 0));
    }

    pub(crate) fn add_number(self, slot: Slot, name: &str, value: u64) {
        self.attach(slot, llvm!(LLVMCreateEnumAttribute(self.context(), kind(name), value)));
    }

    pub(crate) fn add_type(self, slot: Slot, name: &str, ty: Type) {
        self.attach(slot, llvm!(LLVMCreateTypeAttribute(self.context(), kind(name), ty.0)));
    }

    pub(crate) fn add_text(self, slot: Slot, key: &str, value: &str) {
        let (keys, values) = (key.len() as u32, value.len() as u32);
        let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
        self.attach(slot, llvm!(LLVMCreateStringAttribute(self.context(), key, keys, value, values)));
    }

    /// Promises that an integer of `bits` bits is at least `start` and below `end`.
    pub(crate) fn add_range(self, slot: Slot, bits: u32, start: u64, end: u64) {
        self.attach(slot, llvm!(LLVMCreateConstantRangeAttribute(self.context(), kind("range"), bits, &start, &end)));
        // LLVM's C interface cannot read one back.
        self.add_text(slot, RANGE, &format!("{start} {end}"));
    }

    /// What `add_range` promised.
    pub(crate) fn range(self, slot: Slot) -> Option<std::ops::Range<u64>> {
        let text = self.text_at(slot, RANGE)?;
        let (start, end) = text.split_once(' ')?;
        Some(start.parse().ok()?..end.parse().ok()?)
    }

    pub(crate) fn is_pure(self) -> bool {
        self.number(Slot::Function, "memory") == Some(0)
    }

    /// For an argument: whether its function gives it the attribute `name`.
    pub(crate) fn is_marked(self, name: &str) -> bool {
        !self.parameter_of().find(self.parameter_slot(), name).is_null()
    }

    /// For an argument.
    pub(crate) fn parameter_slot(self) -> Slot {
        Slot::Parameter(self.parameter_of().parameters().iter().take_while(|&&each| each != self).count())
    }

    /// Says that it touches no memory.
    pub(crate) fn touches_nothing(self) {
        self.add_number(Slot::Function, "memory", 0);
    }

    /// Says that it has effects, but on no memory that the module can reach.
    pub(crate) fn touches_only_hidden_state(self) {
        const INACCESSIBLE_READ_WRITE: u64 = 0b11 << 2;
        self.add_number(Slot::Function, "memory", INACCESSIBLE_READ_WRITE);
    }

    /// Looks at this function or call alone, and not at a call's callee.
    pub(crate) fn has(self, name: &str) -> bool {
        !self.find(Slot::Function, name).is_null()
    }

    pub(crate) fn number(self, slot: Slot, name: &str) -> Option<u64> {
        let attribute = self.find(slot, name);
        (!attribute.is_null()).then(|| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    pub(crate) fn text(self, key: &str) -> Option<String> {
        self.text_at(Slot::Function, key)
    }

    pub(crate) fn text_at(self, slot: Slot, key: &str) -> Option<String> {
        let (attribute, mut length) = (self.find(slot, key), 0);
        (!attribute.is_null())
            .then(|| text(llvm!(LLVMGetStringAttributeValue(attribute, &mut length)), length as usize))
    }

    pub(crate) fn remove(self, name: &str) {
        let (at, key, length) = (Slot::Function.index(), name.as_ptr().cast(), name.len() as u32);
        match (self.is_function(), kind(name)) {
            (true, 0) => llvm!(LLVMRemoveStringAttributeAtIndex(self.0, at, key, length)),
            (true, kind) => llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, at, kind)),
            (false, 0) => llvm!(LLVMRemoveCallSiteStringAttribute(self.0, at, key, length)),
            (false, kind) => llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, at, kind)),
        }
    }

    /// Adds every attribute of `from`, and of its result and parameters.
    pub(crate) fn copy_attributes(self, from: Value) {
        let count = if from.is_function() { from.parameters() } else { from.arguments() }.len();
        for slot in [Slot::Function, Slot::Result].into_iter().chain((0..count).map(Slot::Parameter)) {
            from.all(slot).into_iter().for_each(|attribute| self.attach(slot, attribute));
        }
    }

    fn all(self, slot: Slot) -> Vec<LLVMAttributeRef> {
        let (at, none) = (slot.index(), std::ptr::null_mut());
        let mut all;
        if self.is_function() {
            all = vec![none; llvm!(LLVMGetAttributeCountAtIndex(self.0, at)) as usize];
            llvm!(LLVMGetAttributesAtIndex(self.0, at, all.as_mut_ptr()));
        } else {
            all = vec![none; llvm!(LLVMGetCallSiteAttributeCount(self.0, at)) as usize];
            llvm!(LLVMGetCallSiteAttributes(self.0, at, all.as_mut_ptr()));
        }
        all
    }

    fn find(self, slot: Slot, name: &str) -> LLVMAttributeRef {
        let (at, key, length) = (slot.index(), name.as_ptr().cast(), name.len() as u32);
        match (self.is_function(), kind(name)) {
            (true, 0) => llvm!(LLVMGetStringAttributeAtIndex(self.0, at, key, length)),
            (true, kind) => llvm!(LLVMGetEnumAttributeAtIndex(self.0, at, kind)),
            (false, 0) => llvm!(LLVMGetCallSiteStringAttribute(self.0, at, key, length)),
            (false, kind) => llvm!(LLVMGetCallSiteEnumAttribute(self.0, at, kind)),
        }
    }

    fn attach(self, slot: Slot, attribute: LLVMAttributeRef) {
        if self.is_function() {
            llvm!(LLVMAddAttributeAtIndex(self.0, slot.index(), attribute));
        } else {
            llvm!(LLVMAddCallSiteAttribute(self.0, slot.index(), attribute));
        }
    }
}
