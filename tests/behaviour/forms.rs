//! The ways in which a kernel can be written.

use crate::device;
use std::ops::Add;
use warploom::{Result, prelude::*};

#[derive(Clone, Copy)]
struct Range {
    start: u32,
    step: u32,
}

#[kernel(block = 1, arch = "sm_75")]
fn patterns((a, b): (u32, u32), Range { start, step }: Range, mut grid: u32, [_, queue]: [u32; 2], out: &[Slot<u32>]) {
    //! Documented from within.
    #![allow(clippy::assign_op_pattern)]
    grid = grid + 1;
    [a, b, start, step, grid, queue].into_iter().zip(out).for_each(|(value, out)| out.set(value));
}

#[test]
fn parameters_may_be_patterns() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(6)?;
    patterns::launch(&gpu, Grid::blocks(1), (1, 2), Range { start: 3, step: 4 }, 4, [0, 6], &mut out)?;
    assert_eq!(out.to_vec()?, [1, 2, 3, 4, 5, 6]);
    Ok(())
}

#[kernel(block = 1, arch = "sm_75")]
fn r#loop(r#type: u32, r#gen: u32, out: &[Slot<u32>]) {
    #[shared]
    let r#match: u32;
    r#match.set(r#type * r#gen);
    out[0].set(r#match.get());
}

#[constant]
static MAẞ: u32 = 2 + 3;

#[kernel(block = 1, arch = "sm_75")]
fn größe(数: u32, out: &[Slot<u32>]) {
    #[shared]
    let données: u32;
    données.set(数 * *MAẞ);
    out[0].set(données.get());
}

#[test]
fn names_may_be_raw_or_not_ascii() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(2)?;
    r#loop::launch(&gpu, Grid::blocks(1), 6, 7, &mut out)?;
    größe::launch(&gpu, Grid::blocks(1), 3, &mut out[1..])?;
    assert_eq!(out.to_vec()?, [42, 15]);
    Ok(())
}

#[kernel(block = 1, arch = "sm_75")]
fn bounded<'a, 'b: 'a, T, F, const NEGATE: bool>(f: F, offset: Option<T>, from: &'b [[T; 2]], to: &'a [Slot<[T; 2]>])
where
    T: Pod + Send + Add<Output = T>,
    F: for<'c> Fn(&'c T, bool) -> T,
{
    to[0].set(from[0].map(|value| offset.map_or(value, |offset| f(&value, NEGATE) + offset)));
}

#[kernel(block = 1, arch = "sm_75")]
fn first<T: Copy>(values: [T; 2], f: Option<impl Fn(T) -> u32>, out: &[Slot<u32>]) {
    out[0].set(f.map_or(0, |f| f(values[0])));
}

#[test]
fn generics_may_have_lifetimes_and_where_clauses() -> Result<()> {
    let gpu = device();
    let (from, mut to, mut out) = (gpu.upload(&[[1, 2]])?, gpu.zeros(1)?, gpu.zeros(1)?);
    let f = |x: &i16, negate| if negate { -x } else { *x };
    bounded::launch::<_, _, true>(&gpu, Grid::blocks(1), f, Some(10), &from, &mut to)?;
    first::launch(&gpu, Grid::blocks(1), ['a', 'b'], Some(u32::from), &mut out)?;
    assert_eq!((to.to_vec()?, out.to_vec()?), (vec![[9, 8]], vec![97]));
    Ok(())
}

/// # Safety
///
/// `index` is within `from`.
#[kernel(block = 1, arch = "sm_75")]
unsafe fn unchecked(index: usize, from: &[u32], to: &[Slot<u32>]) {
    // SAFETY: the caller guarantees it.
    to[0].set(unsafe { *from.get_unchecked(index) });
}

#[test]
#[deny(unused_unsafe)]
fn an_unsafe_kernel_has_an_unsafe_launch() -> Result<()> {
    let gpu = device();
    let mut to = gpu.zeros(1)?;
    // SAFETY: there are two.
    unsafe { unchecked::launch(&gpu, Grid::blocks(1), 1, &gpu.upload(&[4, 5])?, &mut to)? };
    assert_eq!(to.to_vec()?, [5]);
    Ok(())
}

macro_rules! twins {
    ($($module:ident = $number:expr),*) => {$(
        mod $module {
            const NUMBER: u32 = $number;

            #[warploom::kernel(block = 1, arch = "sm_75")]
            pub(super) fn twin(out: &[warploom::Slot<u32>]) {
                out[0].set(NUMBER);
            }
        }
    )*};
}
twins!(left = 1, right = 2);

macro_rules! from_fragments {
    ($name:ident, $block:expr, $x:ident, $out:ident, $body:block) => {
        #[kernel(block = $block, arch = "sm_75")]
        fn $name(x: u32, $x: u32, $out: &[Slot<u32>]) {
            let $x = $x * 10 + x;
            $body
        }
    };
}
from_fragments!(hygienic, 3 - 2, x, out, { out[0].set(x) });

#[test]
fn kernels_that_macros_write_are_each_their_own() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(3)?;
    left::twin::launch(&gpu, Grid::blocks(1), &mut out)?;
    right::twin::launch(&gpu, Grid::blocks(1), &mut out[1..])?;
    hygienic::launch(&gpu, Grid::blocks(1), 3, 4, &mut out[2..])?;
    assert_eq!(out.to_vec()?, [1, 2, 43]);
    Ok(())
}

#[test]
fn a_kernel_in_a_function_sees_its_local_items() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[repr(C)]
    struct Local<T>(T, T);

    #[constant]
    static SWAPS: u32 = 1;

    #[kernel(block = 1, arch = "sm_75")]
    fn swap(values: &[Slot<Local<u8>>]) {
        (0..*SWAPS).for_each(|_| values[0].update(|Local(a, b)| Local(b, a)));
    }

    let gpu = device();
    let mut values = gpu.upload(&[Local(1, 2)])?;
    swap::launch(&gpu, Grid::blocks(1), &mut values)?;
    assert_eq!(values.to_vec()?, [Local(2, 1)]);
    Ok(())
}
