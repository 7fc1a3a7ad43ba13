//! A block, whose warps run round-robin, one time slice each.

use super::barrier::{Arrivals, BARRIERS};
use super::warp::{PathState, Warp};
use super::{BlockState, ClusterState, Context, Outcome, Worker};
use crate::check::Order;
use crate::lanes::WARP;

pub(super) struct Block {
    pub state: BlockState,
    pub warps: Vec<Warp>,
    pub barriers: [Arrivals; BARRIERS],
}

impl Block {
    pub(super) fn new(cx: &Context<'_>) -> Self {
        let warps = (0..cx.threads_per_block().div_ceil(WARP)).map(|index| Warp::new(cx, index)).collect();
        Self { state: BlockState::default(), warps, barriers: Default::default() }
    }

    pub(super) fn start(&mut self, cx: &Context<'_>, cluster: u64, rank: usize) {
        let numbers = cluster * cx.blocks_per_cluster()..(cluster + 1) * cx.blocks_per_cluster();
        let number = numbers.start + rank as u64;
        let order = Order::new(number, numbers, cx.threads_per_block());
        self.state = BlockState { number, rank, index: cx.block_index(number), order, ..BlockState::default() };
        self.barriers = Default::default();
        let registers = cx.initial_registers();
        self.warps.iter_mut().for_each(|warp| warp.start(cx, registers));
    }

    /// Returns whether a warp spun in a loop that polls memory.
    pub(super) fn run_round(
        &mut self,
        cx: &Context<'_>,
        worker: &mut Worker,
        cluster: &mut ClusterState,
    ) -> Outcome<bool> {
        let mut spun = false;
        for index in 0..self.warps.len() {
            let warp = &mut self.warps[index];
            warp.wake_if(|state| matches!(state, PathState::Blocked(_)), 0);
            if warp.has(PathState::Ready) {
                spun |= warp.run_slice(cx, worker, cluster, &mut self.state)?;
                self.arrive(cx, index)?;
            }
        }
        self.open_barriers(cx)?;
        if self.warps.iter().all(|warp| warp.live == 0) {
            worker.last_finish = worker.steps;
            let end = self.warps[0].origin_of(cx, self.state.number, 1);
            let lifetime = &mut cluster.shared[self.state.rank].lifetime;
            lifetime.end(cx, end, || self.state.order.past_of_block(), &worker.completions)?;
        }
        Ok(spun)
    }
}
