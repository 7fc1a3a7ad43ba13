//! Structs, options and arrays of buffers.

use super::assert_proved;
use crate::{assert_fails, device};
use std::ops::Mul;
use warploom::{ErrorKind, Result, Sampler, TextureView, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sign {
    Plus,
    Minus,
}

#[derive(Clone, Copy, Param)]
struct Terms<'a> {
    parts: [&'a [i32]; 3],
    signs: Option<&'a [Sign]>,
    offset: (u8, i32),
}

#[derive(Param)]
struct Job<'a, 'b> {
    first: Terms<'a>,
    second: Option<Terms<'b>>,
    sums: Output<i32>,
    count: Option<&'a [Slot<u32>]>,
}

impl Terms<'_> {
    fn at(&self, i: usize) -> i32 {
        let sum = self.parts.iter().map(|part| part[i]).sum::<i32>() + self.offset.1 * i32::from(self.offset.0);
        if self.signs.is_some_and(|signs| signs[i] == Sign::Minus) { -sum } else { sum }
    }
}

#[kernel(block = 32, max_local = 0)]
fn run(mut job: Job, last: Terms) {
    for (i, sum) in job.sums.iter_mut() {
        *sum = job.first.at(i) + job.second.map_or(0, |terms| 100 * terms.at(i)) - last.at(i);
        job.count.iter().for_each(|count| _ = count[0].atomic().fetch_add(1));
    }
}

#[test]
fn each_field_arrives_whichever_options_are_present() -> Result<()> {
    let gpu = device();
    let parts = [1, 7, 50].map(|factor| Vec::from_iter((0..40).map(|i| i * factor)));
    let signs = Vec::from_iter((0..40).map(|i| if i % 3 == 0 { Sign::Minus } else { Sign::Plus }));
    let ([a, b, c], signs_there) = (parts.each_ref().map(|part| gpu.upload(part).unwrap()), gpu.upload(&signs)?);
    for present in 0..8 {
        let has = |bit: u32| present >> bit & 1 == 1;
        let here = Terms { parts: [&parts[0], &parts[1], &parts[2]], signs: has(0).then_some(&signs), offset: (2, 5) };
        let there = TermsArgs { parts: [&a, &b, &c], signs: has(0).then_some(&signs_there), offset: (2, 5) };
        let (last_here, last) = (Terms { parts: [&parts[1]; 3], ..here }, TermsArgs { parts: [&b; 3], ..there });
        let (mut sums, mut count) = (gpu.zeros(40)?, gpu.zeros(1)?);
        let mut launch = || {
            let second = has(1).then_some(there);
            let job = JobArgs { first: there, second, sums: &mut sums, count: has(2).then_some(&mut count) };
            run::launch(&gpu, Grid::cover(40), job, last)
        };
        // A proof does not follow an `Option` inside another.
        if has(0) || !has(1) {
            assert_proved(&mut launch);
        }
        launch()?;
        let expected = (0..40).map(|i| here.at(i) * if has(1) { 101 } else { 1 } - last_here.at(i));
        assert_eq!(sums.to_vec()?, Vec::from_iter(expected), "{present:b}");
        assert_eq!(count.to_vec()?, [if has(2) { 40 } else { 0 }]);
    }
    Ok(())
}

#[derive(Param)]
struct Ends<'a>(&'a [u32], Output<u32>);

#[kernel(block = 4)]
fn copy(Ends(from, mut to): Ends) {
    to.iter_mut().for_each(|(i, out)| *out = from[i]);
}

#[test]
fn the_buffers_in_one_are_ordered_checked_and_tainted() -> Result<()> {
    let gpu = device();
    let (first, second, grid) = (gpu.stream()?, gpu.stream()?, Grid::cover(5000));
    let [mut a, mut b, mut c] = [gpu.zeros(5000)?, gpu.zeros(5000)?, gpu.zeros(5000)?];
    a.fill_on(&second, 7)?;
    copy::launch(&first, grid, EndsArgs(&a, &mut b))?;
    copy::launch(&second, grid, EndsArgs(&b, &mut c))?;
    assert_eq!(c.to_vec()?, [7; 5000]);

    copy::launch(&first, grid, EndsArgs(&a[1..], &mut b))?;
    copy::launch(&second, grid, EndsArgs(&b, &mut c))?;
    assert_fails(c.to_vec(), ErrorKind::Panic, "the len is 4999 but the index is 4999");
    assert_fails(copy::launch(&gpu, grid, EndsArgs(&device().zeros(1)?, &mut c)), ErrorKind::InvalidInput, "device");
    Ok(())
}

mod library {
    use warploom::prelude::*;

    #[derive(Clone, Copy, Param)]
    pub(super) struct Factors<'a, T: Copy = f32, const N: usize = 2> {
        pub(super) rows: [&'a [T]; N],
        pub(super) scale: T,
    }
}
use library::{Factors, FactorsArgs};

#[derive(Param)]
struct Product<'a, T>
where
    T: Copy + Mul<Output = T>,
{
    factors: Factors<'a, T, 3>,
    mask: Option<ViewNd<'a, T, 1>>,
    out: Output<T>,
}

/// These look like `Factors` to the macro, but are passed by value. They shadow the prelude's.
#[derive(Clone, Copy, Default)]
struct Buffer<T>(T, T);

#[derive(Clone, Copy, Default)]
struct Vector<T>(T);

#[kernel(block = 4)]
fn multiply<T: Copy + Send + Mul<Output = T>, const N: usize>(
    mut product: Product<T>,
    more: Option<library::Factors<T, N>>,
    pair: Buffer<T>,
    own: Vector<T>,
    rest: [Option<&[T]>; 2],
) {
    let of = |rows: &[&[T]], scale: T, i: usize| rows.iter().fold(scale, |product, row| product * row[i]);
    for (i, out) in product.out.iter_mut() {
        let first = of(&product.factors.rows, product.factors.scale, i) * product.mask.map_or(pair.0, |mask| mask[[i]]);
        let second = more.map_or(pair.1, |more| of(&more.rows, more.scale, i));
        *out = rest.iter().flatten().fold(first * second * own.0, |product, row| product * row[i]);
    }
}

#[test]
fn generic_ones_are_told_from_generic_values() -> Result<()> {
    let gpu = device();
    let (row, mut out, one) = (gpu.upload(&[2i64, 3])?, gpu.zeros(2)?, Grid::blocks(1));
    let factors = FactorsArgs { rows: [&*row; 3], scale: 5 };
    let (product, more) = (ProductArgs { factors, mask: None, out: &mut out }, FactorsArgs { rows: [&*row], scale: 7 });
    multiply::launch(&gpu, one, product, Some(more), Buffer(11, 13), Vector(-1), [None, Some(&row)])?;
    assert_eq!(out.to_vec()?, [2i64, 3].map(|x| -x.pow(5) * 5 * 7 * 11));

    let product = ProductArgs { factors, mask: Some(row.view([2])?), out: &mut out };
    multiply::launch::<_, 1>(&gpu, one, product, None, Buffer(11, 13), Default::default(), [None; 2])?;
    assert_eq!(out.to_vec()?, [0, 0]);
    Ok(())
}

#[test]
fn so_are_those_in_a_function() -> Result<()> {
    #[derive(Clone, Copy, Param)]
    struct Input<'a, T>(&'a [T]);

    #[derive(Clone, Copy)]
    struct Stream<T>(T);

    #[kernel(block = 1)]
    fn scale<T: Copy + Send + Mul<Output = T>>(
        input: Input<T>,
        by: Stream<T>,
        more: Factors<'_, T, 0>,
        mut out: Output<T>,
    ) {
        out.iter_mut().for_each(|(i, out)| *out = input.0[i] * by.0 * more.scale);
    }

    let gpu = device();
    let (input, mut out) = (gpu.upload(&[2, 3])?, gpu.zeros(2)?);
    scale::launch(&gpu, Grid::blocks(1), InputArgs(&input), Stream(5), FactorsArgs { rows: [], scale: 7 }, &mut out)?;
    assert_eq!(out.to_vec()?, [70, 105]);
    Ok(())
}

#[derive(Clone, Copy, Param)]
struct Settings {
    gain: f32,
    is_on: bool,
}

#[kernel(block = 1)]
fn every_kind(
    settings: Settings,
    texture: Option<TextureView<f32, 1>>,
    rows: Option<View2d<f32>>,
    segments: Option<OutputSegments<f32>>,
    outputs: [Output<f32>; 2],
) {
    let found = texture.map_or(1.0, |texture| texture.sample([0.5])) + rows.map_or(10.0, |rows| rows[[0, 0]]);
    for (mut output, value) in outputs.into_iter().zip([found, segments.map_or(0.0, |all| all.segments() as f32)]) {
        *output.get_mut().unwrap() = if settings.is_on { settings.gain * value } else { 0.0 };
    }
}

#[test]
fn every_kind_of_parameter_can_be_absent() -> Result<()> {
    let (gpu, settings) = (device(), SettingsArgs { gain: 2.0, is_on: true });
    let (texture, offsets) = (gpu.texture(&[3.0], [1], Sampler::nearest())?, gpu.offsets(&[0, 0, 1])?);
    let (rows, mut values, mut out) = (gpu.upload(&[40.0])?, gpu.zeros(1)?, gpu.zeros(2)?);
    every_kind::launch(&gpu, Grid::blocks(1), settings, None, None, None, out.split_at_mut(1).into())?;
    assert_eq!(out.to_vec()?, [22.0, 0.0]);
    let (rows, segments) = (Some(rows.rows(1)?), Some(values.segments_mut(&offsets)?));
    every_kind::launch(&gpu, Grid::blocks(1), settings, Some(&texture), rows, segments, out.split_at_mut(1).into())?;
    assert_eq!(out.to_vec()?, [86.0, 4.0]);
    Ok(())
}

#[kernel(block = 37)]
fn pick(all: [&[u32]; 37], mut out: Output<u32>) {
    out.iter_mut().for_each(|(i, out)| *out = all[36 - i][0]);
}

#[test]
fn an_array_keeps_its_order_under_an_index_from_the_thread() -> Result<()> {
    let gpu = device();
    let (values, mut out) = (gpu.upload(&Vec::from_iter(0..37))?, gpu.zeros(37)?);
    pick::launch(&gpu, Grid::blocks(1), std::array::from_fn(|i| &values[i..]), &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..37).rev()));
    Ok(())
}
