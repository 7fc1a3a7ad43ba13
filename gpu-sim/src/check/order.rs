//! The happens-before relation, as seen by one block's threads.
//!
//! A block has one counter, which ticks at each synchronisation and stamps each access. Barriers and warp operations
//! need only remember when they last happened. Anything else needs vector clocks, which a block gets on first use.

use std::ops::Range;

use super::patterns::{Fences, Published};
use super::{Agent, Completion, Past, Stamp};
use crate::lanes::{Mask, WARP, lanes};

#[derive(Default)]
pub(crate) struct Order {
    /// As a stamp has it.
    pub(super) block: u32,
    /// The blocks of its cluster, likewise.
    pub(super) cluster: Range<u32>,
    thread_count: usize,
    now: u32,
    barrier: u32,
    /// When each whole warp last synchronised.
    warps: [u32; WARP],
    /// For each thread, when it last synchronised with each lane of its warp. Empty until part of a warp does.
    lanes: Vec<[u32; WARP]>,
    /// What else happens before each thread's next access.
    known: Vec<Past>,
    /// As far as the last thread that has any.
    pub(super) fences: Vec<Fences>,
    /// What was released at block scope.
    pub(super) published: Published,
}

/// The times of the last block and warp synchronisations: the part of the order that is quick to consult.
#[derive(Clone, Copy)]
pub(super) struct LastSyncs {
    barrier: u32,
    warp: u32,
    /// Whether the order holds nothing more.
    pub is_complete: bool,
}

impl LastSyncs {
    /// Whether `earlier` is known to happen before `access`.
    #[inline(always)]
    pub(super) fn covers(self, earlier: Stamp, access: Stamp) -> bool {
        let apart = earlier.thread() ^ access.thread();
        earlier.block == access.block
            && (earlier.time < self.barrier
                || apart == 0 && earlier.completion().is_none()
                || earlier.time < self.warp && apart < WARP)
    }
}

pub(super) fn block_id(number: u64) -> u32 {
    (number % u64::from(u32::MAX)) as u32 + 1
}

pub(super) fn threads_in(warp: usize, mask: Mask) -> impl Iterator<Item = usize> + Clone {
    (0..WARP).filter(move |lane| mask >> lane & 1 != 0).map(move |lane| warp * WARP + lane)
}

impl Order {
    /// The block's start counts as a barrier, so that whatever it releases shows that it has started.
    pub(crate) fn new(block: u64, cluster: Range<u64>, thread_count: usize) -> Self {
        let (block, cluster) = (block_id(block), block_id(cluster.start)..block_id(cluster.end));
        Self { block, cluster, thread_count, now: 1, barrier: 1, ..Self::default() }
    }

    /// A stamp for an access that thread 0 makes now.
    pub(crate) fn stamp(&self, pc: u32) -> Stamp {
        Stamp::new(self.block, self.now, pc)
    }

    /// Shared memory's shadow is reused by later clusters, so there the stamps of blocks before this count as absent.
    #[inline(always)]
    pub(super) fn oldest_block(&self, shared: bool) -> u32 {
        if shared { self.cluster.start } else { 1 }
    }

    #[inline(always)]
    pub(super) fn last_syncs(&self, warp: usize) -> LastSyncs {
        let is_complete = self.lanes.is_empty() && self.known.is_empty();
        LastSyncs { barrier: self.barrier, warp: self.warps[warp % WARP], is_complete }
    }

    /// Whether `earlier`, a thread's own access, happens before `access`, which a thread of this block makes now.
    #[inline(always)]
    pub(super) fn precedes(&self, earlier: Stamp, access: Stamp) -> bool {
        self.precedes_in_block(earlier, access)
            || self.known(access.thread()).is_some_and(|known| known.ordered.covers(earlier))
    }

    /// The same, by barriers and warp operations alone.
    #[inline(always)]
    pub(super) fn precedes_in_block(&self, earlier: Stamp, access: Stamp) -> bool {
        let (thread, other) = (access.thread(), earlier.thread());
        let same_warp = earlier.block == self.block && other / WARP == thread / WARP;
        self.last_syncs(thread / WARP).covers(earlier, access)
            || same_warp && self.lanes.get(thread).is_some_and(|row| earlier.time < row[other % WARP])
    }

    /// Whether `mbarrier.init` happens before `access`.
    pub(crate) fn follows_initialisation(&self, init: Stamp, access: Stamp) -> bool {
        let is_fenced = |known: &Past| known.ordered.covers_as(Agent::Initialisations(init.thread()), init);
        self.precedes(init, access) || self.known(access.thread()).is_some_and(is_fenced)
    }

    /// Whether `thread` can be sure that another block has started.
    pub(crate) fn follows_start(&self, thread: usize, block_number: u64) -> bool {
        let key = Agent::Block.key(block_id(block_number));
        self.known(thread).is_some_and(|known| known.ordered.reaches(&[key], 1) || known.finished.reaches(&[key], 1))
    }

    pub(super) fn known(&self, thread: usize) -> Option<&Past> {
        self.known.get(thread)
    }

    pub(super) fn known_mut(&mut self, thread: usize) -> &mut Past {
        self.known.resize_with(self.thread_count, Past::default);
        &mut self.known[thread]
    }

    pub(super) fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    /// Neighbours mostly know the very same, which is then joined only once.
    fn joined(&self, threads: impl Iterator<Item = usize>) -> Past {
        let (mut joined, mut previous) = (Past::default(), None::<&Past>);
        for known in threads.filter_map(|thread| self.known(thread)) {
            if !previous.replace(known).is_some_and(|previous| previous.is_same(known)) {
                joined.join(known);
            }
        }
        joined
    }

    fn share_knowledge(&mut self, threads: impl Iterator<Item = usize> + Clone) {
        if !self.known.is_empty() {
            let joined = self.joined(threads.clone());
            for thread in threads {
                if !self.known[thread].is_same(&joined) {
                    self.known[thread].clone_from(&joined);
                }
            }
        }
    }

    /// Changes what some lanes know. Those that knew the very same still do.
    fn update(&mut self, warp: usize, mask: Mask, change: impl Fn(&mut Past)) {
        let mut previous = None::<(Past, Past)>;
        for thread in threads_in(warp, mask) {
            let known = self.known_mut(thread);
            match &previous {
                Some((before, after)) if before.is_same(known) => known.clone_from(after),
                _ => {
                    let before = known.clone();
                    change(known);
                    previous = Some((before, known.clone()));
                }
            }
        }
    }

    /// All threads of the block synchronise.
    pub(crate) fn barrier(&mut self) {
        self.barrier = self.tick();
        self.share_knowledge(0..self.thread_count);
    }

    /// The lanes of `mask` synchronise, which are all of the warp if `whole`.
    pub(crate) fn sync_lanes(&mut self, warp: usize, mask: Mask, whole: bool) {
        let (now, threads) = (self.tick(), threads_in(warp, mask));
        if whole {
            self.warps[warp] = now;
        } else {
            self.lanes.resize(self.thread_count, [0; WARP]);
            let mut row = [0; WARP];
            for thread in threads.clone() {
                row = std::array::from_fn(|lane| row[lane].max(self.lanes[thread][lane]));
            }
            lanes(mask).for_each(|lane| row[lane] = now);
            threads.clone().for_each(|thread| self.lanes[thread] = row);
        }
        self.share_knowledge(threads);
    }

    /// All that happens before the next access of any lane of `mask`.
    pub(crate) fn past(&mut self, warp: usize, mask: Mask) -> Past {
        let (now, mut past) = (self.tick(), self.joined(threads_in(warp, mask)));
        let mut raise = |agent: Agent, time| past.ordered.raise(agent.key(self.block), time);
        raise(Agent::Block, self.barrier);
        if mask.count_ones() as usize == WARP.min(self.thread_count - warp * WARP) {
            raise(Agent::Warp(warp), now);
            return past;
        }
        if self.warps[warp] > self.barrier {
            raise(Agent::Warp(warp), self.warps[warp]);
        }
        let covered = self.barrier.max(self.warps[warp]);
        for thread in threads_in(warp, mask) {
            for (lane, &time) in self.lanes.get(thread).into_iter().flatten().enumerate().filter(|(_, t)| **t > covered)
            {
                raise(Agent::Thread(warp * WARP + lane), time);
            }
            raise(Agent::Thread(thread), now);
        }
        past
    }

    /// What happens before the block's end, apart from its own threads' accesses.
    pub(crate) fn past_of_block(&self) -> Past {
        self.joined(0..self.thread_count)
    }

    /// Orders `past` before the next accesses of some lanes.
    pub(crate) fn acquire(&mut self, warp: usize, mask: Mask, past: &Past) {
        self.update(warp, mask, |known| known.join(past));
    }

    pub(crate) fn wait_for(&mut self, warp: usize, mask: Mask, completion: Completion) {
        self.update(warp, mask, |known| known.complete(completion));
    }

    /// `fence.proxy.async`, for shared memory and for global memory as `spaces` says.
    pub(crate) fn proxy_fence(&mut self, warp: usize, mask: Mask, spaces: [bool; 2]) {
        for lane in lanes(mask) {
            let past = self.past(warp, 1 << lane).ordered;
            let fenced = self.known_mut(warp * WARP + lane).fenced.iter_mut();
            fenced.zip(spaces).filter(|(_, chosen)| *chosen).for_each(|(fenced, _)| fenced.join(&past));
        }
    }
}
