//! Elements that are `Copy` and not `Pod`, and what a failure leaves of them.

use crate::{assert_fails, device};
use std::num::NonZero;
use warploom::{ErrorKind, Result, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Point,
    Disc(f32),
    Label(char, bool),
    Stack { layers: NonZero<u64>, depth: u8 },
}

impl Shape {
    fn nth(i: usize) -> Shape {
        match i % 4 {
            0 => Shape::Point,
            1 => Shape::Disc(i as f32),
            2 => Shape::Label(char::from(i as u8), i % 8 == 2),
            _ => Shape::Stack { layers: NonZero::<u64>::MIN.saturating_add(i as u64), depth: i as u8 },
        }
    }

    fn grown(self, (by, is_on): (u16, bool)) -> Option<Shape> {
        match self {
            _ if !is_on => None,
            Shape::Point => Some(Shape::Disc(by.into())),
            Shape::Disc(radius) => Some(Shape::Label('é', radius > by.into())),
            Shape::Label(..) => Some(Shape::Point),
            Shape::Stack { layers, depth } => Some(Shape::Stack { layers: layers.saturating_add(by.into()), depth }),
        }
    }
}

#[kernel(block = [4, 2])]
fn grow(shapes: &[Shape], steps: View2d<(u16, bool)>, mut grown: Output<Option<Shape>>, mut lit: Output2d<bool>) {
    for (i, out) in grown.iter_mut() {
        *out = shapes[i].grown(steps[[i % 5, i / 5]]);
    }
    lit.iter_mut().for_each(|(at, out)| *out = !steps[at].1);
}

#[test]
fn enums_tuples_and_padding_go_both_ways() -> Result<()> {
    let (gpu, shapes) = (device(), Vec::from_iter((0..35).map(Shape::nth)));
    let steps = Vec::from_iter((0..35).map(|i| (3 * i, i % 3 != 0)));
    let (mut grown, mut lit) = (gpu.filled(Some(Shape::Point), 35)?, gpu.zeros::<bool>(35)?);
    let (on_gpu, table) = (gpu.upload(&shapes)?, gpu.upload(&steps)?);
    grow::launch(&gpu, Grid::blocks(2), &on_gpu, table.rows(5)?, &mut grown, lit.rows_mut(5)?)?;
    assert_eq!(grown.to_vec()?, Vec::from_iter(shapes.iter().zip(&steps).map(|(shape, &step)| shape.grown(step))));
    assert_eq!(lit.to_vec()?, Vec::from_iter(steps.iter().map(|step| !step.1)));
    Ok(())
}

#[kernel(block = 8)]
fn reverse<T: Copy>(from: &[T], mut to: Output<T>) {
    to.iter_mut().for_each(|(i, out)| *out = from[from.len() - 1 - i]);
}

#[test]
fn copies_and_fills_keep_them_whole() -> Result<()> {
    let (gpu, mut shapes) = (device(), Vec::from_iter((0..9).map(Shape::nth)));
    let (mut first, mut second) = (gpu.upload(&shapes)?, gpu.filled(Shape::nth(7), 9)?);
    assert_eq!(second.to_vec()?, [Shape::nth(7); 9]);
    first[..3].fill(Shape::nth(6))?;
    first[3..5].write(&[Shape::Point, Shape::nth(5)])?;
    reverse::launch(&gpu, Grid::blocks(1), &first, &mut second)?;
    first.copy_from(&second)?;
    shapes.splice(..5, [6, 6, 6, 0, 5].map(Shape::nth));
    shapes.reverse();
    let mut back = [Shape::Point; 9];
    first.read(&mut back)?;
    assert_eq!(shapes, back);
    Ok(())
}

/// Each step changes the tag, and the last has no payload, so each earlier store is dead unless a check fails.
#[inline(never)]
fn three_steps(out: &mut Shape, table: &[u32], at: [usize; 2]) -> u32 {
    *out = Shape::Disc(f32::from_bits(u32::MAX));
    let first = table[at[0]];
    *out = Shape::Stack { layers: NonZero::<u64>::MAX, depth: 255 };
    let second = table[at[1]];
    *out = Shape::Point;
    first + second
}

fn many_steps(out: &mut Shape, table: &[u32], steps: usize) {
    for step in 1..steps + 1 {
        *out = Shape::nth(step);
        if table[step - 1] == 0 {
            *out = Shape::Point;
        }
    }
}

#[kernel(block = 1)]
fn interrupted(table: &[u32], at: [usize; 3], mut shapes: Output<Shape, 3>, sum: &[Slot<u32>]) {
    let [called, inlined, looped] = shapes.chunk_mut() else { return };
    *inlined = Shape::Disc(f32::from_bits(u32::MAX));
    sum[0].set(table[at[2] / 2]);
    *inlined = Shape::Point;
    sum[0].set(three_steps(called, table, [at[0], at[1]]));
    many_steps(looped, table, at[2]);
}

#[test]
fn a_panic_leaves_each_element_as_the_source_had_it_then() -> Result<()> {
    let (gpu, old) = (device(), Shape::Label('a', true));
    let (table, mut sum) = (gpu.upload(&[1; 7])?, gpu.zeros(1)?);
    let (disc, stack) = (Shape::Disc(f32::NAN), Shape::Stack { layers: NonZero::<u64>::MAX, depth: 255 });
    for (at, expected) in [
        ([0, 0, 20], [old, disc, old]),
        ([7, 0, 0], [disc, Shape::Point, old]),
        ([0, 7, 0], [stack, Shape::Point, old]),
        ([0, 0, 12], [Shape::Point, Shape::Point, Shape::nth(8)]),
    ] {
        let mut shapes = gpu.filled(old, 3)?;
        interrupted::launch(&gpu, Grid::blocks(1), &table, at, &mut shapes, &mut sum)?;
        assert_fails(shapes.to_vec(), ErrorKind::Panic, "index out of bounds");
        assert_eq!(format!("{:?}", shapes.to_vec()?), format!("{expected:?}"), "{at:?}");
    }
    Ok(())
}

#[kernel(block = 2)]
fn racy(mut shapes: Output<Shape>, shared: &[Slot<u32>]) {
    if let Some(out) = shapes.get_mut() {
        *out = Shape::Point;
        shared[0].set(thread::index().x as u32);
    }
}

#[test]
fn a_report_from_the_simulator_leaves_them_as_they_were() -> Result<()> {
    let gpu = Device::simulator()?;
    let mut shapes = gpu.filled(Shape::nth(3), 2)?;
    racy::launch(&gpu, Grid::blocks(1), &mut shapes, &mut gpu.zeros(1)?)?;
    assert!(shapes.to_vec().is_err_and(|error| error.fault().is_some()));
    assert_eq!(shapes.to_vec()?, [Shape::nth(3); 2]);
    Ok(())
}

#[kernel(block = 2, arch = "sm_80")]
fn wait_for<T: Copy>(flags: &[Slot<u32>], value: T, mut out: Output<T>) {
    while flags[thread::index().x].atomic().load() == 0 {}
    out.get_mut().into_iter().for_each(|out| *out = value);
}

#[test]
fn a_loop_that_waits_cannot_be_left_so_a_panic_traps() {
    let traps = |ptx: Option<&str>| ptx.unwrap().contains("brkpt");
    assert!(traps(wait_for::ptx::<Shape>("sm_80")));
    assert!(!traps(wait_for::ptx::<[f32; 2]>("sm_80")));
}

#[test]
fn a_span_is_cast_where_its_bytes_allow() -> Result<()> {
    let gpu = device();
    let mut words = gpu.upload(&[0x0403_0201u32, 0, 7])?;
    words.cast_mut::<u8>()?[5..7].fill(0xff)?;
    assert_eq!(words[..2].cast::<u64>()?.to_vec()?, [0x00ff_ff00_0403_0201]);
    assert_fails(words[1..].cast::<u64>(), ErrorKind::InvalidInput, "not aligned to 8 bytes");
    assert_fails(words.cast::<u64>(), ErrorKind::InvalidInput, "12 bytes do not make a whole number");
    assert!(words[..0].cast::<Float4>()?.is_empty());
    Ok(())
}

#[test]
fn an_unzeroed_buffer_is_ordered_like_any_other() -> Result<()> {
    let gpu = device();
    let (values, stream) = (Vec::from_iter(0..1000u32), gpu.stream()?);
    let mut out = stream.unzeroed(1000)?;
    reverse::launch(&gpu, Grid::cover(1000), &gpu.upload(&values)?, &mut out)?;
    assert!(out.to_vec()?.iter().eq(values.iter().rev()));
    assert!(Device::simulator()?.unzeroed::<f32>(1)?.to_vec()?[0].is_nan());
    Ok(())
}
