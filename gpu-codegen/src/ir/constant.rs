//! Reads the constants that rustc's evaluator made: structs of byte strings and pointers.

use super::{Module, Op, Value, bytes};

/// A place in the initial value of an immutable global.
#[derive(Clone, Copy)]
pub(crate) struct Data<'a> {
    module: &'a Module<'a>,
    value: Value,
    offset: u64,
}

impl Module<'_> {
    /// `pointer` as a base and a constant offset in bytes.
    pub(crate) fn base_of(&self, mut pointer: Value) -> (Value, u64) {
        let mut offset = 0u64;
        while let Some(step) = self.constant_gep_offset(pointer) {
            (pointer, offset) = (pointer.operand(0), offset.wrapping_add(step));
        }
        (pointer, offset)
    }

    fn constant_gep_offset(&self, pointer: Value) -> Option<u64> {
        match pointer.op()? {
            Op::SpaceCast => Some(0),
            Op::Gep => {
                let [_, index] = pointer.operands()[..] else { return None };
                Some(self.stride(pointer).wrapping_mul(index.as_signed()?.cast_unsigned()))
            }
            _ => None,
        }
    }

    /// The bytes that one step of a `getelementptr`'s first index covers.
    pub(crate) fn stride(&self, gep: Value) -> u64 {
        self.size_of(super::Type(llvm!(LLVMGetGEPSourceElementType(gep.0))))
    }

    /// What `pointer` points to, if that is known at build time.
    pub(crate) fn data(&self, pointer: Value) -> Option<Data<'_>> {
        let (base, offset) = self.base_of(pointer);
        self.initial_data(Some(base).filter(|base| base.is_variable() && base.is_immutable())?, offset)
    }

    /// What a variable holds at `offset` when the program starts.
    pub(crate) fn initial_data(&self, variable: Value, offset: u64) -> Option<Data<'_>> {
        Some(Data { module: self, value: variable.initialiser()?, offset })
    }

    /// The `str` with this address and length.
    pub(crate) fn string(&self, start: Value, length: u64) -> Option<String> {
        let bytes = if length == 0 { Vec::new() } else { self.data(start)?.bytes(length)? };
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Value {
    /// The number that a constant integer, or a pointer made from one, stands for.
    pub(crate) fn as_word(self) -> Option<u64> {
        match self.op() {
            Some(Op::IntToPtr) => self.operand(0).as_int(),
            _ if self.is_constant() && llvm!(LLVMIsNull(self.0)) != 0 => Some(0),
            _ => self.as_int(),
        }
    }
}

impl<'a> Data<'a> {
    pub(crate) fn at(self, offset: usize) -> Data<'a> {
        Data { offset: self.offset + offset as u64, ..self }
    }

    /// The innermost constant that covers this place, and the offset within it.
    fn leaf(self) -> Option<Data<'a>> {
        if llvm!(LLVMIsAConstantStruct(self.value.0)).is_null() {
            return (self.offset < self.module.size_of(self.value.ty())).then_some(self);
        }
        let (layout, ty) = (self.module.layout(), self.value.ty().0);
        let index = llvm!(LLVMElementAtOffset(layout, ty, self.offset));
        let offset = self.offset - llvm!(LLVMOffsetOfElement(layout, ty, index));
        Data { value: self.value.operand(index as usize), offset, ..self }.leaf()
    }

    /// The next `length` bytes, unless they hold a real pointer. Padding reads as zero.
    pub(crate) fn bytes(self, length: u64) -> Option<Vec<u8>> {
        let (mut all, length) = (Vec::new(), length as usize);
        while all.len() < length {
            let Data { value, offset, module } = self.at(all.len()).leaf()?;
            let wanted = (length - all.len()).min((module.size_of(value.ty()) - offset) as usize);
            let range = offset as usize..offset as usize + wanted;
            if !llvm!(LLVMIsAConstantDataArray(value.0)).is_null() {
                let mut count = 0;
                all.extend_from_slice(bytes(llvm!(LLVMGetAsString(value.0, &mut count)), count).get(range)?);
            } else if value.is_undefined() || value.as_word()? == 0 {
                all.resize(all.len() + wanted, 0);
            } else {
                all.extend_from_slice(value.as_word()?.to_le_bytes().get(range)?);
            }
        }
        Some(all)
    }

    /// An unsigned integer of `size` bytes.
    pub(crate) fn number(self, size: u64) -> Option<u128> {
        Some(self.bytes(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte)))
    }

    pub(crate) fn u32(self) -> Option<u32> {
        Some(self.number(4)? as u32)
    }

    pub(crate) fn u64(self) -> Option<u64> {
        Some(self.number(8)? as u64)
    }

    pub(crate) fn pointer(self) -> Option<Value> {
        self.leaf().filter(|leaf| leaf.offset == 0 && leaf.value.ty().is_pointer()).map(|leaf| leaf.value)
    }

    /// A string given by an address and then a length.
    pub(crate) fn text(self) -> Option<String> {
        match self.at(8).u64()? {
            0 => Some(String::new()),
            length => self.module.string(self.pointer()?, length),
        }
    }
}
