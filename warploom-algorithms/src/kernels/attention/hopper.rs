//! Attention on Hopper, with `wgmma` and the copy engine.
//!
//! One block stays on each SM and works through tasks of `HEIGHT` queries. One thread has the copy engine bring those,
//! and then the keys and values, `WIDTH` at a time. Each consumer warpgroup has 64 of the queries.
//!
//! A softmax takes about as long as the products, and on other units. So a warpgroup works out one step's weights while
//! the tensor cores multiply the last step's by the values, and the warpgroups take [`Turns`] to start products.

use super::order::{Order, Task};
use super::softmax::{Softmax, mask, scale_rows};
use super::{Operands, Problem};
use crate::matrix::output::Panel;
use warploom::block::NamedBarrier;
use warploom::mma::{A, Accumulator, Half};
use warploom::pipeline::{Consumer, Full, Pipeline, Ring};
use warploom::tma::{self, Destination, Outbox, Source};
use warploom::wgmma::{Fragments, Round, Sums};
use warploom::{Queue, Result, Tile, prelude::*, warpgroup};

const MAX_CONSUMER_WARPS: usize = 12;
/// The columns of results that leave at once.
const PANEL: usize = 64;

/// For the queries, the keys and the values.
type Rings<T, const SIZE: usize, const HEIGHT: usize, const WIDTH: usize, const STAGES: usize> =
    (Ring<Tile<T, HEIGHT, SIZE>, 2>, Ring<Tile<T, WIDTH, SIZE>, STAGES>, Ring<Tile<T, WIDTH, SIZE>, STAGES>);

/// `SIZE` is a head's, rounded up: the copy engine fills the rest with zeros. `last` has the last batch and head of
/// each input, which are the first if it was broadcast.
#[kernel(
    library = true,
    variants = false,
    arch = "sm_90a",
    block = (1 + HEIGHT / 64) * warpgroup::SIZE,
    max_registers = 512 / (1 + HEIGHT / 64) / 8 * 8,
    max_spill = 1 << 16
)]
fn attention_hopper<
    T: Half,
    const SIZE: usize,
    const HEIGHT: usize,
    const WIDTH: usize,
    const STAGES: usize,
    const REGISTERS: usize,
>(
    queries: &Source<Tile<T, HEIGHT, SIZE>, 4>,
    keys: &Source<Tile<T, WIDTH, SIZE>, 4>,
    values: &Source<Tile<T, WIDTH, SIZE>, 4>,
    out: &Destination<Panel<T, PANEL>, 4>,
    last: [[u32; 2]; 3],
    problem: Problem,
    order: Order,
) {
    #[shared]
    let buffers: [[Panel<T, PANEL>; 1]; MAX_CONSUMER_WARPS];

    let indices = order.dealt(block::index().x as u32, grid::size().x as u32);
    let tasks = indices.map(move |index| order.task(problem, index, HEIGHT));
    let steps = move |task: Task| problem.seen_by(task.first + HEIGHT as u32 - 1).div_ceil(WIDTH as u32);
    Pipeline::<Rings<T, SIZE, HEIGHT, WIDTH, STAGES>, 24, REGISTERS>::run(
        |(query_ring, key_ring, value_ring)| {
            grid::launch_dependents();
            grid::wait_for_dependency();
            for task in tasks.clone() {
                let at = |[last_batch, last_head]: [u32; 2], head: u32, position: u32| {
                    [task.batch.min(last_batch), head.min(last_head), position, 0].map(u32::cast_signed)
                };
                let key_head = task.head / problem.group;
                query_ring.wait_free().load(queries, at(last[0], task.head, task.first));
                #[unroll(1)]
                for step in 0..steps(task) {
                    key_ring.wait_free().load(keys, at(last[1], key_head, step * WIDTH as u32));
                    value_ring.wait_free().load(values, at(last[2], key_head, step * WIDTH as u32));
                }
            }
        },
        |(query_ring, key_ring, value_ring), consumer| {
            let (turns, warp) = (Turns::new(consumer, HEIGHT / 64), 4 * consumer + warpgroup::warp());
            grid::wait_for_dependency();
            tma::outbox(&buffers[warp], |outbox| {
                for task in tasks.clone() {
                    let first = task.first + 16 * warp as u32;
                    let rows = Rows { problem, consumer, first, steps: steps(task), turns };
                    let results = rows.attend(query_ring.wait_full(), key_ring, value_ring);
                    store(outbox, out, Task { first, ..task }, &results);
                }
            });
            turns.finish();
        },
    )
}

/// A warpgroup's share of one task.
#[derive(Clone, Copy)]
struct Rows {
    problem: Problem,
    consumer: usize,
    /// The running warp's first query.
    first: u32,
    steps: u32,
    turns: Turns,
}

impl Rows {
    #[device]
    fn attend<T: Half, const SIZE: usize, const HEIGHT: usize, const WIDTH: usize, const STAGES: usize>(
        self,
        queries: Full<Tile<T, HEIGHT, SIZE>>,
        keys: &mut Consumer<Tile<T, WIDTH, SIZE>, STAGES, false, 1>,
        values: &mut Consumer<Tile<T, WIDTH, SIZE>, STAGES, false, 2>,
    ) -> Sums<SIZE> {
        let Rows { problem, consumer, first, steps, turns } = self;
        let mut start_scores = || {
            let keys = keys.wait_full();
            turns.wait();
            Sums::<WIDTH>::ZERO.start((&queries, keys), |round, (queries, keys)| {
                round.add(queries.k_major(64 * consumer), keys.k_major(0));
            })
        };
        let (mut softmax, mut weights) = (Softmax::new(problem), Fragments::<T, WIDTH>::from_fn(|_| A::ZERO));
        let mut results = Sums::<SIZE>::ZERO;
        // With real zeros, every step adds alike.
        results.fill(Accumulator::ZERO);

        let product = start_scores();
        turns.pass();
        let mut scores = product.wait();
        mask(problem, &mut scores, first, 0);
        softmax.shift_and_weigh(&scores, &mut weights);
        #[unroll(1)]
        for step in 1..steps {
            let products = start_scores().beside(results, (weights, values.wait_full()), add_values);
            turns.pass();
            let (mut scores, product) = products.wait_first();
            mask(problem, &mut scores, first, step * WIDTH as u32);
            let factors = softmax.weigh(&scores, &mut weights);
            results = product.wait();
            weights = weights.copied();
            if let Some(factors) = factors {
                scale_rows(&mut results, factors);
            }
        }
        drop(queries);
        let mut results = results.start((weights, values.wait_full()), add_values).wait();
        softmax.normalise(&mut results);
        results
    }
}

#[device]
fn add_values<'held, T: Half, const SIZE: usize, const WIDTH: usize>(
    round: &mut Round<'held, SIZE>,
    (weights, values): &'held (Fragments<T, WIDTH>, Full<Tile<T, WIDTH, SIZE>>),
) {
    round.add(weights, values.mn_major(0));
}

/// Stores the warp's 16 rows of `results`, which are those of `task`.
#[device]
fn store<T: Half, const SIZE: usize>(
    outbox: &mut Outbox<Panel<T, PANEL>>,
    out: &Destination<Panel<T, PANEL>, 4>,
    task: Task,
    results: &Sums<SIZE>,
) {
    let results = results.to_fragments::<T>();
    #[unroll]
    for panel in 0..SIZE / PANEL {
        // None is negative. Saying so removes a check.
        let at = [task.batch, task.head, task.first, (panel * PANEL) as u32].map(|index| index.cast_signed().max(0));
        outbox.store(out, at, |buffer| {
            #[unroll]
            for square in 0..PANEL / 16 {
                results[panel * PANEL / 16 + square].store(buffer, 0, 16 * square);
            }
        });
    }
}

/// Lets the consumers start their products one after another, so that each one's softmax runs beside the others'
/// products.
#[derive(Clone, Copy)]
struct Turns {
    own: NamedBarrier,
    next: NamedBarrier,
    is_first: bool,
}

impl Turns {
    #[device]
    fn new(consumer: usize, consumers: usize) -> Self {
        let barrier = |consumer: usize| NamedBarrier::new(1 + consumer % consumers, 2 * warpgroup::SIZE);
        let turns = Turns { own: barrier(consumer), next: barrier(consumer + 1), is_first: consumer == 0 };
        if consumer == consumers - 1 {
            turns.pass();
        }
        turns
    }

    #[device]
    fn wait(self) {
        self.own.sync();
    }

    #[device]
    fn pass(self) {
        self.next.arrive();
    }

    /// Takes the turn that the last consumer has passed on.
    #[device]
    fn finish(self) {
        if self.is_first {
            self.wait();
        }
    }
}

pub(super) fn launch<T: Half>(
    queue: &dyn Queue,
    multiprocessors: usize,
    problem: Problem,
    operands: Operands<T>,
) -> Result<()> {
    // A small head has more softmax for each product, so it takes a third consumer to keep the tensor cores busy.
    let launch = if problem.head_size <= 64 {
        launch_as::<T, 64, 192, 96, 4, 160>
    } else {
        launch_as::<T, 128, 128, 128, 2, 240>
    };
    launch(queue, multiprocessors, problem, operands)
}

fn launch_as<
    T: Half,
    const SIZE: usize,
    const HEIGHT: usize,
    const WIDTH: usize,
    const STAGES: usize,
    const REGISTERS: usize,
>(
    queue: &dyn Queue,
    multiprocessors: usize,
    problem: Problem,
    Operands { inputs: [queries, keys, values], out, out_layout }: Operands<T>,
) -> Result<()> {
    let order = Order::new(problem, HEIGHT)?;
    let blocks = Grid::blocks(multiprocessors.min(order.tasks as usize));
    let last = [queries, keys, values].map(|(_, layout)| [0, 1].map(|axis| layout.shape[axis] as u32 - 1));
    let (queries, keys, values) = (queries.1.source(queries.0)?, keys.1.source(keys.0)?, values.1.source(values.0)?);
    let (launch, out) =
        (attention_hopper::launch::<T, SIZE, HEIGHT, WIDTH, STAGES, REGISTERS>, out_layout.destination(out)?);
    launch(&queue, blocks, queries, keys, values, out, last, problem, order)
}
