//! The happens-before relation, as seen by one block's threads.
//!
//! A block has one counter, which ticks at each synchronisation and stamps each access. Barriers and warp operations
//! need only remember when they last happened. Fences and atomics need vector clocks, which a block gets on first use.

use std::collections::HashMap;

use super::Stamp;
use super::clock::Clock;
use crate::lanes::{Mask, WARP, lanes};
use crate::program::Ordering;

/// What a reader of each atomic location may acquire.
#[derive(Default)]
pub(crate) struct Published(HashMap<u64, Clock>);

/// Indices of the two scopes.
const BLOCK: usize = 0;
const DEVICE: usize = 1;

/// One thread's vector clocks, which grow through fences and atomics.
#[derive(Clone, Default)]
pub(crate) struct Clocks {
    /// The accesses that happen before its next one.
    known: Clock,
    /// What its atomic reads have seen, which its next fence acquires.
    seen: [Clock; 2],
    /// What its last fence released, which its atomic writes publish.
    released: [Clock; 2],
}

/// Whose accesses a clock's entry covers.
#[derive(Clone, Copy)]
enum Agent {
    Block,
    Warp(usize),
    Thread(usize),
    /// A thread's atomic writes alone: whoever observes one is ordered after it, though it follows the fence.
    Atomics(usize),
}

#[derive(Default)]
pub(crate) struct Order {
    /// One more than the block's linear index.
    block: u32,
    thread_count: usize,
    now: u32,
    barrier: u32,
    /// When each whole warp last synchronised.
    warps: [u32; WARP],
    /// For each thread, when it last synchronised with each lane of its warp. Empty until part of a warp does.
    lanes: Vec<[u32; WARP]>,
    threads: Vec<Clocks>,
    /// What was released at block scope.
    published: Published,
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
                || apart == 0 && !earlier.is_in_flight()
                || earlier.time < self.warp && apart < WARP)
    }
}

impl Agent {
    fn key(self, block: u32) -> u64 {
        let slot = match self {
            Self::Thread(thread) => thread,
            Self::Atomics(thread) => 1024 + thread,
            Self::Warp(warp) => 2048 + warp,
            Self::Block => 4095,
        };
        u64::from(block) << 12 | slot as u64
    }
}

impl Clocks {
    fn parts(&self) -> [&Clock; 5] {
        let Self { known, seen: [a, b], released: [c, d] } = self;
        [known, a, b, c, d]
    }

    /// Neighbours mostly hold the very same clock, which is then joined only once.
    fn join_all<'a>(&mut self, others: impl Iterator<Item = &'a Self>) {
        let Self { known, seen: [a, b], released: [c, d] } = self;
        let (mine, mut previous) = ([known, a, b, c, d], None::<[&Clock; 5]>);
        for parts in others.map(Self::parts) {
            for (index, part) in parts.into_iter().enumerate() {
                if !previous.is_some_and(|previous| previous[index].is_same(part)) {
                    mine[index].join(part);
                }
            }
            previous = Some(parts);
        }
    }
}

fn scopes(ordering: Ordering) -> std::ops::RangeInclusive<usize> {
    BLOCK..=if ordering.device { DEVICE } else { BLOCK }
}

impl Order {
    pub(crate) fn new(block: u64, thread_count: usize) -> Self {
        Self { block: (block % u64::from(u32::MAX)) as u32 + 1, thread_count, ..Self::default() }
    }

    /// A stamp for an access that thread 0 makes now.
    pub(crate) fn stamp(&self, pc: u32, block_scope: bool) -> Stamp {
        Stamp::new(self.block, self.now, pc, block_scope)
    }

    #[inline(always)]
    pub(super) fn last_syncs(&self, warp: usize) -> LastSyncs {
        let is_complete = self.lanes.is_empty() && self.threads.is_empty();
        LastSyncs { barrier: self.barrier, warp: self.warps[warp % WARP], is_complete }
    }

    /// Whether `earlier` happens before `access`, which a thread of this block makes now.
    #[inline(always)]
    pub(super) fn precedes(&self, earlier: Stamp, access: Stamp, atomic_write: bool) -> bool {
        let last_syncs = self.last_syncs(access.thread() / WARP);
        last_syncs.covers(earlier, access)
            || !last_syncs.is_complete && self.precedes_by_clocks(earlier, access.thread(), atomic_write)
    }

    #[inline(never)]
    fn precedes_by_clocks(&self, stamp: Stamp, thread: usize, atomic_write: bool) -> bool {
        let other = stamp.thread();
        let same_warp = stamp.block == self.block && other / WARP == thread / WARP;
        if same_warp && self.lanes.get(thread).is_some_and(|row| stamp.time < row[other % WARP]) {
            return true;
        }
        let Some(Clocks { known, .. }) = self.threads.get(thread) else { return false };
        let covers = |agent: Agent| stamp.time < known.get(agent.key(stamp.block));
        [Agent::Block, Agent::Warp(other / WARP), Agent::Thread(other)].into_iter().any(covers)
            || atomic_write && covers(Agent::Atomics(other))
    }

    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    fn clocks(&mut self, thread: usize) -> &mut Clocks {
        self.threads.resize_with(self.thread_count, Clocks::default);
        &mut self.threads[thread]
    }

    /// Joins these threads' clocks. What they have seen or released is joined too, because on a GPU one thread's
    /// fence also covers the atomic of another that it synchronises with at a barrier, and programs rely on it.
    fn join_clocks(&mut self, threads: impl Iterator<Item = usize> + Clone) {
        if !self.threads.is_empty() {
            let mut joined = Clocks::default();
            joined.join_all(threads.clone().map(|thread| &self.threads[thread]));
            threads.for_each(|thread| self.threads[thread].clone_from(&joined));
        }
    }

    /// All threads of the block synchronise.
    pub(crate) fn barrier(&mut self) {
        self.barrier = self.tick();
        self.join_clocks(0..self.thread_count);
    }

    /// The lanes of `mask` synchronise, which are all of the warp if `whole`.
    pub(crate) fn sync_lanes(&mut self, warp: usize, mask: Mask, whole: bool) {
        let now = self.tick();
        let threads = (0..WARP).filter(move |lane| mask >> lane & 1 != 0).map(move |lane| warp * WARP + lane);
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
        self.join_clocks(threads);
    }

    fn threads_of(&self, warp: usize) -> std::ops::Range<usize> {
        warp * WARP..self.thread_count.min((warp + 1) * WARP)
    }

    /// A warp arrives at a barrier for part of the block, which gathers into `joined`.
    pub(crate) fn arrive(&mut self, warp: usize, joined: &mut Clocks) {
        let now = self.tick();
        joined.known.raise(Agent::Warp(warp).key(self.block), now);
        joined.join_all(self.threads.get(self.threads_of(warp)).into_iter().flatten());
    }

    /// A warp leaves such a barrier.
    pub(crate) fn depart(&mut self, warp: usize, joined: &Clocks) {
        self.threads_of(warp).for_each(|thread| self.clocks(thread).clone_from(joined));
    }

    pub(crate) fn fence(&mut self, warp: usize, mask: Mask, ordering: Ordering) {
        // Lanes mostly have the same clock, so the common part is computed once.
        let (mut before, mut common) = (None::<Clock>, Clock::default());
        let now = self.tick();
        for thread in lanes(mask).map(|lane| warp * WARP + lane) {
            let Clocks { known, seen, .. } = self.clocks(thread);
            if ordering.acquire {
                scopes(ordering).for_each(|scope| known.join(&std::mem::take(&mut seen[scope])));
            }
            if ordering.release {
                if !before.as_ref().is_some_and(|before| before.is_same(known)) {
                    common = self.common_past(thread);
                    before = Some(self.threads[thread].known.clone());
                }
                let past = self.own_past(thread, common.clone(), now);
                scopes(ordering).for_each(|scope| self.threads[thread].released[scope].clone_from(&past));
            }
        }
    }

    /// A thread's clock, joined with its block's and its warp's last synchronisations.
    fn common_past(&mut self, thread: usize) -> Clock {
        let mut past = self.clocks(thread).known.clone();
        past.raise(Agent::Block.key(self.block), self.barrier);
        if self.warps[thread / WARP] > self.barrier {
            past.raise(Agent::Warp(thread / WARP).key(self.block), self.warps[thread / WARP]);
        }
        past
    }

    fn own_past(&self, thread: usize, mut past: Clock, now: u32) -> Clock {
        let covered = self.barrier.max(self.warps[thread / WARP]);
        for (lane, &time) in self.lanes.get(thread).into_iter().flatten().enumerate().filter(|(_, t)| **t > covered) {
            past.raise(Agent::Thread(thread / WARP * WARP + lane).key(self.block), time);
        }
        past.raise(Agent::Thread(thread).key(self.block), now);
        past
    }

    /// An atomic read of `address`. `device` is `None` for shared memory.
    pub(crate) fn observe(&mut self, thread: usize, address: u64, ordering: Ordering, device: Option<&Published>) {
        let found = [Some(&self.published), device.filter(|_| ordering.device)];
        for (scope, clock) in found.map(|map| map?.0.get(&address).cloned()).into_iter().enumerate() {
            if let Some(clock) = clock {
                let Clocks { known, seen, .. } = self.clocks(thread);
                if ordering.acquire { known } else { &mut seen[scope] }.join(&clock);
            }
        }
    }

    /// An atomic write to `address`. One that also `read` it passes on what earlier writers published.
    pub(crate) fn publish(
        &mut self,
        thread: usize,
        address: u64,
        ordering: Ordering,
        read: bool,
        device: Option<&mut Published>,
    ) {
        let mut released = self.threads.get(thread).map(|clocks| clocks.released.clone()).unwrap_or_default();
        if ordering.release {
            let (common, now) = (self.common_past(thread), self.tick());
            let past = self.own_past(thread, common, now);
            released = [past.clone(), past];
        } else if !released[BLOCK].is_empty() {
            let (key, now) = (Agent::Atomics(thread).key(self.block), self.tick());
            let [block, device] = &mut released;
            let same = block.is_same(device);
            block.raise(key, now);
            if same {
                device.clone_from(block);
            } else if !device.is_empty() {
                device.raise(key, now);
            }
        }
        if !ordering.device {
            released[DEVICE] = Clock::default();
        }
        for (map, clock) in [Some(&mut self.published), device].into_iter().zip(released) {
            match (map, clock.is_empty(), read) {
                (Some(map), false, true) => map.0.entry(address).or_default().join(&clock),
                (Some(map), false, false) => drop(map.0.insert(address, clock)),
                (Some(map), true, false) if !map.0.is_empty() => drop(map.0.remove(&address)),
                _ => {}
            }
        }
    }
}
