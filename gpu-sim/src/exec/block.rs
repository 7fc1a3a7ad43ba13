//! A block: its warps take turns in order.

use super::barrier::{Arrivals, BARRIERS};
use super::warp::{State, Warp};
use super::{Common, Context, Outcome, Worker, unflatten};
use crate::FaultKind;
use crate::check::Order;
use crate::lanes::{WARP, mix};
use crate::memory::zeroed_words;

/// How many rounds a block's warps may spin, in case they wait for each other, before other blocks get a turn.
const SPINNING_ROUNDS: u32 = 4;

/// The storage of one block, which a later block may reuse.
pub(super) struct Block {
    pub common: Common,
    pub warps: Vec<Warp>,
    pub barriers: [Arrivals; BARRIERS],
    /// The time at the end of its last turn, which may have been on another core.
    clock: u64,
}

#[derive(PartialEq, Eq)]
pub(super) enum Turn {
    Finished,
    /// It seems to wait for another block.
    Waiting,
}

impl Block {
    pub(super) fn new(cx: &Context<'_>) -> Self {
        let shared = zeroed_words(cx.program.dynamic_shared + u64::from(cx.launch.dynamic_shared));
        let warps = (0..cx.threads_per_block().div_ceil(WARP)).map(|index| Warp::new(cx, index)).collect();
        Self { common: Common { shared, ..Common::default() }, warps, barriers: Default::default(), clock: 0 }
    }

    pub(super) fn start(&mut self, cx: &Context<'_>, number: u64) {
        self.common.number = number;
        self.common.index = unflatten(number, cx.launch.grid);
        self.common.order = Order::new(number, cx.threads_per_block());
        self.barriers = Default::default();
        self.warps.iter_mut().for_each(|warp| warp.start(cx));
    }

    pub(super) fn take_turn(&mut self, cx: &Context<'_>, worker: &mut Worker) -> Outcome<Turn> {
        worker.clock_offset += self.clock.saturating_sub(worker.clock());
        let turn = self.rounds(cx, worker);
        self.clock = worker.clock();
        match turn {
            Ok(Turn::Waiting) => turn,
            Err(ref fault) if fault.kind == FaultKind::DataRace => turn,
            // Whatever else went wrong may have come from the arbitrary value that was read.
            _ => {
                worker.last_finish = worker.steps;
                self.common.suspect.take().map_or(turn, Err)
            }
        }
    }

    fn rounds(&mut self, cx: &Context<'_>, worker: &mut Worker) -> Outcome<Turn> {
        let mut spinning_rounds = 0;
        while spinning_rounds < SPINNING_ROUNDS {
            let mut spun = false;
            for index in 0..self.warps.len() {
                if self.warps[index].has(State::Ready) {
                    spun |= self.warps[index].take_turn(cx, worker, &mut self.common)?;
                    self.arrive(cx, index)?;
                }
            }
            self.open_barriers(cx)?;
            if self.warps.iter().all(|warp| warp.live == 0) {
                return Ok(Turn::Finished);
            }
            if !self.warps.iter().any(|warp| warp.has(State::Ready)) {
                let collective = self.warps.iter().find_map(|warp| warp.stuck_collective(cx, self.common.number));
                return Err(collective.unwrap_or_else(|| self.stuck_barrier(cx)));
            }
            spinning_rounds += u32::from(spun);
        }
        Ok(Turn::Waiting)
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.warps.iter().map(Warp::fingerprint).fold(0, mix)
    }

    /// The fault of a block that spins for ever.
    pub(super) fn deadlock(&mut self, cx: &Context<'_>, detail: String) -> Box<crate::Fault> {
        let paths = self.warps.iter().flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)));
        let spinning =
            paths.filter(|(_, path)| path.state == State::Ready).map(|(warp, path)| (warp, path.mask)).next();
        let (warp, mask) = spinning.unwrap_or((&self.warps[0], 1));
        let origin = warp.whereabouts(cx, self.common.number, mask);
        self.common.suspect.take().unwrap_or_else(|| cx.fault(FaultKind::Deadlock, detail, origin, None))
    }
}
