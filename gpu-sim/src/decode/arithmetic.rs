//! Floating-point arithmetic.
//!
//! Plain `f32` and `f64` operations run on the CPU's own instructions; everything else goes through [`Format`].
//! Approximate instructions give the correctly rounded value, which is within every documented error.

use super::function::{Decoded, Decoder, malformed};
use crate::float::{Format, Rounding};
use crate::lanes::Compute;
use crate::ptx::Type;

/// The modifiers that act on an operation's operands and result: `.ftz`, `.sat` and `.relu`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct FloatModifiers {
    pub flush: bool,
    /// Clamp to 0 to 1.
    pub saturate: bool,
    pub relu: bool,
}

impl FloatModifiers {
    pub(super) fn operand(self, format: Format, bits: u64) -> u64 {
        format.mask() & if self.flush { format.flush(bits) } else { bits }
    }

    pub(super) fn result(self, format: Format, bits: u64) -> u64 {
        let (bits, nan) = (self.operand(format, bits), format.is_nan(bits));
        let negative = !nan && bits & format.sign() != 0;
        match self {
            Self { saturate: true, .. } if nan || negative => 0,
            Self { saturate: true, .. } => bits.min(format.one()),
            Self { relu: true, .. } if negative => 0,
            _ => bits,
        }
    }
}

type Scalar = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

impl Decoder<'_, '_> {
    pub(super) fn float_modifiers(&mut self) -> FloatModifiers {
        let [flush, saturate, relu] = ["ftz", "sat", "relu"].map(|word| self.modifiers.take(word));
        FloatModifiers { flush, saturate, relu }
    }

    pub(super) fn arithmetic(&mut self, name: &str) -> Decoded {
        let ty @ Type::Float(format, width) = self.modifiers.ty()? else { return malformed("it takes only floats") };
        let count = match name {
            "fma" | "mad" => 3,
            "min" | "max" if self.operands.len() == 4 => 3,
            "add" | "sub" | "mul" | "div" | "min" | "max" | "copysign" => 2,
            _ => 1,
        };
        let flags = self.float_modifiers();
        let mode = self.modifiers.rounding("").unwrap_or(Rounding::NearestEven);
        let approximate = self.modifiers.one_of(&["approx", "full"]) == Some("approx");
        if ty == Type::F32 && matches!(name, "add" | "sub" | "fma") && self.modifiers.has_float() {
            return self.mixed(exact(name, format, mode)?, count, flags);
        }
        let plain = flags == FloatModifiers::default() && mode == Rounding::NearestEven && !approximate;
        if let Some(compute) = native(name, ty).filter(|_| plain) {
            return self.compute(ty, count, compute);
        }
        let scalar = match name {
            "min" | "max" => self.min_or_max(format, name == "max", count),
            _ if approximate => approximation(name, format, flags.flush)?,
            _ => exact(name, format.flushing(flags.flush), mode)?,
        };
        let one = move |[a, b, c, _]: [u64; 4], shift: u32| {
            let [a, b, c] = [a, b, c].map(|bits| flags.operand(format, bits >> shift));
            flags.result(format, scalar(a, b, c)) << shift
        };
        self.compute(
            ty,
            count,
            Compute::per_lane(move |x| (0..width).fold(0, |all, i| all | one(x, i * format.bits()))),
        )
    }

    /// Blackwell's `f32` operations in which all operands but the last are `f16` or `bf16`.
    fn mixed(&mut self, scalar: Scalar, count: usize, flags: FloatModifiers) -> Decoded {
        let narrow = if self.modifiers.require(&["f16", "bf16"])? == "f16" { Format::F16 } else { Format::BF16 };
        let widen = move |bits| from_single(narrow.widen(bits) as f32);
        let operation = move |[a, b, c, _]: [u64; 4]| scalar(widen(a), if count == 3 { widen(b) } else { b }, c);
        self.compute(Type::F32, count, Compute::per_lane(move |x| flags.result(Format::F32, operation(x))))
    }

    fn min_or_max(&mut self, format: Format, larger: bool, count: usize) -> Scalar {
        let [keep_nan, xor_sign, magnitudes] = ["NaN", "xorsign", "abs"].map(|word| self.modifiers.take(word));
        let kept = if magnitudes { !format.sign() } else { u64::MAX };
        Box::new(move |a, b, c| {
            let mut result = min_or_max(format, larger, keep_nan, a & kept, b & kept);
            if count == 3 {
                result = min_or_max(format, larger, keep_nan, result, c & kept);
            }
            if xor_sign && !format.is_nan(result) { result | (a ^ b) & format.sign() } else { result }
        })
    }
}

/// The lesser or greater of two floats, where −0 is below +0.
pub(super) fn min_or_max(format: Format, larger: bool, keep_nan: bool, a: u64, b: u64) -> u64 {
    let (x, y) = (format.widen(a), format.widen(b));
    match (x.is_nan(), y.is_nan()) {
        (false, false) if x.total_cmp(&y).is_lt() == larger => b,
        (false, false) => a,
        (true, false) if !keep_nan => b,
        (false, true) if !keep_nan => a,
        _ => format.special(f64::NAN, &[y, x]),
    }
}

#[inline(always)]
pub(super) fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

#[inline(always)]
fn from_single(value: f32) -> u64 {
    u64::from(if value.is_nan() { 0x7fff_ffff } else { value.to_bits() })
}

/// CPUs differ in which NaN they return, so `operands` decide.
#[inline(always)]
fn from_double<const N: usize>(value: f64, operands: [u64; N]) -> u64 {
    if value.is_nan() { Format::F64.special(value, &operands.map(f64::from_bits)) } else { value.to_bits() }
}

fn native(name: &str, ty: Type) -> Option<Compute> {
    let double = f64::from_bits;
    Some(match (name, ty) {
        ("add", Type::F32) => Compute::vectorised(|a, b, _| from_single(single(a) + single(b))),
        ("sub", Type::F32) => Compute::vectorised(|a, b, _| from_single(single(a) - single(b))),
        ("mul", Type::F32) => Compute::vectorised(|a, b, _| from_single(single(a) * single(b))),
        ("div", Type::F32) => Compute::vectorised(|a, b, _| from_single(single(a) / single(b))),
        ("sqrt", Type::F32) => Compute::vectorised(|a, _, _| from_single(single(a).sqrt())),
        ("fma", Type::F32) => Compute::fused(|a, b, c| from_single(single(a).mul_add(single(b), single(c)))),
        ("add", Type::F64) => Compute::per_lane(move |[a, b, ..]| from_double(double(a) + double(b), [b, a])),
        ("sub", Type::F64) => Compute::per_lane(move |[a, b, ..]| from_double(double(a) - double(b), [b, a])),
        ("mul", Type::F64) => Compute::per_lane(move |[a, b, ..]| from_double(double(a) * double(b), [b, a])),
        ("div", Type::F64) => Compute::per_lane(move |[a, b, ..]| from_double(double(a) / double(b), [a, b])),
        ("fma", Type::F64) => {
            Compute::fused(move |a, b, c| from_double(double(a).mul_add(double(b), double(c)), [b, c, a]))
        }
        _ => return None,
    })
}

fn exact(name: &str, f: Format, mode: Rounding) -> Decoded<Scalar> {
    let negated = move |bits| if f.is_nan(bits) { bits } else { bits ^ f.sign() };
    // A GPU negates by subtracting from zero, so a NaN comes out as it does from any arithmetic.
    let unless_nan = move |input, result| if f.is_nan(input) { f.special(f64::NAN, &[f.widen(input)]) } else { result };
    Ok(match name {
        "add" => Box::new(move |a, b, _| f.add(f.widen(a), f.widen(b), mode)),
        "sub" => Box::new(move |a, b, _| f.add(f.widen(a), f.widen(negated(b)), mode)),
        "mul" => Box::new(move |a, b, _| f.mul(f.widen(a), f.widen(b), mode)),
        "fma" | "mad" => Box::new(move |a, b, c| f.fma(f.widen(a), f.widen(b), f.widen(c), mode)),
        "div" => Box::new(move |a, b, _| f.div(f.widen(a), f.widen(b), mode)),
        "rcp" => Box::new(move |a, _, _| f.div(1.0, f.widen(a), mode)),
        "sqrt" => Box::new(move |a, _, _| f.sqrt(f.widen(a), mode)),
        "abs" => Box::new(move |a, _, _| unless_nan(a, a & !f.sign())),
        "neg" => Box::new(move |a, _, _| unless_nan(a, a ^ f.sign())),
        "copysign" => Box::new(move |a, b, _| a & f.sign() | b & !f.sign()),
        _ => return malformed("it needs `.approx`"),
    })
}

fn approximation(name: &str, f: Format, flush: bool) -> Decoded<Scalar> {
    let function: fn(f64) -> f64 = match name {
        "rcp" => f64::recip,
        "sqrt" => f64::sqrt,
        "rsqrt" => |x| x.sqrt().recip(),
        "sin" => f64::sin,
        "cos" => f64::cos,
        "lg2" => f64::log2,
        "ex2" => f64::exp2,
        "tanh" => f64::tanh,
        "div" => {
            // It multiplies by a reciprocal, which is zero where it would be subnormal.
            let divisor = |b: f64| if b.abs() > 2f64.powi(126) { b * f64::INFINITY } else { b };
            return Ok(Box::new(move |a, b, _| f.div(f.widen(a), divisor(f.widen(b)), Rounding::NearestEven)));
        }
        _ => return malformed("it has no approximate form"),
    };
    if f == Format::F64 && flush {
        // These seed Newton's iteration: they read and write only the upper word.
        const UPPER: u64 = 0xffff_ffff << 32;
        return Ok(Box::new(move |a, _, _| match function(f64::from_bits(a & UPPER)) {
            result if result.is_nan() => UPPER & !f.sign(),
            result => result.to_bits() & UPPER,
        }));
    }
    Ok(Box::new(move |a, _, _| match function(f.widen(a)) {
        result if result.is_nan() => f.special(result, &[f.widen(a)]),
        result => f.narrow(result, Rounding::NearestEven),
    }))
}
