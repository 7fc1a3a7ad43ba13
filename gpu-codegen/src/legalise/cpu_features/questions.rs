//! The ways in which code asks for the CPU's features: the standard library's macros, `cpuid`, and Linux's `getauxval`.

use crate::ir::{Op, Value};
use crate::{cpu::Cpu, kernel::Kernel};

/// The bit by which a word of the standard library's cache says that it is initialised.
const INITIALISED: u64 = 1 << 63;

/// `getauxval`'s keys for the words of capabilities.
const CAPABILITIES: [u64; 2] = [16, 26];

/// The functions that ask, each as often as it does.
pub(super) fn askers(kernel: &Kernel) -> Vec<Value> {
    with_answers(kernel).into_iter().map(|(question, _)| question.block().function()).collect()
}

pub(super) fn answer(kernel: &Kernel) {
    with_answers(kernel).into_iter().for_each(|(question, answer)| question.replace(answer));
}

fn with_answers(kernel: &Kernel) -> Vec<(Value, Value)> {
    let (module, feature) = (&kernel.module, kernel.instance.cpu.half_precision_feature());
    let is_cache = |variable: &Value| variable.is_declaration() && variable.path().ends_with("detect::cache::CACHE");
    let cache = module.variables().into_iter().find(is_cache);
    let answer = |each: Value| match each.op()? {
        Op::Load
            if cache.is_some_and(|cache| module.base_of(each.operand(0)).0 == cache)
                && each.ty().int_bits() == Some(64) =>
        {
            // The macro calls a function that is named after the feature.
            let is_present =
                each.frames().filter_map(|frame| frame.subprogram()).any(|function| function.name() == feature);
            Some(each.ty().constant(if is_present { u64::MAX } else { INITIALISED }.into()))
        }
        Op::Call if asks_hardware(each) => Some(each.ty().zero()),
        _ => None,
    };
    module.instructions().into_iter().filter_map(|each| Some((each, answer(each)?))).collect()
}

/// Whether `call` gives a set of features, in which zero means none.
fn asks_hardware(call: Value) -> bool {
    if call.is_asm() {
        // `rbx` is reserved, so it is saved around the instruction.
        let saves = |line: &String| (line.starts_with("mov") || line.starts_with("xchg")) && line.contains("bx");
        let mut statements = Cpu::X86_64.statements(&call.asm_template());
        statements.retain(|line| !saves(line));
        return statements == ["cpuid"] && !call.ty().is_void();
    }
    match call.callee().filter(|callee| callee.is_declaration()).map(Value::name).as_deref() {
        Some("llvm.x86.xgetbv") => true,
        Some("getauxval") => call.operand(0).as_int().is_some_and(|key| CAPABILITIES.contains(&key)),
        _ => false,
    }
}
