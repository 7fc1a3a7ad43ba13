//! Every method of `f32` and `f64`.

use crate::{agree, device, run};
use warploom::{Result, prelude::*};

/// A function of `x` and `y` that gives all the `values`, and a list of their texts.
macro_rules! methods {
    ($ty:ident, |$x:ident, $y:ident| $($value:expr),* $(,)?) => {
        (|[$x, $y]: [$ty; 2]| [$($value),*], [$(stringify!($value)),*])
    };
}

macro_rules! tests {
    ($($ty:ident $bits:ident)*) => {$(mod $ty {
        use super::*;

        fn pairs() -> Vec<[$ty; 2]> {
            let ordinary = [0.0, 0.1, 0.5, $ty::next_down(0.5), 1.0, 1.5, 2.5, 7.0, 80.5, 8_388_609.0, 1e9, 1e30];
            let extreme = [$ty::MIN_POSITIVE / 8.0, $ty::MAX, $ty::INFINITY, $ty::NAN];
            let all: Vec<$ty> = ordinary.into_iter().chain(extreme).flat_map(|x| [x, -x]).collect();
            all.iter().flat_map(|&x| all.iter().step_by(3).chain([&7.0]).map(move |&y| [x, y])).collect()
        }

        /// Every result is within `ulps` representable values of the CPU's, or both are NaN.
        fn check<const N: usize>(
            ulps: $bits,
            (function, names): (impl Fn([$ty; 2]) -> [$ty; N] + Copy + Send + 'static, [&str; N]),
        ) {
            let (pairs, mut wrong) = (pairs(), Vec::new());
            for (&pair, results) in pairs.iter().zip(run(&device(), &pairs, function).unwrap()) {
                for ((name, ours), cpus) in names.iter().zip(results).zip(function(pair)) {
                    let is_close = ours.to_bits().abs_diff(cpus.to_bits()) <= ulps && !ours.is_nan() && !cpus.is_nan();
                    if !(is_close || ours.is_nan() && cpus.is_nan()) {
                        wrong.push(format!("{name} of {pair:?} is {ours:?}, and {cpus:?} on the CPU"));
                    }
                }
            }
            assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        }

        /// `+ 0.0` hides which zero `min` and `max` pick, which Rust leaves open.
        #[test]
        fn exact_methods_give_the_cpus_bits() {
            check(0, methods!($ty, |x, y|
                x + y, x - y, x * y, x / y, x % y, -x, x * y + x, x.mul_add(y, x), x.sqrt(), x.recip(), x.abs(),
                x.floor(), x.ceil(), x.round(), x.round_ties_even(), x.trunc(), x.fract(), x.signum(), x.copysign(y),
                x.min(y) + 0.0, x.max(y) + 0.0, x.clamp(-1.0, 2.0), x.midpoint(y), x.div_euclid(y), x.rem_euclid(y),
                x.powi(y as i32 % 9), x.to_degrees(), x.to_radians(), x.next_up(), x.next_down(),
                $ty::from_be_bytes(x.to_be_bytes()), x as f32 as $ty, x as f64 as $ty, x.classify() as u8 as $ty,
                x.total_cmp(&y) as i8 as $ty, x.partial_cmp(&y).map_or(9.0, |order| order as i8 as $ty),
                [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(), x.is_sign_negative()]
                    .into_iter().fold(0.0, |bits, bit| bits * 2.0 + $ty::from(bit)),
            ));
        }

        /// libdevice guarantees 4 ulps or better for each, and the CPU's library is not exact either.
        #[test]
        fn other_methods_are_within_a_few_ulps() {
            check(5, methods!($ty, |x, y|
                x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log2(), x.log10(), x.ln_1p(), x.log(y), x.powf(y), x.cbrt(),
                $ty::powf(2.0, x), x.hypot(y), x.sin(), x.cos(), x.tan(), x.sin_cos().1, x.asin(), x.acos(), x.atan(),
                x.atan2(y), x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
                { #[allow(deprecated)] let difference = x.abs_sub(y); difference },
            ));
        }
    })*};
}
tests!(f32 u32 f64 u64);

macro_rules! multiply_add {
    ($($name:ident $fma:literal)*) => {$(
        #[kernel(block = 1, arch = "sm_75", fma = $fma)]
        fn $name(x: &[f32], out: &[Slot<f32>]) {
            out[0].set(x[0] * x[1] + x[2]);
        }
    )*};
}
multiply_add!(fused true unfused false);

#[test]
fn a_product_and_a_sum_fuse_unless_the_kernel_forbids_it() -> Result<()> {
    let (gpu, [a, b, c]) = (device(), [1.0 + f32::EPSILON, 1.0 - f32::EPSILON, -1.0]);
    let (x, mut out) = (gpu.upload(&[a, b, c])?, gpu.zeros(2)?);
    fused::launch(&gpu, Grid::blocks(1), &x, &mut out)?;
    unfused::launch(&gpu, Grid::blocks(1), &x, &mut out[1..])?;
    assert_eq!(out.to_vec()?, [-f32::EPSILON * f32::EPSILON, 0.0]);
    Ok(())
}

#[test]
fn operations_on_the_sign_keep_the_other_bits_of_a_nan() {
    macro_rules! signs {
        ($float:ty, $bits:ty, $patterns:expr) => {{
            const SIGN: $bits = 1 << (<$bits>::BITS - 1);
            let values: Vec<$float> =
                $patterns.iter().flat_map(|&bits| [bits, bits | SIGN]).map(<$float>::from_bits).collect();
            agree(&values, |x| {
                let chosen = if x.to_bits() & 1 == 0 { -x } else { x.abs() };
                [-x, x.abs(), -x.abs(), x.copysign(-1.0), (2.0 as $float).copysign(-x), chosen].map(<$float>::to_bits)
            });
            agree(&values, |x| [x.to_bits() ^ SIGN, x.to_bits() & !SIGN, x.to_bits() | SIGN]);
            agree(&values, |x| [(-x).total_cmp(&0.0) as i32, (-x).is_sign_negative().into(), (-x > 1.0).into()]);
        }};
    }
    signs!(f32, u32, [0, 1, 0x3fc0_0000, 0x7f80_0000, 0x7f80_0001, 0x7fc0_0000, 0x7fc1_2345]);
    signs!(f64, u64, [0, 1, 0x3ff8 << 48, 0x7ff0 << 48, 0x7ff0 << 48 | 1, 0x7ff8 << 48, 0x7ff8 << 48 | 0x12345]);

    let patterns = [0u16, 1, 0x3c00, 0x7c01, 0x7e00, 0x7f81, 0x7fc0, 0xfe01, 0xffc1];
    agree(&patterns, |bits| {
        let (half, brain) = (warploom::f16::from_bits(bits), warploom::bf16::from_bits(bits));
        [(-half).to_bits(), half.abs().to_bits(), (-brain).to_bits(), brain.abs().to_bits()]
    });
}

macro_rules! shortened {
    ($($name:ident $ty:ident)*) => {$(
        /// As bits, with one NaN for all.
        #[test]
        fn $name() {
            let halves = (0..$ty::MANTISSA_DIGITS + 2).map(|bits| (1u64 << bits) as $ty - 0.5);
            let others = [0.0, 2.5, 6.0, 12.0, 1e20, $ty::MIN_POSITIVE, $ty::MAX, $ty::NAN];
            let near = halves.chain(others).flat_map(|x| [x.next_down(), x, x.next_up()]);
            agree(&Vec::from_iter(near.flat_map(|x| [x, -x])), |x| {
                let rounded = [x.round(), x % 1.0, x % 4.0, x % 0.5, x.rem_euclid(2.0)];
                let powers = [x.powi(2) + x, x.powi(3) - x, x.powi(7), x.powi(-2), (0..5).map(|n| x.powi(n)).sum()];
                [rounded, powers].map(|each| each.map(|x| if x.is_nan() { $ty::NAN } else { x }.to_bits()))
            });
        }
    )*};
}
shortened!(shortened_f32_methods_give_the_cpus_bits f32 shortened_f64_methods_give_the_cpus_bits f64);

macro_rules! kernels {
    ($($name:ident |$x:ident, $y:ident: $ty:ty| $value:expr;)*) => {$(
        #[kernel(block = 1, arch = "sm_75")]
        fn $name($x: $ty, $y: $ty, out: &[Slot<$ty>]) {
            out[0].set($value);
        }
    )*};
}
kernels! {
    square |x, y: f32| x.powi(2) + y;
    real_square |x, y: f64| x.powf(2.0) + y;
    cube |x, y: f64| x.powi(3) + y;
    unrolled_powers |x, y: f32| (2..4).fold(y, |sum, n| sum + x.powi(n));
    rounded_product |x, y: f32| (x * y).round();
    sine |x, y: f32| x.sin() * y;
    sine_and_cosine |x, y: f32| { let (sin, cos) = x.sin_cos(); sin * y + cos };
    sine_then_cosine |x, y: f32| if x.sin() > y { x.cos() } else { y };
}

fn arithmetic(ptx: Option<&str>) -> Vec<&str> {
    let opcodes = ptx.unwrap().lines().filter_map(|line| line.split_whitespace().next());
    opcodes.filter(|opcode| opcode.ends_with(".f32") || opcode.ends_with(".f64")).collect()
}

#[test]
fn a_constant_power_fuses_like_a_product() {
    assert_eq!(arithmetic(square::ptx("sm_75")), ["fma.rn.f32"]);
    assert_eq!(arithmetic(real_square::ptx("sm_75")), ["fma.rn.f64"]);
    assert_eq!(arithmetic(cube::ptx("sm_75")), ["mul.f64", "fma.rn.f64"]);
    let unrolled = arithmetic(unrolled_powers::ptx("sm_75"));
    assert!(unrolled.len() == 3 && unrolled.ends_with(&["fma.rn.f32"]), "{unrolled:?}");
}

#[test]
fn rounding_is_short_and_does_not_fuse() {
    let expected = ["mul.f32", "copysign.f32", "add.rn.f32", "cvt.rzi.f32.f32"];
    assert_eq!(arithmetic(rounded_product::ptx("sm_75")), expected);
}

#[test]
fn the_sine_and_cosine_of_one_value_share_a_reduction() {
    // The reduction of a large argument is all that uses `f64`.
    let wide = |ptx| arithmetic(ptx).into_iter().filter(|opcode| opcode.ends_with(".f64")).count();
    let once = wide(sine::ptx("sm_75"));
    assert!(once > 0);
    assert_eq!([wide(sine_and_cosine::ptx("sm_75")), wide(sine_then_cosine::ptx("sm_75"))], [once; 2]);
}
