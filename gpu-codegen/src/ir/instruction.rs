//! Instructions. This is the one place that knows LLVM's opcodes, which a release may renumber.

use super::{Block, Ordering, Type, Value, text};
use inkwell::llvm_sys::{
    LLVMAtomicRMWBinOp, LLVMFastMathAllowContract, LLVMInlineAsmDialect, LLVMIntPredicate, LLVMOpcode,
};

// Exactly the opcodes that legal IR may hold.
mirror!(Op LLVMOpcode {
    Ret LLVMRet Branch LLVMBr Switch LLVMSwitch Unreachable LLVMUnreachable
    Add LLVMAdd Sub LLVMSub Mul LLVMMul UDiv LLVMUDiv SDiv LLVMSDiv URem LLVMURem SRem LLVMSRem
    Shl LLVMShl LShr LLVMLShr AShr LLVMAShr And LLVMAnd Or LLVMOr Xor LLVMXor
    FNeg LLVMFNeg FAdd LLVMFAdd FSub LLVMFSub FMul LLVMFMul FDiv LLVMFDiv FRem LLVMFRem
    Alloca LLVMAlloca Load LLVMLoad Store LLVMStore Gep LLVMGetElementPtr
    Trunc LLVMTrunc ZExt LLVMZExt SExt LLVMSExt FpTrunc LLVMFPTrunc FpExt LLVMFPExt
    FpToUi LLVMFPToUI FpToSi LLVMFPToSI UiToFp LLVMUIToFP SiToFp LLVMSIToFP
    PtrToInt LLVMPtrToInt IntToPtr LLVMIntToPtr BitCast LLVMBitCast SpaceCast LLVMAddrSpaceCast
    ICmp LLVMICmp FCmp LLVMFCmp Phi LLVMPHI Call LLVMCall Select LLVMSelect Freeze LLVMFreeze
    ExtractElement LLVMExtractElement InsertElement LLVMInsertElement Shuffle LLVMShuffleVector
    ExtractValue LLVMExtractValue InsertValue LLVMInsertValue
    Fence LLVMFence CmpXchg LLVMAtomicCmpXchg AtomicRmw LLVMAtomicRMW
});

mirror!(Compare LLVMIntPredicate {
    Eq LLVMIntEQ Ne LLVMIntNE Ugt LLVMIntUGT Uge LLVMIntUGE Ult LLVMIntULT Ule LLVMIntULE
    Sgt LLVMIntSGT Sge LLVMIntSGE Slt LLVMIntSLT Sle LLVMIntSLE
});

mirror!(Rmw LLVMAtomicRMWBinOp {
    Swap LLVMAtomicRMWBinOpXchg Add LLVMAtomicRMWBinOpAdd Sub LLVMAtomicRMWBinOpSub FAdd LLVMAtomicRMWBinOpFAdd
    And LLVMAtomicRMWBinOpAnd Nand LLVMAtomicRMWBinOpNand Or LLVMAtomicRMWBinOpOr Xor LLVMAtomicRMWBinOpXor
    Min LLVMAtomicRMWBinOpMin Max LLVMAtomicRMWBinOpMax UMin LLVMAtomicRMWBinOpUMin UMax LLVMAtomicRMWBinOpUMax
});

/// What LLVM gives as the opcode of any other value.
const NO_INSTRUCTION: u32 = 0;

impl Op {
    fn from_opcode(opcode: u32) -> Option<Op> {
        // From LLVM 22. It is a `ptrtoint` that exposes no provenance.
        const PTR_TO_ADDR: u32 = 69;
        // From LLVM 23, in place of `br`.
        const UNCONDITIONAL_BRANCH: u32 = 70;
        const CONDITIONAL_BRANCH: u32 = 71;
        match opcode {
            PTR_TO_ADDR => Some(Op::PtrToInt),
            UNCONDITIONAL_BRANCH | CONDITIONAL_BRANCH => Some(Op::Branch),
            _ => Op::from_number(opcode),
        }
    }
}

/// An ordering that a newer LLVM adds counts as the strongest.
fn ordering(number: u32) -> Ordering {
    use Ordering::*;
    let weaker = [
        LLVMAtomicOrderingNotAtomic,
        LLVMAtomicOrderingUnordered,
        LLVMAtomicOrderingMonotonic,
        LLVMAtomicOrderingAcquire,
        LLVMAtomicOrderingRelease,
        LLVMAtomicOrderingAcquireRelease,
    ];
    weaker.into_iter().find(|&known| known as u32 == number).unwrap_or(LLVMAtomicOrderingSequentiallyConsistent)
}

impl Compare {
    /// True exactly when this is false.
    pub(crate) fn negated(self) -> Compare {
        use Compare::*;
        self.partner([(Eq, Ne), (Ult, Uge), (Ugt, Ule), (Slt, Sge), (Sgt, Sle)])
    }

    /// The same test, with its operands exchanged.
    pub(crate) fn swapped(self) -> Compare {
        use Compare::*;
        self.partner([(Ult, Ugt), (Ule, Uge), (Slt, Sgt), (Sle, Sge)])
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Compare::Slt | Compare::Sle | Compare::Sgt | Compare::Sge)
    }

    /// The same order, of signed numbers.
    pub(crate) fn signed(self) -> Compare {
        use Compare::*;
        if self.is_signed() { self } else { self.partner([(Ult, Slt), (Ule, Sle), (Ugt, Sgt), (Uge, Sge)]) }
    }

    fn partner<const N: usize>(self, pairs: [(Compare, Compare); N]) -> Compare {
        let other = |(a, b)| if self == a { Some(b) } else { (self == b).then_some(a) };
        pairs.into_iter().find_map(other).unwrap_or(self)
    }
}

impl Value {
    /// The opcode of an instruction or a constant expression, if it is one that we know.
    pub(crate) fn op(self) -> Option<Op> {
        match llvm!(LLVMGetInstructionOpcode(self.0) as u32) {
            NO_INSTRUCTION if llvm!(LLVMIsAConstantExpr(self.0)).is_null() => None,
            NO_INSTRUCTION => Op::from_opcode(llvm!(LLVMGetConstOpcode(self.0) as u32)),
            opcode => Op::from_opcode(opcode),
        }
    }

    /// The same, but not of a constant expression.
    pub(crate) fn instruction_op(self) -> Option<Op> {
        Op::from_opcode(llvm!(LLVMGetInstructionOpcode(self.0) as u32))
    }

    /// The operands of an instruction with this opcode, if it is one and has `N` of them.
    pub(crate) fn operands_of<const N: usize>(self, op: Op) -> Option<[Value; N]> {
        if self.instruction_op() == Some(op) { self.operands().try_into().ok() } else { None }
    }

    /// The aggregate and the index of an `extractvalue` that has one index.
    pub(crate) fn as_field(self) -> Option<(Value, u32)> {
        let [aggregate] = self.operands_of(Op::ExtractValue).filter(|_| llvm!(LLVMGetNumIndices(self.0)) == 1)?;
        // SAFETY: LLVM has just said that there is one index, which lives as long as the instruction.
        Some((aggregate, unsafe { llvm!(LLVMGetIndices(self.0)).read() }))
    }

    pub(crate) fn is(self, op: Op) -> bool {
        self.op() == Some(op)
    }

    pub(crate) fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    pub(crate) fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    /// Replaces all uses of this instruction with `value`, and erases it.
    pub(crate) fn replace(self, value: Value) {
        self.replace_uses(value);
        self.erase();
    }

    /// What a call calls: a function, inline assembly or a pointer.
    pub(crate) fn called(self) -> Value {
        Value(llvm!(LLVMGetCalledValue(self.0)))
    }

    /// The function, if this is a direct call.
    pub(crate) fn callee(self) -> Option<Value> {
        self.is(Op::Call).then(|| self.called()).filter(|called| called.is_function())
    }

    /// Whether this calls a barrier, a warp operation or the like.
    pub(crate) fn is_convergent_call(self) -> bool {
        self.callee().is_some_and(|callee| callee.has("convergent"))
    }

    /// The type that a call expects of its callee.
    pub(crate) fn called_type(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    /// For a call.
    pub(crate) fn arguments(self) -> Vec<Value> {
        (0..llvm!(LLVMGetNumArgOperands(self.0)) as usize).map(|index| self.operand(index)).collect()
    }

    /// Whether this calls inline assembly.
    pub(crate) fn is_asm(self) -> bool {
        self.is(Op::Call) && !llvm!(LLVMIsAInlineAsm(self.called().0)).is_null()
    }

    /// For a call to inline assembly.
    pub(crate) fn asm_template(self) -> String {
        let mut length = 0;
        text(llvm!(LLVMGetInlineAsmAsmString(self.called().0, &mut length)), length)
    }

    /// Whether x86 assembly has Intel's syntax, as `asm!` does unless it is told otherwise.
    pub(crate) fn is_intel_asm(self) -> bool {
        llvm!(LLVMGetInlineAsmDialect(self.called().0) as u32) == LLVMInlineAsmDialect::LLVMInlineAsmDialectIntel as u32
    }

    /// For a call to inline assembly.
    pub(crate) fn asm_constraints(self) -> String {
        let mut length = 0;
        text(llvm!(LLVMGetInlineAsmConstraintString(self.called().0, &mut length)), length)
    }

    /// For a phi.
    pub(crate) fn incoming(self) -> Vec<(Value, Block)> {
        let entry = |i| (Value(llvm!(LLVMGetIncomingValue(self.0, i))), Block(llvm!(LLVMGetIncomingBlock(self.0, i))));
        (0..llvm!(LLVMCountIncoming(self.0))).map(entry).collect()
    }

    /// For a phi.
    pub(crate) fn add_incoming(self, mut value: Value, mut from: Block) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    /// What a terminator chooses its successor by.
    pub(crate) fn condition(self) -> Option<Value> {
        match self.op()? {
            Op::Branch if llvm!(LLVMGetNumSuccessors(self.0)) == 2 => Some(Value(llvm!(LLVMGetCondition(self.0)))),
            Op::Switch => Some(self.operand(0)),
            _ => None,
        }
    }

    /// The constant that sends a `switch` to this successor, which is not the first.
    pub(crate) fn case_value(self, successor: usize) -> Value {
        // From LLVM 22 these are no longer operands.
        match super::llvm_major() {
            ..22 => self.operand(2 * successor),
            _ => Value(llvm!(LLVMGetSwitchCaseValue(self.0, successor as u32))),
        }
    }

    /// For a conditional branch.
    pub(crate) fn set_condition(self, condition: Value) {
        llvm!(LLVMSetCondition(self.0, condition.0));
    }

    /// Whether this has the flag `nuw`: it is poison if it wraps as an unsigned number.
    pub(crate) fn has_nuw(self) -> bool {
        self.can_wrap() && llvm!(LLVMGetNUW(self.0)) != 0
    }

    /// The same for `nsw`, and signed numbers.
    pub(crate) fn has_nsw(self) -> bool {
        self.can_wrap() && llvm!(LLVMGetNSW(self.0)) != 0
    }

    /// Whether this is a `zext` with the flag `nneg`: it is poison if its operand is negative.
    pub(crate) fn has_nneg(self) -> bool {
        self.instruction_op() == Some(Op::ZExt) && llvm!(LLVMGetNNeg(self.0)) != 0
    }

    fn can_wrap(self) -> bool {
        matches!(self.instruction_op(), Some(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc))
    }

    /// Whether an `or` has the flag `disjoint`, which makes it an addition too.
    pub(crate) fn is_disjoint(self) -> bool {
        llvm!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// Sets the flags `nuw` and `nsw` of a new `add`, `sub`, `mul` or `shl`, unless it was folded to a constant.
    pub(crate) fn with_no_wrap(self, unsigned: bool, signed: bool) -> Value {
        if self.can_wrap() {
            llvm!(LLVMSetNUW(self.0, unsigned.into()));
            llvm!(LLVMSetNSW(self.0, signed.into()));
        }
        self
    }

    /// Drops the flags that make an instruction poison for some operands, except those of an `icmp`.
    pub(crate) fn drop_poison_flags(self) {
        match self.op() {
            Some(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc) => {
                llvm!(LLVMSetNUW(self.0, 0));
                llvm!(LLVMSetNSW(self.0, 0));
            }
            Some(Op::LShr | Op::AShr | Op::UDiv) => llvm!(LLVMSetExact(self.0, 0)),
            Some(Op::ZExt) => llvm!(LLVMSetNNeg(self.0, 0)),
            Some(Op::Gep) => llvm!(LLVMGEPSetNoWrapFlags(self.0, 0)),
            _ => {}
        }
    }

    /// For an `icmp`.
    pub(crate) fn comparison(self) -> Option<Compare> {
        match self.instruction_op()? {
            Op::ICmp => Compare::from_number(llvm!(LLVMGetICmpPredicate(self.0) as u32)),
            _ => None,
        }
    }

    /// For a `getelementptr`.
    pub(crate) fn is_in_bounds(self) -> bool {
        llvm!(LLVMIsInBounds(self.0)) != 0
    }

    /// Whether a `getelementptr` has the flag `nuw`, so that with `inbounds` its offset is not negative.
    pub(crate) fn is_unsigned_offset(self) -> bool {
        llvm!(LLVMGEPGetNoWrapFlags(self.0)) & inkwell::llvm_sys::LLVMGEPFlagNUW != 0
    }

    /// For an `alloca`.
    pub(crate) fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.0)))
    }

    /// For a memory access.
    pub(crate) fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0)) != 0
    }

    /// For a memory access.
    pub(crate) fn volatile(self) -> Value {
        llvm!(LLVMSetVolatile(self.0, 1));
        self
    }

    /// The ordering of an atomic access or a fence; for a `cmpxchg`, those on success and on failure.
    pub(crate) fn orderings(self) -> Option<[Ordering; 2]> {
        match self.op()? {
            Op::CmpXchg => {
                let success = llvm!(LLVMGetCmpXchgSuccessOrdering(self.0) as u32);
                Some([success, llvm!(LLVMGetCmpXchgFailureOrdering(self.0) as u32)].map(ordering))
            }
            Op::Load | Op::Store | Op::AtomicRmw | Op::Fence => {
                let ordering = ordering(llvm!(LLVMGetOrdering(self.0) as u32));
                (ordering != Ordering::LLVMAtomicOrderingNotAtomic).then_some([ordering; 2])
            }
            _ => None,
        }
    }

    /// Makes a memory access or a fence atomic among the threads of `scope`, by NVPTX's name for them.
    pub(crate) fn atomic(self, ordering: Ordering, scope: &str) -> Value {
        if self.is(Op::CmpXchg) {
            llvm!(LLVMSetCmpXchgSuccessOrdering(self.0, ordering));
            llvm!(LLVMSetCmpXchgFailureOrdering(self.0, ordering));
        } else {
            llvm!(LLVMSetOrdering(self.0, ordering));
        }
        llvm!(LLVMSetAtomicSyncScopeID(self.0, self.scope_id(scope)));
        self
    }

    /// For an atomic access or a fence.
    pub(crate) fn has_scope(self, scope: &str) -> bool {
        llvm!(LLVMGetAtomicSyncScopeID(self.0)) == self.scope_id(scope)
    }

    fn scope_id(self, scope: &str) -> u32 {
        llvm!(LLVMGetSyncScopeID(self.context(), scope.as_ptr().cast(), scope.len()))
    }

    /// For an `atomicrmw`.
    pub(crate) fn rmw(self) -> Option<Rmw> {
        Rmw::from_number(llvm!(LLVMGetAtomicRMWBinOp(self.0) as u32))
    }

    /// Lets a floating-point instruction fuse with its neighbours.
    pub(crate) fn allow_contraction(self) {
        llvm!(LLVMSetFastMathFlags(self.0, llvm!(LLVMGetFastMathFlags(self.0)) | LLVMFastMathAllowContract));
    }

    /// Lets each `a * b + c` in a function become one instruction.
    pub(crate) fn allow_fusion(self) {
        let can_fuse = |each: &Value| matches!(each.op(), Some(Op::FAdd | Op::FSub | Op::FMul | Op::FNeg));
        self.instructions().into_iter().filter(can_fuse).for_each(Value::allow_contraction);
    }
}
