//! Assumes that a launch's sizes fit in 31 bits, as nearly all do, and says what the runtime must check for that.
//!
//! CUDA C++ indexes with `int` and is wrong beyond it. Rust indexes with `usize`, so an optimised build compiles each
//! kernel for any launch, and again under this assumption, where `narrow` finds most of its work.

use crate::ir::{Builder, Op, Slot, Value};
use crate::kernel::Kernel;
use crate::kernel::LaunchWord;
use gpu_abi::manifest::SmallLaunch;
use std::collections::HashSet;

pub(crate) fn run(kernel: &mut Kernel) {
    let (module, entry) = (&kernel.module, kernel.entry());
    let most_blocks = (SmallLaunch::LIMIT - 1) / u64::from(kernel.instance.threads());
    for (register, start, end) in [("ctaid", 0, most_blocks), ("nctaid", 1, most_blocks + 1)] {
        let reader = module.function(&format!("llvm.nvvm.read.ptx.sreg.{register}.x"));
        reader.inspect(|reader| reader.add_range(Slot::Result, 32, start, end));
    }

    let is_size = |value: Value| value.ty().int_bits() == Some(64) && is_index(value);
    let (parameters, loads) = (entry.parameters(), entry.instructions().into_iter().filter(|each| each.is(Op::Load)));
    let loads: Vec<Value> = loads.filter(|&load| is_size(load)).collect();
    let mut words = Vec::new();
    for (index, &parameter) in parameters[..parameters.len() - LaunchWord::ALL.len()].iter().enumerate() {
        let (start, size) = (kernel.parameter_start(index), kernel.image.parameters[index]);
        if is_size(parameter) {
            entry.add_range(Slot::Parameter(index), 64, 0, SmallLaunch::LIMIT);
            words.push(start);
        }
        for &load in loads.iter().filter(|_| parameter.is_marked("byval")) {
            let (base, offset) = module.base_of(load.operand(0));
            if base == parameter && offset.saturating_add(8) <= size.into() {
                let builder = Builder::before(load);
                let whole = builder.duplicate(load, &[]);
                load.replace_uses(builder.binary(Op::And, whole, load.ty().constant((SmallLaunch::LIMIT - 1).into())));
                words.push(start + offset as u32);
            }
        }
    }
    words.sort_unstable();
    words.dedup();
    kernel.notes.limits = Some(SmallLaunch { most_blocks: most_blocks as u32, words });
}

/// Whether `value` goes into an address or a comparison by the arithmetic of sizes. A seed or a mask does not, and is
/// often large, which would keep every launch from the faster code.
fn is_index(value: Value) -> bool {
    let (mut pending, mut seen, mut found) = (vec![value], HashSet::new(), false);
    while let Some(next) = pending.pop() {
        for user in next.users().into_iter().filter(|&user| seen.insert(user)) {
            let is_extreme = || {
                user.callee()
                    .is_some_and(|callee| ["llvm.um", "llvm.usub"].iter().any(|name| callee.name().starts_with(name)))
            };
            match user.op() {
                Some(Op::Gep | Op::ICmp) => found = true,
                Some(Op::Xor) if next == value && user.operand(1).as_int().is_none() => return false,
                Some(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::LShr | Op::UDiv | Op::URem | Op::Phi | Op::Select) => {
                    pending.push(user)
                }
                Some(Op::Call) if is_extreme() => pending.push(user),
                _ => {}
            }
        }
    }
    found
}
