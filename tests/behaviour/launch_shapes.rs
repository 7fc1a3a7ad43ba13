//! What the optimiser may assume of a grid's shape and of a warp's lanes, in launches that random functions lack.

use warploom::{Result, prelude::*};

#[kernel(block = 32)]
fn number_threads(out: &[Slot<u32>]) {
    let i = thread::global_linear_index();
    out[i].atomic().fetch_add(i as u32 + 1);
}

#[kernel(block = [8, 4])]
fn number_threads_of_squares(out: &[Slot<u32>]) {
    let i = thread::global_linear_index();
    out[i].atomic().fetch_add(i as u32 + 1);
}

#[test]
fn linear_indices_cover_a_grid_of_any_shape() -> Result<()> {
    let gpu = crate::device();
    for blocks in [[5, 1, 1], [1, 3, 1], [1, 1, 3], [2, 3, 1], [2, 1, 3], [1, 2, 3], [2, 3, 2usize]] {
        let threads = 32 * blocks.iter().product::<usize>();
        for launch in [number_threads::launch, number_threads_of_squares::launch] {
            let mut out = gpu.zeros(threads)?;
            launch(&gpu, Grid::blocks(blocks), &mut out)?;
            assert_eq!(out.to_vec()?, Vec::from_iter(1..=threads as u32), "for {blocks:?} blocks");
        }
    }
    Ok(())
}

#[kernel(block = 64)]
fn rotate_in_tiles(tiles: usize, rounds: usize, out: &[Slot<u32>]) {
    let t = thread::index().x;
    if t / 8 >= tiles {
        return;
    }
    let mut value = t as u32;
    for _ in 0..rounds {
        value = warp::tile::<8>().shuffle(value, t + 1);
    }
    out[t].set(value);
}

#[test]
fn tiles_shuffle_after_their_neighbours_have_returned() -> Result<()> {
    let gpu = crate::device();
    for (tiles, rounds) in [(8, 5), (5, 3), (3, 9), (1, 4)] {
        let mut out = gpu.zeros(8 * tiles)?;
        rotate_in_tiles::launch(&gpu, Grid::blocks(1), tiles, rounds, &mut out)?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..8 * tiles).map(|t| (t / 8 * 8 + (t + rounds) % 8) as u32)));
    }
    Ok(())
}
