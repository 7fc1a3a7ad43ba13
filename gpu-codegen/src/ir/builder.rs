//! Makes instructions.

use super::{AttributeIndex, Block, Compare, Op, Ordering, Rmw, Space, Type, Value};
use inkwell::llvm_sys::prelude::{LLVMBuilderRef, LLVMContextRef};
use inkwell::llvm_sys::{LLVMInlineAsmDialect, LLVMRealPredicate};
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();
const RELAXED: Ordering = Ordering::LLVMAtomicOrderingMonotonic;

pub(crate) struct Builder {
    raw: LLVMBuilderRef,
    context: LLVMContextRef,
}

/// Inline PTX.
pub(crate) struct Asm<'a> {
    pub(crate) template: &'a str,
    pub(crate) constraints: &'a str,
    pub(crate) result: Type,
    /// Whether it has side effects, and so must stay when its results are unused.
    pub(crate) effects: bool,
}

impl Asm<'_> {
    /// The attribute that tells our PTX from the host's assembly.
    pub(crate) const OURS: &'static str = "warploom-ptx";
}

impl Builder {
    /// Inserts before `instruction`, with its source line.
    pub(crate) fn before(instruction: Value) -> Builder {
        let builder = Builder::new(instruction.context());
        llvm!(LLVMPositionBuilderBefore(builder.raw, instruction.0));
        builder.on_line_of(instruction)
    }

    pub(crate) fn at_end(block: Block) -> Builder {
        let builder = Builder::new(block.function().context());
        llvm!(LLVMPositionBuilderAtEnd(builder.raw, block.0));
        builder
    }

    fn new(context: LLVMContextRef) -> Builder {
        Builder { raw: llvm!(LLVMCreateBuilderInContext(context)), context }
    }

    pub(crate) fn on_line_of(self, instruction: Value) -> Builder {
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, llvm!(LLVMInstructionGetDebugLoc(instruction.0))));
        self
    }

    /// Moves `instruction` here. It keeps its name and its line.
    pub(crate) fn take(&self, instruction: Value) {
        let (name, line) = (instruction.name(), llvm!(LLVMInstructionGetDebugLoc(instruction.0)));
        llvm!(LLVMInstructionRemoveFromParent(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.raw, instruction.0));
        llvm!(LLVMInstructionSetDebugLoc(instruction.0, line));
        instruction.set_name(&name);
    }

    /// Puts a copy of `instruction` here, with its line, and with `operands` in place of its first ones.
    pub(crate) fn duplicate(&self, instruction: Value, operands: &[Value]) -> Value {
        let copy = Value(llvm!(LLVMInstructionClone(instruction.0)));
        operands.iter().enumerate().for_each(|(index, &operand)| copy.set_operand(index, operand));
        llvm!(LLVMInsertIntoBuilder(self.raw, copy.0));
        llvm!(LLVMInstructionSetDebugLoc(copy.0, llvm!(LLVMInstructionGetDebugLoc(instruction.0))));
        copy
    }

    pub(crate) fn int(&self, bits: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub(crate) fn void(&self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.context)))
    }

    pub(crate) fn binary(&self, op: Op, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildBinOp(self.raw, op.raw(), left.0, right.0, UNNAMED)))
    }

    pub(crate) fn cast(&self, op: Op, value: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildCast(self.raw, op.raw(), value.0, to.0, UNNAMED)))
    }

    /// Truncates or extends an integer.
    pub(crate) fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(llvm!(LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), UNNAMED)))
    }

    pub(crate) fn to_space(&self, pointer: Value, space: Space) -> Value {
        self.cast(Op::SpaceCast, pointer, Type(llvm!(LLVMPointerTypeInContext(self.context, space as u32))))
    }

    /// A number, a short vector or a pointer as the low bits of an `i64`.
    pub(crate) fn to_word(&self, value: Value) -> Value {
        match value.ty().bits() {
            Some(bits) => self.resize(self.cast(Op::BitCast, value, self.int(bits)), self.int(64), false),
            None => self.cast(Op::PtrToInt, self.to_space(value, Space::Generic), self.int(64)),
        }
    }

    /// The inverse of `to_word`.
    pub(crate) fn word_as(&self, word: Value, ty: Type) -> Value {
        let generic = Type(llvm!(LLVMPointerTypeInContext(self.context, 0)));
        match ty.bits() {
            Some(bits) => self.cast(Op::BitCast, self.resize(word, self.int(bits), false), ty),
            None => self.cast(Op::SpaceCast, self.cast(Op::IntToPtr, word, generic), ty),
        }
    }

    pub(crate) fn compare(&self, predicate: Compare, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildICmp(self.raw, predicate.raw(), left.0, right.0, UNNAMED)))
    }

    pub(crate) fn compare_floats(&self, predicate: LLVMRealPredicate, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildFCmp(self.raw, predicate, left.0, right.0, UNNAMED)))
    }

    pub(crate) fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(llvm!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    pub(crate) fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    pub(crate) fn phi(&self, ty: Type) -> Value {
        Value(llvm!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)))
    }

    pub(crate) fn field(&self, aggregate: Value, index: usize) -> Value {
        Value(llvm!(LLVMBuildExtractValue(self.raw, aggregate.0, index as u32, UNNAMED)))
    }

    pub(crate) fn with_field(&self, aggregate: Value, index: usize, value: Value) -> Value {
        Value(llvm!(LLVMBuildInsertValue(self.raw, aggregate.0, value.0, index as u32, UNNAMED)))
    }

    pub(crate) fn lane(&self, vector: Value, index: u32) -> Value {
        Value(llvm!(LLVMBuildExtractElement(self.raw, vector.0, self.int(32).constant(index.into()).0, UNNAMED)))
    }

    pub(crate) fn with_lane(&self, vector: Value, index: u32, value: Value) -> Value {
        let index = self.int(32).constant(index.into());
        Value(llvm!(LLVMBuildInsertElement(self.raw, vector.0, value.0, index.0, UNNAMED)))
    }

    pub(crate) fn lanes(&self, vector: Value) -> Vec<Value> {
        (0..vector.ty().lanes().unwrap_or(1)).map(|index| self.lane(vector, index)).collect()
    }

    /// `vector`, with `lanes` in place of its first ones.
    pub(crate) fn with_lanes(&self, vector: Value, lanes: &[Value]) -> Value {
        (0..).zip(lanes).fold(vector, |whole, (index, &lane)| self.with_lane(whole, index, lane))
    }

    pub(crate) fn alloca(&self, ty: Type) -> Value {
        Value(llvm!(LLVMBuildAlloca(self.raw, ty.0, UNNAMED)))
    }

    /// `pointer` plus a constant number of bytes, with `inbounds`.
    pub(crate) fn offset(&self, pointer: Value, bytes: u64) -> Value {
        self.advance(pointer, self.int(64).constant(bytes.into()))
    }

    /// `pointer` plus a number of bytes, with `inbounds`.
    pub(crate) fn advance(&self, pointer: Value, bytes: Value) -> Value {
        self.element(self.int(8), pointer, bytes)
    }

    /// The address of an element of the array at `start`, with `inbounds`.
    pub(crate) fn element(&self, ty: Type, start: Value, mut index: Value) -> Value {
        Value(llvm!(LLVMBuildInBoundsGEP2(self.raw, ty.0, start.0, &mut index.0, 1, UNNAMED)))
    }

    /// `pointer` plus a number of bytes, without `inbounds`.
    pub(crate) fn displace(&self, pointer: Value, mut bytes: Value) -> Value {
        Value(llvm!(LLVMBuildGEP2(self.raw, self.int(8).0, pointer.0, &mut bytes.0, 1, UNNAMED)))
    }

    /// The `getelementptr` `gep`, with `start` as its base.
    pub(crate) fn rebase(&self, gep: Value, start: Value) -> Value {
        let (ty, mut indices) = (llvm!(LLVMGetGEPSourceElementType(gep.0)), gep.operands().split_off(1));
        Value(llvm!(LLVMBuildGEP2(self.raw, ty, start.0, indices.as_mut_ptr().cast(), indices.len() as u32, UNNAMED)))
    }

    pub(crate) fn load(&self, ty: Type, from: Value) -> Value {
        Value(llvm!(LLVMBuildLoad2(self.raw, ty.0, from.0, UNNAMED)))
    }

    pub(crate) fn store(&self, value: Value, to: Value) -> Value {
        Value(llvm!(LLVMBuildStore(self.raw, value.0, to.0)))
    }

    /// A `memcpy` between two addresses that have `align`.
    pub(crate) fn copy(&self, to: Value, from: Value, bytes: u64, align: u64) {
        llvm!(LLVMBuildMemCpy(
            self.raw,
            to.0,
            align as u32,
            from.0,
            align as u32,
            self.int(64).constant(bytes.into()).0
        ));
    }

    pub(crate) fn rmw(&self, op: Rmw, at: Value, value: Value) -> Value {
        Value(llvm!(LLVMBuildAtomicRMW(self.raw, op.raw(), at.0, value.0, RELAXED, 0)))
    }

    pub(crate) fn compare_exchange(&self, at: Value, expected: Value, new: Value) -> Value {
        Value(llvm!(LLVMBuildAtomicCmpXchg(self.raw, at.0, expected.0, new.0, RELAXED, RELAXED, 0)))
    }

    pub(crate) fn fence(&self, ordering: Ordering, scope: &str) {
        Value(llvm!(LLVMBuildFence(self.raw, ordering, 0, UNNAMED))).atomic(ordering, scope);
    }

    pub(crate) fn call(&self, function: Value, arguments: &[Value]) -> Value {
        self.call_as(function.value_type(), function, arguments)
    }

    pub(crate) fn call_as(&self, ty: Type, called: Value, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(llvm!(LLVMBuildCall2(self.raw, ty.0, called.0, start, count, UNNAMED)))
    }

    pub(crate) fn asm(&self, asm: &Asm, inputs: &[Value]) -> Value {
        let ty = asm.result.function(&inputs.iter().map(|input| input.ty()).collect::<Vec<_>>());
        let Asm { template, constraints, effects, .. } = *asm;
        let code = Value(llvm!(LLVMGetInlineAsm(
            ty.0,
            template.as_ptr().cast(),
            template.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            effects.into(),
            0,
            LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0,
        )));
        let call = self.call_as(ty, code, inputs);
        call.add_text(AttributeIndex::Function, Asm::OURS, "");
        call.add_flags(AttributeIndex::Function, &["nounwind"]);
        call
    }

    /// Inline PTX whose result depends on its inputs alone.
    pub(crate) fn pure_asm(&self, asm: &Asm, inputs: &[Value]) -> Value {
        let call = self.asm(asm, inputs);
        call.set_memory_none();
        call.add_flags(AttributeIndex::Function, &["willreturn"]);
        call
    }

    pub(crate) fn jump(&self, to: Block) -> Value {
        Value(llvm!(LLVMBuildBr(self.raw, to.0)))
    }

    pub(crate) fn branch(&self, condition: Value, yes: Block, no: Block) -> Value {
        Value(llvm!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
    }

    pub(crate) fn ret(&self, value: Option<Value>) {
        llvm!(LLVMBuildRet(self.raw, value.map_or(std::ptr::null_mut(), |value| value.0)));
    }

    pub(crate) fn unreachable(&self) {
        llvm!(LLVMBuildUnreachable(self.raw));
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
