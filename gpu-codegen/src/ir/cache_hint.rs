//! The cache operator that a load or a store asks for.
//!
//! It is the number in the access's `!nontemporal` metadata. LLVM's own use of that is always 1, for streaming. It
//! never reads the number, but keeps it when it copies or retypes the access, which it would not do for a kind of ours.

use super::{Type, Value};
use gpu_abi::descriptor::CacheOperator;

const KIND: &str = "nontemporal";

/// Each is for a load or a store.
impl Value {
    pub(crate) fn set_cache_operator(self, operator: CacheOperator) {
        let number = Type(llvm!(LLVMInt32TypeInContext(self.context()))).constant(operator as u128);
        let mut operand = llvm!(LLVMValueAsMetadata(number.0));
        self.set_metadata(KIND, llvm!(LLVMMDNodeInContext2(self.context(), &mut operand, 1)));
    }

    /// Removes it too.
    pub(crate) fn take_cache_operator(self) -> Option<CacheOperator> {
        let node = Value::new(llvm!(LLVMGetMetadata(self.0, self.metadata_kind(KIND))))?;
        self.remove_metadata(KIND);
        CacheOperator::from_code(node.operands().first()?.as_int()?)
    }
}
