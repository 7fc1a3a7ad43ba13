//! Strided intervals in 64 bits, for the usual steps of a proof: those in which nothing wraps or overflows.
//!
//! Each operation gives exactly the set that its namesake in [`interval`](super::interval) does, or else `None`, which
//! leaves the step to that one. So here `None` never means that a set is empty.
//!
//! The operations are all inlined, since copying sets through the stack would take longer than their arithmetic.

use super::{Integer, Operation, Relation, Step, StepId, StridedInterval};

/// A [`StridedInterval`] whose three numbers fit, unless the step is negative.
#[derive(Clone, Copy)]
pub(super) struct Compact {
    min: i64,
    max: i64,
    step: i64,
}

impl Compact {
    const EMPTY: Self = Self { min: 0, max: 0, step: -1 };
    /// Stands for a set that does not fit.
    pub(super) const WIDE: Self = Self { min: 0, max: 0, step: -2 };

    pub(super) fn of(set: Option<StridedInterval>) -> Self {
        match set.map(|set| [set.min, set.max, set.step].map(i64::try_from)) {
            None => Self::EMPTY,
            Some([Ok(min), Ok(max), Ok(step)]) => Self { min, max, step },
            Some(_) => Self::WIDE,
        }
    }

    /// The set that it was made [`of`](Self::of), unless that did not fit.
    pub(super) fn widen(self) -> Option<Option<StridedInterval>> {
        let set = StridedInterval { min: self.min.into(), max: self.max.into(), step: self.step.into() };
        if self.is_empty() { Some(None) } else { self.has_members().then_some(Some(set)) }
    }

    #[inline]
    pub(super) fn single(number: i64) -> Self {
        Self { min: number, max: number, step: 0 }
    }

    fn new(min: i64, max: i64, step: i64) -> Self {
        Self { min, max, step: if min == max { 0 } else { step } }
    }

    fn between(min: i64, max: i64) -> Self {
        if min <= max { Self::new(min, max, 1) } else { Self::EMPTY }
    }

    pub(super) fn is_empty(self) -> bool {
        self.step == Self::EMPTY.step
    }

    /// Whether it is neither empty nor wide.
    fn has_members(self) -> bool {
        self.step >= 0
    }

    fn as_single(self) -> Option<i64> {
        (self.step == 0).then_some(self.min)
    }

    /// Whether reading it as `ty` changes nothing.
    fn fits(self, Integer { bits, signed }: Integer) -> bool {
        let top = i64::from(!signed);
        self.min >> (bits - 1) >= top - 1 && self.max >> (bits - 1) <= top
    }

    #[inline(always)]
    pub(super) fn evaluate(step: &Step, earlier: &[Self]) -> Option<Self> {
        // Gives the set of an operand, without which the step has no members.
        macro_rules! operand {
            ($id:expr) => {
                match earlier[$id as usize] {
                    set if set.has_members() => set,
                    set => return set.is_empty().then_some(Self::EMPTY),
                }
            };
        }
        let set = |id: StepId| Some(earlier[id as usize]).filter(|set| set.step != Self::WIDE.step);
        match *step {
            Step::Any | Step::Constant(_) | Step::Parameter { .. } | Step::Blocks(_) => None,
            Step::Below(end) => Some(Self::between(0, operand!(end).max.checked_sub(1)?)),
            Step::Read(a, ty) => Some(operand!(a)).filter(|a| a.fits(ty)),
            Step::Apply(a, operation, b, ty) => operand!(a).apply(operation, operand!(b), ty),
            Step::Where(a, relation, b, ty) => operand!(a).select(relation, operand!(b), ty),
            Step::Union(a, b) => set(a)?.union(set(b)?),
            Step::Given(a, b) => {
                if earlier[b as usize].is_empty() {
                    Some(Self::EMPTY)
                } else {
                    set(a)
                }
            }
            Step::Walk { start, by, end } => {
                let (start, by, end) = (operand!(start), set(by)?, set(end)?);
                if by.is_empty() || end.is_empty() { Some(start) } else { start.walk(by, end) }
            }
            Step::Induction { guess, next } => {
                let guess = operand!(guess);
                let all = guess.union(set(next)?)?;
                ((all.min, all.max, all.step) == (guess.min, guess.max, guess.step)).then_some(guess)
            }
        }
    }

    /// Either may be empty.
    #[inline(always)]
    fn union(self, other: Self) -> Option<Self> {
        if self.is_empty() || other.is_empty() {
            return Some(if self.is_empty() { other } else { self });
        }
        let step = gcd(gcd(self.step, other.step), self.min.checked_sub(other.min)?.checked_abs()?);
        Some(Self::new(self.min.min(other.min), self.max.max(other.max), step))
    }

    #[inline(always)]
    fn restrict(self, min: i64, max: i64) -> Option<Self> {
        if min > self.max || max < self.min {
            return Some(Self::EMPTY);
        }
        let (mut first, mut last) = (min.max(self.min), max.min(self.max));
        if self.step > 1 {
            let to_member = |gap: i64| if gap == 0 { 0 } else { self.step - 1 - (gap - 1) % self.step };
            first = first.checked_add(to_member(first.checked_sub(self.min)?))?;
            last = last.checked_sub(to_member(self.max.checked_sub(last)?))?;
        }
        Some(if first <= last { Self::new(first, last, self.step) } else { Self::EMPTY })
    }

    #[inline(always)]
    fn select(self, relation: Relation, other: Self, ty: Integer) -> Option<Self> {
        if !other.fits(ty) {
            return None;
        }
        let mut floor = i64::MIN;
        if !self.fits(ty) {
            // As a `u64`, a negative number is above every compact one. Code tests `x - 1 < len` so.
            let has_ceiling = matches!(relation, Relation::Less | Relation::AtMost | Relation::Equal);
            if !has_ceiling || ty != (Integer { bits: 64, signed: false }) {
                return None;
            }
            floor = 0;
        }
        let (min, max) = match relation {
            Relation::Less => (floor, other.max.checked_sub(1)?),
            Relation::AtMost => (floor, other.max),
            Relation::Equal => (other.min, other.max),
            Relation::AtLeast => (other.min, i64::MAX),
            Relation::Greater => (other.min.checked_add(1)?, i64::MAX),
            Relation::Unequal => {
                let is_other = |end| i64::from(other.as_single() == Some(end));
                (self.min.checked_add(is_other(self.min))?, self.max.checked_sub(is_other(self.max))?)
            }
        };
        self.restrict(min, max)
    }

    #[inline(always)]
    fn walk(self, by: Self, end: Self) -> Option<Self> {
        let step = gcd(gcd(self.step, by.step), by.min.checked_abs()?).max(1);
        let whole = |distance: i64| distance.max(0) / step * step;
        Some(if by.min < 0 {
            Self::new(self.min - whole(self.min.checked_sub(end.min)?), self.max, step)
        } else {
            Self::new(self.min, self.max + whole(end.max.checked_sub(self.max)?), step)
        })
    }

    #[inline(always)]
    fn apply(self, operation: Operation, other: Self, ty: Integer) -> Option<Self> {
        match operation {
            Operation::Add => self.plus(other),
            Operation::Subtract => self.minus(other),
            Operation::Multiply => self.times(other),
            Operation::ShiftLeft => self.scale(1 << other.as_shift(ty)?),
            _ if self.fits(ty) && other.fits(ty) => self.apply_within(operation, other, ty),
            _ => None,
        }
    }

    /// The operations that read their operands as `ty`, which both fit.
    #[inline(always)]
    fn apply_within(self, operation: Operation, other: Self, ty: Integer) -> Option<Self> {
        use Operation::*;
        let (a, b) = (self, other);
        match operation {
            Min => a.restrict(a.min, b.max)?.union(b.restrict(b.min, a.max)?),
            Max => a.restrict(b.min, a.max)?.union(b.restrict(a.min, b.max)?),
            SaturatingAdd => a.plus(b).filter(|sums| sums.fits(ty)),
            SaturatingSub => match a.minus(b)? {
                all if all.fits(ty) => Some(all),
                all if !ty.signed => all.restrict(0, i64::MAX)?.union(Self::single(0)),
                _ => None,
            },
            SaturatingMultiply => a.times(b).filter(|products| products.fits(ty)),
            _ if a.min < 0 || b.min < 0 => None,
            Divide if b.min > 0 => Some(Self::new(a.min / b.max, a.max / b.min, 1)),
            ShiftRight => b.as_shift(ty).map(|bits| Self::new(a.min >> bits, a.max >> bits, 1)),
            Remainder if b.min > 0 => Some(a.modulo(b)),
            And => Some(match (a.as_single(), b.as_single()) {
                (_, Some(mask)) if mask & mask.wrapping_add(1) == 0 && a.max <= mask => a,
                (Some(a), Some(b)) => Self::single(a & b),
                (_, mask) => {
                    let step = mask.map_or(1, |mask| (mask & -mask).max(1));
                    Self::new(0, a.max.min(b.max) & -step, step)
                }
            }),
            _ => None,
        }
    }

    /// Its one member, if `ty` may be shifted by that and the power of two fits.
    fn as_shift(self, ty: Integer) -> Option<i64> {
        self.as_single().filter(|bits| (0..ty.bits.min(63).into()).contains(bits))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Option<Self> {
        Some(Self::new(self.min.checked_add(other.min)?, self.max.checked_add(other.max)?, gcd(self.step, other.step)))
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Option<Self> {
        Some(Self::new(self.min.checked_sub(other.max)?, self.max.checked_sub(other.min)?, gcd(self.step, other.step)))
    }

    /// Index arithmetic nearly always has a size or a constant as one factor.
    #[inline(always)]
    fn times(self, other: Self) -> Option<Self> {
        let (set, factor) = if other.step == 0 { (self, other) } else { (other, self) };
        set.scale(factor.as_single()?)
    }

    #[inline(always)]
    fn scale(self, factor: i64) -> Option<Self> {
        let (first, last) = (self.min.checked_mul(factor)?, self.max.checked_mul(factor)?);
        Some(Self::new(first.min(last), first.max(last), self.step.checked_mul(factor)?.checked_abs()?))
    }

    #[inline(always)]
    fn modulo(self, divisor: Self) -> Self {
        match divisor.as_single() {
            _ if self.max < divisor.min => self,
            Some(divisor) if self.min / divisor == self.max / divisor => {
                Self::new(self.min % divisor, self.max % divisor, self.step)
            }
            Some(divisor) => {
                let step = gcd(self.step, divisor);
                Self::new(self.min % step, self.min % step + (divisor - step), step)
            }
            None => Self::new(0, self.max.min(divisor.max - 1), 1),
        }
    }
}

/// Neither is negative.
#[inline(always)]
fn gcd(mut a: i64, mut b: i64) -> i64 {
    while a > 1 && b > 1 {
        (a, b) = (b, a % b);
    }
    if a == 1 || b == 1 { 1 } else { a + b }
}
