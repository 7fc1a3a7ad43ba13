//! Says who waits for what, in a cluster that cannot go on.

use super::Context;
use super::block::Block;
use super::cluster::Cluster;
use super::mbarrier::MbarrierId;
use super::phases::Mbarrier;
use super::warp::{PathState, Wait, Warp};
use crate::lanes::{Mask, WARP, first};
use crate::{Fault, FaultKind, Origin};

/// The most groups of waiting threads that a report lists.
const MAX_GROUPS: usize = 8;

/// The threads of one block that wait at one line for the same thing.
struct Waiters<'a> {
    block: &'a Block,
    /// That of the first.
    warp: &'a Warp,
    state: PathState,
    origin: Origin,
    first: usize,
    last: usize,
    count: usize,
}

impl Cluster {
    /// The fault of a cluster none of whose threads can run.
    pub(super) fn stuck(&self, cx: &Context<'_>) -> Box<Fault> {
        let mut groups = self.waiters(cx);
        if !groups.iter().any(|group| matches!(group.state, PathState::Blocked(_))) {
            let block = groups.first().map_or(&self.blocks[0], |group| group.block);
            let collective = block.warps.iter().find_map(|warp| warp.stuck_collective(cx, block.state.number));
            return collective.unwrap_or_else(|| block.stuck_barrier(cx));
        }
        // Those who wait for what no other waiter could give them come first.
        groups.sort_by_key(|group| match group.state {
            PathState::Blocked(Wait::Registers { .. } | Wait::Initialisation(_)) => 0,
            PathState::Blocked(Wait::Phase(id)) if self.mbarrier(id).is_some_and(Mbarrier::has_wrong_byte_count) => 0,
            PathState::Blocked(Wait::Cluster) => 2,
            PathState::Blocked(_) => 1,
            _ => 2,
        });
        let mut detail = "every thread that is left waits".to_owned();
        for group in groups.iter().take(MAX_GROUPS) {
            let Waiters { first, last, count, origin: Origin { source, block: [x, y, z], .. }, .. } = group;
            let who = match count {
                1 => format!("thread {first} of block ({x}, {y}, {z}) waits"),
                _ if last - first + 1 == *count => format!("threads {first} to {last} of block ({x}, {y}, {z}) wait"),
                _ => format!("{count} of threads {first} to {last} of block ({x}, {y}, {z}) wait"),
            };
            detail += &format!("\n  {who} at {source} for {}", self.awaited(cx, group).0);
        }
        if groups.len() > MAX_GROUPS {
            detail += &format!("\n  and {} more groups of threads", groups.len() - MAX_GROUPS);
        }
        cx.fault(FaultKind::Deadlock, detail, groups[0].origin.clone(), self.awaited(cx, &groups[0]).1)
    }

    /// The fault of a cluster that spins for ever.
    pub(super) fn spins(&mut self, cx: &Context<'_>, detail: String) -> Box<Fault> {
        let groups = self.waiters(cx);
        let origin =
            groups.iter().min_by_key(|group| group.state != PathState::Ready).map(|group| group.origin.clone());
        let origin = origin.unwrap_or_else(|| self.blocks[0].warps[0].origin_of(cx, self.blocks[0].state.number, 1));
        self.take_uninitialised_read().unwrap_or_else(|| cx.fault(FaultKind::Deadlock, detail, origin, None))
    }

    fn mbarrier(&self, id: MbarrierId) -> Option<&Mbarrier> {
        self.state.shared[id.rank].mbarriers.get(&id.address)
    }

    fn waiters(&self, cx: &Context<'_>) -> Vec<Waiters<'_>> {
        let mut groups: Vec<Waiters<'_>> = Vec::new();
        for (block, warp) in self.blocks.iter().flat_map(|block| block.warps.iter().map(move |warp| (block, warp))) {
            for path in &warp.paths {
                let (origin, state, count) =
                    (warp.origin_of(cx, block.state.number, path.mask), path.state, path.mask.count_ones() as usize);
                let [first, last] = [first(path.mask), path.mask.ilog2() as usize].map(|lane| warp.index * WARP + lane);
                let is_alike = |group: &&mut Waiters<'_>| {
                    (group.state, group.origin.block, &group.origin.source) == (state, origin.block, &origin.source)
                };
                match groups.iter_mut().find(is_alike) {
                    Some(group) => {
                        (group.first, group.last, group.count) =
                            (group.first.min(first), group.last.max(last), group.count + count)
                    }
                    None => groups.push(Waiters { block, warp, state, origin, first, last, count }),
                }
            }
        }
        groups
    }

    /// What `group` waits for, and the other line that has to do with it.
    fn awaited(&self, cx: &Context<'_>, group: &Waiters<'_>) -> (String, Option<Origin>) {
        let Waiters { block, warp, .. } = group;
        let wait = match group.state {
            PathState::Blocked(wait) => wait,
            PathState::Barrier(number) | PathState::Arrived(number) => {
                return (block.describe_barrier(cx, number), None);
            }
            _ => return ("the other lanes of the warp".into(), None),
        };
        match wait {
            Wait::Phase(id) | Wait::Initialisation(id) => match self.mbarrier(id).filter(|_| wait == Wait::Phase(id)) {
                Some(barrier) => (barrier.describe_phase(&id.name(cx)), Some(barrier.origin(cx))),
                None => (format!("{}, which is not an initialised mbarrier", id.name(cx)), None),
            },
            Wait::Cluster => {
                let absent = |warp: &Warp| -> Mask { warp.live & !warp.cluster_arrivals.before_opening };
                let count: u32 = self.warps().map(|warp| absent(warp).count_ones()).sum();
                let find = |block: &Block| {
                    block
                        .warps
                        .iter()
                        .find(|warp| absent(warp) != 0)
                        .map(|warp| warp.origin_of(cx, block.state.number, absent(warp)))
                };
                (
                    format!("the cluster's barrier, at which {count} threads have not arrived"),
                    self.blocks.iter().find_map(find),
                )
            }
            Wait::Registers { wanted } => {
                let (held, spare) = (warp.register_limit, block.state.spare_registers * WARP as u32);
                let text = format!(
                    "{wanted} registers each: they have {held}, and the block has only {spare} to spare in all"
                );
                (text, block.state.last_release.map(|stamp| cx.origin_of("registers released", stamp)))
            }
            Wait::Product { warp } => {
                let other = block.warps[warp].origin_of(cx, block.state.number, 1);
                (format!("a `wgmma` that warp {warp} of the same warpgroup has not issued"), Some(other))
            }
        }
    }
}
