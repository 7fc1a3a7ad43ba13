//! `cvt`.

use super::arithmetic::FloatModifiers;
use super::function::{Decoded, Decoder, malformed};
use super::modifiers::int_of;
use crate::float::{Format, Rounding};
use crate::lanes::{Compute, Int};
use crate::ptx::Type;

/// A conversion from one float to another.
#[derive(Clone, Copy)]
struct FloatConversion {
    from: Format,
    to: Format,
    mode: Rounding,
    integral: Option<Rounding>,
    flags: FloatModifiers,
    /// Whether infinities become the largest finite value.
    finite: bool,
}

impl Decoder<'_, '_> {
    pub(super) fn convert(&mut self) -> Decoded {
        if self.modifiers.take("pack") {
            return self.pack();
        }
        let (to, from) = (self.modifiers.ty()?, self.modifiers.ty()?);
        let (target, source) = (int_of(to), int_of(from));
        let flags = self.float_modifiers();
        let integral = self.modifiers.rounding("i");
        let mode = self.modifiers.rounding("").unwrap_or(Rounding::NearestEven);
        let compute = match (to, from) {
            (Type::Float(to, width), Type::Float(format, from_width)) => {
                let finite = self.modifiers.take("satfinite");
                let one = FloatConversion { from: format, to, mode, integral, flags, finite };
                let compute = match (width, from_width) {
                    (1, 1) => Compute::per_lane(move |[a, ..]| one.apply(a)),
                    (2, 1) => Compute::per_lane(move |[a, b, ..]| one.pair(a, b)),
                    (2, 2) => Compute::per_lane(move |[a, ..]| one.pair(a >> format.bits(), a)),
                    _ => return malformed("it cannot turn a pair into one value"),
                };
                return self.compute(from, (width / from_width) as usize, compute);
            }
            (Type::Float(_, 2), _) | (_, Type::Float(_, 2)) => return malformed("pairs convert only to floats"),
            (Type::Float(format, _), _) => {
                Compute::per_lane(move |[a, ..]| flags.result(format, format.integer(source.value(a), mode)))
            }
            (_, Type::Float(format, _)) => {
                let Some(mode) = integral else { return malformed("it needs a rounding such as `.rzi`") };
                let nan = if format == Format::F64 || target.bits == 64 { 1 << (target.bits - 1) } else { 0 };
                Compute::per_lane(move |[a, ..]| match format.widen(flags.operand(format, a)) {
                    value if value.is_nan() => target.extend(nan),
                    value => target.saturate(mode.to_integral(value) as i128),
                })
            }
            _ if flags.saturate => Compute::per_lane(move |[a, ..]| target.saturate(source.value(a))),
            // The register may be wider than the result's type, which then extends to fill it.
            _ => Compute::vectorised(move |a, _, _| target.extend(source.extend(a))),
        };
        self.compute(from, 1, compute)
    }

    /// `cvt.pack.sat`: two saturated integers, below what fits of a third operand.
    fn pack(&mut self) -> Decoded {
        self.modifiers.require(&["sat"])?;
        let name = self.modifiers.require(&["u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"])?;
        let int = Int { bits: name[1..].parse().unwrap_or(16), signed: name.starts_with('s') };
        self.modifiers.require(&["s32"])?;
        let count = if self.modifiers.take("b32") { 3 } else { 2 };
        let field = move |x: u64| int.saturate(i128::from(x as i32)) & int.mask();
        self.compute(
            Type::U32,
            count,
            Compute::per_lane(move |[a, b, c, _]| (c << int.bits | field(a)) << int.bits | field(b)),
        )
    }
}

impl FloatConversion {
    fn pair(self, high: u64, low: u64) -> u64 {
        self.apply(high) << self.to.bits() | self.apply(low)
    }

    fn apply(self, bits: u64) -> u64 {
        let Self { from, to, .. } = self;
        // `.ftz` concerns only `f32`.
        let flags = |format| FloatModifiers { flush: self.flags.flush && format == Format::F32, ..self.flags };
        let bits = flags(from).operand(from, bits);
        // The flush is a multiplication by one, which loses a NaN's payload.
        let bits = if flags(from).flush && from.is_nan(bits) { from.nan() } else { bits };
        if to == Format::TF32 && self.mode == Rounding::NearestAway && from.is_nan(bits) {
            // This rounding is integer arithmetic, which truncates a NaN like any other value.
            return ((bits >> 13) - u64::from(self.finite)) << 13;
        }
        let mut result = if from.is_nan(bits) {
            self.nan(bits)
        } else {
            let value = from.widen(bits);
            to.flushing(flags(to).flush).narrow(self.integral.map_or(value, |mode| mode.to_integral(value)), self.mode)
        };
        if self.finite && !from.is_nan(bits) && result & !to.sign() == to.infinity() {
            result -= 1;
        }
        flags(to).result(to, result) << (to.bits().next_power_of_two() - to.bits())
    }

    /// A NaN keeps its sign and the top of its payload on the way to or from `f64`.
    fn nan(self, bits: u64) -> u64 {
        let Self { from, to, .. } = self;
        if from == Format::BF16 && to == Format::F32 {
            return bits << 16;
        }
        if from != Format::F64 && to != Format::F64 {
            return to.nan();
        }
        let payload = bits << (64 - from.fraction_bits()) | 1 << 63;
        let sign = if bits & from.sign() == 0 { 0 } else { to.sign() };
        sign | to.infinity() | payload >> (64 - to.fraction_bits())
    }
}
