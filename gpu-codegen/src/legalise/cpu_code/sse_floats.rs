//! SSE's operations on floats, lane by lane.

use crate::ir::{Builder, Module, Op, Type, Value};
use llvm_sys::LLVMRealPredicate::{
    self, LLVMRealOEQ, LLVMRealOGE, LLVMRealOGT, LLVMRealOLE, LLVMRealOLT, LLVMRealORD, LLVMRealUGE, LLVMRealUGT,
    LLVMRealUNE, LLVMRealUNO,
};

/// What the immediate operand of `cmpps` selects.
const PREDICATES: [LLVMRealPredicate; 8] =
    [LLVMRealOEQ, LLVMRealOLT, LLVMRealOLE, LLVMRealUNO, LLVMRealUNE, LLVMRealUGE, LLVMRealUGT, LLVMRealORD];

/// The result of `call`, whose intrinsic has a `stem` such as `min`. A scalar form keeps its first operand's other
/// lanes.
pub(super) fn lower(module: &Module, builder: &Builder, stem: &str, is_scalar: bool, call: Value) -> Option<Value> {
    let operands = call.arguments();
    let (first, ty) = (*operands.first().filter(|first| first.ty().lanes().is_some())?, call.ty());
    let apply = |name, x: Value| Some(builder.call(module.intrinsic(name, &[x.ty()]).ok()?, &[x]));
    let each = |compute: &dyn Fn(Value, Value) -> Option<Value>| {
        let pairs = builder.lanes(first).into_iter().zip(builder.lanes(*operands.get(1).unwrap_or(&first)));
        let results = pairs.take(if is_scalar { 1 } else { usize::MAX }).map(|(a, b)| compute(a, b));
        Some(builder.with_lanes(first, &results.collect::<Option<Vec<_>>>()?))
    };
    let reciprocal = |x: Value| builder.binary(Op::FDiv, x.ty().real(1.0), x);
    let to_integers = |rounding| {
        let convert = |x| {
            let whole = apply(rounding, x)?;
            to_integer(builder, whole, apply("llvm.fabs", whole)?, ty.scalar())
        };
        if ty.lanes().is_none() {
            return convert(builder.lane(first, 0));
        }
        let all = builder.lanes(first).into_iter().map(convert).collect::<Option<Vec<_>>>()?;
        Some(builder.with_lanes(ty.zero(), &all))
    };
    let narrow = |x| builder.cast(Op::FpTrunc, x, ty.scalar());
    match stem {
        // x86 gives the second operand when they are equal or either is NaN.
        "min" => each(&|a, b| Some(builder.select(builder.compare_floats(LLVMRealOLT, a, b), a, b))),
        "max" => each(&|a, b| Some(builder.select(builder.compare_floats(LLVMRealOGT, a, b), a, b))),
        "cmp" => {
            let predicate = *PREDICATES.get(usize::try_from(operands.get(2)?.as_int()?).ok()?)?;
            let mask = builder.int(ty.scalar().bits()?);
            let test = |a, b| builder.resize(builder.compare_floats(predicate, a, b), mask, true);
            each(&|a, b| Some(builder.cast(Op::BitCast, test(a, b), a.ty())))
        }
        // Any result within 12 bits will do, and CPUs differ.
        "rcp" => each(&|x, _| Some(reciprocal(x))),
        "rsqrt" => each(&|x, _| apply("llvm.sqrt", x).map(reciprocal)),
        "cvtps2dq" | "cvtpd2dq" | "cvtss2si" | "cvtss2si64" | "cvtsd2si" | "cvtsd2si64" => to_integers("llvm.rint"),
        "cvttps2dq" | "cvttpd2dq" | "cvttss2si" | "cvttss2si64" | "cvttsd2si" | "cvttsd2si64" => {
            to_integers("llvm.trunc")
        }
        "cvtsd2ss" => Some(builder.with_lane(first, 0, narrow(builder.lane(*operands.get(1)?, 0)))),
        "cvtpd2ps" => {
            Some(builder.with_lanes(ty.zero(), &Vec::from_iter(builder.lanes(first).into_iter().map(narrow))))
        }
        _ => {
            let predicate = match stem.trim_start_matches('u').strip_prefix("comi")? {
                "eq" => LLVMRealOEQ,
                "neq" => LLVMRealUNE,
                "lt" => LLVMRealOLT,
                "le" => LLVMRealOLE,
                "gt" => LLVMRealOGT,
                "ge" => LLVMRealOGE,
                _ => return None,
            };
            let [a, b] = [first, *operands.get(1)?].map(|operand| builder.lane(operand, 0));
            Some(builder.resize(builder.compare_floats(predicate, a, b), ty, false))
        }
    }
}

/// The float `whole`, whose magnitude is `size`, as a `ty`. NaN and whatever is out of range give the minimum.
fn to_integer(builder: &Builder, whole: Value, size: Value, ty: Type) -> Option<Value> {
    let limit = 1u128 << (ty.int_bits()? - 1);
    let fits = builder.compare_floats(LLVMRealOLT, size, size.ty().real(limit as f64));
    Some(builder.select(fits, builder.cast(Op::FpToSi, whole, ty), ty.constant(limit)))
}
