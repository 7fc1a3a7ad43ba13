//! A warp, and the paths into which its lanes diverge.
//!
//! The ready path at the earliest position runs, and paths that reconverge merge. A path that waits, at a barrier or in
//! a spin loop, lets the others go ahead, which is the independent scheduling of Volta and later.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::accumulators::Accumulators;
use super::cluster_barrier::ClusterArrivals;
use super::copy::Copies;
use super::loops::{POLLING_SLICE, Polls};
use super::mbarrier::MbarrierId;
use super::{BlockState, ClusterState, Context, Outcome, Runner, Worker, unflatten};
use crate::lanes::{Lanes, Mask, WARP, first, mix};
use crate::memory::zeroed_words;
use crate::program::{Line, Pc, Program, Reg};

pub(super) struct Warp {
    pub index: usize,
    /// All lanes, except in a block's last warp.
    pub exists: Mask,
    pub live: Mask,
    /// The paths that are not being run now.
    pub paths: Vec<Path>,
    /// Each call has its own rows, after those of its caller.
    pub registers: Vec<Lanes>,
    /// Local memory: the first word of every lane, then the second, and so on.
    pub local: Vec<AtomicU32>,
    pub thread_index: [Lanes; 3],
    /// Where each lane exited.
    pub exits: [Pc; WARP],
    pub polls: Polls,
    /// Whether a path has waited for other threads in this time slice, rather than just run for long.
    pub waited: bool,
    pub yields: bool,
    pub trapped: bool,
    /// The lanes whose wait at an mbarrier is to give up.
    pub timed_out: Mask,
    /// The lanes whose last try at an mbarrier failed.
    pub has_tried: Mask,
    pub copies: Copies,
    /// How many groups of bulk stores each lane has committed.
    pub bulk_groups: [u32; WARP],
    /// For each group of products that it has not waited for, how many it had issued by the commit.
    pub product_groups: VecDeque<u32>,
    pub accumulators: Accumulators,
    pub cluster_arrivals: ClusterArrivals,
    /// Per thread.
    pub register_limit: u32,
}

#[derive(Clone)]
pub(super) struct Path {
    pub mask: Mask,
    pub state: PathState,
    pub frame: Frame,
    /// Outermost first, each at its call.
    pub callers: Vec<Frame>,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub pc: Pc,
    pub function: usize,
    /// Its first row of registers.
    pub rows: usize,
    /// Its range of local memory.
    pub base: u64,
    pub top: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PathState {
    Ready,
    /// It is polling memory, and runs again in the warp's next time slice.
    Spinning,
    /// It waits for the other lanes of a shuffle, vote, match or reduction.
    Collective,
    /// It waits for the whole warp to reach the same matrix instruction.
    Converging,
    /// It waits at this barrier for the rest of its warp.
    Barrier(usize),
    /// Its warp has been counted at this barrier.
    Arrived(usize),
    /// It tries its instruction again in each round.
    Blocked(Wait),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    Phase(MbarrierId),
    Initialisation(MbarrierId),
    Cluster,
    Registers {
        wanted: u32,
    },
    /// For another warp of the warpgroup to issue it.
    Product {
        warp: usize,
    },
}

impl Path {
    fn position(&self) -> impl Iterator<Item = Pc> {
        self.callers.iter().chain([&self.frame]).map(|frame| frame.pc)
    }

    fn is_with(&self, other: &Self) -> bool {
        self.frame.pc == other.frame.pc && self.state == other.state && self.position().eq(other.position())
    }

    /// The innermost position that has a source line, since library functions have none.
    #[inline]
    pub(super) fn site(&self, program: &Program) -> Pc {
        if self.callers.is_empty() {
            return self.frame.pc;
        }
        let mut outward = [&self.frame].into_iter().chain(self.callers.iter().rev()).map(|frame| frame.pc);
        outward.find(|&pc| matches!(program.code[pc as usize].line, Line::Source { .. })).unwrap_or(self.frame.pc)
    }

    /// Takes the lanes of `mask` out into a path of their own.
    pub(super) fn split(&mut self, mask: Mask) -> Self {
        self.mask &= !mask;
        Self { mask, ..self.clone() }
    }
}

impl Warp {
    pub(super) fn new(cx: &Context<'_>, index: usize) -> Self {
        let entry = &cx.program.functions[cx.entry];
        let coordinates: [_; WARP] =
            std::array::from_fn(|lane| unflatten((index * WARP + lane) as u64, cx.launch.block));
        Self {
            index,
            exists: Mask::MAX >> (WARP - (cx.threads_per_block() - index * WARP).min(WARP)),
            live: 0,
            paths: Vec::new(),
            registers: vec![[0; WARP]; entry.registers],
            local: zeroed_words(entry.frame_bytes * WARP as u64),
            thread_index: [0, 1, 2].map(|axis| coordinates.map(|thread| u64::from(thread[axis]))),
            exits: [0; WARP],
            polls: Polls::default(),
            waited: false,
            yields: false,
            trapped: false,
            timed_out: 0,
            has_tried: 0,
            copies: Copies::default(),
            bulk_groups: [0; WARP],
            product_groups: VecDeque::new(),
            accumulators: Accumulators::default(),
            cluster_arrivals: ClusterArrivals::default(),
            register_limit: 0,
        }
    }

    pub(super) fn start(&mut self, cx: &Context<'_>, registers: u32) {
        let entry = &cx.program.functions[cx.entry];
        let frame = Frame { pc: entry.start, function: cx.entry, rows: 0, base: 0, top: entry.frame_bytes };
        self.paths.push(Path { mask: self.exists, state: PathState::Ready, frame, callers: Vec::new() });
        (self.live, self.register_limit) = (self.exists, registers);
        (self.polls, self.copies, self.timed_out, self.has_tried, self.bulk_groups) = Default::default();
        (self.product_groups, self.accumulators, self.cluster_arrivals) = Default::default();
    }

    #[inline(always)]
    pub(super) fn read<'a>(&'a self, program: &'a Program, frame: &Frame, reg: Reg) -> &'a Lanes {
        match reg {
            Reg::Row(row) => &self.registers[frame.rows + row as usize],
            Reg::Constant(row) => &program.constants[row as usize],
        }
    }

    /// Puts a path among the others, merged with one that is at the same place.
    pub(super) fn park(&mut self, mut path: Path) {
        if let Some(index) = self.paths.iter().position(|other| other.is_with(&path)) {
            path.mask |= self.paths.swap_remove(index).mask;
        }
        if path.state == PathState::Converging && path.mask == self.exists {
            path.state = PathState::Ready;
        }
        if path.mask != 0 {
            self.paths.push(path);
        }
    }

    /// Makes ready each path whose state is `waiting`, after moving it on by `skip` instructions.
    pub(super) fn wake(&mut self, waiting: PathState, skip: Pc) {
        self.wake_if(|state| state == waiting, skip);
    }

    pub(super) fn wake_if(&mut self, waiting: impl Fn(PathState) -> bool, skip: Pc) {
        while let Some(index) = self.paths.iter().position(|path| waiting(path.state)) {
            let mut path = self.paths.swap_remove(index);
            path.frame.pc += skip;
            self.park(Path { state: PathState::Ready, ..path });
        }
    }

    pub(super) fn has(&self, state: PathState) -> bool {
        self.paths.iter().any(|path| path.state == state)
    }

    pub(super) fn take_earliest(&mut self) -> Option<Path> {
        let ready = self.paths.iter().enumerate().filter(|(_, path)| path.state == PathState::Ready);
        let (index, _) = ready.min_by(|(_, a), (_, b)| a.position().cmp(b.position()))?;
        Some(self.paths.swap_remove(index))
    }

    /// Runs until every path has exited or waits. Returns whether one of them waits in a spin loop.
    pub(super) fn run_slice(
        &mut self,
        cx: &Context<'_>,
        worker: &mut Worker,
        cluster: &mut ClusterState,
        block: &mut BlockState,
    ) -> Outcome<bool> {
        self.polls.start_slice(worker.steps);
        self.yields = false;
        let scratch = &mut [0; WARP];
        loop {
            let changed_before = std::mem::take(&mut worker.changed);
            while !self.yields && (self.has(PathState::Ready) || self.complete_collectives(cx, block)?) {
                while !self.yields
                    && let Some(path) = self.take_earliest()
                {
                    Runner { cx, worker, cluster, block, warp: self, path, scratch }.run()?;
                }
            }
            // The warp's other lanes may have written what the spinning ones wait for, as when they pass a lock on.
            let retry = worker.changed
                && self.has(PathState::Spinning)
                && worker.steps - self.polls.slice_start < POLLING_SLICE;
            worker.changed |= changed_before;
            self.wake(PathState::Spinning, 0);
            let waited = std::mem::take(&mut self.waited);
            if !retry {
                return Ok(waited);
            }
        }
    }

    /// Where a lane waits or exited, and what it does there.
    pub(super) fn origin_of(&self, cx: &Context<'_>, block: u64, lanes: Mask) -> crate::Origin {
        let lane = first(lanes);
        let (action, pc) = match self.paths.iter().find(|path| path.mask >> lane & 1 != 0) {
            None => ("exit", self.exits[lane]),
            Some(path) => {
                let action = match path.state {
                    PathState::Ready | PathState::Spinning => "loop",
                    PathState::Collective | PathState::Converging => "warp operation",
                    PathState::Barrier(_) | PathState::Arrived(_) => "barrier",
                    PathState::Blocked(_) => "wait",
                };
                (action, path.site(cx.program))
            }
        };
        cx.origin(action, pc, block, self.index * WARP + lane)
    }

    /// A hash of all that decides what the warp does next, apart from shared and global memory.
    pub(super) fn fingerprint(&self) -> u64 {
        let place = |path: &Path| path.position().map(u64::from).fold(u64::from(path.mask), mix);
        let places = self.paths.iter().map(place).fold(0, u64::wrapping_add);
        let local = self.local.iter().map(|word| u64::from(word.load(Relaxed)));
        self.registers.as_flattened().iter().copied().chain(local).fold(places, mix)
    }
}
