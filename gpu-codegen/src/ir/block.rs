//! Basic blocks.

use super::{Builder, Op, Value, list};
use inkwell::llvm_sys::prelude::LLVMBasicBlockRef;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub(crate) fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub(crate) fn instructions(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstInstruction(self.0)), |raw| llvm!(LLVMGetNextInstruction(raw)), Value)
    }

    pub(crate) fn phis(self) -> Vec<Value> {
        let first = Value::new(llvm!(LLVMGetFirstInstruction(self.0)));
        let all = std::iter::successors(first, |each| Value::new(llvm!(LLVMGetNextInstruction(each.0))));
        all.take_while(|each| each.is(Op::Phi)).collect()
    }

    /// The first instruction that is not a phi.
    pub(crate) fn after_phis(self) -> Value {
        self.instructions()[self.phis().len()]
    }

    pub(crate) fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// For a conditional branch, the block for true comes first.
    pub(crate) fn successors(self) -> Vec<Block> {
        let end = self.terminator().0;
        (0..llvm!(LLVMGetNumSuccessors(end))).map(|index| Block(llvm!(LLVMGetSuccessor(end, index)))).collect()
    }

    /// One entry for each edge.
    pub(crate) fn predecessors(self) -> Vec<Block> {
        Value(llvm!(LLVMBasicBlockAsValue(self.0))).users().into_iter().map(Value::block).collect()
    }

    /// Whether it ends the thread, as a panic does.
    pub(crate) fn is_dead_end(self) -> bool {
        self.terminator().is(Op::Unreachable)
    }

    /// Sends the edges that lead from here to `old` to `new`. The caller updates the phis of both.
    pub(crate) fn redirect(self, old: Block, new: Block) {
        for (index, _) in self.successors().into_iter().enumerate().filter(|&(_, successor)| successor == old) {
            llvm!(LLVMSetSuccessor(self.terminator().0, index as u32, new.0));
        }
    }

    /// A new, empty block before this one.
    pub(crate) fn insert_before(self) -> Block {
        Block(llvm!(LLVMInsertBasicBlockInContext(self.function().context(), self.0, c"".as_ptr())))
    }

    /// Moves what precedes `instruction`, and the edges into its block, to a new block that has no terminator yet.
    ///
    /// The old block keeps its successors, whose phis therefore stay valid.
    pub(crate) fn split_before(instruction: Value) -> Block {
        let tail = instruction.block();
        let head = tail.insert_before();
        tail.predecessors().into_iter().for_each(|predecessor| predecessor.redirect(tail, head));
        let builder = Builder::at_end(head);
        tail.instructions().into_iter().take_while(|&moved| moved != instruction).for_each(|moved| builder.take(moved));
        head
    }
}
