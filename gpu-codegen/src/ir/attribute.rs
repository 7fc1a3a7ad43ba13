//! The attributes of functions and calls.

use super::{Type, Value, text};
use inkwell::llvm_sys::prelude::LLVMAttributeRef;

const RANGE: &str = "warploom-range";

/// What an attribute describes.
#[derive(Clone, Copy)]
pub(crate) enum AttributeIndex {
    Function,
    Result,
    Parameter(usize),
}

impl AttributeIndex {
    fn raw(self) -> u32 {
        match self {
            AttributeIndex::Function => u32::MAX,
            AttributeIndex::Result => 0,
            AttributeIndex::Parameter(index) => index as u32 + 1,
        }
    }
}

/// Zero for a name that LLVM has no number for, which makes it a string attribute.
fn kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// Each is for a function or a call.
impl Value {
    pub(crate) fn add_flags(self, position: AttributeIndex, names: &[&str]) {
        names.iter().for_each(|name| self.add_number(position, name, 0));
    }

    pub(crate) fn add_number(self, position: AttributeIndex, name: &str, value: u64) {
        self.attach(position, llvm!(LLVMCreateEnumAttribute(self.context(), kind(name), value)));
    }

    pub(crate) fn add_type(self, position: AttributeIndex, name: &str, ty: Type) {
        self.attach(position, llvm!(LLVMCreateTypeAttribute(self.context(), kind(name), ty.0)));
    }

    pub(crate) fn add_text(self, position: AttributeIndex, key: &str, value: &str) {
        let (key_length, value_length) = (key.len() as u32, value.len() as u32);
        let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
        self.attach(position, llvm!(LLVMCreateStringAttribute(self.context(), key, key_length, value, value_length)));
    }

    /// Declares that an integer of `bits` bits is at least `start` and below `end`.
    pub(crate) fn add_range(self, position: AttributeIndex, bits: u32, start: u64, end: u64) {
        self.attach(
            position,
            llvm!(LLVMCreateConstantRangeAttribute(self.context(), kind("range"), bits, &start, &end)),
        );
        // LLVM's C interface cannot read one back.
        self.add_text(position, RANGE, &format!("{start} {end}"));
    }

    /// The range that `add_range` declared.
    pub(crate) fn range(self, position: AttributeIndex) -> Option<std::ops::Range<u64>> {
        let text = self.text_at(position, RANGE)?;
        let (start, end) = text.split_once(' ')?;
        Some(start.parse().ok()?..end.parse().ok()?)
    }

    pub(crate) fn is_pure(self) -> bool {
        self.number(AttributeIndex::Function, "memory") == Some(0)
    }

    /// For an argument: whether its function gives it the attribute `name`.
    pub(crate) fn has_parameter_attribute(self, name: &str) -> bool {
        !self.parameter_of().find(self.attribute_index(), name).is_null()
    }

    /// For an argument.
    pub(crate) fn attribute_index(self) -> AttributeIndex {
        AttributeIndex::Parameter(self.parameter_of().parameters().iter().take_while(|&&each| each != self).count())
    }

    /// Adds `memory(none)`.
    pub(crate) fn set_memory_none(self) {
        self.add_number(AttributeIndex::Function, "memory", 0);
    }

    /// Adds `memory(inaccessiblemem: readwrite)`: it has side effects, but on no memory that the module can reach.
    pub(crate) fn set_inaccessible_memory_only(self) {
        const INACCESSIBLE_READ_WRITE: u64 = 0b11 << 2;
        self.add_number(AttributeIndex::Function, "memory", INACCESSIBLE_READ_WRITE);
    }

    /// Looks at this function or call alone, and not at a call's callee.
    pub(crate) fn has(self, name: &str) -> bool {
        !self.find(AttributeIndex::Function, name).is_null()
    }

    pub(crate) fn number(self, position: AttributeIndex, name: &str) -> Option<u64> {
        let attribute = self.find(position, name);
        (!attribute.is_null()).then(|| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    pub(crate) fn text(self, key: &str) -> Option<String> {
        self.text_at(AttributeIndex::Function, key)
    }

    pub(crate) fn text_at(self, position: AttributeIndex, key: &str) -> Option<String> {
        let (attribute, mut length) = (self.find(position, key), 0);
        (!attribute.is_null())
            .then(|| text(llvm!(LLVMGetStringAttributeValue(attribute, &mut length)), length as usize))
    }

    pub(crate) fn remove(self, name: &str) {
        self.remove_at(AttributeIndex::Function, name);
    }

    pub(crate) fn remove_at(self, position: AttributeIndex, name: &str) {
        let (at, key, length) = (position.raw(), name.as_ptr().cast(), name.len() as u32);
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
        for position in [AttributeIndex::Function, AttributeIndex::Result]
            .into_iter()
            .chain((0..count).map(AttributeIndex::Parameter))
        {
            from.all(position).into_iter().for_each(|attribute| self.attach(position, attribute));
        }
    }

    fn all(self, position: AttributeIndex) -> Vec<LLVMAttributeRef> {
        let (at, none) = (position.raw(), std::ptr::null_mut());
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

    fn find(self, position: AttributeIndex, name: &str) -> LLVMAttributeRef {
        let (at, key, length) = (position.raw(), name.as_ptr().cast(), name.len() as u32);
        match (self.is_function(), kind(name)) {
            (true, 0) => llvm!(LLVMGetStringAttributeAtIndex(self.0, at, key, length)),
            (true, kind) => llvm!(LLVMGetEnumAttributeAtIndex(self.0, at, kind)),
            (false, 0) => llvm!(LLVMGetCallSiteStringAttribute(self.0, at, key, length)),
            (false, kind) => llvm!(LLVMGetCallSiteEnumAttribute(self.0, at, kind)),
        }
    }

    fn attach(self, position: AttributeIndex, attribute: LLVMAttributeRef) {
        if self.is_function() {
            llvm!(LLVMAddAttributeAtIndex(self.0, position.raw(), attribute));
        } else {
            llvm!(LLVMAddCallSiteAttribute(self.0, position.raw(), attribute));
        }
    }
}
