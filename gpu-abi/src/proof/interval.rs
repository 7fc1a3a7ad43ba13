//! Strided intervals, and arithmetic on them that over-approximates: it may find too many results, but never too few.
//!
//! [`compact`](super::compact) repeats the usual cases in 64 bits, so a change to their results belongs there too.

use super::{Integer, Operation, Relation};

/// The numbers from `min` to `max`, `step` apart. The step is zero exactly if there is one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StridedInterval {
    pub(super) min: i128,
    pub(super) max: i128,
    pub(super) step: i128,
}

/// No member is further from zero, so that sums of them fit.
const MAX_MAGNITUDE: i128 = 1 << 66;

impl StridedInterval {
    /// It has every pattern of 64 bits.
    pub const ANY: StridedInterval = StridedInterval { min: -MAX_MAGNITUDE, max: MAX_MAGNITUDE, step: 1 };

    /// The set of one number.
    pub fn single(number: i128) -> StridedInterval {
        Self::new(number, number, 0)
    }

    /// Every number from `min` to `max`, if there is one.
    pub fn between(min: i128, max: i128) -> Option<StridedInterval> {
        (min <= max).then(|| Self::new(min, max, 1))
    }

    /// `max` is a whole number of steps on from `min`.
    fn new(min: i128, max: i128, step: i128) -> StridedInterval {
        let step = if min == max { 0 } else { step };
        if min < -MAX_MAGNITUDE || max > MAX_MAGNITUDE { Self::ANY } else { StridedInterval { min, max, step } }
    }

    fn of(Integer { bits, signed }: Integer) -> StridedInterval {
        let min = if signed { -1 << (bits - 1) } else { 0 };
        StridedInterval { min, max: min + (1 << bits) - 1, step: 1 }
    }

    /// The smallest member.
    pub fn min(self) -> i128 {
        self.min
    }

    /// The largest member.
    pub fn max(self) -> i128 {
        self.max
    }

    /// Whether it has one member.
    pub fn is_single(self) -> bool {
        self.step == 0
    }

    fn as_single(self) -> Option<i128> {
        self.is_single().then_some(self.min)
    }

    pub(super) fn below(self) -> Option<StridedInterval> {
        Self::between(0, self.max - 1)
    }

    pub(super) fn includes(self, other: StridedInterval) -> bool {
        Self::union(Some(self), Some(other)) == Some(self)
    }

    pub(super) fn union(a: Option<StridedInterval>, b: Option<StridedInterval>) -> Option<StridedInterval> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let step = gcd(gcd(a.step, b.step), a.min - b.min);
        Some(Self::new(a.min.min(b.min), a.max.max(b.max), step))
    }

    /// Those from `min` to `max`.
    fn restrict(self, min: i128, max: i128) -> Option<StridedInterval> {
        let steps = |gap: i128| if self.step > 1 { (gap + self.step - 1) / self.step * self.step } else { gap };
        let first = if min > self.min { self.min + steps(min - self.min) } else { self.min };
        let last = if max < self.max { self.max - steps(self.max - max) } else { self.max };
        (first <= last).then(|| Self::new(first, last, self.step))
    }

    /// The numbers from `min` to `max` that have the same `bits` as one of these.
    fn wrap(self, bits: u8, min: i128, max: i128) -> Option<StridedInterval> {
        let periods = ((min - self.max - 1) >> bits) + 1..=(max - self.min) >> bits;
        let shifted = |periods: i128| {
            StridedInterval { min: self.min + (periods << bits), max: self.max + (periods << bits), ..self }
                .restrict(min, max)
        };
        if periods.end() - periods.start() > 1 {
            Self::between(min, max)
        } else {
            periods.map(shifted).fold(None, Self::union)
        }
    }

    /// The numbers of type `ty` that have the same low bits as one of these.
    pub fn read(self, ty: Integer) -> StridedInterval {
        let all = Self::of(ty);
        let fits = all.min <= self.min && self.max <= all.max;
        if fits { self } else { self.wrap(ty.bits, all.min, all.max).unwrap_or(all) }
    }

    /// Those that can stand in `relation` to one of `other`, both read as `ty`.
    pub fn select(self, relation: Relation, other: StridedInterval, ty: Integer) -> Option<StridedInterval> {
        let (all, other) = (Self::of(ty), other.read(ty));
        let (min, max) = match relation {
            Relation::Less => (all.min, other.max - 1),
            Relation::AtMost => (all.min, other.max),
            Relation::Equal => (other.min, other.max),
            Relation::AtLeast => (other.min, all.max),
            Relation::Greater => (other.min + 1, all.max),
            Relation::Unequal => {
                let is_other = |end| i128::from(other.as_single() == Some(Self::single(end).read(ty).min));
                return self.restrict(self.min + is_other(self.min), self.max - is_other(self.max));
            }
        };
        self.wrap(ty.bits, min, max)
    }

    pub(super) fn walk(self, by: StridedInterval, end: StridedInterval) -> StridedInterval {
        let step = gcd(gcd(self.step, by.step), by.min).max(1);
        let whole = |distance: i128| distance.max(0) / step * step;
        if by.min < 0 {
            Self::new(self.min - whole(self.min - end.min), self.max, step)
        } else {
            Self::new(self.min, self.max + whole(end.max - self.max), step)
        }
    }

    pub(super) fn apply(self, operation: Operation, other: StridedInterval, ty: Integer) -> Option<StridedInterval> {
        use Operation::*;
        let (a, b) = match operation {
            Add | Subtract | Multiply | ShiftLeft => (self, other),
            _ => (self.read(ty), other.read(ty)),
        };
        let power =
            || b.as_single().filter(|bits| (0..ty.bits.into()).contains(bits)).map(|bits| Self::single(1 << bits));
        let both = |exact: fn(i128, i128) -> i128| Some(Self::single(exact(a.as_single()?, b.as_single()?)));
        let ones = || (1 << (128 - (a.max | b.max).leading_zeros())) - 1;
        match operation {
            Add => Some(Self::new(a.min + b.min, a.max + b.max, gcd(a.step, b.step))),
            Subtract => Some(Self::new(a.min - b.max, a.max - b.min, gcd(a.step, b.step))),
            Multiply => a.times(b).or(Some(Self::ANY)),
            ShiftLeft => power().and_then(|power| a.times(power)).or(Some(Self::ANY)),
            Min => Self::union(a.restrict(a.min, b.max), b.restrict(b.min, a.max)),
            Max => Self::union(a.restrict(b.min, a.max), b.restrict(a.min, b.max)),
            SaturatingAdd => a.apply(Add, b, ty)?.clamp(ty),
            SaturatingSub => a.apply(Subtract, b, ty)?.clamp(ty),
            SaturatingMultiply => {
                a.times(b).map_or_else(|| Some(a.large_products(b, ty)), |products| products.clamp(ty))
            }
            _ if a.min < 0 || b.min < 0 => Some(Self::ANY),
            Divide => Some(a.divide(b.restrict(1, b.max)?)),
            ShiftRight => power().map(|power| a.divide(power)).or(Self::between(0, a.max)),
            Remainder => Some(a.modulo(b.restrict(1, b.max)?)),
            And if b.as_single().is_some_and(|mask| mask & (mask + 1) == 0 && a.max <= mask) => Some(a),
            And => both(|a, b| a & b).or_else(|| {
                // A mask's low zeros are the result's too.
                let step = b.as_single().map_or(1, |mask| (mask & -mask).max(1));
                Some(Self::new(0, a.max.min(b.max) / step * step, step))
            }),
            Or => both(|a, b| a | b).or(Self::between(a.min.max(b.min), ones().min(a.max + b.max))),
            Xor => both(|a, b| a ^ b).or(Self::between(0, ones().min(a.max + b.max))),
        }
    }

    /// The members within `ty`, and each end of it that some member is beyond.
    fn clamp(self, ty: Integer) -> Option<Self> {
        let Self { min, max, .. } = Self::of(ty);
        let ends =
            Self::union((self.min < min).then(|| Self::single(min)), (self.max > max).then(|| Self::single(max)));
        Self::union(self.restrict(min, max), ends)
    }

    /// Saturated products, where [`times`](Self::times) has none.
    fn large_products(self, other: Self, ty: Integer) -> Self {
        let all = Self::of(ty);
        let product = |a: i128, b: i128| a.saturating_mul(b).clamp(all.min, all.max);
        let (first, last) = (product(self.min, other.min), product(self.max, other.max));
        let (left, right) = (product(self.min, other.max), product(self.max, other.min));
        Self::new(first.min(last).min(left).min(right), first.max(last).max(left).max(right), 1)
    }

    /// `None` if the products are too large.
    fn times(self, other: StridedInterval) -> Option<StridedInterval> {
        let product =
            |a: i128, b: i128| a.checked_mul(b).filter(|product| (-MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(product));
        let (first, last) = (product(self.min, other.min)?, product(self.max, other.max)?);
        let (left, right) = (product(self.min, other.max)?, product(self.max, other.min)?);
        let mixed = gcd(product(self.min, other.step)?, product(other.min, self.step)?);
        let step = gcd(mixed, product(self.step, other.step)?);
        Some(Self::new(first.min(last).min(left).min(right), first.max(last).max(left).max(right), step))
    }

    fn divide(self, divisor: StridedInterval) -> StridedInterval {
        Self::new(self.min / divisor.max, self.max / divisor.min, 1)
    }

    fn modulo(self, divisor: StridedInterval) -> StridedInterval {
        match divisor.as_single() {
            _ if self.max < divisor.min => self,
            Some(divisor) if self.min / divisor == self.max / divisor => {
                Self::new(self.min % divisor, self.max % divisor, self.step)
            }
            Some(divisor) => {
                let step = gcd(self.step, divisor);
                Self::new(self.min % step, self.min % step + divisor - step, step)
            }
            None => Self::new(0, self.max.min(divisor.max - 1), 1),
        }
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    // Nearly always one of them is 0 or 1, and a division takes longer than the rest of a step.
    while a > 1 && b > 1 {
        (a, b) = (b, a % b);
    }
    if a == 1 || b == 1 { 1 } else { a + b }
}

#[cfg(test)]
mod tests;
