//! Which values can be computed ahead of their place.

use crate::ir::{Op, Value};
use rustc_hash::FxHashMap;

/// How many instructions deep a value may be rebuilt.
const DEPTH: usize = 24;

/// The operands that `value` is computed from, if computing it is harmless at any time.
pub(crate) fn inputs(value: Value) -> Option<Vec<Value>> {
    use Op::*;
    match value.op()? {
        Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | Trunc | ZExt | SExt | ICmp | Select | Freeze | Gep
        | SpaceCast | BitCast | PtrToInt | ExtractValue | ExtractElement => {
            Some(value.operands()).filter(|_| !value.is(Freeze) || value.operand(0).is(Load))
        }
        UDiv | URem if value.operand(1).as_int().is_some_and(|divisor| divisor != 0) => Some(value.operands()),
        Call if value.callee().is_some_and(|callee| callee.is_intrinsic() && callee.has("speculatable")) => {
            Some(value.arguments())
        }
        _ => None,
    }
}

/// Whether `instruction` does nothing but give a value, cheaply, whatever its operands are.
pub(crate) fn is_harmless(instruction: Value) -> bool {
    use Op::*;
    inputs(instruction).is_some()
        || matches!(instruction.op(), Some(UiToFp | SiToFp | FAdd | FSub | FMul | FNeg | FCmp | FpExt | FpTrunc))
}

/// Whether `value` can be computed from values that are `given`.
pub(crate) fn is_computable(value: Value, given: &dyn Fn(Value) -> bool) -> bool {
    fn within(value: Value, given: &dyn Fn(Value) -> bool, depth: usize, known: &mut FxHashMap<Value, bool>) -> bool {
        if let Some(&answer) = known.get(&value) {
            return answer;
        }
        let from_inputs = |known: &mut _| {
            inputs(value).is_some_and(|all| all.into_iter().all(|input| within(input, given, depth - 1, known)))
        };
        let answer = given(value) || depth > 0 && from_inputs(known);
        known.insert(value, answer);
        answer
    }
    within(value, given, DEPTH, &mut FxHashMap::default())
}
