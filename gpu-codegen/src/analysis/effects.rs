//! What an instruction may do besides giving a value.

use crate::conventions::{ENTRY, PANIC, PRECISE_PANICS, TRAP};
use crate::ir::{Op, Space, Value};

/// In order of reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    None,
    /// A store or an approximation. After a slow path that needs one, the original code may not go the same way.
    Stores,
    /// A barrier or a warp operation, which a thread that exits releases.
    Converges,
    Other,
}

pub(crate) fn effect(instruction: Value) -> Effect {
    match instruction.op() {
        Some(Op::Load | Op::Store) if instruction.is_volatile() => Effect::Other,
        _ if instruction.orderings().is_some() => Effect::Other,
        _ if is_precise_store(instruction) => Effect::Other,
        Some(Op::Store) => Effect::Stores,
        Some(Op::Call) if instruction.is_asm() => {
            match (instruction.has("willreturn"), instruction.has("convergent")) {
                (true, false) if is_approximate(&instruction.asm_template()) => Effect::Stores,
                (true, false) => Effect::None,
                (true, true) => Effect::Converges,
                (false, _) => Effect::Other,
            }
        }
        Some(Op::Call) => {
            instruction.callee().filter(|callee| callee.is_intrinsic()).map_or(Effect::Other, intrinsic_effect)
        }
        _ => Effect::None,
    }
}

/// Whether `instruction` may write part of an element that a panic must not leave half written.
fn is_precise_store(instruction: Value) -> bool {
    let is_copy =
        || instruction.callee().is_some_and(|callee| callee.is_intrinsic() && callee.name().starts_with("llvm.mem"));
    let operand = match instruction.op() {
        Some(Op::Store) => 1,
        Some(Op::Call) if is_copy() => 0,
        _ => return false,
    };
    let is_local_or_shared = || {
        let mut base = instruction.operand(operand);
        while matches!(base.op(), Some(Op::Gep | Op::SpaceCast)) {
            base = base.operand(0);
        }
        base.is(Op::Alloca) || base.ty().is_pointer_in(Space::Shared)
    };
    instruction.block().function().has(PRECISE_PANICS) && !is_local_or_shared()
}

fn intrinsic_effect(intrinsic: Value) -> Effect {
    let name = intrinsic.name();
    let is_any = |starts: &[&str]| starts.iter().any(|start| name["llvm.".len()..].starts_with(start));
    // A slow path that repeats the stores to a local variable must begin its lifetime too.
    if is_any(&["memcpy", "memmove", "memset", "lifetime"]) || is_approximate(&name) {
        Effect::Stores
    } else if is_any(&[
        "nvvm.barrier.cta.sync",
        "nvvm.bar.warp.sync",
        "nvvm.shfl",
        "nvvm.vote",
        "nvvm.redux",
        "nvvm.match",
    ]) {
        Effect::Converges
    } else if intrinsic.is_pure() && !intrinsic.has("convergent")
        || is_any(&["assume", "experimental.noalias", "prefetch"])
    {
        Effect::None
    } else {
        Effect::Other
    }
}

/// ptxas works these out itself in a copy whose operand is a constant, and need not get the hardware's bits.
fn is_approximate(code: &str) -> bool {
    code.contains(".approx.")
}

/// Whether `instruction` is a barrier or a warp operation, which several threads must run together.
pub(crate) fn is_collective(instruction: Value) -> bool {
    effect(instruction) == Effect::Converges || instruction.is_asm() && instruction.has("convergent")
}

/// Whether `instruction` is the last thing that a panicking thread does.
pub(crate) fn ends_in_panic(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == PANIC)
        || instruction.is_asm() && instruction.asm_template() == TRAP
}

/// Whether `load` reads memory that nothing writes during the launch.
pub(crate) fn is_invariant(load: Value) -> bool {
    let mut pointer = load.operand(0);
    while matches!(pointer.op(), Some(Op::Gep | Op::SpaceCast)) {
        pointer = pointer.operand(0);
    }
    is_read_only(pointer)
}

/// Whether nothing writes the object that starts at `pointer` during the launch.
pub(crate) fn is_read_only(pointer: Value) -> bool {
    let is_input = || {
        pointer.parameter_of().name() == ENTRY
            && pointer.has_parameter_attribute("noalias")
            && pointer.has_parameter_attribute("readonly")
    };
    pointer.ty().is_pointer_in(Space::Constant)
        || pointer.is_variable() && pointer.is_immutable()
        || pointer.is_argument() && is_input()
}
