//! Producers and consumers with no `unsafe`. `warploom-algorithms` tests them further, in its matrix kernels.

use super::{Factor, hopper, numbers, on_hopper, product};
use warploom::pipeline::{Pipeline, Ring};
use warploom::wgmma::Sums;
use warploom::{Result, TensorMap, Tile, bf16, cluster, prelude::*, simulator::FaultKind, tma, warpgroup};

type Square = Tile<bf16, 64, 64>;
type Half = Tile<bf16, 32, 64>;
const STEPS: usize = 5;

/// Each block of a cluster has 64 rows of `a·b`, and both need all of `b`.
#[kernel(block = 256, cluster = 2, arch = "sm_90a", max_local = 0)]
fn multiply(a: &tma::Source<Square>, b: &tma::Source<Half>, c: &[Slot<f32>]) {
    let top = 64 * cluster::block_rank();
    Pipeline::<Ring<(Square, Square), 2, true>>::run(
        |ring| {
            for k in (0..STEPS as i32).map(|step| 64 * step) {
                let (left, right) = ring.wait_free();
                left.load(a, [top as i32, k]);
                right.load_multicast(|half| (b, [k + 32 * half as i32, 0]));
            }
        },
        |ring, _| {
            let mut sums = Sums::<64>::ZERO;
            for _ in 0..STEPS {
                let product = sums.start(ring.wait_full(), |round, stage| {
                    let (left, right) = stage.parts();
                    round.add(left.k_major(0), right.mn_major(0));
                });
                sums = product.wait();
            }
            let top = top + 16 * warpgroup::warp();
            #[unroll]
            for index in 0..8 {
                sums[index].for_each(|row, column, sum| c[(top + row) * 64 + 8 * index + column].set(sum));
            }
        },
    )
}

fn devices() -> Result<impl Iterator<Item = Device>> {
    Ok([Device::simulator()?].into_iter().chain(hopper()))
}

#[test]
fn a_cluster_shares_its_loads() -> Result<()> {
    const K: usize = 64 * STEPS;
    let (a, b) = (numbers(1, 128 * K), numbers(2, K * 64));
    // It has no stores to wait for and no tile that threads wrote, and `wgmma`'s wait synchronises the warp too.
    on_hopper(&["cp.async.bulk.wait_group", "fence.proxy", "bar.warp.sync"], |gpu| {
        let (left, right, mut c) = (bf16::upload(gpu, &a)?, bf16::upload(gpu, &b)?, gpu.zeros(128 * 64)?);
        multiply::launch(
            gpu,
            Grid::blocks(2),
            TensorMap::new(&left, [128, K])?,
            TensorMap::new(&right, [K, 64])?,
            &mut c,
        )?;
        assert_eq!(c.to_vec()?, product(&a, &b, [128, 64, K]));
        Ok(())
    })
}

/// Writes the sums after a product, after one that starts over, and after starting over with no product.
#[kernel(block = 256, arch = "sm_90a")]
fn start_over(a: &tma::Source<Square>, b: &tma::Source<Square>, c: &[Slot<f32>]) {
    Pipeline::<Ring<(Square, Square), 1>>::run(
        |ring| {
            let (left, right) = ring.wait_free();
            left.load(a, [0, 0]);
            right.load(b, [0, 0]);
        },
        |ring, _| {
            let (stage, mut sums) = (ring.wait_full(), Sums::<64>::ZERO);
            #[unroll]
            for turn in 0..3 {
                let product = sums.start_over(stage.parts(), |round, (left, right)| {
                    if turn < 2 {
                        round.add(left.k_major(0), right.mn_major(0));
                    }
                });
                sums = product.wait();
                let top = 64 * turn + 16 * warpgroup::warp();
                #[unroll]
                for index in 0..8 {
                    sums[index].for_each(|row, column, sum| c[(top + row) * 64 + 8 * index + column].set(sum));
                }
            }
        },
    )
}

#[test]
fn starting_over_forgets_the_sums() -> Result<()> {
    let (a, b) = (numbers(1, 64 * 64), numbers(2, 64 * 64));
    let once = product(&a, &b, [64; 3]);
    for gpu in devices()? {
        let (left, right, mut c) = (bf16::upload(&gpu, &a)?, bf16::upload(&gpu, &b)?, gpu.upload(&[1.0; 3 * 64 * 64])?);
        let (left, right) = (TensorMap::new(&left, [64, 64])?, TensorMap::new(&right, [64, 64])?);
        start_over::launch(&gpu, Grid::blocks(1), left, right, &mut c)?;
        assert_eq!(c.to_vec()?, [&once[..], &once, &[0.0; 64 * 64]].concat());
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Misuse {
    None,
    /// The consumers end while copies are on their way.
    TakesTooFew,
    TakesTooMany,
    ForgetsAFullStage,
    DropsAFreeStage,
}

/// Adds up `values`. The first ring says how many of them each stage of the second has.
#[kernel(block = 384, arch = "sm_90")]
fn total(values: &[u32], misuse: Misuse, out: &[Slot<u32>]) {
    let chunks = values.chunks(256);
    Pipeline::<(Ring<[usize; 1], 3>, Ring<[u32; 256], 3>)>::run(
        |(lengths, ring)| {
            for chunk in chunks.clone() {
                lengths.wait_free().set([chunk.len()]);
                let stage = ring.wait_free();
                if misuse != Misuse::DropsAFreeStage {
                    stage.copy_from(chunk);
                }
            }
        },
        |(lengths, ring), consumer| {
            let own = 128 * consumer + thread::index().x % 128;
            let count = chunks.len() + usize::from(misuse == Misuse::TakesTooMany);
            for _ in 0..count - 2 * usize::from(misuse == Misuse::TakesTooFew) {
                let ([len], stage) = (lengths.wait_full().get(), ring.wait_full());
                if own < len {
                    out[0].atomic().fetch_add(stage[own].get());
                }
                if misuse == Misuse::ForgetsAFullStage {
                    std::mem::forget(stage);
                }
            }
        },
    )
}

fn add_up(gpu: &Device, misuse: Misuse) -> Result<u32> {
    let mut out = gpu.zeros(1)?;
    total::launch(gpu, Grid::blocks(1), &gpu.upload(&Vec::from_iter(0..1300))?, misuse, &mut out)?;
    Ok(out.to_vec()?[0])
}

#[test]
fn stages_may_be_short_and_need_not_all_be_taken() -> Result<()> {
    devices()?.try_for_each(|gpu| {
        assert_eq!(add_up(&gpu, Misuse::None)?, (0..1300).sum());
        assert_eq!(add_up(&gpu, Misuse::TakesTooFew)?, (0..1024).sum());
        Ok(())
    })
}

#[test]
fn misuse_is_a_deadlock_or_a_panic() -> Result<()> {
    for misuse in [Misuse::TakesTooMany, Misuse::ForgetsAFullStage] {
        let error = add_up(&Device::simulator()?, misuse).unwrap_err();
        assert_eq!(error.fault().map(|fault| fault.kind), Some(FaultKind::Deadlock), "{error}");
    }
    let error = add_up(&Device::simulator()?, Misuse::DropsAFreeStage).unwrap_err().to_string();
    assert!(error.contains("a free stage was dropped") && error.contains("tensor/pipeline.rs"), "{error}");
    Ok(())
}
