//! A block, whose warps run round-robin, one time slice each.

use super::barrier::{Arrivals, BARRIERS};
use super::warp::{PathState, Warp};
use super::{BlockState, Context, Outcome, Worker, unflatten};
use crate::FaultKind;
use crate::check::Order;
use crate::lanes::{WARP, mix};
use crate::memory::zeroed_words;

/// How many rounds a block's warps may spin, in case they wait for each other, before other blocks run.
const SPINNING_ROUNDS: u32 = 4;

/// The storage of one block, which a later block may reuse.
pub(super) struct Block {
    pub state: BlockState,
    pub warps: Vec<Warp>,
    pub barriers: [Arrivals; BARRIERS],
    /// The time at the end of its last time slice, which may have been on another core.
    clock: u64,
}

#[derive(PartialEq, Eq)]
pub(super) enum SliceEnd {
    Finished,
    /// It seems to wait for another block.
    Waiting,
}

impl Block {
    pub(super) fn new(cx: &Context<'_>) -> Self {
        let shared = zeroed_words(cx.program.dynamic_shared + u64::from(cx.launch.dynamic_shared));
        let warps = (0..cx.threads_per_block().div_ceil(WARP)).map(|index| Warp::new(cx, index)).collect();
        Self { state: BlockState { shared, ..BlockState::default() }, warps, barriers: Default::default(), clock: 0 }
    }

    pub(super) fn start(&mut self, cx: &Context<'_>, number: u64) {
        self.state.number = number;
        self.state.index = unflatten(number, cx.launch.grid);
        self.state.order = Order::new(number, cx.threads_per_block());
        self.barriers = Default::default();
        self.warps.iter_mut().for_each(|warp| warp.start(cx));
    }

    pub(super) fn run_slice(&mut self, cx: &Context<'_>, worker: &mut Worker) -> Outcome<SliceEnd> {
        worker.clock_offset += self.clock.saturating_sub(worker.clock());
        let end = self.rounds(cx, worker);
        self.clock = worker.clock();
        match end {
            Ok(SliceEnd::Waiting) => end,
            Err(ref fault) if fault.kind == FaultKind::DataRace => end,
            // Whatever else went wrong may have come from the arbitrary value that was read.
            _ => {
                worker.last_finish = worker.steps;
                self.state.uninitialised_read.take().map_or(end, Err)
            }
        }
    }

    fn rounds(&mut self, cx: &Context<'_>, worker: &mut Worker) -> Outcome<SliceEnd> {
        let mut spinning_rounds = 0;
        while spinning_rounds < SPINNING_ROUNDS {
            let mut spun = false;
            for index in 0..self.warps.len() {
                if self.warps[index].has(PathState::Ready) {
                    spun |= self.warps[index].run_slice(cx, worker, &mut self.state)?;
                    self.arrive(cx, index)?;
                }
            }
            self.open_barriers(cx)?;
            if self.warps.iter().all(|warp| warp.live == 0) {
                return Ok(SliceEnd::Finished);
            }
            if !self.warps.iter().any(|warp| warp.has(PathState::Ready)) {
                let collective = self.warps.iter().find_map(|warp| warp.stuck_collective(cx, self.state.number));
                return Err(collective.unwrap_or_else(|| self.stuck_barrier(cx)));
            }
            spinning_rounds += u32::from(spun);
        }
        Ok(SliceEnd::Waiting)
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.warps.iter().map(Warp::fingerprint).fold(0, mix)
    }

    /// The fault of a block that spins for ever.
    pub(super) fn deadlock(&mut self, cx: &Context<'_>, detail: String) -> Box<crate::Fault> {
        let paths = self.warps.iter().flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)));
        let spinning =
            paths.filter(|(_, path)| path.state == PathState::Ready).map(|(warp, path)| (warp, path.mask)).next();
        let (warp, mask) = spinning.unwrap_or((&self.warps[0], 1));
        let origin = warp.origin_of(cx, self.state.number, mask);
        self.state.uninitialised_read.take().unwrap_or_else(|| cx.fault(FaultKind::Deadlock, detail, origin, None))
    }
}
