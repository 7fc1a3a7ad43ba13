//! What every value has: a type, a name, operands and users.

use super::{Type, list, text};
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMValueRef};

/// An instruction, argument, constant, function or global variable.
///
/// The order is by address, so nothing that is emitted may depend on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct Value(pub(super) LLVMValueRef);

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    pub(super) fn context(self) -> LLVMContextRef {
        self.ty().context()
    }

    /// For hashing. It differs from run to run.
    pub(crate) fn address(self) -> u64 {
        self.0.addr() as u64
    }

    pub(crate) fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub(crate) fn name(self) -> String {
        let mut length = 0;
        text(llvm!(LLVMGetValueName2(self.0, &mut length)), length)
    }

    pub(crate) fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// For an instruction or a constant.
    pub(crate) fn operand(self, index: usize) -> Value {
        Value(llvm!(LLVMGetOperand(self.0, index as u32)))
    }

    /// For an instruction or a constant.
    pub(crate) fn operands(self) -> Vec<Value> {
        (0..llvm!(LLVMGetNumOperands(self.0)) as usize).map(|index| self.operand(index)).collect()
    }

    /// For an instruction.
    pub(crate) fn set_operand(self, index: usize, value: Value) {
        llvm!(LLVMSetOperand(self.0, index as u32, value.0));
    }

    /// One entry for each use. Not for plain constants, whose uses LLVM does not track.
    pub(crate) fn users(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstUse(self.0)), |use_| llvm!(LLVMGetNextUse(use_)), |use_| Value(llvm!(LLVMGetUser(use_))))
    }

    pub(crate) fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub(crate) fn replace_uses(self, with: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, with.0));
    }

    pub(crate) fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub(crate) fn is_poison(self) -> bool {
        llvm!(LLVMIsPoison(self.0)) != 0
    }

    /// Whether it is `undef` or `poison`.
    pub(crate) fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    pub(crate) fn is_instruction(self) -> bool {
        !llvm!(LLVMIsAInstruction(self.0)).is_null()
    }

    pub(crate) fn is_argument(self) -> bool {
        !llvm!(LLVMIsAArgument(self.0)).is_null()
    }

    /// The function that an argument belongs to.
    pub(crate) fn parameter_of(self) -> Value {
        Value(llvm!(LLVMGetParamParent(self.0)))
    }

    pub(crate) fn is_function(self) -> bool {
        !llvm!(LLVMIsAFunction(self.0)).is_null()
    }

    pub(crate) fn is_variable(self) -> bool {
        !llvm!(LLVMIsAGlobalVariable(self.0)).is_null()
    }

    /// The value of an integer constant of up to 64 bits, zero-extended.
    pub(crate) fn as_int(self) -> Option<u64> {
        let fits = !llvm!(LLVMIsAConstantInt(self.0)).is_null() && self.ty().int_bits()? <= 64;
        fits.then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// The value of an integer constant of up to 64 bits, sign-extended.
    pub(crate) fn as_signed(self) -> Option<i64> {
        self.as_int().map(|_| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// For a memory access, an `alloca` or a global.
    pub(crate) fn align(self) -> u64 {
        llvm!(LLVMGetAlignment(self.0)).into()
    }

    /// For a memory access, an `alloca` or a global.
    pub(crate) fn aligned(self, align: u64) -> Value {
        llvm!(LLVMSetAlignment(self.0, align as u32));
        self
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(super::owned_text(llvm!(LLVMPrintValueToString(self.0))).trim())
    }
}
