//! How uniform one instruction is, given its operands.

use super::{Level, Uniformity};
use crate::analysis::effects::is_invariant;
use crate::analysis::polynomial::{self, Polynomial, Products, Term};
use crate::conventions::SPECIAL_REGISTER;
use crate::ir::{Compare, Op, Value};
use crate::kernel::Kernel;
use gpu_model::WARP_SIZE;
use rustc_hash::FxHashSet;

const LANES: u64 = WARP_SIZE as u64;

pub(super) fn level(kernel: &Kernel, instruction: Value, known: &Uniformity) -> Level {
    let of_operands =
        || instruction.operands().into_iter().map(|operand| known.value(operand)).min().unwrap_or(Level::Grid);
    match instruction.op() {
        Some(Op::Call) => call(kernel, instruction, known).unwrap_or_else(of_operands),
        Some(Op::Load) if known.trusts_loads && instruction.orderings().is_none() && !instruction.is_volatile() => {
            of_operands()
        }
        // Another thread may store between two threads' loads, and each thread has its own local memory.
        Some(Op::Load) if instruction.is_volatile() || !is_invariant(instruction) => Level::Divergent,
        Some(Op::Alloca | Op::AtomicRmw | Op::CmpXchg) | None => Level::Divergent,
        _ => match of_operands() {
            Level::Divergent if drops_lane(kernel, instruction, known) => Level::Warp,
            level => level,
        },
    }
}

/// The instructions whose level may depend on that of `value`: its users, and those that `drops_lane` reads it for.
pub(super) fn dependants(value: Value) -> FxHashSet<Value> {
    let (mut found, mut users) = (FxHashSet::default(), value.users());
    for _ in 0..=polynomial::PARTS_DEPTH {
        users.retain(|&user| found.insert(user));
        users = users.into_iter().filter(|&user| polynomial::is_arithmetic(user)).flat_map(Value::users).collect();
    }
    found
}

/// `None` for a function of its operands alone.
fn call(kernel: &Kernel, call: Value, known: &Uniformity) -> Option<Level> {
    if call.is_asm() {
        return Some(if call.asm_template().starts_with("barrier.red.") { Level::Block } else { Level::Divergent });
    }
    let Some(callee) = call.callee() else { return Some(Level::Divergent) };
    let name = callee.name();
    let is_whole_warp = |mask| call.operand(mask).as_signed() == Some(-1);
    let [x, y, _] = kernel.instance.manifest.block;
    Some(match name.strip_prefix(SPECIAL_REGISTER) {
        Some("tid.y") if x.is_multiple_of(WARP_SIZE) => Level::Warp,
        Some("tid.z") if (x * y).is_multiple_of(WARP_SIZE) => Level::Warp,
        Some(register) if register.starts_with("ctaid.") => Level::Block,
        Some(register) if register.starts_with("nctaid.") => Level::Grid,
        Some(_) => Level::Divergent,
        None if name.starts_with("llvm.nvvm.vote.") && is_whole_warp(0) => Level::Warp,
        None if name.starts_with("llvm.nvvm.redux.") && is_whole_warp(1) => Level::Warp,
        // A broadcast from one lane, in a warp that is not cut into segments.
        None if name.starts_with("llvm.nvvm.shfl.sync.idx.") && is_whole_warp(0) => {
            if call.operand(3).as_int() == Some(LANES - 1) {
                known.value(call.operand(2)).min(Level::Warp)
            } else {
                Level::Divergent
            }
        }
        None if callee.has("speculatable") => return None,
        None => Level::Divergent,
    })
}

/// Whether `instruction` gives the same for all of 32 neighbouring numbers, and is applied to a warp's lanes in order.
fn drops_lane(kernel: &Kernel, instruction: Value, known: &Uniformity) -> bool {
    let [index, constant] = instruction.operands()[..] else { return false };
    let Some(number) = constant.as_int() else { return false };
    let ignores_low_bits = match (instruction.op(), instruction.comparison()) {
        (Some(Op::LShr), _) => number >= LANES.ilog2().into(),
        (Some(Op::UDiv | Op::And), _) | (_, Some(Compare::Ult | Compare::Uge)) => number % LANES == 0,
        (_, Some(Compare::Ugt | Compare::Ule)) => number % LANES == LANES - 1,
        _ => false,
    };
    // After a loop that threads leave at different times, a value from inside it is less uniform than it was there.
    let is_imposed = |part: &Value| known.imposed.get(part) == Some(&Level::Divergent);
    ignores_low_bits && !polynomial::parts(index).iter().any(is_imposed) && is_lane_plus_multiple(kernel, index, known)
}

/// Whether `index` is the lane's number plus a multiple of 32 that is the same across the warp.
fn is_lane_plus_multiple(kernel: &Kernel, index: Value, known: &Uniformity) -> bool {
    let [x, y, z] = kernel.instance.manifest.block.map(u64::from);
    let Polynomial { terms, constant } = Polynomial::of(index, Products::Opaque);
    // Warps are cut from the block in the order of `tid.x + x * tid.y + x * y * tid.z`. An axis that is uniform across
    // a warp may have any other multiple of 32 for its weight.
    let axes = [("tid.x", x, 1), ("tid.y", y, x), ("tid.z", z, x * y)];
    let needed = Vec::from_iter(axes.into_iter().filter(|&(_, size, weight)| size > 1 && weight % LANES != 0));
    let is_axis = |term: &Term, &(name, _, weight): &(&str, u64, u64)| {
        term.weight == weight
            && term.factors[0].callee().is_some_and(|callee| callee.name() == [SPECIAL_REGISTER, name].concat())
    };
    let is_multiple = |term: &Term| term.weight.is_multiple_of(LANES) && known.value(term.factors[0]) >= Level::Warp;
    let others = terms.iter().filter(|term| !is_multiple(term)).count();
    constant % LANES == 0
        && others == needed.len()
        && needed.iter().all(|axis| terms.iter().any(|term| is_axis(term, axis)))
}
