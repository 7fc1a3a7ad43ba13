use super::{Operation::*, Relation::*, *};
use fastrand::Rng;

/// A few numbers near zero or near where a type wraps, and a type.
fn cases() -> impl Iterator<Item = ([StridedInterval; 2], Integer)> {
    let mut rng = Rng::with_seed(1);
    (0..4000).map(move |_| {
        let ty = Integer { bits: [1, 4, 8, 32, 64][rng.usize(..5)], signed: rng.bool() };
        let set = |()| {
            let min = ((rng.i128(-2..=4) * rng.i128(0..2)) << ty.bits) / 2 + rng.i128(-9..20);
            let step = if rng.u8(..8) == 0 { rng.i128(1..=1 << ty.bits) / 4 + 1 } else { rng.i128(1..7) };
            StridedInterval::new(min, min + step * rng.i128(0..6), step)
        };
        ([(); 2].map(set), ty)
    })
}

fn members(set: StridedInterval) -> impl Iterator<Item = i128> + Clone {
    (0..).map(move |index| set.min + index * set.step.max(1)).take_while(move |&member| member <= set.max)
}

fn pairs(a: StridedInterval, b: StridedInterval) -> impl Iterator<Item = (i128, i128)> {
    members(a).flat_map(move |x| members(b).map(move |y| (x, y)))
}

fn value(number: i128, Integer { bits, signed }: Integer) -> i128 {
    let high = number << (128 - bits);
    if signed { high >> (128 - bits) } else { (high.cast_unsigned() >> (128 - bits)).cast_signed() }
}

fn has(set: StridedInterval, number: i128) -> bool {
    assert!(set.min <= set.max && (set.step == 0) == (set.min == set.max), "{set:?}");
    assert_eq!((set.max - set.min) % set.step.max(1), 0, "{set:?}");
    (set.min..=set.max).contains(&number) && (number - set.min) % set.step.max(1) == 0
}

fn has_bits(set: StridedInterval, number: i128, ty: Integer) -> bool {
    let first = set.min + (number.wrapping_sub(set.min)).rem_euclid(1 << ty.bits);
    (0..=set.step.min(999)).any(|periods| has(set, first + (periods << ty.bits)))
        || set.step > 999 && set.max - set.min > 999 << ty.bits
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
            SaturatingAdd,
            SaturatingSub,
            SaturatingMultiply,
        ] {
            let (results, all) = (a.apply(operation, b, ty), StridedInterval::of(ty));
            let saturate = |exact: i128| Some(exact.clamp(all.min, all.max));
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
                    SaturatingAdd => saturate(x + y),
                    SaturatingSub => saturate(x - y),
                    SaturatingMultiply => saturate(x.saturating_mul(y)),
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
                let is_exact = a.as_single().and(b.as_single()).is_some();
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
