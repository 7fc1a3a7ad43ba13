//! Lowers NEON's minimum, maximum and sum of floats, which rustc does not express as plain vector code.
//!
//! Each works lane by lane on two vectors, or across the lanes of one, by Arm's rules for NaN and for the order of a
//! sum.

use crate::ir::{Builder, Op, Value};
use crate::{kernel::Kernel, problem::Problem};

#[derive(Clone, Copy)]
enum NeonOp {
    Add,
    /// This intrinsic of LLVM's. Any NaN wins, and −0 is below +0.
    MinMax(&'static str),
    /// The same, except that a number wins over a quiet NaN.
    MinMaxNumber(&'static str),
}

#[derive(Clone, Copy)]
enum Shape {
    Elementwise,
    Reduction,
}

pub(super) fn lower(kernel: &Kernel) -> Result<(), Problem> {
    for function in kernel.module.functions().into_iter().filter(|function| function.is_intrinsic()) {
        let Some((operation, shape)) = kernel.instance.cpu.intrinsic(&function.name()).and_then(decode) else {
            continue;
        };
        for call in function.calls() {
            let (builder, first) = (Builder::before(call), call.operand(0));
            let result = match shape {
                Shape::Elementwise => operation.apply(kernel, &builder, first, call.operand(1))?,
                Shape::Reduction => operation.reduce(kernel, &builder, &builder.lanes(first))?,
            };
            call.replace(result);
        }
    }
    Ok(())
}

/// `name` is like `neon.fmin.v4f32`.
fn decode(name: &str) -> Option<(NeonOp, Shape)> {
    let (mnemonic, _types) = name.strip_prefix("neon.")?.split_once('.')?;
    let (stem, shape) = match mnemonic.strip_suffix('v') {
        Some(stem) => (stem, Shape::Reduction),
        None => (mnemonic, Shape::Elementwise),
    };
    let operation = match stem {
        "fadd" => NeonOp::Add,
        "fmin" => NeonOp::MinMax("llvm.minimum"),
        "fmax" => NeonOp::MinMax("llvm.maximum"),
        "fminnm" => NeonOp::MinMaxNumber("llvm.minimumnum"),
        "fmaxnm" => NeonOp::MinMaxNumber("llvm.maximumnum"),
        _ => return None,
    };
    Some((operation, shape))
}

impl NeonOp {
    /// Arm reduces each half and then combines the two, so four lanes sum as `(a + b) + (c + d)`.
    fn reduce(self, kernel: &Kernel, builder: &Builder, lanes: &[Value]) -> Result<Value, Problem> {
        if let [only] = lanes {
            return Ok(*only);
        }
        let (low, high) = lanes.split_at(lanes.len() / 2);
        self.apply(kernel, builder, self.reduce(kernel, builder, low)?, self.reduce(kernel, builder, high)?)
    }

    fn apply(self, kernel: &Kernel, builder: &Builder, a: Value, b: Value) -> Result<Value, Problem> {
        let call = |name, operands: &[Value]| Ok(builder.call(kernel.module.intrinsic(name, &[a.ty()])?, operands));
        match self {
            NeonOp::Add => {
                let sum = builder.binary(Op::FAdd, a, b);
                // A dot product ends in this sum, and may fuse as the same one in scalar code would.
                if kernel.instance.fma && sum.is_instruction() {
                    sum.allow_contraction();
                }
                Ok(sum)
            }
            NeonOp::MinMax(name) => call(name, &[a, b]),
            NeonOp::MinMaxNumber(name) => {
                const SIGNALLING_NAN: u128 = 1;
                let signals = |value| call("llvm.is.fpclass", &[value, builder.int(32).constant(SIGNALLING_NAN)]);
                let either = builder.binary(Op::Or, signals(a)?, signals(b)?);
                Ok(builder.select(either, a.ty().real(f64::NAN), call(name, &[a, b])?))
            }
        }
    }
}
