//! A cluster, whose blocks start together and run in turn.

use super::block::Block;
use super::warp::{PathState, Wait, Warp};
use super::{ClusterState, Context, Outcome, SharedMemory, Worker};
use crate::FaultKind;
use crate::lanes::mix;
use crate::memory::zeroed_words;

/// How many rounds its warps may spin, in case they wait for each other, before other clusters run.
const SPINNING_ROUNDS: u32 = 4;
/// The same while memory changes, as when they take turns at a lock. More clusters would only add to the contention.
const BUSY_ROUNDS: u32 = 1024;
/// How often waits at mbarriers time out, with no change in between, before they count as a deadlock.
const MAX_TIMEOUTS: u32 = 1024;
/// The same while registers change, as in a loop that counts its tries.
const MAX_COUNTED_TIMEOUTS: u32 = 1 << 18;

/// The storage of one cluster, which a later one may reuse.
pub(super) struct Cluster {
    pub state: ClusterState,
    pub blocks: Vec<Block>,
    /// The time at the end of its last time slice, which may have been on another core.
    clock: u64,
}

#[derive(PartialEq, Eq)]
pub(super) enum SliceEnd {
    Finished,
    /// It seems to wait for another cluster.
    Waiting,
}

impl Cluster {
    pub(super) fn new(cx: &Context<'_>) -> Self {
        let bytes = cx.program.dynamic_shared + u64::from(cx.launch.dynamic_shared);
        let each = |_| (SharedMemory { words: zeroed_words(bytes), ..SharedMemory::default() }, Block::new(cx));
        let (shared, blocks) = (0..cx.blocks_per_cluster()).map(each).unzip();
        Self { state: ClusterState { shared, ..ClusterState::default() }, blocks, clock: 0 }
    }

    pub(super) fn start(&mut self, cx: &Context<'_>, number: u64) {
        self.state = ClusterState { shared: std::mem::take(&mut self.state.shared), ..ClusterState::default() };
        for (rank, (block, shared)) in self.blocks.iter_mut().zip(&mut self.state.shared).enumerate() {
            (shared.mbarriers, shared.lifetime) = Default::default();
            block.start(cx, number, rank);
        }
    }

    pub(super) fn run_slice(&mut self, cx: &Context<'_>, worker: &mut Worker) -> Outcome<SliceEnd> {
        worker.clock_offset += self.clock.saturating_sub(worker.clock());
        let end = self.rounds(cx, worker);
        self.clock = worker.clock();
        match end {
            Ok(SliceEnd::Waiting) => end,
            Err(ref fault) if fault.kind == FaultKind::DataRace => end,
            // Whatever else went wrong may have come from the arbitrary value that was read.
            _ => self.take_uninitialised_read().map_or(end, Err),
        }
    }

    pub(super) fn take_uninitialised_read(&mut self) -> Option<Box<crate::Fault>> {
        self.blocks.iter_mut().find_map(|block| block.state.uninitialised_read.take())
    }

    fn rounds(&mut self, cx: &Context<'_>, worker: &mut Worker) -> Outcome<SliceEnd> {
        let (mut spinning_rounds, mut busy_rounds, mut timeouts, mut registers) = (0, 0, 0, 0);
        while spinning_rounds < SPINNING_ROUNDS && busy_rounds < BUSY_ROUNDS {
            let (steps, changed_before, mut spun) = (worker.steps, std::mem::take(&mut worker.changed), false);
            for block in &mut self.blocks {
                if !self.state.shared[block.state.rank].lifetime.has_ended() {
                    spun |= block.run_round(cx, worker, &mut self.state)?;
                }
            }
            let (opened, changed) = (self.state.barrier.open(&mut self.blocks), worker.changed);
            worker.changed |= changed_before;
            if self.state.shared.iter().all(|shared| shared.lifetime.has_ended()) {
                return Ok(SliceEnd::Finished);
            }
            *(if changed { &mut busy_rounds } else { &mut spinning_rounds }) += u32::from(spun);
            timeouts = if changed { 0 } else { timeouts };
            if !opened && worker.steps == steps && !self.warps().any(|warp| warp.has(PathState::Ready)) {
                let repeats = timeouts >= MAX_TIMEOUTS
                    && timeouts % MAX_TIMEOUTS < 2
                    && std::mem::replace(&mut registers, self.fingerprint()) == registers;
                if repeats || timeouts == MAX_COUNTED_TIMEOUTS || !self.time_out() {
                    return Err(self.stuck(cx));
                }
                timeouts += 1;
            }
        }
        self.time_out();
        Ok(SliceEnd::Waiting)
    }

    /// Makes the waits at mbarriers give up, and returns whether there was one.
    fn time_out(&mut self) -> bool {
        for warp in self.blocks.iter_mut().flat_map(|block| &mut block.warps) {
            let waiting = warp.paths.iter().filter(|path| matches!(path.state, PathState::Blocked(Wait::Phase(_))));
            warp.timed_out = waiting.fold(0, |mask, path| mask | path.mask);
        }
        self.warps().any(|warp| warp.timed_out != 0)
    }

    pub(super) fn warps(&self) -> impl Iterator<Item = &Warp> {
        self.blocks.iter().flat_map(|block| &block.warps)
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.warps().map(Warp::fingerprint).fold(0, mix)
    }
}
