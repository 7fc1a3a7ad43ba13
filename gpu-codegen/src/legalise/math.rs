//! Calls libdevice for the maths functions that have no exact instruction.
//!
//! Some of Rust's methods arrive as LLVM's intrinsics, some as calls to C's library, and `%` as an instruction that
//! the back end would expand inexactly. The submodules find shorter code for some of them.

mod approximate;
mod exact;
mod sin_cos;

use crate::ir::{Builder, Kind, Op, Type, Value};
use crate::{kernel::Kernel, problem::Problem};

/// By C's names for `double`, which libdevice shares.
const FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim fmod \
    hypot ldexp lgamma log log10 log1p log2 nextafter pow remainder sin sinh tan tanh tgamma";

pub(crate) fn run(kernel: &mut Kernel) -> Result<(), Problem> {
    exact::run(&kernel.module)?;
    for instruction in kernel.module.instructions() {
        let (Some(name), Some(suffix)) = (function_of(instruction), suffix(instruction.ty().scalar())) else {
            continue;
        };
        let arguments = if instruction.is(Op::Call) { instruction.arguments() } else { instruction.operands() };
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty().scalar()).collect();
        let function =
            kernel.module.declare(&format!("__nv_{name}{suffix}"), instruction.ty().scalar().function(&types));
        replace_by_lanes(instruction, &arguments, |builder, arguments| builder.call(function, arguments));
    }
    if kernel.instance.fast_math {
        approximate::run(kernel)?;
    }
    sin_cos::run(&kernel.module);
    Ok(())
}

/// Replaces `instruction` with `scalar` of `arguments`, or of each of their lanes if it gives a vector.
fn replace_by_lanes(instruction: Value, arguments: &[Value], scalar: impl Fn(&Builder, &[Value]) -> Value) {
    let builder = Builder::before(instruction);
    let result = match instruction.ty().lanes() {
        None => scalar(&builder, arguments),
        Some(lanes) => (0..lanes).fold(instruction.ty().poison(), |vector, lane| {
            let arguments: Vec<Value> = arguments.iter().map(|&argument| builder.lane(argument, lane)).collect();
            builder.with_lane(vector, lane, scalar(&builder, &arguments))
        }),
    };
    instruction.replace(result);
}

fn suffix(ty: Type) -> Option<&'static str> {
    match ty.kind()? {
        Kind::Float => Some("f"),
        Kind::Double => Some(""),
        _ => None,
    }
}

fn function_of(instruction: Value) -> Option<&'static str> {
    if instruction.is(Op::FRem) {
        return Some("fmod");
    }
    let symbol = instruction.callee().filter(|callee| callee.is_declaration())?.name();
    let name = match symbol.strip_prefix("llvm.") {
        Some(intrinsic) => intrinsic.split('.').next()?,
        None => symbol.strip_suffix(suffix(instruction.ty())?)?,
    };
    FUNCTIONS.split_whitespace().find(|&known| known == name)
}
