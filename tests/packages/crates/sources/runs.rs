use warploom::prelude::*;

fn maths(x: f64) -> [f64; 8] {
    let y = x as f32;
    let matrix = glam::Mat4::from_diagonal(glam::vec4(y, 2.0, 3.0, 1.0)) + glam::Mat4::from_translation(glam::Vec3::X);
    [
        libm::sin(x),
        libm::exp(-x),
        libm::pow(x, 0.3),
        libm::sqrt(x),
        libm::tgamma(x % 9.0),
        libm::erff(y).into(),
        libm::cbrtf(y).into(),
        matrix.inverse().w_axis.x.into(),
    ]
}

#[kernel(block = 4, arch = "sm_75", fma = false)]
fn compute(inputs: &[f64], reals: &[Slot<[f64; 8]>], hashes: &[Slot<u32>]) {
    let t = thread::index().x;
    reals[t].set(maths(inputs[t]));
    hashes[t].set(helpers::hash(inputs[t] as u32) + helpers::PRIMES[t] + u32::from(helpers::pad(&[0, 0, 9][..t])[2]));
}

#[kernel(block = 1, arch = "sm_75")]
fn overflow(n: i32, out: &[Slot<[i32; 5]>]) {
    out[0].set(helpers::overflow(n));
}

#[kernel(block = 1, arch = "sm_75")]
fn fail(n: u32, index: usize, out: &[Slot<u32>]) {
    out[0].set(helpers::prime(index));
    out[0].set(helpers::even(n));
}

fn main() -> warploom::Result<()> {
    let (gpu, one, inputs) = (Device::open()?, Grid::blocks(1), [0.25, 3.5, 700.125, 1e22]);
    let (mut reals, mut hashes, mut wrapped) = (gpu.zeros(4)?, gpu.zeros(4)?, gpu.zeros(1)?);
    compute::launch(&gpu, one, &gpu.upload(&inputs)?, &mut reals, &mut hashes)?;
    assert_eq!(reals.to_vec()?, inputs.map(maths));
    assert_eq!(
        hashes.to_vec()?,
        [0, 1, 2, 3].map(|t| helpers::hash(inputs[t] as u32).wrapping_add(helpers::PRIMES[t] + 9 * u32::from(t == 3)))
    );
    overflow::launch(&gpu, one, i32::MAX, &mut wrapped)?;
    assert_eq!(wrapped.to_vec()?, [[-2, 2, 1, i32::MIN, i32::MIN]]);
    for (n, index) in [(2, 7), (7, 2)] {
        fail::launch(&gpu, one, n, index, &mut hashes)?;
        println!("{}", gpu.sync().unwrap_err());
    }
    Ok(())
}
