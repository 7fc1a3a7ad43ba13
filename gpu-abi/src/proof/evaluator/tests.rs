use super::super::{Integer, Operation::*, Relation::*};
use super::*;
use fastrand::Rng;

const NO_LAUNCH: Launch = Launch { blocks: [0; 3], parameters: &[] };

/// Mostly a small number, and otherwise one near where a type or an `i64` ends.
fn number(rng: &mut Rng) -> i64 {
    let edge = match rng.u8(..12) {
        0 => 1 << [6, 7, 8, 31, 32, 62, 63][rng.usize(..7)],
        1 => -1 << [7, 8, 31, 32, 62, 63][rng.usize(..6)],
        2 => rng.i64(..) >> rng.u8(..64),
        3..5 => rng.i64(0..70),
        5 => 62,
        _ => 2,
    };
    edge.wrapping_add(rng.i64(-3..=3))
}

fn set(rng: &mut Rng) -> Option<StridedInterval> {
    let [from, step, steps] = [(); 3].map(|()| i128::from(number(rng)));
    let to = from + step * steps * rng.i128(0..3).min(1);
    let (min, max, step) = (from.min(to), from.max(to), if from == to { 0 } else { step.abs() });
    let set =
        if min.abs().max(max.abs()) < 1 << 66 { StridedInterval { min, max, step } } else { StridedInterval::ANY };
    (rng.u8(..16) != 0).then_some(set)
}

/// A step that uses some of the first `earlier` ones.
fn derived(rng: &mut Rng, earlier: StepId) -> Step {
    let operations = [Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, And, Or, Xor, Min, Max];
    let ty = Integer { bits: [1, 8, 32, 63, 64, 64][rng.usize(..6)], signed: rng.bool() };
    let [a, b, c] = [(); 3].map(|()| rng.u32(..earlier));
    match rng.usize(..27) {
        0 => Step::Below(a),
        1 => Step::Read(a, ty),
        2 => Step::Union(a, b),
        3 => Step::Given(a, b),
        4 => Step::Walk { start: a, by: b, end: c },
        5 => Step::Induction { guess: a, next: b },
        which @ 6..12 => Step::Where(a, [Less, AtMost, Equal, Unequal, AtLeast, Greater][which - 6], b, ty),
        which @ 12..15 => Step::Apply(a, [SaturatingAdd, SaturatingSub, SaturatingMultiply][which - 12], b, ty),
        which => Step::Apply(a, operations[which - 15], b, ty),
    }
}

#[test]
fn a_compact_step_gives_the_same_set() {
    const CASES: u32 = 1_000_000;
    let (mut rng, mut answered) = (Rng::with_seed(1), 0);
    for _ in 0..CASES {
        let (sets, step) = ([(); 3].map(|()| set(&mut rng)), derived(&mut rng, 3));
        if let Some(compact) = Compact::evaluate(&step, &sets.map(Compact::of)) {
            assert_eq!(compact.widen(), Some(step.evaluate(NO_LAUNCH, &sets)), "{step:?} of {sets:?}");
            answered += 1;
        }
    }
    assert!(answered > CASES / 2, "only {answered} cases were compared");
}

#[test]
fn every_set_and_verdict_is_the_same_whatever_launches_came_before() {
    let (mut rng, mut plain, mut verdicts) = (Rng::with_seed(2), Vec::new(), [0; 2]);
    for _ in 0..1000 {
        // Some proofs have more inputs than a mask has bits.
        let len = [4, 30, 400][rng.usize(..3)];
        let step = |id| match rng.u8(..if id == 0 { 6 } else { 16 }) {
            0..3 => Step::Parameter { at: 8 * rng.u32(..8), size: [1, 4, 8, 8][rng.usize(..4)] },
            3 => Step::Blocks(rng.u8(..3)),
            4 if rng.u8(..8) == 0 => Step::Any,
            4 | 5 => Step::Constant(number(&mut rng)),
            _ => derived(&mut rng, id),
        };
        let steps = (0..len).map(step).collect();
        let proof = Proof { steps, failures: (0..rng.u8(..3)).map(|_| rng.u32(..len)).collect() };
        let (mut evaluator, mut blocks, mut words) = (Evaluator::new(&proof), [1; 3], [0i64; 8]);
        for _ in 0..20 {
            for _ in 0..rng.u8(..4) {
                match rng.usize(..11) {
                    axis @ 0..3 => blocks[axis] = number(&mut rng) as u32,
                    word => words[word - 3] = number(&mut rng),
                }
            }
            let bytes = words.map(i64::to_le_bytes);
            let parameters = &bytes.as_flattened()[..if rng.u8(..10) == 0 { rng.usize(..64) } else { 64 }];
            let launch = Launch { blocks, parameters };
            let holds = proof.holds(launch, &mut plain);
            assert_eq!(evaluator.holds(launch), holds, "{proof}");
            (0..len).for_each(|id| assert_eq!(evaluator.sets.get(id), plain[id as usize], "step {id} of {proof}"));
            verdicts[usize::from(holds)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}
