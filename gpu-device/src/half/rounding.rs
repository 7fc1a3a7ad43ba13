//! Conversions without the hardware, for the host and for architectures that lack an instruction.

/// The NaN that the hardware gives.
pub(super) const NAN: u16 = 0x7fff;

/// The nearest float of 16 bits, `fraction` of them after the point. Ties round to even.
#[inline]
pub(super) const fn narrow(value: f64, fraction: u32) -> u16 {
    if value.is_nan() {
        return NAN;
    }
    let (bias, infinity) = ((1 << (14 - fraction)) - 1, 0x7fff >> fraction << fraction);
    let (sign, magnitude) = ((value.to_bits() >> 48) as u16 & 0x8000, value.abs().to_bits());
    let exponent = (magnitude >> 52) as i64 - 1023 + bias;
    // A subnormal has the minimum normal exponent, and loses a digit for each step below it.
    let below = if exponent < 1 { 1 - exponent } else { 0 };
    let dropped = 52 - fraction as i64 + below;
    if dropped > 53 {
        return sign;
    }
    let digits = magnitude & ((1 << 52) - 1) | 1 << 52;
    let rounded = (digits + (1 << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    // The leading digit adds the 1 that is taken off here, and a carry out of the digits lands in the exponent.
    let bits = (((exponent + below - 1) as u64) << fraction) + rounded;
    sign | if bits < infinity { bits as u16 } else { infinity as u16 }
}

#[inline(always)]
pub(super) const fn bf16_from_f32(value: f32) -> u16 {
    let bits = value.to_bits();
    if value.is_nan() { NAN } else { ((bits + 0x7fff + (bits >> 16 & 1)) >> 16) as u16 }
}

#[inline]
pub(super) const fn f16_to_f32(bits: u16) -> f32 {
    let magnitude = match bits & 0x7fff {
        small @ ..0x400 => small as f32 / (1 << 24) as f32,
        normal @ 0x400..0x7c00 => f32::from_bits(((normal as u32) << 13) + ((127 - 15) << 23)),
        0x7c00 => f32::INFINITY,
        _ => f32::NAN,
    };
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}

/// `a * b + c` for 16-bit operands, such that narrowing it rounds as if only once.
#[inline]
pub(super) fn fused(a: f32, b: f32, c: f32) -> f64 {
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + c;
    let share = sum - product;
    let lost = (product - (sum - share)) + (c - share);
    // Round to odd: an inexact sum is then never mistaken for a tie.
    match sum.to_bits() {
        bits if !sum.is_finite() || lost == 0.0 || bits & 1 == 1 => sum,
        bits if (lost > 0.0) == (sum > 0.0) => f64::from_bits(bits + 1),
        bits => f64::from_bits(bits - 1),
    }
}
