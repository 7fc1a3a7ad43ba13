//! Outputs, 2-D views and grid-stride loops.

use super::assert_fails;
use crate::device;
use warploom::{ErrorKind, Result, prelude::*};

/// Too few threads and too many, along every axis.
const GRIDS: [[usize; 3]; 6] = [[1, 1, 1], [7, 1, 1], [1, 5, 1], [1, 1, 3], [2, 3, 2], [9, 9, 2]];

/// Each adds to what it owns, so a second owner would show, as would none.
#[kernel(block = [4, 3, 2])]
fn claim(mut each: Output<usize>, mut chunks: Output<usize, 5>, mut area: Output2d<usize>, strided: &[Slot<usize>]) {
    each.iter_mut().for_each(|(i, element)| *element += i + 1);
    for (start, chunk) in chunks.chunks_mut() {
        chunk.iter_mut().zip(start..).for_each(|(element, i)| *element += i + 1);
    }
    let width = area.width();
    for ([x, y], element) in area.iter_mut() {
        *element += y * width + x + 1;
    }
    grid::stride(strided.len()).for_each(|i| strided[i].update(|old| old + i + 1));
}

#[test]
fn each_element_has_one_owner_in_a_launch_of_any_shape() -> Result<()> {
    let gpu = device();
    for (grid, n) in GRIDS.map(|grid| (grid, 23 * 21)).into_iter().chain([([2, 2, 2], 0)]) {
        let [mut a, mut b, mut c, mut d] = [gpu.zeros(n)?, gpu.zeros(n)?, gpu.zeros(n)?, gpu.zeros(n)?];
        claim::launch(&gpu, Grid::blocks(grid), &mut a, &mut b, c.rows_mut(23)?, &mut d)?;
        for buffer in [a, b, c, d] {
            assert_eq!(buffer.to_vec()?, Vec::from_iter(1..=n), "{grid:?}");
        }
    }
    Ok(())
}

#[kernel(block = [4, 3, 2])]
fn claim_first(mut each: Output<usize>, mut chunks: Output<usize, 5>, mut area: Output2d<usize>) {
    let (i, start, [x, y], width) = (each.index(), chunks.index(), area.index(), area.width());
    each.get_mut().into_iter().for_each(|element| *element += i + 1);
    chunks.chunk_mut().iter_mut().zip(start..).for_each(|(element, i)| *element += i + 1);
    area.get_mut().into_iter().for_each(|element| *element += y * width + x + 1);
}

#[test]
fn a_threads_first_element_is_its_own() -> Result<()> {
    let (gpu, n) = (device(), 23 * 21);
    for [x, y, z] in GRIDS {
        let [mut a, mut b, mut c] = [gpu.zeros(n)?, gpu.zeros(n)?, gpu.zeros(n)?];
        claim_first::launch(&gpu, Grid::blocks([x, y, z]), &mut a, &mut b, c.rows_mut(23)?)?;
        let those =
            |reached: &dyn Fn(usize) -> bool| Vec::from_iter((0..n).map(|i| if reached(i) { i + 1 } else { 0 }));
        assert_eq!(a.to_vec()?, those(&|i| i < 24 * x * y * z));
        assert_eq!(b.to_vec()?, those(&|i| i < 5 * 24 * x * y * z));
        assert_eq!(c.to_vec()?, those(&|i| i % 23 < 4 * x && i / 23 < 6 * y * z));
    }
    Ok(())
}

#[test]
fn a_launch_with_too_many_threads_to_number_is_refused() -> Result<()> {
    let gpu = device();
    let [mut a, mut b, mut c] = [gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?];
    let launch = claim_first::launch(&gpu, Grid::blocks([1 << 30, 65535, 65535]), &mut a, &mut b, c.rows_mut(1)?);
    assert_fails(launch, ErrorKind::InvalidInput, "threads, and the limit is");
    Ok(())
}

#[kernel(block = [4, 4])]
fn transpose<T: Pod>(input: View2d<T>, output: View2d<'_, Slot<T>>) {
    #[shared]
    let tile: [T; 16];

    let (tile, t, block) = (View2d::new(tile, 4), thread::index(), block::index());
    tile[[t.x, t.y]].set(input.get([block.x * 4 + t.x, block.y * 4 + t.y]).copied().unwrap_or(T::zeroed()));
    block::sync();
    let (x, y) = (block.y * 4 + t.x, block.x * 4 + t.y);
    if x < input.height() && y < input.width() {
        output[[x, y]].set(tile.row(t.x)[t.y].get());
    }
}

#[test]
fn a_cropped_view_reaches_only_its_rectangle() -> Result<()> {
    let gpu = device();
    let (input, mut output) = (gpu.upload(&Vec::from_iter(0..10 * 9u16))?, gpu.zeros(8 * 8)?);
    let (from, to) = (input.rows(10)?.crop(1..10, 1..9)?.crop(2..9, 3..8)?, output.rows_mut(8)?.crop(2..7, 1..8)?);
    transpose::launch(&gpu, Grid::cover([7, 5]), from, to)?;
    let expected = (0..64).map(|i| match (i % 8, i / 8) {
        (x @ 2..7, y @ 1..8) => (x - 2 + 4) * 10 + y - 1 + 3,
        _ => 0,
    });
    assert_eq!(output.to_vec()?, expected.collect::<Vec<_>>());

    transpose::launch(
        &gpu,
        Grid::blocks(1),
        input.rows(10)?.crop(10..10, 9..9)?,
        output.rows_mut(8)?.crop(8..8, 0..8)?,
    )?;
    gpu.sync()
}

#[test]
fn running_off_a_row_is_an_error() -> Result<()> {
    let gpu = device();
    let (input, mut output) = (gpu.zeros::<u16>(3)?, gpu.zeros(20)?);
    transpose::launch(&gpu, Grid::blocks(1), input.rows(1)?, output.rows_mut(2)?)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "the size is [2, 10] but the index is [2, 0]");
    assert_fails(input.rows(2), ErrorKind::InvalidInput, "3 elements do not make whole rows of 2");
    assert_fails(input.rows(0), ErrorKind::InvalidInput, "rows of 0");
    assert_fails(input.rows(1)?.crop(0..1, 1..4), ErrorKind::InvalidInput, "rows 1..4 of 3");
    Ok(())
}

#[kernel(arch = "sm_90", max_registers = 24, max_local = 0)]
fn negate(mut values: Output<f32>) {
    for (_, value) in values.iter_mut() {
        *value = -*value;
    }
}

#[test]
fn a_grid_stride_loop_is_tight() {
    let ptx = negate::ptx("sm_90").unwrap();
    let count = |word| ptx.matches(word).count();
    assert_eq!([count("ld.global"), count("st.global"), count("div."), count(" bra")], [1, 1, 0, 2], "{ptx}");
}
