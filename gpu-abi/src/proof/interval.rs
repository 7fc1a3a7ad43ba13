//! Evenly spaced numbers, and arithmetic on them that may find too many results but never too few.

use super::{Integer, Operation, Relation};

/// The numbers from `least` to `most`, `step` apart. The step is zero exactly if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StridedInterval {
    least: i128,
    most: i128,
    step: i128,
}

/// No member is further from zero, so that sums of them fit.
const FURTHEST: i128 = 1 << 66;

impl StridedInterval {
    /// It has every pattern of 64 bits.
    pub(super) const ANY: StridedInterval = StridedInterval { least: -FURTHEST, most: FURTHEST, step: 1 };

    pub(super) fn just(number: i128) -> StridedInterval {
        StridedInterval::spaced(number, number, 0)
    }

    fn between(least: i128, most: i128) -> Option<StridedInterval> {
        (least <= most).then(|| StridedInterval::spaced(least, most, 1))
    }

    /// `most` is a whole number of steps on from `least`.
    fn spaced(least: i128, most: i128, step: i128) -> StridedInterval {
        let step = if least == most { 0 } else { step };
        if least < -FURTHEST || most > FURTHEST { StridedInterval::ANY } else { StridedInterval { least, most, step } }
    }

    fn of(Integer { bits, signed }: Integer) -> StridedInterval {
        let least = if signed { -1 << (bits - 1) } else { 0 };
        StridedInterval { least, most: least + (1 << bits) - 1, step: 1 }
    }

    /// Whether it has one member.
    pub fn is_single(self) -> bool {
        self.step == 0
    }

    fn only(self) -> Option<i128> {
        self.is_single().then_some(self.least)
    }

    pub(super) fn below(self) -> Option<StridedInterval> {
        StridedInterval::between(0, self.most - 1)
    }

    pub(super) fn includes(self, other: StridedInterval) -> bool {
        StridedInterval::union(Some(self), Some(other)) == Some(self)
    }

    pub(super) fn union(a: Option<StridedInterval>, b: Option<StridedInterval>) -> Option<StridedInterval> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let step = gcd(gcd(a.step, b.step), a.least - b.least);
        Some(StridedInterval::spaced(a.least.min(b.least), a.most.max(b.most), step))
    }

    /// Those from `least` to `most`.
    fn cut(self, least: i128, most: i128) -> Option<StridedInterval> {
        let steps = |gap: i128| if self.step > 1 { (gap + self.step - 1) / self.step * self.step } else { gap };
        let first = if least > self.least { self.least + steps(least - self.least) } else { self.least };
        let last = if most < self.most { self.most - steps(self.most - most) } else { self.most };
        (first <= last).then(|| StridedInterval::spaced(first, last, self.step))
    }

    /// The numbers from `least` to `most` that have the same `bits` as one of these.
    fn wrap(self, bits: u8, least: i128, most: i128) -> Option<StridedInterval> {
        let turns = ((least - self.most - 1) >> bits) + 1..=(most - self.least) >> bits;
        let turned = |turns: i128| {
            StridedInterval { least: self.least + (turns << bits), most: self.most + (turns << bits), ..self }
                .cut(least, most)
        };
        if turns.end() - turns.start() > 1 {
            StridedInterval::between(least, most)
        } else {
            turns.map(turned).fold(None, StridedInterval::union)
        }
    }

    pub(super) fn read(self, ty: Integer) -> StridedInterval {
        let all = StridedInterval::of(ty);
        let fits = all.least <= self.least && self.most <= all.most;
        if fits { self } else { self.wrap(ty.bits, all.least, all.most).unwrap_or(all) }
    }

    pub(super) fn select(self, relation: Relation, other: StridedInterval, ty: Integer) -> Option<StridedInterval> {
        let (all, other) = (StridedInterval::of(ty), other.read(ty));
        let (least, most) = match relation {
            Relation::Less => (all.least, other.most - 1),
            Relation::AtMost => (all.least, other.most),
            Relation::Equal => (other.least, other.most),
            Relation::AtLeast => (other.least, all.most),
            Relation::Greater => (other.least + 1, all.most),
            Relation::Unequal => {
                let is_other = |end| i128::from(other.only() == Some(StridedInterval::just(end).read(ty).least));
                return self.cut(self.least + is_other(self.least), self.most - is_other(self.most));
            }
        };
        self.wrap(ty.bits, least, most)
    }

    pub(super) fn walk(self, by: StridedInterval, end: StridedInterval) -> StridedInterval {
        let step = gcd(gcd(self.step, by.step), by.least).max(1);
        let whole = |distance: i128| distance.max(0) / step * step;
        if by.least < 0 {
            StridedInterval::spaced(self.least - whole(self.least - end.least), self.most, step)
        } else {
            StridedInterval::spaced(self.least, self.most + whole(end.most - self.most), step)
        }
    }

    pub(super) fn apply(self, operation: Operation, other: StridedInterval, ty: Integer) -> Option<StridedInterval> {
        use Operation::*;
        let (a, b) = match operation {
            Add | Subtract | Multiply | ShiftLeft => (self, other),
            _ => (self.read(ty), other.read(ty)),
        };
        let power =
            || b.only().filter(|bits| (0..ty.bits.into()).contains(bits)).map(|bits| StridedInterval::just(1 << bits));
        let both = |exact: fn(i128, i128) -> i128| Some(StridedInterval::just(exact(a.only()?, b.only()?)));
        let ones = || (1 << (128 - (a.most | b.most).leading_zeros())) - 1;
        match operation {
            Add => Some(StridedInterval::spaced(a.least + b.least, a.most + b.most, gcd(a.step, b.step))),
            Subtract => Some(StridedInterval::spaced(a.least - b.most, a.most - b.least, gcd(a.step, b.step))),
            Multiply => a.times(b).or(Some(StridedInterval::ANY)),
            ShiftLeft => power().and_then(|power| a.times(power)).or(Some(StridedInterval::ANY)),
            Min => StridedInterval::union(a.cut(a.least, b.most), b.cut(b.least, a.most)),
            Max => StridedInterval::union(a.cut(b.least, a.most), b.cut(a.least, b.most)),
            SaturatingSub => {
                let differences = a.apply(Subtract, b, ty)?;
                StridedInterval::union(
                    differences.cut(1, differences.most),
                    (differences.least <= 0).then(|| StridedInterval::just(0)),
                )
            }
            _ if a.least < 0 || b.least < 0 => Some(StridedInterval::ANY),
            Divide => Some(a.over(b.cut(1, b.most)?)),
            ShiftRight => power().map(|power| a.over(power)).or(StridedInterval::between(0, a.most)),
            Remainder => Some(a.modulo(b.cut(1, b.most)?)),
            And => both(|a, b| a & b).or(StridedInterval::between(0, a.most.min(b.most))),
            Or => both(|a, b| a | b).or(StridedInterval::between(a.least.max(b.least), ones().min(a.most + b.most))),
            Xor => both(|a, b| a ^ b).or(StridedInterval::between(0, ones().min(a.most + b.most))),
        }
    }

    /// `None` if the products are too large.
    fn times(self, other: StridedInterval) -> Option<StridedInterval> {
        let product = |a: i128, b: i128| a.checked_mul(b).filter(|product| product.abs() <= FURTHEST);
        let (first, last) = (product(self.least, other.least)?, product(self.most, other.most)?);
        let (left, right) = (product(self.least, other.most)?, product(self.most, other.least)?);
        let mixed = gcd(product(self.least, other.step)?, product(other.least, self.step)?);
        let step = gcd(mixed, product(self.step, other.step)?);
        Some(StridedInterval::spaced(first.min(last).min(left).min(right), first.max(last).max(left).max(right), step))
    }

    fn over(self, divisor: StridedInterval) -> StridedInterval {
        StridedInterval::spaced(self.least / divisor.most, self.most / divisor.least, 1)
    }

    fn modulo(self, divisor: StridedInterval) -> StridedInterval {
        match divisor.only() {
            _ if self.most < divisor.least => self,
            Some(divisor) if self.least / divisor == self.most / divisor => {
                StridedInterval::spaced(self.least % divisor, self.most % divisor, self.step)
            }
            Some(divisor) => {
                let step = gcd(self.step, divisor);
                StridedInterval::spaced(self.least % step, self.least % step + divisor - step, step)
            }
            None => StridedInterval::spaced(0, self.most.min(divisor.most - 1), 1),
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
mod tests {
    use super::{Operation::*, Relation::*, *};
    use fastrand::Rng;

    /// A few numbers near zero or near where a type wraps, and a type.
    fn cases() -> impl Iterator<Item = ([StridedInterval; 2], Integer)> {
        let mut rng = Rng::with_seed(1);
        (0..4000).map(move |_| {
            let ty = Integer { bits: [1, 4, 8, 32, 64][rng.usize(..5)], signed: rng.bool() };
            let set = |()| {
                let least = ((rng.i128(-2..=4) * rng.i128(0..2)) << ty.bits) / 2 + rng.i128(-9..20);
                let step = if rng.u8(..8) == 0 { rng.i128(1..=1 << ty.bits) / 4 + 1 } else { rng.i128(1..7) };
                StridedInterval::spaced(least, least + step * rng.i128(0..6), step)
            };
            ([(); 2].map(set), ty)
        })
    }

    fn members(set: StridedInterval) -> impl Iterator<Item = i128> + Clone {
        (0..).map(move |index| set.least + index * set.step.max(1)).take_while(move |&member| member <= set.most)
    }

    fn pairs(a: StridedInterval, b: StridedInterval) -> impl Iterator<Item = (i128, i128)> {
        members(a).flat_map(move |x| members(b).map(move |y| (x, y)))
    }

    fn value(number: i128, Integer { bits, signed }: Integer) -> i128 {
        let high = number << (128 - bits);
        if signed { high >> (128 - bits) } else { (high.cast_unsigned() >> (128 - bits)).cast_signed() }
    }

    fn has(set: StridedInterval, number: i128) -> bool {
        assert!(set.least <= set.most && (set.step == 0) == (set.least == set.most), "{set:?}");
        assert_eq!((set.most - set.least) % set.step.max(1), 0, "{set:?}");
        (set.least..=set.most).contains(&number) && (number - set.least) % set.step.max(1) == 0
    }

    fn has_bits(set: StridedInterval, number: i128, ty: Integer) -> bool {
        let first = set.least + (number.wrapping_sub(set.least)).rem_euclid(1 << ty.bits);
        (0..=set.step.min(999)).any(|turns| has(set, first + (turns << ty.bits)))
            || set.step > 999 && set.most - set.least > 999 << ty.bits
    }

    #[test]
    fn arithmetic_loses_no_result() {
        for ([a, b], ty) in cases() {
            for operation in [
                Add,
                Subtract,
                Multiply,
                Divide,
                Remainder,
                ShiftLeft,
                ShiftRight,
                And,
                Or,
                Xor,
                Min,
                Max,
                SaturatingSub,
            ] {
                let results = a.apply(operation, b, ty);
                for (x, y) in pairs(a, b).map(|(x, y)| (value(x, ty), value(y, ty))) {
                    let shift = (0..ty.bits.into()).contains(&y).then_some(y);
                    let result = match operation {
                        Add => Some(x + y),
                        Subtract => Some(x - y),
                        Multiply => Some(x.wrapping_mul(y)),
                        Divide => x.checked_div(y),
                        Remainder => x.checked_rem(y),
                        ShiftLeft => shift.map(|y| x << y),
                        ShiftRight => shift.map(|y| x >> y),
                        And => Some(x & y),
                        Or => Some(x | y),
                        Xor => Some(x ^ y),
                        Min => Some(x.min(y)),
                        Max => Some(x.max(y)),
                        SaturatingSub => Some((x - y).max(0)),
                    };
                    let is_found = |result| results.is_some_and(|set| has_bits(set, result, ty));
                    assert!(result.is_none_or(is_found), "{a:?} {operation:?} {b:?} as {ty:?}: {x}, {y}, {results:?}");
                }
            }
        }
    }

    #[test]
    fn a_relation_keeps_all_that_meet_it() {
        for ([a, b], ty) in cases() {
            for relation in [Less, AtMost, Equal, Unequal, AtLeast, Greater] {
                let kept = a.select(relation, b, ty);
                for (x, y) in pairs(a, b).map(|(x, y)| (value(x, ty), value(y, ty))) {
                    let meets = [x < y, x <= y, x == y, x != y, x >= y, x > y][relation as usize];
                    assert!(!meets || kept.is_some_and(|set| has_bits(set, x, ty)), "{a:?} {relation:?} {b:?} {ty:?}");
                    let is_exact = a.only().and(b.only()).is_some();
                    assert!(!is_exact || kept.is_some() == meets, "{x} {relation:?} {y} as {ty:?}");
                }
            }
        }
    }

    #[test]
    fn reading_joining_and_including_go_by_the_members() {
        for ([a, b], ty) in cases() {
            assert!(members(a).all(|x| has(a.read(ty), value(x, ty))), "{a:?} as {ty:?}");
            assert!(members(a).chain(members(b)).all(|x| has(StridedInterval::union(Some(a), Some(b)).unwrap(), x)));
            assert_eq!(a.includes(b), members(b).all(|x| has(a, x)), "{a:?} {b:?}");
            assert!(a.walk(b, a.read(ty)).includes(a));
        }
    }
}
