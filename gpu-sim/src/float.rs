//! Correctly rounded arithmetic in every format and rounding mode of PTX.
//!
//! Every format widens to `f64` exactly, so operands arrive as `f64`. A result is computed in 128 bits, with the lowest
//! as a sticky bit, and rounded once.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    exponent: u8,
    fraction: u8,
    /// Whether a result that is too small to be normal becomes zero.
    flushes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    NearestEven,
    NearestAway,
    Zero,
    Down,
    Up,
}

/// `±mantissa · 2^exponent`.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    mantissa: u128,
    exponent: i32,
}

const F64_QUIET: u64 = 1 << 51;
/// What an invalid `f64` operation gives.
const F64_INVALID: u64 = 0xfff8 << 48;

impl Format {
    /// Has no infinity, and one NaN of each sign.
    pub(crate) const E4M3: Self = Self::new(4, 3);
    pub(crate) const E5M2: Self = Self::new(5, 2);
    pub(crate) const F16: Self = Self::new(5, 10);
    pub(crate) const BF16: Self = Self::new(8, 7);
    /// Registers hold it in the top 19 of 32 bits.
    pub(crate) const TF32: Self = Self::new(8, 10);
    pub(crate) const F32: Self = Self::new(8, 23);
    pub(crate) const F64: Self = Self::new(11, 52);

    const fn new(exponent: u8, fraction: u8) -> Self {
        Self { exponent, fraction, flushes: false }
    }

    /// This format under `.ftz`, which only those narrower than `f64` have.
    pub(crate) fn flushing(self, flushes: bool) -> Self {
        Self { flushes: flushes && self != Self::F64, ..self }
    }

    pub(crate) fn bits(self) -> u32 {
        u32::from(1 + self.exponent + self.fraction)
    }

    pub(crate) fn fraction_bits(self) -> u32 {
        u32::from(self.fraction)
    }

    pub(crate) fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub(crate) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The first magnitude that is not finite.
    pub(crate) fn infinity(self) -> u64 {
        if self == Self::E4M3 { 0x7f } else { ((1 << self.exponent) - 1) << self.fraction }
    }

    /// The NaN that the GPU makes.
    pub(crate) fn nan(self) -> u64 {
        if self == Self::F64 { F64_INVALID } else { self.sign() - 1 }
    }

    pub(crate) fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The exponent of the smallest normal number.
    pub(crate) fn min_exponent(self) -> i32 {
        1 - self.bias()
    }

    pub(crate) fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign() - 1) >= self.infinity() + u64::from(self != Self::E4M3)
    }

    /// Turns a subnormal into a zero of its sign.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if (bits & (self.sign() - 1)) >> self.fraction == 0 { bits & self.sign() } else { bits }
    }

    /// The value of the low bits of `bits`.
    #[inline]
    pub(crate) fn widen(self, bits: u64) -> f64 {
        match self.bits() {
            64 => return f64::from_bits(bits),
            32 => return f64::from(f32::from_bits(bits as u32)),
            _ => {}
        }
        let magnitude = bits & (self.sign() - 1);
        let value = if self.is_nan(bits) {
            f64::NAN
        } else if magnitude == self.infinity() {
            f64::INFINITY
        } else {
            let field = (magnitude >> self.fraction).max(1);
            let mantissa = magnitude - ((field - 1) << self.fraction);
            mantissa as f64 * power_of_two(field as i32 - self.bias() - i32::from(self.fraction))
        };
        if bits & self.sign() == 0 { value } else { -value }
    }

    pub(crate) fn narrow(self, value: f64, mode: Rounding) -> u64 {
        if value.is_finite() { self.round(Exact::of(value), mode) } else { self.special(value, &[value]) }
    }

    pub(crate) fn integer(self, value: i128, mode: Rounding) -> u64 {
        self.round(Exact { negative: value < 0, mantissa: value.unsigned_abs(), exponent: 0 }, mode)
    }

    pub(crate) fn add(self, a: f64, b: f64, mode: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite()) {
            return self.special(a + b, &[b, a]);
        }
        self.round(Exact::of(a).plus(Exact::of(b), mode), mode)
    }

    pub(crate) fn mul(self, a: f64, b: f64, mode: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite()) {
            return self.special(a * b, &[b, a]);
        }
        self.round(Exact::of(a).times(Exact::of(b)), mode)
    }

    pub(crate) fn fma(self, a: f64, b: f64, c: f64, mode: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.special(a.mul_add(b, c), &[b, c, a]);
        }
        self.round(Exact::of(a).times(Exact::of(b)).plus(Exact::of(c), mode), mode)
    }

    pub(crate) fn div(self, a: f64, b: f64, mode: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite()) || a == 0.0 || b == 0.0 {
            return self.special(a / b, &[a, b]);
        }
        let (a, b) = (Exact::of(a).normalised(), Exact::of(b));
        let mantissa = (a.mantissa / b.mantissa) | u128::from(a.mantissa % b.mantissa != 0);
        self.round(Exact { negative: a.negative != b.negative, mantissa, exponent: a.exponent - b.exponent }, mode)
    }

    pub(crate) fn sqrt(self, a: f64, mode: Rounding) -> u64 {
        if !a.is_finite() || a <= 0.0 {
            return self.special(a.sqrt(), &[a]);
        }
        let a = Exact::of(a).normalised();
        let square = a.mantissa << (a.exponent & 1);
        let root = square.isqrt();
        let mantissa = root | u128::from(root * root != square);
        self.round(Exact { negative: false, mantissa, exponent: a.exponent >> 1 }, mode)
    }

    /// Encodes a zero, an infinity or a NaN. Only `f64` passes on a NaN operand: the first of `operands`.
    #[cold]
    pub(crate) fn special(self, value: f64, operands: &[f64]) -> u64 {
        if value.is_nan() {
            let operand = operands.iter().find(|operand| self == Self::F64 && operand.is_nan());
            return operand.map_or(self.nan(), |nan| nan.to_bits() | F64_QUIET);
        }
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        if value == 0.0 { sign } else { sign | self.infinity() }
    }

    fn round(self, Exact { negative, mantissa, exponent }: Exact, mode: Rounding) -> u64 {
        let sign = if negative { self.sign() } else { 0 };
        if mantissa == 0 {
            return sign;
        }
        let leading = (exponent + mantissa.ilog2() as i32).max(self.min_exponent() - i32::from(self.flushes));
        let dropped = leading - i32::from(self.fraction) - exponent;
        // Two more bits than are kept: the round bit and the sticky bit.
        let extended = if dropped >= 2 { shift_sticky(mantissa, dropped - 2) } else { mantissa << (2 - dropped) };
        let (kept, rest) = (extended >> 2, extended & 3);
        let outward = mode == if negative { Rounding::Down } else { Rounding::Up };
        let (increment, may_overflow) = match mode {
            Rounding::NearestEven => (rest + (kept & 1) > 2, true),
            Rounding::NearestAway => (rest >= 2, true),
            Rounding::Zero | Rounding::Down | Rounding::Up => (outward && rest != 0, outward),
        };
        if leading < self.min_exponent() {
            // It was rounded with all its precision, and survives only if that carried it up to a normal number.
            return sign | ((kept + u128::from(increment)) >> (self.fraction + 1) << self.fraction) as u64;
        }
        // The hidden bit of `kept` adds the last 1 to the exponent's field.
        let magnitude = (((leading - self.min_exponent()) as u128) << self.fraction) + kept + u128::from(increment);
        sign | magnitude.min(u128::from(self.infinity() - u64::from(!may_overflow))) as u64
    }
}

impl Rounding {
    pub(crate) fn to_integral(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::NearestAway => value.round(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}

impl Exact {
    fn of(value: f64) -> Self {
        let magnitude = value.abs().to_bits();
        let field = (magnitude >> 52).max(1);
        let mantissa = u128::from(magnitude - ((field - 1) << 52));
        Self { negative: value.is_sign_negative(), mantissa, exponent: field as i32 - 1075 }
    }

    /// Moves the leading bit to bit 125, which leaves room for a carry. The mantissa must not be zero.
    fn normalised(self) -> Self {
        let shift = self.mantissa.leading_zeros() - 2;
        Self { mantissa: self.mantissa << shift, exponent: self.exponent - shift as i32, ..self }
    }

    fn times(self, other: Self) -> Self {
        let (mantissa, exponent) = (self.mantissa * other.mantissa, self.exponent + other.exponent);
        Self { negative: self.negative != other.negative, mantissa, exponent }
    }

    fn plus(self, other: Self, mode: Rounding) -> Self {
        let cancelled = Self { negative: mode == Rounding::Down, mantissa: 0, exponent: 0 };
        match (self.mantissa, other.mantissa) {
            (0, 0) if self.negative != other.negative => return cancelled,
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let (a, b) = (self.normalised(), other.normalised());
        let (large, small) = if (a.exponent, a.mantissa) >= (b.exponent, b.mantissa) { (a, b) } else { (b, a) };
        let aligned = shift_sticky(small.mantissa, large.exponent - small.exponent);
        let mantissa = if a.negative == b.negative { large.mantissa + aligned } else { large.mantissa - aligned };
        if mantissa == 0 { cancelled } else { Self { mantissa, ..large } }
    }
}

fn shift_sticky(value: u128, by: i32) -> u128 {
    if by >= 128 { u128::from(value != 0) } else { (value >> by) | u128::from(value & ((1 << by) - 1) != 0) }
}

/// `exponent` must be that of a normal `f64`.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
