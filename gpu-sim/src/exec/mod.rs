//! Runs a decoded kernel.
//!
//! `grid` schedules clusters, `cluster` their blocks' warps, and `warp` the paths into which a warp's lanes diverge. A
//! [`Runner`] executes one path, an instruction at a time for all its lanes.
//!
//! The copy engine and the tensor cores do their work as soon as it is issued. Only the race detector knows that it
//! may take until the wait for it.

mod access;
mod accumulators;
mod barrier;
mod block;
mod bulk;
mod call;
mod cluster;
mod cluster_barrier;
mod collective;
mod copy;
mod deadlock;
mod grid;
mod lifetime;
mod loops;
mod matrix;
mod mbarrier;
mod names;
mod phases;
mod races;
mod register_pool;
mod step;
mod tensor_core;
mod traffic;
mod view;
mod warp;
mod wgmma;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32};

pub(crate) use grid::run;
pub(crate) use names::Names;

use crate::check::{Completions, Order, Published, Shadow, Stamp};
use crate::lanes::{Lanes, WARP};
use crate::memory::Memory;
use crate::program::{Pc, Program};
use crate::texture::Textures;
use crate::{Counts, Fault, FaultKind, Launch, Options, Origin};
use warp::{Path, Warp};

type Outcome<T = ()> = Result<T, Box<Fault>>;

/// What every core shares during a launch.
pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch<'a>,
    /// The entry's index among the program's functions.
    pub entry: usize,
    /// In blocks.
    pub cluster: [u32; 3],
    pub names: Names<'a>,
    pub params: Vec<AtomicU32>,
    pub memory: &'a Memory,
    pub textures: &'a Textures,
    pub options: Options,
    /// Held during each atomic instruction on global memory, since one may span several words.
    pub atomics: Mutex<()>,
    /// Set when one core has faulted, so that the others stop.
    pub abandoned: AtomicBool,
}

/// What one core keeps during a launch.
#[derive(Default)]
pub(crate) struct Worker {
    /// Warp instructions executed.
    steps: u64,
    /// `steps` when a block last finished.
    last_finish: u64,
    /// What `%clock` is ahead of `steps`.
    clock_offset: u64,
    /// Whether memory has changed or time been read since this was cleared. If not, waiting threads wait for ever.
    changed: bool,
    shadow: Shadow,
    published: Published,
    completions: Completions,
    /// The fault of a loop that does not end. Others run on for a while, in case it waits for a write that races.
    overdue: Option<Box<Fault>>,
    /// For each position in the code; empty unless profiling.
    pub counts: Vec<Counts>,
}

/// What the blocks of a cluster share. Without `.reqnctapercluster`, each block is a cluster.
#[derive(Default)]
struct ClusterState {
    /// By rank.
    shared: Vec<SharedMemory>,
    /// What was released at cluster scope.
    published: Published,
    barrier: cluster_barrier::ClusterBarrier,
}

/// One block's shared memory.
#[derive(Default)]
struct SharedMemory {
    words: Vec<AtomicU32>,
    shadow: Shadow,
    /// By shared address.
    mbarriers: BTreeMap<u64, phases::Mbarrier>,
    lifetime: lifetime::Lifetime,
}

/// What the warps of a block share.
#[derive(Default)]
struct BlockState {
    /// The blocks of a cluster have consecutive numbers, in the order of their ranks.
    number: u64,
    rank: usize,
    index: [u32; 3],
    order: Order,
    /// How many products each warp has issued.
    products: [u32; WARP],
    /// What `setmaxnreg` has released and not taken, as registers per thread summed over warps.
    spare_registers: u32,
    last_release: Option<Stamp>,
    /// An uninitialised read, which is reported at the next barrier unless it turns out to be half of a race.
    uninitialised_read: Option<Box<Fault>>,
}

/// Executes one path of one warp.
struct Runner<'a> {
    cx: &'a Context<'a>,
    worker: &'a mut Worker,
    cluster: &'a mut ClusterState,
    block: &'a mut BlockState,
    warp: &'a mut Warp,
    path: Path,
    scratch: &'a mut Lanes,
}

impl Worker {
    pub(crate) fn new(clock: u64, profiled_positions: usize) -> Self {
        Self { clock_offset: clock, counts: vec![Counts::default(); profiled_positions], ..Self::default() }
    }

    pub(crate) fn clock(&self) -> u64 {
        self.steps + self.clock_offset
    }
}

/// The coordinates of the `number`th member of a box, x fastest.
fn unflatten(number: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}

impl Context<'_> {
    fn threads_per_block(&self) -> usize {
        self.launch.block.iter().map(|&extent| extent as usize).product()
    }

    fn blocks_per_cluster(&self) -> u64 {
        self.cluster.iter().map(|&extent| u64::from(extent)).product()
    }

    fn block_index(&self, number: u64) -> [u32; 3] {
        let clusters = std::array::from_fn(|axis| self.launch.grid[axis] / self.cluster[axis]);
        let (cluster, within) = (
            unflatten(number / self.blocks_per_cluster(), clusters),
            unflatten(number % self.blocks_per_cluster(), self.cluster),
        );
        std::array::from_fn(|axis| cluster[axis] * self.cluster[axis] + within[axis])
    }

    fn origin_of(&self, action: &'static str, stamp: Stamp) -> Origin {
        self.origin(action, stamp.pc(), stamp.block_number(), stamp.thread())
    }

    fn origin(&self, action: &'static str, pc: Pc, block: u64, thread: usize) -> Origin {
        Origin {
            action,
            source: self.program.source_line(self.program.code[pc as usize].line),
            block: self.block_index(block),
            thread: unflatten(thread as u64, self.launch.block),
        }
    }

    #[cold]
    fn fault(&self, kind: FaultKind, detail: impl Into<String>, origin: Origin, other: Option<Origin>) -> Box<Fault> {
        Box::new(Fault { kind, kernel: self.launch.name.to_owned(), detail: detail.into(), origin, other })
    }
}

impl Runner<'_> {
    fn thread(&self, lane: usize) -> usize {
        self.warp.index * WARP + lane
    }

    /// The position that reports name for the current instruction.
    fn site(&self) -> Pc {
        self.path.site(self.cx.program)
    }

    fn origin(&self, action: &'static str, lane: usize) -> Origin {
        self.cx.origin(action, self.site(), self.block.number, self.thread(lane))
    }

    fn stamp(&self, lane: usize) -> Stamp {
        self.block.order.stamp(self.site()).by(self.thread(lane))
    }

    /// The number of the cluster's block that has `rank`.
    fn block_number(&self, rank: usize) -> u64 {
        self.block.number - self.block.rank as u64 + rank as u64
    }

    /// A fault of one lane at the current instruction.
    #[cold]
    fn fault(&self, kind: FaultKind, action: &'static str, lane: usize, detail: impl Into<String>) -> Box<Fault> {
        self.cx.fault(kind, detail, self.origin(action, lane), None)
    }

    /// The profile's counts for the current instruction, if there is a profile.
    fn counts(&mut self) -> Option<&mut Counts> {
        if self.worker.counts.is_empty() {
            return None;
        }
        let site = self.site();
        self.worker.counts.get_mut(site as usize)
    }
}
