//! The product on Hopper, with `wgmma` and the copy engine.
//!
//! One block stays on each SM and works through 128×256 tiles of the result. Its three warpgroups have different jobs:
//!
//! - One thread of the *producer* has the copy engine fill a [`Ring`] of stages, each with 64 more of K.
//! - Two *consumers* multiply each stage into 64×256 sums apiece, and hand finished sums to their [`Epilogue`].
//!
//! The blocks of a cluster take tiles that lie one below the other. They need the same part of `b`, so each loads a
//! share of it for all. Edges need no code: the copy engine reads zeros outside a matrix, and writes nothing there.

use super::epilogue::{CPanel, Epilogue};
use super::plan::{Corner, Plan};
use super::ring::Ring;
use warploom::wgmma::{self, Descriptor};
use warploom::{Mbarrier, Tile, bf16, cluster, prelude::*, tma, warpgroup};

pub(super) const TILE_M: usize = 128;
pub(super) const TILE_N: usize = 256;
pub(super) const TILE_K: usize = 64;
/// The columns in 128 bytes, which is the most that one swizzled copy spans.
pub(super) const PANEL: usize = 64;
const CONSUMERS: usize = TILE_M / 64;
pub(super) const CONSUMER_WARPS: usize = 4 * CONSUMERS;

type ATile = Tile<bf16, TILE_M, TILE_K>;
type BTile = Tile<bf16, TILE_K, TILE_N>;
type BPanel = Tile<bf16, TILE_K, PANEL>;

/// Sets `c` to `a·b`, all stored by rows. `CLUSTER` is 1, 2 or 4.
#[kernel(
    arch = "sm_90a",
    block = (1 + CONSUMERS) * warpgroup::SIZE,
    cluster = CLUSTER,
    max_registers = 168,
    max_shared = 227 << 10,
    max_local = 0
)]
pub(super) fn hopper_gemm<const STAGES: usize, const CLUSTER: usize>(
    a: &tma::Source<ATile>,
    b: &tma::Source<BPanel>,
    c: &tma::Destination<CPanel>,
    plan: Plan,
) {
    #[shared]
    let a_tiles: [ATile; STAGES];
    #[shared]
    let b_tiles: [BTile; STAGES];
    #[shared]
    let c_panels: [[CPanel; 2]; CONSUMER_WARPS];
    #[shared]
    let barriers: [[Mbarrier; STAGES]; 2];

    if thread::index().x == 0 {
        a.prefetch();
        b.prefetch();
        c.prefetch();
    }
    let ring = Ring::new(barriers);
    let (role, warp) = (warpgroup::index(), warpgroup::warp());
    // SAFETY: each branch is taken by whole warpgroups, which start with 168 registers. All blocks of the cluster have
    // one plan, and so the same number of steps.
    unsafe {
        if role == 0 {
            warpgroup::decrease_registers::<40>();
            if warp == 0 && warpgroup::elect() {
                produce(plan, ring, (a, a_tiles), (b, b_tiles));
            }
        } else {
            warpgroup::increase_registers::<232>();
            let (consumer, warp) = (role - 1, 4 * (role - 1) + warp);
            consume(plan, ring, consumer, (a_tiles, b_tiles), Epilogue::new(c, &c_panels[warp], 16 * warp));
        }
    }
}

/// # Safety
///
/// One thread of each block calls it, and the consumers call [`consume`] with the same plan.
#[device]
unsafe fn produce<const STAGES: usize>(
    plan: Plan,
    mut ring: Ring<STAGES>,
    (a, a_tiles): (&tma::Source<ATile>, &Slot<[ATile; STAGES]>),
    (b, b_tiles): (&tma::Source<BPanel>, &Slot<[BTile; STAGES]>),
) {
    let blocks = cluster::size().x;
    let (share, everyone) = (TILE_N / PANEL / blocks, (1 << blocks) - 1);
    for iteration in 0..plan.iterations() {
        let Corner { row, column } = plan.tile(iteration);
        #[unroll(1)]
        for step in 0..plan.steps() {
            let k = (step * TILE_K as u32).cast_signed();
            let (stage, full) = ring.fill(size_of::<ATile>() + size_of::<BTile>());
            // SAFETY: the consumers wait for each stage.
            unsafe { a.load([row, k], &a_tiles[stage], full) };
            #[unroll]
            for panel in (0..share).map(|index| cluster::block_rank() * share + index) {
                let (at, to) = ([k, column + (panel * PANEL) as i32], &b_tiles[stage].split()[panel]);
                // SAFETY: so do those of the other blocks, and `close` waits until they have.
                unsafe { if blocks == 1 { b.load(at, to, full) } else { b.load_multicast(at, to, full, everyone) } }
            }
        }
    }
    ring.close();
}

/// # Safety
///
/// Both consumers of each block call it, each as a whole warpgroup, and the producer has the same plan.
#[device]
unsafe fn consume<const STAGES: usize>(
    plan: Plan,
    mut ring: Ring<STAGES>,
    consumer: usize,
    (a_tiles, b_tiles): (&Slot<[ATile; STAGES]>, &Slot<[BTile; STAGES]>),
    mut epilogue: Epilogue,
) {
    let mut sums = wgmma::Accumulator::<TILE_N>::ZERO;
    for iteration in 0..plan.iterations() {
        #[unroll(1)]
        for step in 0..plan.steps() {
            let stage = ring.take();
            // SAFETY: the warpgroup's threads agree on every value here, and `finish` waits for the last product.
            unsafe {
                sums.fence();
                #[unroll]
                for k in (0..TILE_K / 16).map(|index| 16 * index) {
                    let a = Descriptor::k_major(&a_tiles[stage], 64 * consumer, k);
                    let b = Descriptor::mn_major(&b_tiles[stage], k, 0);
                    sums.mma(a, b, step > 0 || k > 0);
                }
                wgmma::commit();
                // The tensor cores keep this step to work on, while the one before gives back its stage.
                wgmma::wait::<1>();
                if step > 0 {
                    ring.release(2);
                }
            }
            epilogue.advance();
        }
        let corner = plan.tile(iteration);
        // SAFETY: every product has been committed. A plan has at least one step, whose stage is still held.
        unsafe {
            let sums = sums.finish();
            ring.release(1);
            epilogue.start(sums, corner);
        }
    }
    epilogue.finish();
}
