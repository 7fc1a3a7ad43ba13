//! Floating-point constants, and calls to the intrinsics that take them.

use super::Value;

impl Value {
    /// The value of a scalar floating-point constant.
    pub(crate) fn as_real(self) -> Option<f64> {
        let is_real = !llvm!(LLVMIsAConstantFP(self.0)).is_null() && self.ty().lanes().is_none();
        let mut is_rounded = 0;
        is_real.then(|| llvm!(LLVMConstRealGetDouble(self.0, &mut is_rounded))).filter(|_| is_rounded == 0)
    }

    /// Whether this calls the overloaded intrinsic `name`, for any types.
    pub(crate) fn calls_intrinsic(self, name: &str) -> bool {
        let callee = self.callee().filter(|callee| callee.is_intrinsic());
        callee.is_some_and(|callee| callee.name().strip_prefix(name).is_some_and(|types| types.starts_with('.')))
    }
}
