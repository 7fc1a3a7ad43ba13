//! Which variant a launch gets at the limits of each, and that the last launch to get one is still right.
//!
//! A debug build has only the general variant, so there these tests hold it to that.

use warploom::__private::{VariantKind, VariantKind::*, dry_run};
use warploom::{Result, prelude::*};

/// Narrow code takes every size, and the number of threads along x, to be below this.
const LIMIT: usize = 1 << 31;

/// Sizes on both sides of the limit. The low halves of the last ones are small.
const SIZES: [usize; 8] = [7, LIMIT - 1, LIMIT, LIMIT + 1, 2 * LIMIT - 1, 2 * LIMIT, 2 * LIMIT + 7, usize::MAX];

fn variant(launch: impl FnOnce() -> Result<()>) -> Result<VariantKind> {
    Ok(dry_run(launch)?[0].variant)
}

/// What a launch gets if it suits `fastest`.
fn in_this_build(fastest: VariantKind) -> VariantKind {
    if cfg!(debug_assertions) { General } else { fastest }
}

fn narrow_if(is_small: bool) -> VariantKind {
    in_this_build(if is_small { Narrow } else { General })
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Layout {
    /// Puts the sizes at offsets other than 0.
    tag: u8,
    pitches: [usize; 2],
}

/// Sums, products, quotients and comparisons, all of which narrow code does in fewer bits.
fn mix(sizes: [usize; 4]) -> [usize; 4] {
    let [a, b, c, d] = sizes;
    [if a < b { a / 3 } else { b % 1000 }, a.wrapping_add(b).wrapping_add(c), c.wrapping_mul(d), usize::from(c < d)]
}

#[kernel(block = 1)]
fn mixes(flag: u8, first: usize, layout: Layout, units: &[()], out: &[Slot<[usize; 4]>]) {
    let [second, third] = layout.pitches;
    if let Some(out) = out.first().filter(|_| flag == layout.tag) {
        out.set(mix([first, second, third, units.len()]));
    }
}

#[test]
fn any_one_large_size_keeps_a_launch_from_narrow_code() -> Result<()> {
    let gpu = crate::device();
    let mut out = gpu.zeros(1)?;
    for (others, place) in [5, LIMIT - 1].into_iter().flat_map(|others| (0..4).map(move |place| (others, place))) {
        for size in SIZES {
            let mut sizes = [others; 4];
            sizes[place] = size;
            let (layout, units) = (Layout { tag: 1, pitches: [sizes[1], sizes[2]] }, gpu.zeros::<()>(sizes[3])?);
            let mut launch = || mixes::launch(&gpu, Grid::blocks(1), 1, sizes[0], layout, &units, &mut out);
            let chosen = variant(&mut launch)?;
            launch()?;
            assert_eq!(out.to_vec()?, [mix(sizes)], "{sizes:?}");
            // A proved variant is narrow too.
            let is_general = |kind| kind == VariantKind::General;
            assert_eq!(is_general(chosen), is_general(narrow_if(size < LIMIT)), "{sizes:?}");
        }
    }
    Ok(())
}

#[kernel(block = 1)]
fn scrambles(seed: u64, out: &[Slot<u64>]) {
    if let Some(out) = out.first() {
        out.set((seed ^ seed >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd));
    }
}

#[test]
fn a_large_seed_is_no_size() -> Result<()> {
    let gpu = crate::device();
    let (seed, mut out) = (0xfedc_ba98_7654_3210, gpu.zeros(1)?);
    let mut launch = || scrambles::launch(&gpu, Grid::blocks(1), seed, &mut out);
    assert_eq!(variant(&mut launch)?, narrow_if(true));
    launch()?;
    assert_eq!(out.to_vec()?, [(seed ^ seed >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd)]);
    Ok(())
}

#[kernel(block = THREADS)]
fn last_thread<const THREADS: usize>(out: &[Slot<usize>]) {
    let (i, count) = (thread::global_index().x, grid::size().x * THREADS);
    if let Some(out) = out.first().filter(|_| i + 1 == count) {
        out.set(i / 3 + count);
    }
}

fn grids_near_the_limit<const THREADS: usize>() -> Result<()> {
    let gpu = crate::device();
    let mut out = gpu.zeros(1)?;
    let most = (LIMIT - 1) / THREADS;
    for blocks in [most - 1, most, most + 1, 2 * most + 3] {
        let threads = blocks * THREADS;
        let mut chosen = |grid| variant(|| last_thread::launch::<THREADS>(&gpu, grid, &mut out));
        assert_eq!(chosen(Grid::blocks(blocks))?, narrow_if(blocks <= most), "{blocks} blocks of {THREADS}");
        // `cover` rounds up to whole blocks, so one thread can be enough to pass the limit.
        assert_eq!(chosen(Grid::cover(threads - THREADS + 1))?, narrow_if(blocks <= most), "{blocks} of {THREADS}");
        // The simulator would take many minutes.
        if !gpu.is_simulator() {
            last_thread::launch::<THREADS>(&gpu, Grid::blocks(blocks), &mut out)?;
            assert_eq!(out.to_vec()?, [(threads - 1) / 3 + threads], "{blocks} blocks of {THREADS}");
        }
    }
    Ok(())
}

#[test]
fn narrow_code_has_fewer_threads_along_x_than_the_limit() -> Result<()> {
    grids_near_the_limit::<1024>()?;
    grids_near_the_limit::<96>()
}

#[kernel(block = 32)]
fn gathers(values: &[u32], start: usize, step: usize, out: &[Slot<u32>]) {
    let i = thread::global_index().x;
    out[i].set(values[start + i * step]);
}

/// The runtime remembers its last proof, so each launch differs from a proved one in just one thing.
#[test]
fn a_proof_holds_for_no_other_launch() -> Result<()> {
    let gpu = crate::device();
    let (values, mut out) = (gpu.upload(&(0..200).collect::<Vec<u32>>())?, gpu.zeros(96)?);
    let proved = [2, 129, 2, 2, 64];
    // The last step is 0 in 32 bits, once multiplied by any even index.
    let spoilt = [(0, 3), (1, 128), (2, 3), (3, 3), (4, 63), (2, LIMIT - 1), (3, LIMIT - 1), (3, LIMIT)];
    for (place, value) in spoilt {
        let mut unproved = proved;
        unproved[place] = value;
        for (case @ [blocks, length, start, step, room], fits) in [(proved, true), (unproved, false)] {
            let mut launch =
                || gathers::launch(&gpu, Grid::blocks(blocks), &values[..length], start, step, &mut out[..room]);
            let expected = if fits { in_this_build(Proved) } else { narrow_if(step < LIMIT) };
            assert_eq!(variant(&mut launch)?, expected, "{case:?}");
            launch()?;
            match gpu.sync() {
                Ok(()) => assert!(fits && out[..room].to_vec()?.into_iter().eq((2..129).step_by(2)), "{case:?}"),
                Err(error) => assert!(!fits && error.message().contains("index out of bounds"), "{case:?}: {error}"),
            }
        }
    }
    Ok(())
}
