//! Sampling along one to three axes, with each filter and address mode.

use super::scrambled;
use crate::device;
use warploom::{AddressMode, Result, Sampled, Sampler, Texel, TextureView, prelude::*};

#[kernel(block = 64, arch = "sm_75")]
fn sample<T: Texel + Sampled<Sample: Pod>, const D: usize>(
    texture: TextureView<T, D>,
    scale: bool,
    places: &[[f32; D]],
    mut out: Output<T::Sample>,
) {
    let size = texture.size();
    for (i, out) in out.iter_mut() {
        let scaled = std::array::from_fn(|axis| places[i][axis] / size[axis] as f32);
        *out = texture.sample(if scale { scaled } else { places[i] });
    }
}

/// The texel that stands at `index` along an axis of `size`, if any.
fn address(mode: AddressMode, index: i32, size: i32) -> Option<i32> {
    match mode {
        AddressMode::Clamp => Some(index.clamp(0, size - 1)),
        AddressMode::Wrap => Some(index.rem_euclid(size)),
        AddressMode::Mirror => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
        _ => (0..size).contains(&index).then_some(index),
    }
}

fn reference(texels: &[f32], size: &[usize], mode: AddressMode, linear: bool, place: &[f32]) -> f32 {
    let (Some((&last, size)), Some((&at, place))) = (size.split_last(), place.split_last()) else { return texels[0] };
    let layer = |index: f32| {
        let layer = address(mode, index as i32, last as i32).map(|index| index as usize * (texels.len() / last));
        layer.map_or(0.0, |start| reference(&texels[start..][..texels.len() / last], size, mode, linear, place))
    };
    let below = (at - 0.5).floor();
    if linear { layer(below) + (layer(below + 1.0) - layer(below)) * (at - 0.5 - below) } else { layer(at.floor()) }
}

fn check_axes<const D: usize>(size: [usize; D]) -> Result<()> {
    let gpu = device();
    let texels: Vec<f32> = scrambled(size.iter().product(), 10).iter().map(|bits| (bits >> 24) as f32).collect();
    // Odd quarters, inside and out: never on a texel's edge, and with weights that the hardware holds exactly.
    let quarters: Vec<f32> = scrambled(100 * D, 11).iter().map(|bits| (bits >> 27) as f32 / 2.0 - 4.25).collect();
    let places: &[[f32; D]] = quarters.as_chunks().0;
    let on_device = gpu.upload(places)?;
    use AddressMode::*;
    for (mode, normalised) in
        [(Clamp, false), (Border, false), (Clamp, true), (Border, true), (Wrap, true), (Mirror, true)]
    {
        for (linear, sampler) in [(false, Sampler::nearest()), (true, Sampler::linear())] {
            let sampler = if normalised { sampler.normalised() } else { sampler }.address(mode);
            let mut out = gpu.zeros(100)?;
            sample::launch(
                &gpu,
                Grid::cover(100),
                &gpu.texture(&texels, size, sampler)?,
                normalised,
                &on_device,
                &mut out,
            )?;
            for (found, place) in out.to_vec()?.into_iter().zip(places) {
                let expected = reference(&texels, &size, mode, linear, place);
                assert!((found - expected).abs() < 1e-3, "{sampler:?} at {place:?}: {found}, not {expected}");
            }
        }
    }
    Ok(())
}

#[test]
fn every_sampler_works_along_one_to_three_axes() -> Result<()> {
    check_axes([8])?;
    check_axes([8, 4])?;
    check_axes([4, 8, 2])
}

fn second_of<T: Texel + Sampled<Sample: Pod>>(texel: T) -> Result<T::Sample> {
    let gpu = device();
    let (texture, mut out) = (gpu.texture(&[T::zeroed(), texel], [2, 1], Sampler::nearest())?, gpu.zeros(1)?);
    sample::launch(&gpu, Grid::blocks(1), &texture, false, &gpu.upload(&[[1.5, 0.5]])?, &mut out)?;
    Ok(out.to_vec()?[0])
}

#[test]
fn small_integers_become_fractions_and_large_ones_stay() -> Result<()> {
    assert_eq!(second_of([0u8, 255, 51, 255])?, [0.0, 1.0, 0.2, 1.0]);
    assert_eq!(second_of([-32767i16, 32767])?, [-1.0, 1.0]);
    assert_eq!(second_of(u32::MAX - 1)?, u32::MAX - 1);
    assert_eq!(second_of([-7i32, 1 << 30])?, [-7, 1 << 30]);
    Ok(())
}
