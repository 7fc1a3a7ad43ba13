//! Attention with a producer and two consumers, which overlap each softmax with a product, and take turns at the
//! tensor cores through named barriers.

use super::{Factor, numbers, on_hopper};
use warploom::wgmma::{self, Accumulator, Descriptor};
use warploom::{Mbarrier, Result, TensorMap, TensorMapMut, Tile, bf16, mma, prelude::*, ptx, tma, warpgroup};

/// The queries of a block, and the keys of a step.
const ROWS: usize = 128;
const HEAD: usize = 64;
const STAGES: usize = 2;

type Rows = Tile<bf16, ROWS, HEAD>;
type Weights = [mma::A<bf16>; ROWS / 16];

/// The running maximum and sum of a thread's two rows.
struct Softmax {
    max: [f32; 2],
    sum: [f32; 2],
}

impl Softmax {
    /// Turns scores into powers of two, and returns what to scale earlier sums by.
    #[device]
    fn step(&mut self, scores: &mut [mma::Accumulator]) -> [f32; 2] {
        let mut factors = [0.0; 2];
        #[unroll]
        for (half, factor) in factors.iter_mut().enumerate() {
            let mut max = self.max[half];
            #[unroll]
            for j in 0..ROWS / 4 {
                max = max.max(scores[j / 2].0[2 * half + j % 2]);
            }
            let max = warp::tile::<4>().reduce(max, f32::max);
            *factor = fast::exp2(self.max[half] - max);
            (self.max[half], self.sum[half]) = (max, self.sum[half] * *factor);
            #[unroll]
            for j in 0..ROWS / 4 {
                let score = &mut scores[j / 2].0[2 * half + j % 2];
                *score = fast::exp2(*score - max);
                self.sum[half] += *score;
            }
        }
        factors
    }
}

#[device]
fn pack(scores: &[mma::Accumulator], weights: &mut Weights) {
    #[unroll]
    for j in 0..ROWS / 16 {
        weights[j] = mma::A::from_accumulators(scores[2 * j], scores[2 * j + 1]);
    }
}

#[device]
fn scale(sums: &mut [mma::Accumulator], factors: [f32; 2]) {
    #[unroll]
    for j in 0..HEAD / 2 {
        sums[j / 4].0[j % 4] *= factors[j % 4 / 2];
    }
}

/// # Safety
///
/// The whole warpgroup calls it, and later waits.
#[device]
unsafe fn start_scores(scores: &mut Accumulator<ROWS>, q: &Slot<Rows>, k: &Slot<Rows>, consumer: usize) {
    // SAFETY: the caller's guarantee.
    unsafe {
        scores.fence();
        #[unroll]
        for d in 0..HEAD / 16 {
            scores.mma(Descriptor::k_major(q, 64 * consumer, 16 * d), Descriptor::k_major(k, 0, 16 * d), d > 0);
        }
        wgmma::commit();
    }
}

/// # Safety
///
/// As for [`start_scores`].
#[device]
unsafe fn start_output(output: &mut Accumulator<HEAD>, weights: &Weights, v: &Slot<Rows>) {
    // SAFETY: the caller's guarantee.
    unsafe {
        #[unroll]
        for (j, &weights) in weights.iter().enumerate() {
            output.mma_from_registers(weights, Descriptor::mn_major(v, 16 * j, 0), true);
        }
        wgmma::commit();
    }
}

/// A softmax in base two, over `steps` tiles of keys.
#[kernel(arch = "sm_90a", block = 384, max_registers = 168, max_local = 0, variants = false)]
fn attend(
    q: &tma::Source<Rows>,
    k: &tma::Source<Rows>,
    v: &tma::Source<Rows>,
    o: &tma::Destination<Tile<bf16, 16, HEAD>>,
    steps: u32,
) {
    #[shared]
    let queries: Rows;
    #[shared]
    let keys: [Rows; STAGES];
    #[shared]
    let values: [Rows; STAGES];
    #[shared]
    let outputs: [Tile<bf16, 16, HEAD>; 8];
    #[shared]
    let barriers: [[Mbarrier; STAGES]; 5];

    let [k_full, v_full, k_free, v_free, q_full] = [0, 1, 2, 3, 4].map(|index| &barriers[index]);
    if let t @ ..5 = thread::index().x {
        barriers[t].iter().for_each(|barrier| barrier.init(if matches!(t, 2 | 3) { 8 } else { 1 }));
    }
    block::sync();
    let (top, role, warp, steps) =
        ((block::index().x * ROWS) as i32, warpgroup::index(), warpgroup::warp(), steps as usize);
    // SAFETY: whole warpgroups take each branch, the consumers wait for every copy and product, and the named barriers
    // are not the library's.
    unsafe {
        if role == 0 {
            warpgroup::decrease_registers::<24>();
            if warp == 0 && warpgroup::elect() {
                q_full[0].arrive_expect_tx(size_of::<Rows>());
                q.load([top, 0], queries, &q_full[0]);
                #[unroll(1)]
                for step in 0..steps {
                    let (stage, lap, at) = (step % STAGES, step / STAGES, [(step * ROWS) as i32, 0]);
                    k_free[stage].wait(lap.wrapping_sub(1));
                    k_full[stage].arrive_expect_tx(size_of::<Rows>());
                    k.load(at, &keys[stage], &k_full[stage]);
                    v_free[stage].wait(lap.wrapping_sub(1));
                    v_full[stage].arrive_expect_tx(size_of::<Rows>());
                    v.load(at, &values[stage], &v_full[stage]);
                }
            }
            return;
        }
        warpgroup::increase_registers::<240>();
        let (consumer, is_first_lane) = ((role - 1) % 2, warp::lane() == 0);
        let (own_turn, other_turn) = (1 + consumer as u32, 2 - consumer as u32);
        let (mut scores, mut output) = (Accumulator::<ROWS>::ZERO, Accumulator::<HEAD>::ZERO);
        let (mut softmax, mut weights) =
            (Softmax { max: [f32::NEG_INFINITY; 2], sum: [0.0; 2] }, [mma::A::ZERO; ROWS / 16]);
        if consumer == 1 {
            ptx!("bar.arrive {}, 256;", in(reg) other_turn);
        }
        q_full[0].wait(0);
        k_full[0].wait(0);
        start_scores(&mut scores, queries, &keys[0], consumer);
        let first = scores.finish();
        if is_first_lane {
            k_free[0].arrive();
        }
        softmax.step(first);
        pack(first, &mut weights);
        #[unroll(1)]
        for step in 1..steps {
            let (stage, earlier) = (step % STAGES, (step - 1) % STAGES);
            k_full[stage].wait(step / STAGES);
            ptx!("bar.sync {}, 256;", in(reg) own_turn);
            start_scores(&mut scores, queries, &keys[stage], consumer);
            v_full[earlier].wait((step - 1) / STAGES);
            start_output(&mut output, &weights, &values[earlier]);
            ptx!("bar.arrive {}, 256;", in(reg) other_turn);
            let scores = scores.finish_before::<1>();
            if is_first_lane {
                k_free[stage].arrive();
            }
            let factors = softmax.step(scores);
            let sums = output.finish();
            if is_first_lane {
                v_free[earlier].arrive();
            }
            scale(sums, factors);
            pack(scores, &mut weights);
        }
        v_full[(steps - 1) % STAGES].wait((steps - 1) / STAGES);
        start_output(&mut output, &weights, &values[(steps - 1) % STAGES]);
        if consumer == 0 {
            ptx!("bar.sync {}, 256;", in(reg) own_turn);
        }
        let factors = softmax.sum.map(|sum| warp::tile::<4>().reduce(sum, |a, b| a + b).recip());
        let (sums, own) = (output.finish(), &outputs[4 * consumer + warp]);
        scale(sums, factors);
        #[unroll]
        for j in 0..HEAD / 16 {
            mma::A::<bf16>::from_accumulators(sums[2 * j], sums[2 * j + 1]).store(own, 0, 16 * j);
        }
        tma::fence();
        warp::sync();
        if warpgroup::elect() {
            o.store([top + (64 * consumer + 16 * warp) as i32, 0], own);
            tma::commit();
            tma::wait_read::<0>();
        }
    }
}

#[test]
fn attention_agrees_with_the_cpu() -> Result<()> {
    // Enough to refill each stage.
    const KEYS: usize = 4 * ROWS;
    let [q, k, v] = [(5, ROWS), (6, KEYS), (7, KEYS)]
        .map(|(seed, rows)| Vec::from_iter(numbers(seed, rows * HEAD).iter().map(|x| x / 8.0)));
    let attend_on_cpu = |query: &[f32]| {
        let weights =
            Vec::from_iter(k.chunks(HEAD).map(|key| key.iter().zip(query).map(|(a, b)| a * b).sum::<f32>().exp2()));
        let sum = |d: usize| weights.iter().zip(v.chunks(HEAD)).map(|(weight, value)| weight * value[d]).sum::<f32>();
        Vec::from_iter((0..HEAD).map(|d| sum(d) / weights.iter().sum::<f32>()))
    };
    let expected = Vec::from_iter(q.chunks(HEAD).flat_map(attend_on_cpu));
    // The last turn only uses up an arrival, and `elect` synchronises the warp too.
    on_hopper(&["fence.mbarrier_init", "fence.proxy", "bar.sync", "bar.warp.sync"], |gpu| {
        let (q, k, v, mut o) =
            (bf16::upload(gpu, &q)?, bf16::upload(gpu, &k)?, bf16::upload(gpu, &v)?, gpu.zeros(ROWS * HEAD)?);
        let (k, v) = (TensorMap::new(&k, [KEYS, HEAD])?, TensorMap::new(&v, [KEYS, HEAD])?);
        attend::launch(
            gpu,
            Grid::blocks(1),
            TensorMap::new(&q, [ROWS, HEAD])?,
            k,
            v,
            TensorMapMut::new(&mut o, [ROWS, HEAD])?,
            (KEYS / ROWS) as u32,
        )?;
        // The weights and the result are each rounded to eight bits, and no value is beyond 1.
        assert!(
            o.to_vec()?.iter().zip(&expected).all(|(found, expected)| (found.to_f32() - expected).abs() < 1.0 / 128.0)
        );
        Ok(())
    })
}
