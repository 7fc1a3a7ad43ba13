//! Checks the argument at the top of `optimise/divisions.rs`. `filetests/divisions.ll` checks that it emits these
//! steps.

const MAX: u32 = i32::MAX as u32;
/// 2³² - 2¹¹.
const SCALE: f32 = f32::from_bits(0x4F7F_FFF8);

fn multiply_high(left: u32, right: u32) -> u32 {
    ((u64::from(left) * u64::from(right)) >> 32) as u32
}

/// Where `rcp.approx` is `ulps` away from the nearest float.
fn reciprocal(divisor: u32, ulps: i32) -> u32 {
    let approximate = f32::from_bits((divisor as f32).recip().to_bits().wrapping_add_signed(ulps));
    let estimate = (approximate * SCALE) as u32;
    estimate.wrapping_add(multiply_high(estimate, divisor.wrapping_neg().wrapping_mul(estimate)))
}

fn divide(dividend: u32, divisor: u32, reciprocal: u32) -> (u32, u32) {
    let quotient = multiply_high(dividend, reciprocal);
    let remainder = dividend.wrapping_sub(quotient.wrapping_mul(divisor));
    if remainder >= divisor { (quotient + 1, remainder - divisor) } else { (quotient, remainder) }
}

#[test]
fn one_correction_makes_a_division_of_31_bits_exact() {
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as u32
    };
    // Floats are coarsest just above a power of two, and truncation loses most where 2³² / d is nearly whole.
    let centres = (0..32).map(|bits| 1u64 << bits).chain((2..200).map(|whole| (1 << 32) / whole));
    let edges = centres.flat_map(|centre| centre.saturating_sub(130)..centre + 130).map(|divisor| divisor as u32);
    let of_every_size = Vec::from_iter((0..100_000).map(|at| random() >> (at % 31)));
    for divisor in edges.chain(of_every_size).filter(|divisor| (1..=MAX).contains(divisor)) {
        for ulps in [-1, 0, 1] {
            let reciprocal = reciprocal(divisor, ulps);
            let shortfall = (1 << 32) - i64::from(reciprocal) * i64::from(divisor);
            assert!((0..2 * i64::from(divisor)).contains(&shortfall), "1 / {divisor}, off by {ulps}");
            let last_multiple = MAX - MAX % divisor;
            for dividend in [0, divisor - 1, divisor, last_multiple - 1, last_multiple, MAX, random()] {
                let exact = (dividend / divisor, dividend % divisor);
                assert_eq!(divide(dividend, divisor, reciprocal), exact, "{dividend} / {divisor}, off by {ulps}");
            }
        }
    }
}
