//! The functions of `math`, against the C library's, or against series and inverses where it has none.

use crate::device;
use std::f64::consts::{PI, SQRT_2};
use warploom::math::{self, Float};
use warploom::{Result, prelude::*};

#[link(name = "m")]
unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn jn(order: i32, x: f64) -> f64;
    safe fn yn(order: i32, x: f64) -> f64;
    safe fn remainder(x: f64, y: f64) -> f64;
}

/// The argument from −9 to 9 at which the increasing `function` is `value`.
fn inverse(function: impl Fn(f64) -> f64, value: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| {
        let middle = low.midpoint(high);
        if function(middle) < value { (middle, high) } else { (low, middle) }
    };
    (0..200).fold((-9.0, 9.0), halve).1
}

fn bessel_i(order: i32, x: f64) -> f64 {
    let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
    (0..50).map(|k| (x / 2.0).powi(2 * k + order) / (factorial(k) * factorial(k + order))).sum()
}

/// A kernel that computes each function, and a function that gives their names and true values.
macro_rules! functions {
    ($count:literal, |$x:ident, $y:ident, $p:ident| $($ours:expr => $exact:expr,)*) => {
        #[kernel(block = 32, arch = "sm_75")]
        fn evaluate<T: Float + Pod>(inputs: &[[T; 3]], mut out: Output<[T; $count]>) {
            if let Some(out) = out.get_mut() {
                let [$x, $y, $p] = inputs[thread::global_index().x];
                *out = [$($ours),*];
            }
        }

        fn expected([$x, $y, $p]: [f64; 3]) -> [(&'static str, f64); $count] {
            [$((stringify!($ours), $exact)),*]
        }
    };
}

// `y` is positive, and `p` is between 0 and 1.
functions! { 32, |x, y, p|
    math::erf(x) => erf(x),
    math::erfc(x) => erfc(x),
    math::erfcx(x) => (x * x).exp() * erfc(x),
    math::erfinv(p) => inverse(|x| erf(x), p),
    math::erfcinv(p) => -inverse(|x| erfc(-x), p),
    math::normcdf(x) => erfc(-x / SQRT_2) / 2.0,
    math::normcdfinv(p) => inverse(|x| erfc(-x / SQRT_2) / 2.0, p),
    math::tgamma(x) => tgamma(x),
    math::lgamma(x) => tgamma(x).abs().ln(),
    math::j0(x) => jn(0, x),
    math::j1(x) => jn(1, x),
    math::jn(3, x) => jn(3, x),
    math::y0(y) => yn(0, y),
    math::y1(y) => yn(1, y),
    math::yn(3, y) => yn(3, y),
    math::cyl_bessel_i0(x) => bessel_i(0, x),
    math::cyl_bessel_i1(x) => bessel_i(1, x),
    math::sinpi(x) => (PI * x).sin(),
    math::cospi(x) => (PI * x).cos(),
    math::sincospi(y).0 => (PI * y).sin(),
    math::sincospi(y).1 => (PI * y).cos(),
    math::exp10(x) => 10f64.powf(x),
    math::rsqrt(y) => y.sqrt().recip(),
    math::rcbrt(x) => x.cbrt().recip(),
    math::rhypot(x, y) => x.hypot(y).recip(),
    math::norm3d(x, y, p) => x.hypot(y).hypot(p),
    math::rnorm3d(x, y, p) => x.hypot(y).hypot(p).recip(),
    math::norm4d(x, y, p, x) => x.hypot(y).hypot(p).hypot(x),
    math::rnorm4d(x, y, p, y) => x.hypot(y).hypot(p).hypot(y).recip(),
    math::remainder(x, p) => remainder(x, p),
    math::logb(x) => x.abs().log2().floor(),
    math::ldexp(x, -3) => x / 8.0,
}

fn is_accurate<T: Float + Pod + From<f32> + Into<f64>>(epsilon: f64) -> Result<()> {
    let input = |i: u8| [f32::from(i) * 0.25 - 7.9, f32::from(i) * 0.19 + 0.3, (f32::from(i) + 0.5) / 64.0];
    let (gpu, inputs) = (device(), Vec::from_iter((0..64).map(|i| input(i).map(T::from))));
    let mut out = gpu.zeros(inputs.len())?;
    evaluate::launch(&gpu, Grid::cover(inputs.len()), &gpu.upload(&inputs)?, &mut out)?;
    for (found, input) in out.to_vec()?.into_iter().zip(inputs.iter().map(|input| input.map(T::into))) {
        for (found, (name, exact)) in found.map(T::into).into_iter().zip(expected(input)) {
            // The references lose digits too, and libdevice bounds only the absolute error of some Bessel functions.
            let bound = if name.contains("::j") || name.contains("::y") {
                5e-12f64.max(64.0 * epsilon)
            } else {
                64.0 * epsilon
            };
            assert!((found - exact).abs() <= bound * exact.abs().max(1.0), "{name} of {input:?}: {found}, not {exact}");
        }
    }
    Ok(())
}

#[test]
fn f32_functions_are_accurate() -> Result<()> {
    is_accurate::<f32>(f32::EPSILON.into())
}

#[test]
fn f64_functions_are_accurate() -> Result<()> {
    is_accurate::<f64>(f64::EPSILON)
}

#[kernel(block = 32, arch = "sm_75")]
fn take_apart<T: Float + Pod>(y: T, values: &[T], mut floats: Output<[T; 4]>, mut integers: Output<[i32; 3]>) {
    if let (Some(floats), Some(integers)) = (floats.get_mut(), integers.get_mut()) {
        let x = values[thread::global_index().x];
        let ((fraction, exponent), (rest, quotient)) = (math::frexp(x), math::remquo(x, y));
        *floats = [fraction, math::ldexp(fraction, exponent), rest, math::nextafter(x, y)];
        *integers = [exponent, math::ilogb(x), quotient % 8];
    }
}

macro_rules! exact {
    ($($name:ident $ty:ident)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            let (tiny, least, nan) = ($ty::MIN_POSITIVE / 4.0, $ty::MIN_EXP, $ty::NAN);
            let cases: [($ty, [$ty; 4], [i32; 3]); 6] = [
                (7.0, [0.875, 7.0, -1.0, $ty::next_down(7.0)], [3, 2, 4]),
                (-5.0, [-0.625, -5.0, -1.0, $ty::next_up(-5.0)], [3, 2, -2]),
                (tiny, [0.5, tiny, tiny, tiny.next_up()], [least - 2, least - 3, 0]),
                (-0.0, [-0.0, -0.0, -0.0, $ty::next_up(0.0)], [0, i32::MIN, 0]),
                ($ty::INFINITY, [$ty::INFINITY, $ty::INFINITY, nan, $ty::MAX], [0, i32::MAX, 0]),
                (nan, [nan; 4], [0, i32::MIN, 0]),
            ];
            let gpu = device();
            let (values, mut floats, mut integers) = (cases.map(|case| case.0), gpu.zeros(6)?, gpu.zeros(6)?);
            take_apart::launch(&gpu, Grid::blocks(1), 2.0, &gpu.upload(&values)?, &mut floats, &mut integers)?;
            // As text, NaNs are equal and zeros are not.
            assert_eq!(format!("{:?}", floats.to_vec()?), format!("{:?}", cases.map(|case| case.1)));
            assert_eq!(integers.to_vec()?, cases.map(|case| case.2));
            Ok(())
        }
    )*};
}
exact!(an_f32_is_taken_apart_exactly f32 an_f64_is_taken_apart_exactly f64);

#[test]
fn bessel_functions_are_right_near_zero() -> Result<()> {
    #[kernel(block = 32)]
    fn orders(values: &[f32], mut out: Output<[[f64; 2]; 5]>) {
        if let Some(out) = out.get_mut() {
            let x = values[thread::global_index().x];
            *out = ORDERS.map(|order| [math::jn(order, x).into(), math::jn(order, f64::from(x))]);
        }
    }
    const ORDERS: [u32; 5] = [0, 1, 2, 3, 101];
    let (gpu, values) = (device(), [0.0, 1e-30, -1e-20, 1e-9, -3e-4, 4e-4]);
    let mut out = gpu.zeros(values.len())?;
    orders::launch(&gpu, Grid::blocks(1), &gpu.upload(&values)?, &mut out)?;
    for (x, results) in values.into_iter().zip(out.to_vec()?) {
        for (order, [single, double]) in ORDERS.into_iter().zip(results) {
            let exact = jn(order as i32, x.into());
            let is_close =
                |ours: f64, relative: f64, least: f64| (ours - exact).abs() <= relative * exact.abs() + least;
            assert!(
                is_close(single, 1e-5, 1e-37) && is_close(double, 1e-13, 1e-300),
                "J{order}({x}): {single}, {double}"
            );
        }
    }
    Ok(())
}
