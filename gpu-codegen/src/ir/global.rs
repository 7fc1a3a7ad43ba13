//! Functions and global variables.

use super::{Block, Op, Type, Value, list};
use inkwell::llvm_sys::{LLVMLinkage, LLVMUnnamedAddr, LLVMVisibility};

impl Value {
    /// A function's signature, or what a variable holds.
    pub(crate) fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub(crate) fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    pub(crate) fn is_intrinsic(self) -> bool {
        llvm!(LLVMGetIntrinsicID(self.0)) != 0
    }

    /// The path in the source, without hashes.
    pub(crate) fn path(self) -> String {
        format!("{:#}", rustc_demangle::demangle(&self.name()))
    }

    /// Lets LLVM drop it, or change it, once it sees every use.
    pub(crate) fn make_internal(self) {
        llvm!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage));
        llvm!(LLVMSetSection(self.0, c"".as_ptr()));
        llvm!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility));
    }

    pub(crate) fn make_external(self) {
        llvm!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMExternalLinkage));
        llvm!(LLVMSetUnnamedAddress(self.0, LLVMUnnamedAddr::LLVMNoUnnamedAddr));
    }

    /// Has the linker copy an exported definition only if something refers to it.
    pub(super) fn make_link_once(self) {
        let local = [LLVMLinkage::LLVMInternalLinkage as u32, LLVMLinkage::LLVMPrivateLinkage as u32];
        if !self.is_declaration() && !local.contains(&llvm!(LLVMGetLinkage(self.0) as u32)) {
            llvm!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMLinkOnceODRLinkage));
        }
    }

    /// Removes a function or variable that has no uses.
    pub(crate) fn delete(self) {
        if self.is_function() { llvm!(LLVMDeleteFunction(self.0)) } else { llvm!(LLVMDeleteGlobal(self.0)) }
    }

    pub(crate) fn initialiser(self) -> Option<Value> {
        Value::new(llvm!(LLVMGetInitializer(self.0)))
    }

    pub(crate) fn set_initialiser(self, value: Value) {
        llvm!(LLVMSetInitializer(self.0, value.0));
    }

    /// Tells LLVM that the initialiser says nothing about what a load will find.
    pub(crate) fn set_externally_initialised(self) {
        llvm!(LLVMSetExternallyInitialized(self.0, 1));
    }

    pub(crate) fn is_externally_initialised(self) -> bool {
        self.is_variable() && llvm!(LLVMIsExternallyInitialized(self.0)) != 0
    }

    pub(crate) fn is_immutable(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub(crate) fn make_immutable(self) {
        llvm!(LLVMSetGlobalConstant(self.0, 1));
    }

    pub(crate) fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self.0)) != 0
    }

    pub(crate) fn blocks(self) -> Vec<Block> {
        list(llvm!(LLVMGetFirstBasicBlock(self.0)), |raw| llvm!(LLVMGetNextBasicBlock(raw)), Block)
    }

    pub(crate) fn append_block(self) -> Block {
        Block(llvm!(LLVMAppendBasicBlockInContext(self.context(), self.0, c"".as_ptr())))
    }

    pub(crate) fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub(crate) fn parameters(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstParam(self.0)), |raw| llvm!(LLVMGetNextParam(raw)), Value)
    }

    /// The direct calls to this function, in no useful order.
    pub(crate) fn calls(self) -> Vec<Value> {
        let mut users = self.users();
        users.retain(|user| user.callee() == Some(self));
        users.dedup();
        users
    }

    /// Whether anything but a direct call uses this function.
    pub(crate) fn is_address_taken(self) -> bool {
        self.users().into_iter().any(|user| user.callee() != Some(self) || user.arguments().contains(&self))
    }

    /// Gives this function's body, name, attributes and uses to `new`, whose parameters begin with the same ones.
    pub(crate) fn move_into(self, new: Value) {
        for block in self.blocks() {
            llvm!(LLVMRemoveBasicBlockFromParent(block.0));
            llvm!(LLVMAppendExistingBasicBlock(new.0, block.0));
        }
        self.parameters().into_iter().zip(new.parameters()).for_each(|(old, new)| old.replace_uses(new));
        new.copy_attributes(self);
        new.set_convention(llvm!(LLVMGetFunctionCallConv(self.0)));
        let subprogram = llvm!(LLVMGetSubprogram(self.0));
        if !subprogram.is_null() {
            llvm!(LLVMSetSubprogram(new.0, subprogram));
        }
        self.replace_global(new);
    }

    /// Replaces all uses of this global with `new`, which takes its name, and deletes it.
    pub(crate) fn replace_global(self, new: Value) {
        let name = self.name();
        self.replace_uses(new);
        self.delete();
        new.set_name(&name);
    }

    /// Whether a function has C's calling convention, or names the one that this is on x86-64 Linux.
    pub(crate) fn has_c_convention(self) -> bool {
        const SYSTEM_V: u32 = 78;
        matches!(llvm!(LLVMGetFunctionCallConv(self.0)), 0 | SYSTEM_V)
    }

    /// For a function or a call. 0 is C's.
    pub(crate) fn set_convention(self, convention: u32) {
        if self.is(Op::Call) {
            llvm!(LLVMSetInstructionCallConv(self.0, convention));
        } else {
            llvm!(LLVMSetFunctionCallConv(self.0, convention));
        }
    }

    pub(crate) fn remove_personality(self) {
        if llvm!(LLVMHasPersonalityFn(self.0)) != 0 {
            llvm!(LLVMSetPersonalityFn(self.0, std::ptr::null_mut()));
        }
    }
}
