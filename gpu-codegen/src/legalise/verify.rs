//! Checks the IR that enters step 4. These hold afterwards:
//!
//! 1. Every function that is used has a body, or is an intrinsic on the list below, or is ours.
//! 2. Every variable is shared, constant, or immutable with a known value; none is thread-local or refers to itself.
//! 3. Every instruction has an opcode that we know, no float or atomic is wider than 64 bits, and every vector has a
//!    fixed length.
//! 4. All inline assembly is PTX.
//! 5. No function is variadic, and every stack slot has a fixed size.
//! 6. LLVM's own verifier passes.
//!
//! The user can break 1 to 5, and gets one error at their line. Breaking 6 is our bug.

use crate::analysis::host_only;
use crate::ir::{Asm, Kind, Op, Space, Value};
use crate::{kernel::Kernel, marker, problem::Problem};
use gpu_toolkit::rustc::EMBED_BITCODE;
use rustc_hash::FxHashSet;

/// What the back end lowers exactly, by the word after `llvm.`.
const INTRINSICS: &str = "nvvm abs smin smax umin umax scmp ucmp ctpop ctlz cttz bswap bitreverse fshl fshr \
    sadd uadd ssub usub smul umul fptosi fptoui fabs copysign sqrt fma fmuladd floor ceil trunc rint nearbyint round \
    roundeven minnum maxnum minimum maximum minimumnum maximumnum canonicalize is vector memcpy memmove memset ptrmask \
    lifetime assume expect experimental invariant sideeffect dbg prefetch";

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    kernel.run("globaldce")?;
    let module = &kernel.module;
    // A use of the heap or of I/O is the clearest error, and the errors that follow from it are noise.
    let mut instructions = module.instructions();
    let reason = |call: &Value| call.callee().filter(|callee| callee.is_declaration()).and_then(host_only::reason);
    instructions.sort_by_cached_key(|instruction| reason(instruction).is_none());
    module
        .variables()
        .into_iter()
        .filter(|variable| variable.is_thread_local())
        .try_for_each(|each| check_variable(kernel, each))?;
    instructions.into_iter().try_for_each(|each| check_instruction(kernel, each))?;
    module
        .functions()
        .into_iter()
        .filter(|function| function.is_used())
        .try_for_each(|each| check_function(kernel, each, each))?;
    module.variables().into_iter().try_for_each(|each| check_variable(kernel, each))?;
    // A pointer at an odd offset is written byte by byte, with an operator that PTX 7.1 added.
    if module
        .variables()
        .into_iter()
        .any(|each| each.align() < 8 && each.initialiser().is_some_and(|value| !references(value).is_empty()))
    {
        kernel.needs_ptx(71);
    }
    kernel.module.verify()
}

fn check_instruction(kernel: &Kernel, instruction: Value) -> Result<(), Problem> {
    let too_wide = [Some(Kind::Fp128), Some(Kind::Fp80)];
    let types = || instruction.operands().into_iter().chain([instruction]).map(Value::ty);
    let does = match instruction.op() {
        _ if types().any(|ty| ty.kind() == Some(Kind::ScalableVector)) => {
            return Err(cpu_code(kernel, instruction, "code (SVE)"));
        }
        _ if instruction.orderings().is_some() && types().any(|ty| ty.bits().is_some_and(|bits| bits > 64)) => {
            "uses an atomic of more than 64 bits, which Warploom does not have"
        }
        _ if too_wide.contains(&instruction.ty().scalar().kind()) => {
            "uses a float of more than 64 bits, which a GPU does not have"
        }
        Some(Op::Alloca) if instruction.operand(0).as_int().is_none() => "has a local variable of unknown size",
        Some(Op::Call) if instruction.is_asm() && !instruction.has(Asm::OURS) => {
            return Err(cpu_code(kernel, instruction, "assembly"));
        }
        Some(Op::Call) if instruction.called_type().is_variadic() => "calls a variadic C function, which a GPU cannot",
        Some(Op::Call) => {
            return instruction.callee().map_or(Ok(()), |callee| check_function(kernel, callee, instruction));
        }
        Some(_) => return Ok(()),
        None => "uses assembly with labels, or another construct that a GPU does not have",
    };
    Err(kernel.refuse(instruction, does))
}

fn cpu_code(kernel: &Kernel, at: Value, what: &str) -> Problem {
    let help =
        "use portable Rust; a crate may have a feature that chooses it, such as `force-soft`, `pure` or `no-asm`";
    kernel.refuse(at, format!("reaches {} {what}, which a GPU cannot run", kernel.instance.cpu)).help(help)
}

/// `at` is a call to `function`, or the function itself.
fn check_function(kernel: &Kernel, function: Value, at: Value) -> Result<(), Problem> {
    let name = function.name();
    if !function.is_declaration() || name.starts_with("warploom.") {
        return Ok(());
    }
    if let Some(own) = kernel.instance.cpu.intrinsic(&name) {
        return Err(cpu_code(kernel, at, &format!("code (`{own}`)")));
    }
    if let Some(intrinsic) = name.strip_prefix("llvm.") {
        return match intrinsic.split('.').next() {
            word if INTRINSICS.split_whitespace().any(|known| Some(known) == word) => Ok(()),
            _ => Err(kernel.refuse(at, format!("uses the operation `{intrinsic}`, which a GPU does not have"))),
        };
    }
    if marker::name(function).is_some() {
        return Err(Problem::bug(format!("`{}` was not lowered", function.path())));
    }
    Err(missing(kernel, function, at))
}

fn missing(kernel: &Kernel, global: Value, at: Value) -> Problem {
    let (path, verb) = (global.path(), if global.is_function() { "calls" } else { "reads" });
    if let Some(reason) = host_only::reason(global) {
        return kernel.refuse(at, reason.does).help(reason.help);
    }
    if path == global.name() {
        return kernel.refuse(at, format!("{verb} `{path}`, which is foreign code that exists only on the host"));
    }
    let fix = if global.is_function() { "mark the function `#[inline]`" } else { "make the static a `const`" };
    kernel
        .refuse(at, format!("{verb} `{path}`, which its crate compiled only for the host"))
        .help(format!("keep the IR of dependencies, with `{EMBED_BITCODE}` under `[build]` in `.cargo/config.toml`"))
        .help(format!("or, if the crate is yours, {fix}"))
}

fn check_variable(kernel: &Kernel, variable: Value) -> Result<(), Problem> {
    let path = variable.path();
    if variable.is_thread_local() {
        Err(kernel
            .refuse(variable, "uses a thread-local variable, which a GPU does not have")
            .help("use a local variable"))
    } else if !variable.ty().is_pointer_in(Space::Generic) {
        Ok(())
    } else if variable.is_declaration() {
        Err(missing(kernel, variable, variable))
    } else if !variable.is_immutable() {
        Err(kernel
            .refuse(variable, format!("uses the mutable static `{path}`, and the GPU would get only a copy of it"))
            .help("pass a `&[Slot<T>]` for what kernels change, or use `#[constant]` for what the host changes"))
    } else if refers_to_itself(variable) {
        Err(kernel
            .refuse(variable, format!("uses the static `{path}`, which refers to itself, and PTX cannot express that"))
            .help("link its parts by index"))
    } else {
        Ok(())
    }
}

fn refers_to_itself(variable: Value) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![variable]);
    while let Some(next) = pending.pop() {
        let found = next.initialiser().map(references).unwrap_or_default();
        pending.extend(found.into_iter().filter(|&global| global.is_variable() && seen.insert(global)));
    }
    seen.contains(&variable)
}

/// The functions and variables whose addresses `constant` holds.
fn references(constant: Value) -> Vec<Value> {
    if constant.is_variable() || constant.is_function() {
        return vec![constant];
    }
    constant.operands().into_iter().flat_map(references).collect()
}
