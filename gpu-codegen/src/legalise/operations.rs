//! Lowers `marker::operation` to inline PTX, an intrinsic or a call to libdevice, if the architecture has it.
//!
//! Operands and results are passed in arrays of `u64`, which SROA later promotes to registers.

use crate::conventions::{CHANGES_REGISTERS, PRECOMPILED};
use crate::ir::{Asm, AttributeIndex, Builder, Location, Module, Op, Space, Type, Value};
use crate::{kernel::Kernel, marker, problem::Problem};
use gpu_abi::descriptor::{self, Operation as Descriptor};
use gpu_model::Arch;
use rustc_hash::FxHashSet;
use std::mem::offset_of;

struct Operation {
    code: String,
    constraints: String,
    feature: String,
    since: Option<Arch>,
    ptx_version: u32,
    flags: u32,
}

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    for call in marker::calls(&kernel.module, "address_in") {
        let space = match descriptor::Space::from_code(kernel.constant_argument(call, 0)?) {
            Some(descriptor::Space::Shared) => Space::Shared,
            _ => Space::Global,
        };
        let builder = Builder::before(call);
        call.replace(builder.cast(Op::PtrToInt, builder.to_space(call.operand(1), space), call.ty()));
    }
    for call in marker::calls(&kernel.module, "operation") {
        let operation = describe(kernel, call).ok_or_else(|| kernel.not_constant(call))?;
        check(kernel, call, &operation)?;
        kernel.needs_ptx(operation.ptx_version);
        kernel.image.panic_traps |= operation.has(Descriptor::NEEDS_TRAP);
        kernel.image.cooperative |= operation.has(Descriptor::COOPERATIVE);
        kernel.image.dependent |= operation.has(Descriptor::DEPENDENT);
        kernel.image.prints |= operation.has(Descriptor::PRINTS);
        if operation.code.contains("setmaxnreg") {
            kernel.entry().add_text(AttributeIndex::Function, CHANGES_REGISTERS, "");
        }

        let builder = Builder::before(call);
        let input = |index: usize, ty| {
            builder.word_as(builder.load(builder.int(64), builder.offset(call.operand(1), index as u64 * 8)), ty)
        };
        let outputs = if operation.code.starts_with("llvm.") {
            Some(results(&builder, intrinsic(&kernel.module, &builder, &operation.code, input)?))
        } else if operation.code.starts_with("__nv_") {
            libdevice(&kernel.module, call, &operation, input)
        } else {
            inline_ptx(&kernel.module, &builder, &operation, input).map(|call| results(&builder, call))
        };
        let outputs = outputs.ok_or_else(|| Problem::bug("an operation has bad constraints"))?;
        for (index, output) in outputs.into_iter().enumerate() {
            builder.store(builder.to_word(output), builder.offset(call.operand(2), index as u64 * 8));
        }
        call.erase();
    }
    Ok(())
}

fn results(builder: &Builder, call: Value) -> Vec<Value> {
    match call.ty().fields() {
        Some(fields) => (0..fields.len()).map(|index| builder.field(call, index)).collect(),
        None => Vec::from_iter((!call.ty().is_void()).then_some(call)),
    }
}

fn describe(kernel: &Kernel, call: Value) -> Option<Operation> {
    let descriptor = kernel.module.data(call.operand(0))?;
    Some(Operation {
        code: descriptor.at(offset_of!(Descriptor, code)).text()?,
        constraints: descriptor.at(offset_of!(Descriptor, constraints)).text()?,
        feature: descriptor.at(offset_of!(Descriptor, feature)).text()?,
        since: Arch::from_name(&descriptor.at(offset_of!(Descriptor, since)).text()?),
        ptx_version: descriptor.at(offset_of!(Descriptor, ptx_version)).u32()?,
        flags: descriptor.at(offset_of!(Descriptor, flags)).u32()?,
    })
}

impl Operation {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

fn check(kernel: &Kernel, call: Value, operation: &Operation) -> Result<(), Problem> {
    let (arch, feature) = (kernel.image.arch, &operation.feature);
    match operation.since {
        Some(only @ Arch::Sm90a) if kernel.specialise_for_arch() != only => {
            let problem = kernel.refuse(call, format!("uses {feature}, which {arch} lacks; only {only} has it"));
            Err(problem.help(format!("add `arch = \"{only}\"` to the kernel's attribute")))
        }
        // Every later architecture then has it too.
        Some(first) if arch < first => {
            let problem =
                kernel.refuse(call, format!("uses {feature}, which {arch} lacks; {first} is the first that has it"));
            let is_specific = |call: Value| describe(kernel, call).is_some_and(|each| each.since == Some(Arch::Sm90a));
            Err(problem.help(match marker::calls(&kernel.module, "operation").into_iter().any(is_specific) {
                true => format!("add `arch = \"{}\"` to the kernel's attribute", Arch::Sm90a),
                false => format!("give the kernel's attribute an `arch` of \"{first}\" or later"),
            }))
        }
        _ if operation.has(Descriptor::CONVERGENT) && call.has(PRECOMPILED) => Err(kernel
            .refuse(call, "reaches a barrier or warp operation in a dependency's function that is not `#[inline]`")
            .note("that function was already optimised for the host, which may have copied or moved the operation")
            .help("mark the function `#[inline]`")),
        _ if operation.has(Descriptor::CONVERGENT) && is_called_through(kernel, call, "unsynchronised") => Err(kernel
            .refuse(call, "reaches a barrier or warp operation in code that each thread must run by itself")
            .note("it is called through `thread::unsynchronised`, as a library's closures are")
            .help("write a kernel of your own for this step")),
        _ if operation.has(Descriptor::STARTS_PIPELINE) && is_called_through(kernel, call, "run_role") => Err(kernel
            .refuse(call, "runs a `Pipeline` within a role of another")
            .help("give one pipeline a tuple of rings")),
        _ => Ok(()),
    }
}

/// Whether some chain of calls to `operation` passes through Warploom's function of that `name`.
fn is_called_through(kernel: &Kernel, operation: Value, name: &str) -> bool {
    let is_that = |frame: Location| {
        frame.subprogram().is_some_and(|function| function.name().split('<').next() == Some(name))
            && kernel.sources.library_of(frame).is_some_and(|library| library == "warploom")
    };
    let (mut pending, mut seen) = (vec![operation], FxHashSet::default());
    while let Some(call) = pending.pop() {
        let function = call.block().function();
        if call.frames().any(is_that) {
            return true;
        }
        if seen.insert(function) {
            pending.extend(function.calls());
            if function.is_address_taken() {
                let is_indirect = |each: &Value| each.is(Op::Call) && !each.is_asm() && each.callee().is_none();
                pending.extend(kernel.module.instructions().into_iter().filter(is_indirect));
            }
        }
    }
    false
}

fn intrinsic(
    module: &Module,
    builder: &Builder,
    name: &str,
    input: impl Fn(usize, Type) -> Value,
) -> Result<Value, Problem> {
    let mut overloads: Vec<Type> = name.rsplit('.').map_while(|suffix| type_named(module, suffix)).collect();
    overloads.reverse();
    let function = module.intrinsic(name, &overloads)?;
    let inputs: Vec<Value> =
        function.value_type().parameters().into_iter().enumerate().map(|(index, ty)| input(index, ty)).collect();
    Ok(builder.call(function, &inputs))
}

/// The type that LLVM spells `suffix` in an intrinsic's name.
fn type_named(module: &Module, suffix: &str) -> Option<Type> {
    if let Some(element) = suffix.strip_prefix("v2") {
        return Some(type_named(module, element)?.vector(2));
    }
    match suffix {
        "bf16" => Some(module.bfloat()),
        "f16" | "f32" | "f64" => Some(module.float(suffix[1..].parse().ok()?)),
        "p0" => Some(module.pointer(Space::Generic)),
        "p1" => Some(module.pointer(Space::Global)),
        "p3" => Some(module.pointer(Space::Shared)),
        _ => Some(module.int(suffix.strip_prefix('i')?.parse().ok()?)),
    }
}

/// The type that a constraint's letter stands for.
fn class(module: &Module, name: &str) -> Option<Type> {
    match name {
        "b" => Some(module.int(1)),
        "h" => Some(module.int(16)),
        "r" => Some(module.int(32)),
        "l" | "n" => Some(module.int(64)),
        "f" => Some(module.float(32)),
        "d" => Some(module.float(64)),
        _ => None,
    }
}

/// Calls the function before `marker`, and returns its outputs.
fn libdevice(
    module: &Module,
    marker: Value,
    operation: &Operation,
    input: impl Fn(usize, Type) -> Value,
) -> Option<Vec<Value>> {
    let (mut result, mut arguments, mut variables) = (module.void(), Vec::new(), Vec::new());
    for constraint in operation.constraints.split(',') {
        if let Some(name) = constraint.strip_prefix("=*") {
            let entry = Builder::before(marker.block().function().blocks()[0].after_phis());
            let variable = entry.alloca(class(module, name)?);
            // In case the function leaves it unwritten for some input.
            Builder::before(marker).store(variable.allocated_type().zero(), variable);
            variables.push(variable);
        } else if let Some(name) = constraint.strip_prefix('=') {
            result = class(module, name)?;
        } else {
            arguments.push(input(arguments.len(), class(module, constraint)?));
        }
    }
    arguments.extend(&variables);
    let types = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
    let builder = Builder::before(marker);
    let call = builder.call(module.declare(&operation.code, result.function(&types)), &arguments);
    if variables.is_empty() {
        call.set_memory_none();
        call.add_flags(AttributeIndex::Function, &["nounwind", "willreturn"]);
    }
    let mut outputs = results(&builder, call);
    outputs.extend(variables.into_iter().map(|variable| builder.load(variable.allocated_type(), variable)));
    Some(outputs)
}

fn inline_ptx(
    module: &Module,
    builder: &Builder,
    operation: &Operation,
    input: impl Fn(usize, Type) -> Value,
) -> Option<Value> {
    let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
    let class = |name: &str| class(module, name);
    for constraint in operation.constraints.split(',').filter(|constraint| !constraint.is_empty()) {
        match (constraint.strip_prefix('='), constraint.parse::<usize>()) {
            (Some(output), _) => outputs.push(class(output.trim_start_matches('&'))?),
            (None, Ok(tied)) => inputs.push(input(inputs.len(), *outputs.get(tied)?)),
            (None, Err(_)) => inputs.push(input(inputs.len(), class(constraint)?)),
        }
    }
    let result = match outputs[..] {
        [] => module.void(),
        [single] => single,
        _ => module.tuple(&outputs),
    };
    let (pure, no_memory) = (operation.has(Descriptor::PURE), operation.has(Descriptor::NO_MEMORY));
    let clobber = if pure || no_memory { "" } else { "~{memory}" };
    let constraints = format!("{},{clobber}", operation.constraints);
    let call = builder.asm(
        &Asm { template: &operation.code, constraints: constraints.trim_matches(','), result, effects: !pure },
        &inputs,
    );
    if pure {
        call.set_memory_none();
        call.add_flags(AttributeIndex::Function, &["willreturn"]);
    } else if no_memory {
        call.set_inaccessible_memory_only();
    }
    if operation.has(Descriptor::CONVERGENT) {
        call.add_flags(AttributeIndex::Function, &["convergent"]);
    }
    Some(call)
}
