//! SSE2's operations on packed integers, lane by lane.

use crate::ir::{Builder, Compare, Op, Value};

/// The result of `call`, whose intrinsic has a `stem` such as `psll`.
pub(super) fn lower(builder: &Builder, stem: &str, call: Value) -> Option<Value> {
    let [left, right] = call.arguments()[..] else { return None };
    let (lane, word) = (call.ty().scalar(), builder.int(32));
    let bits = lane.int_bits()?;
    // What follows the shifts has lanes of at most 32 bits, and computes in words.
    let words = |vector, signed| builder.lanes(vector).into_iter().map(move |x| builder.resize(x, word, signed));
    let pairs = |signed| words(left, signed).zip(words(right, signed));
    let products = |signed| pairs(signed).map(|(a, b)| builder.binary(Op::Mul, a, b));
    let add = |a, b| builder.binary(Op::Add, a, b);
    let above = |x, low_bits| builder.binary(Op::LShr, x, word.constant(low_bits));
    let least = |a, b| builder.select(builder.compare(Compare::Slt, a, b), a, b);
    let most = |a, b| builder.select(builder.compare(Compare::Sgt, a, b), a, b);
    let sums = |terms: Vec<Value>, count| {
        Vec::from_iter(terms.chunks(count).filter_map(|group| group.iter().copied().reduce(add)))
    };
    let saturated = |min: i32, max: i32| {
        let [min, max] = [min, max].map(|limit| word.constant(limit.cast_unsigned().into()));
        Vec::from_iter(words(left, true).chain(words(right, true)).map(|x| least(most(x, min), max)))
    };
    let results = match stem {
        "psll" | "pslli" => shifted(builder, Op::Shl, left, right)?,
        "psrl" | "psrli" => shifted(builder, Op::LShr, left, right)?,
        "psra" | "psrai" => shifted(builder, Op::AShr, left, right)?,
        "pavg" => pairs(false).map(|(a, b)| above(add(add(a, b), word.constant(1)), 1)).collect(),
        "pmulh" | "pmulhu" => products(stem == "pmulh").map(|product| above(product, 16)).collect(),
        "pmadd" => sums(products(true).collect(), 2),
        "psad" => sums(pairs(false).map(|(a, b)| builder.binary(Op::Sub, most(a, b), least(a, b))).collect(), 8),
        "packsswb" | "packssdw" => saturated(-1 << (bits - 1), (1 << (bits - 1)) - 1),
        "packuswb" => saturated(0, u8::MAX.into()),
        _ => return None,
    };
    let results = Vec::from_iter(results.into_iter().map(|result| builder.resize(result, lane, false)));
    Some(builder.with_lanes(call.ty().zero(), &results))
}

/// `count` is a number, or a vector whose low 64 bits are one. A lane's width or more shifts all its bits out.
fn shifted(builder: &Builder, op: Op, vector: Value, mut count: Value) -> Option<Vec<Value>> {
    if count.ty().lanes().is_some() {
        count = builder.lane(builder.cast(Op::BitCast, count, builder.int(64).vector(2)), 0);
    }
    let lane = vector.ty().scalar();
    let last = u128::from(lane.int_bits()? - 1);
    let is_within = builder.compare(Compare::Ule, count, count.ty().constant(last));
    let count = builder.select(is_within, builder.resize(count, lane, false), lane.constant(last));
    let shift = |x| match op {
        Op::AShr => builder.binary(op, x, count),
        _ => builder.select(is_within, builder.binary(op, x, count), lane.zero()),
    };
    Some(builder.lanes(vector).into_iter().map(shift).collect())
}
