//! Makes every atomic access relaxed and scoped, and turns its ordering into fences.
//!
//! ```text
//! store release       =>   fence acq_rel; store relaxed
//! load acquire        =>   load relaxed; fence acq_rel
//! atomicrmw seq_cst   =>   fence seq_cst; atomicrmw relaxed; fence acq_rel
//! ```
//!
//! The back end drops the ordering of a read-modify-write, and would give `core`'s atomics the slow system scope.
//!
//! In PTX's memory model a fence before a relaxed write is a release pattern, and a fence after a relaxed read is an
//! acquire pattern. `core`'s atomics get the device scope, so they order the threads of this GPU only.

use crate::conventions::{BLOCK_SCOPE, DEVICE_SCOPE, Direction, SYSTEM_SCOPE};
use crate::ir::{Asm, Builder, Op, Ordering, Rmw, Value};
use crate::{kernel::Kernel, marker, problem::Problem};
use gpu_abi::descriptor::{AtomicOp, Scope};

const RELAXED: Ordering = Ordering::LLVMAtomicOrderingMonotonic;
const ACQUIRE: Ordering = Ordering::LLVMAtomicOrderingAcquire;
const RELEASE: Ordering = Ordering::LLVMAtomicOrderingRelease;
const ACQUIRE_RELEASE: Ordering = Ordering::LLVMAtomicOrderingAcquireRelease;
const SEQUENTIAL: Ordering = Ordering::LLVMAtomicOrderingSequentiallyConsistent;

pub(crate) fn run(kernel: &Kernel) -> Result<(), Problem> {
    for function in kernel.module.definitions() {
        for pair in function.instructions().windows(2) {
            if let Some(orderings) = pair[0].orderings() {
                lower_core_atomic(kernel, pair[0], pair[1], orderings);
            }
        }
    }
    for call in marker::calls(&kernel.module, "fence") {
        let ordering = if kernel.constant_argument(call, 1)? != 0 { SEQUENTIAL } else { ACQUIRE_RELEASE };
        Builder::before(call).fence(ordering, scope(kernel, call, 0)?);
        call.erase();
    }
    for call in marker::calls(&kernel.module, "one_way_fence") {
        let direction = if kernel.constant_argument(call, 1)? != 0 { Direction::Acquire } else { Direction::Release };
        Builder::before(call).fence(ACQUIRE_RELEASE, &direction.scope(scope(kernel, call, 0)?));
        call.erase();
    }
    for call in marker::calls(&kernel.module, "atomic") {
        let old = lower_marker(kernel, call)?;
        call.replace(old);
    }
    Ok(())
}

fn lower_core_atomic(kernel: &Kernel, access: Value, next: Value, orderings: [Ordering; 2]) {
    let any = |wanted: &[Ordering]| orderings.iter().any(|ordering| wanted.contains(ordering));
    let before = Builder::before(access);
    if access.is(Op::Fence) {
        if access.has_scope("singlethread") {
            before
                .asm(&Asm { template: "", constraints: "~{memory}", result: kernel.module.void(), effects: true }, &[]);
            access.erase();
        } else {
            match orderings[0] {
                ACQUIRE => access.atomic(ACQUIRE_RELEASE, &Direction::Acquire.scope(DEVICE_SCOPE)),
                RELEASE => access.atomic(ACQUIRE_RELEASE, &Direction::Release.scope(DEVICE_SCOPE)),
                both => access.atomic(both, DEVICE_SCOPE),
            };
        }
        return;
    }
    if any(&[SEQUENTIAL]) {
        before.fence(SEQUENTIAL, DEVICE_SCOPE);
    } else if any(&[RELEASE, ACQUIRE_RELEASE]) {
        before.fence(ACQUIRE_RELEASE, &Direction::Release.scope(DEVICE_SCOPE));
    }
    if any(&[ACQUIRE, ACQUIRE_RELEASE, SEQUENTIAL]) && !access.is(Op::Store) {
        Builder::before(next).on_line_of(access).fence(ACQUIRE_RELEASE, &Direction::Acquire.scope(DEVICE_SCOPE));
    }
    access.atomic(RELAXED, DEVICE_SCOPE);
}

fn scope(kernel: &Kernel, call: Value, index: usize) -> Result<&'static str, Problem> {
    match Scope::from_code(kernel.constant_argument(call, index)?) {
        Some(Scope::Block) => Ok(BLOCK_SCOPE),
        Some(Scope::Device) => Ok(DEVICE_SCOPE),
        Some(Scope::System) => Ok(SYSTEM_SCOPE),
        None => Err(kernel.not_constant(call)),
    }
}

fn lower_marker(kernel: &Kernel, call: Value) -> Result<Value, Problem> {
    let op = AtomicOp::from_code(kernel.constant_argument(call, 0)?).ok_or_else(|| kernel.not_constant(call))?;
    let (scope, size, at) = (scope(kernel, call, 1)?, kernel.constant_argument(call, 2)?, call.operand(3));
    let is_float = matches!(op, AtomicOp::FloatAdd);
    let ty = if is_float { kernel.module.float(size as u32 * 8) } else { kernel.module.int(size as u32 * 8) };
    let builder = Builder::before(call);
    let value = builder.word_as(call.operand(4), ty);
    let relaxed = |access: Value| access.aligned(size).atomic(RELAXED, scope);
    let modify = |op| relaxed(builder.rmw(op, at, value));
    let old = match op {
        AtomicOp::Load => relaxed(builder.load(ty, at)),
        AtomicOp::Store => {
            relaxed(builder.store(value, at));
            value
        }
        AtomicOp::CompareExchange => {
            builder.field(relaxed(builder.compare_exchange(at, builder.word_as(call.operand(5), ty), value)), 0)
        }
        AtomicOp::Swap => modify(Rmw::Swap),
        AtomicOp::Add => modify(Rmw::Add),
        AtomicOp::Sub => modify(Rmw::Sub),
        AtomicOp::And => modify(Rmw::And),
        AtomicOp::Or => modify(Rmw::Or),
        AtomicOp::Xor => modify(Rmw::Xor),
        AtomicOp::Min => modify(Rmw::Min),
        AtomicOp::Max => modify(Rmw::Max),
        AtomicOp::UnsignedMin => modify(Rmw::UMin),
        AtomicOp::UnsignedMax => modify(Rmw::UMax),
        AtomicOp::FloatAdd => modify(Rmw::FAdd),
    };
    // Unwritten shared memory may be read atomically too.
    Ok(builder.to_word(builder.freeze(old)))
}
