//! Clusters: positions, distributed shared memory, multicast, and barriers in other blocks.

use super::{INIT_FENCES, drain, on_hopper};
use warploom::{Mbarrier, Result, TensorMap, Tile, cluster, prelude::*, tma};

/// Each block reads the next block's number, and adds its own to a total in the cluster's first block.
#[kernel(block = 1, cluster = [2, 2], arch = "sm_90", max_registers = 32)]
fn neighbours(out: &[Slot<[usize; 6]>]) {
    #[shared]
    let number: usize;
    #[shared]
    let total: u32;

    let (own, rank) = (block::index().x + grid::size().x * block::index().y, cluster::block_rank());
    number.set(own);
    total.set(0);
    cluster::sync();
    // SAFETY: every block takes part in the barriers before and after.
    let next = unsafe {
        cluster::map_shared(total, 0).atomic().fetch_add(own as u32);
        cluster::map_shared(number, (rank + 1) % cluster::size().count()).get()
    };
    cluster::sync();
    out[own].set([rank, cluster::index().x, cluster::index().y, cluster::count().x, next, total.get() as usize]);
}

#[test]
fn blocks_know_their_places_and_reach_each_other() -> Result<()> {
    on_hopper(&[], |gpu| {
        let mut out = gpu.zeros(24)?;
        neighbours::launch(gpu, Grid::blocks([6, 4]), &mut out)?;
        let expected = (0..24).map(|own| {
            let (x, y) = (own % 6, own / 6);
            let (rank, members) = (x % 2 + y % 2 * 2, [0, 1, 6, 7].map(|offset| x / 2 * 2 + y / 2 * 12 + offset));
            [rank, x / 2, y / 2, 3, members[(rank + 1) % 4], if rank == 0 { members.iter().sum() } else { 0 }]
        });
        assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>());
        Ok(())
    })
}

/// Each block loads half of a tile for both. Its first thread also writes a word for the other block.
#[kernel(block = 32, cluster = 2, arch = "sm_90a", max_registers = 32, max_shared = 2048 + 16 + 8)]
fn share(source: &tma::Source<Tile<u32, 8, 32>>, tiles: &[Slot<u32>], words: &[Slot<usize>]) {
    #[shared]
    let tile: Tile<u32, 16, 32>;
    #[shared]
    let barriers: [Mbarrier; 2];
    #[shared]
    let word: usize;

    let (first, rank, loaded, written) = (thread::index().x == 0, cluster::block_rank(), &barriers[0], &barriers[1]);
    if first {
        loaded.init(1);
        written.init(1 + 32);
    }
    cluster::sync();
    if first {
        loaded.arrive_expect_tx(size_of_val(tile));
        // SAFETY: both blocks have initialised their barriers, wait for them, and end only after the last `sync`.
        unsafe {
            source.load_multicast([8 * rank as i32, 0], &tile.split()[rank], loaded, 0b11);
            cluster::map_shared(word, 1 - rank).set(70 + rank);
            cluster::fence();
            written.arrive_at(1 - rank);
        }
    }
    written.arrive();
    loaded.wait(0);
    written.wait(0);
    cluster::fence();
    drain(tile, &tiles[512 * rank..]);
    if first {
        words[rank].set(word.get());
    }
    cluster::sync();
}

#[test]
fn a_multicast_and_an_arrival_reach_the_other_block() -> Result<()> {
    on_hopper(&INIT_FENCES.repeat(2), |gpu| {
        let values = Vec::from_iter(0..512);
        let (source, mut tiles, mut words) = (gpu.upload(&values)?, gpu.zeros(1024)?, gpu.zeros(2)?);
        share::launch(gpu, Grid::blocks(2), TensorMap::new(&source, [16, 32])?, &mut tiles, &mut words)?;
        assert_eq!((tiles.to_vec()?, words.to_vec()?), (values.repeat(2), vec![71, 70]));
        Ok(())
    })
}
