//! Popular crates give the CPU's answer in a kernel, as they are and with no LTO.

use std::fmt::Debug;
use warploom::prelude::*;

#[kernel(block = 32, arch = "sm_75", fma = false)]
fn map<I: Pod, O: Pod>(function: impl Fn(I) -> O, inputs: &[I], outputs: &[Slot<O>]) {
    let i = thread::global_index().x;
    if let (Some(&input), Some(output)) = (inputs.get(i), outputs.get(i)) {
        output.set(function(input));
    }
}

#[track_caller]
fn agree<I, O>(inputs: &[I], function: impl Fn(I) -> O + Copy + Send + 'static)
where
    I: Pod + Debug,
    O: Pod + Debug + PartialEq,
{
    let gpu = Device::open().unwrap();
    let mut outputs = gpu.zeros(inputs.len()).unwrap();
    map::launch(&gpu, Grid::cover(inputs.len()), function, &gpu.upload(inputs).unwrap(), &mut outputs).unwrap();
    for (&input, output) in inputs.iter().zip(outputs.to_vec().unwrap()) {
        assert_eq!(output, function(input), "the kernel is on the left, for {input:?}");
    }
}

fn quads() -> Vec<[f32; 4]> {
    (1..40).map(|n| [n as f32 * 0.37, 5.5 - n as f32, (n * n % 11) as f32 - 4.25, 1e10 / (n as f32).powi(7)]).collect()
}

#[test]
fn glam_with_its_simd_types() {
    use glam::{DVec3, IVec4, Mat3A, Mat4, Quat, Vec3, Vec3A, Vec4, Vec4Swizzles};
    agree(&quads().into_iter().map(Vec4::from).collect::<Vec<_>>(), |v| {
        let (w, rotation) = (v.wzxy() * 0.5, Quat::from_vec4(v).normalize());
        let matrix = Mat4::from_scale_rotation_translation(Vec3::splat(2.0), rotation, w.xyz());
        let turned = Mat3A::from_quat(rotation) * Vec3A::from_vec4(w).cross(Vec3A::Y);
        [
            v.min(w) + v.max(w).abs() + Vec4::splat(v.min_element()),
            Vec4::select(v.cmplt(w) | v.cmpeq(w.yyyy()), v.floor(), w.ceil()) + v.round() + w.trunc(),
            v.clamp(Vec4::NEG_ONE, Vec4::ONE).lerp(w.signum(), 0.25) / v.length(),
            matrix * matrix.transpose() * v,
            turned.extend(v.cmpge(w).bitmask() as f32),
            (rotation * rotation.conjugate() * v.xyz()).extend(DVec3::from(w.xyz()).length() as f32),
            (v.as_ivec4() ^ IVec4::splat(5)).as_vec4(),
        ]
    });
}

/// Rust leaves open which NaN an operation gives.
fn bits(x: f32) -> u32 {
    if x.is_nan() { u32::MAX } else { x.to_bits() }
}

/// SSE and NEON differ here, and a kernel does as the program's own CPU does.
#[test]
fn glam_on_nans_zeros_and_sums_whose_order_matters() {
    use glam::{Vec3A, Vec4, Vec4Swizzles};
    let values = [0.0, -0.0, -2.5, 1e8, -1e8, f32::NAN];
    let quads = Vec::from_iter((0..1296).map(|n| [1, 6, 36, 216].map(|place| values[n / place % 6])));
    agree(&quads, |quad| {
        let (v, u) = (Vec4::from(quad), Vec3A::from_slice(&quad));
        let scalars = [
            Vec4::new(v.min_element(), v.max_element(), u.min_element(), u.max_element()),
            Vec4::new(v.element_sum(), v.dot(Vec4::ONE), u.element_sum(), u.element_product()),
        ];
        let w = v.wzyx();
        [v.min(w), v.max(w), v.round(), v.signum(), scalars[0], scalars[1]].map(|each| each.to_array().map(bits))
    });
}

#[test]
fn glam_matrices_rotations_and_masks() {
    use glam::{Affine3A, BVec3A, BVec4A, Mat2, Mat3A, Mat4, Quat, Vec2, Vec3A, Vec4};
    agree(&quads(), |quad| {
        let (v, u, flat) = (Vec4::from(quad), Vec3A::from_slice(&quad), Mat2::from_cols_array(&quad));
        let rotation = Quat::from_vec4(v).normalize();
        let (turn, whole) = (Mat3A::from_quat(rotation), Mat4::from_quat(rotation));
        let (mut three, mut four) = (u.cmpgt(Vec3A::ONE) ^ BVec3A::new(true, false, true), !v.cmple(Vec4::ZERO));
        three.set(1, four.test(2));
        four &= BVec4A::new(three.any(), three.all(), true, v.is_finite());
        let mut written = [0.0; 4];
        v.mul_add(v, -v).write_to_slice(&mut written);
        [
            Vec4::from((flat.inverse() * flat.transpose() - flat).to_cols_array()),
            (flat * Vec2::new(v.x, v.y)).extend(flat.determinant()).extend(turn.determinant()),
            (turn.inverse() * turn.transpose() * u).extend(three.bitmask() as f32),
            Affine3A::from_quat(rotation).inverse().transform_point3a(u).extend(four.bitmask() as f32),
            whole.project_point3a(u).extend(whole.abs().row(1).length_recip()),
            rotation.lerp(rotation.inverse(), 0.3).into(),
            Vec3A::select(three, u.recip(), u.fract()).copysign(u).extend(u.normalize().distance(u)),
            Vec4::from(written) % 3.0,
        ]
    });
}

#[test]
fn num_complex() {
    use num_complex::Complex;
    agree(&quads(), |[a, b, c, _]| {
        let (z, w) = (Complex::new(a, b), Complex::new(f64::from(c), 0.25));
        let orbit = std::iter::successors(Some(z * 0.1), |&orbit| Some(orbit * orbit + z * 0.1));
        let (quotient, power) = (z.conj() / (z + 1.0), w.powi(-3));
        [quotient.re, quotient.im, power.re as f32, orbit.take(20).take_while(|z| z.norm_sqr() < 4.0).count() as f32]
    });
}

#[test]
fn num_traits() {
    use num_traits::{Float, NumCast, PrimInt};
    fn polynomial<F: Float>(x: F) -> F {
        (1..5).fold(F::zero(), |sum, n| sum.mul_add(x, F::from(n).unwrap())).abs().sqrt().max(F::epsilon())
    }
    fn mixed<I: PrimInt>(n: I) -> u32 {
        n.swap_bytes().rotate_left(3).count_ones() + n.checked_mul(&n).map_or(9, I::leading_zeros)
    }
    agree(&quads(), |[a, b, _, d]| {
        let byte = <u8 as NumCast>::from(b).map_or(-1.0, Into::into);
        [polynomial(a).into(), polynomial::<f64>(d.into()), byte, (mixed(d as u64) + mixed(b as i8)).into()]
    });
}

#[test]
fn half() {
    use half::{bf16, f16};
    agree(&quads(), |[a, b, c, d]| {
        let (x, y) = (f16::from_f32(a), f16::from_f32(b));
        let halves = [x * y + f16::ONE, x / y, f16::from_f32(d), f16::from_f32(1.0 / d), f16::from_f64(c.into()) - y];
        let brains = [bf16::from_f32(bf16::from_f32(a).to_f32() * d), bf16::from_f32(x.to_f32())];
        (halves.map(f16::to_bits).into_iter().chain(brains.map(bf16::to_bits)))
            .fold(0u128, |all, bits| all << 16 | u128::from(bits))
    });
}

/// The numbers are just above halfway between two halves, where rounding through `f32` differs from rounding once.
#[test]
fn half_from_f64_and_by_slices() {
    use half::{f16, slice::HalfFloatSliceExt};
    let near_ties = (0..40).map(|n| (1.0 + f64::from(2 * n + 1) / 2048.0 + 1e-12) * 2f64.powi(n - 22));
    agree(&Vec::from_iter(near_ties), |x| {
        let wide = [x, -x, x * 3.0, 1.0 / x, x + 1.0];
        let (mut halves, mut singles, mut doubles) = ([f16::ZERO; 5], [0.0; 5], [0.0; 5]);
        halves.convert_from_f64_slice(&wide);
        halves.convert_to_f32_slice(&mut singles);
        halves.convert_from_f32_slice(&singles.map(|single| single * 0.7));
        halves.convert_to_f64_slice(&mut doubles);
        doubles[4] += f16::from_f64(x).to_f64();
        doubles
    });
}

#[kernel(arch = "sm_75")]
fn narrow(x: f32, out: &[Slot<half::f16>]) {
    out[0].set(half::f16::from_f32(x));
}

/// `half` asks the CPU for its features, and its portable code is hundreds of instructions.
#[test]
fn half_converts_in_one_instruction() {
    assert!(narrow::ptx("sm_75").unwrap().contains("cvt.rn.f16.f32"));
}

#[test]
fn bytemuck() {
    agree(&quads(), |quad| {
        let bytes: &[u8] = bytemuck::cast_slice(&quad);
        let start = bytes[0] as usize % 8;
        let aligned = bytemuck::try_cast_slice::<u8, u32>(&bytes[start..start + 8]).map_or(1, |words| words[1]);
        let checked = bytemuck::checked::try_cast::<u32, char>(quad[1] as u32 * 14_000).map_or(2, u32::from);
        [
            bytemuck::pod_read_unaligned(&bytes[start..start + 4]),
            aligned,
            checked,
            bytemuck::cast::<_, [u32; 4]>(quad)[3],
        ]
    });
}

#[test]
fn rand() {
    use rand::{Rng, SeedableRng, rngs::SmallRng};
    agree(&(0..50).collect::<Vec<u64>>(), |seed| {
        let (mut rng, mut deck) = (SmallRng::seed_from_u64(seed), [1u8, 2, 3, 4, 5, 6, 7, 8]);
        deck.swap(0, rng.random_range(..8usize));
        let real = rng.random::<f64>() + f64::from(rng.random_range(-1.0f32..2.0));
        [rng.random(), rng.random_range(10..=seed + 10), real.to_bits(), u64::from_le_bytes(deck)]
    });
}

#[test]
fn nalgebra_of_fixed_size() {
    use nalgebra::{Matrix3, Matrix3x2, Vector3};
    agree(&quads(), |[a, b, c, _]| {
        let (m, v) = (Matrix3::new(a, b, c, 1.0, c, 2.0, b, 0.5, a), Vector3::new(c, a, 1.0));
        let product = m.transpose() * Matrix3x2::from_columns(&[v, v.cross(&Vector3::x())]);
        let inverse = m.try_inverse().unwrap_or_else(Matrix3::identity);
        let solved = m.lu().solve(&v).unwrap_or_default();
        [product[(2, 1)], (inverse * v).norm(), m.determinant(), solved.x, solved.dot(&v.normalize())]
    });
}

#[test]
fn halves_convert_to_ours_and_back_bit_for_bit() {
    agree(&[0u16, 0x3c00, 0x7e01, 0x8001, 0xfc00], |bits| {
        let ours = (warploom::f16::from(half::f16::from_bits(bits)), warploom::bf16::from(half::bf16::from_bits(bits)));
        let back = (half::f16::from(ours.0), half::bf16::from(ours.1));
        assert!([ours.0.to_bits(), ours.1.to_bits(), back.0.to_bits(), back.1.to_bits()] == [bits; 4]);
        bits
    });
    let theirs = Device::open().unwrap().upload(&[half::f16::from_f32(1.5)]).unwrap();
    assert_eq!(theirs.cast::<warploom::f16>().unwrap().to_vec().unwrap()[0].to_f32(), 1.5);
}
