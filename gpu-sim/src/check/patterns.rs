//! PTX's release and acquire patterns.
//!
//! A release pattern is a fence and then an atomic write in the same thread, and an acquire pattern is an atomic read
//! and then a fence in the same thread. So a barrier passes on what a thread knows, and not half of a pattern.

use std::collections::HashMap;

use super::order::threads_in;
use super::{Agent, Order, Past};
use crate::lanes::{Mask, WARP};
use crate::program::{Ordering, Scope};

/// What a reader of each atomic location may acquire.
#[derive(Default)]
pub(crate) struct Published {
    indices: HashMap<u64, usize>,
    /// Apart from the table, so that they are freed in the order of their allocation, which spares the CPU's cache.
    pasts: Vec<Past>,
}

impl Published {
    fn get(&self, address: u64) -> Option<&Past> {
        self.indices.get(&address).map(|&index| &self.pasts[index])
    }

    fn entry(&mut self, address: u64) -> &mut Past {
        let index = *self.indices.entry(address).or_insert_with(|| {
            self.pasts.push(Past::default());
            self.pasts.len() - 1
        });
        &mut self.pasts[index]
    }
}

/// What was released beyond the block, at each scope that can reach some memory and has more than one block.
pub(crate) struct Releases<'a> {
    pub cluster: Option<&'a mut Published>,
    pub device: Option<&'a mut Published>,
}

/// One thread's unfinished patterns, by scope.
#[derive(Clone, Default)]
pub(super) struct Fences {
    /// What its atomic reads have seen, which its next fence acquires.
    seen: [Past; 3],
    /// What its last fence released, which its atomic writes publish.
    released: [Past; 3],
}

impl Order {
    fn fences_of(&mut self, thread: usize) -> &mut Fences {
        if self.fences.len() <= thread {
            self.fences.resize_with(thread + 1, Fences::default);
        }
        &mut self.fences[thread]
    }

    pub(crate) fn fence(&mut self, warp: usize, mask: Mask, ordering: Ordering) {
        let scopes = ..=ordering.scope as usize;
        for thread in threads_in(warp, mask) {
            // The widest scope goes first, as it mostly includes the others.
            for scope in (0..=scopes.end).rev().filter(|_| ordering.acquire) {
                let seen = std::mem::take(&mut self.fences_of(thread).seen[scope]);
                self.known_mut(thread).join(&seen);
            }
            if ordering.release {
                let past = self.past(warp, 1 << (thread % WARP));
                self.fences_of(thread).released[scopes].fill(past);
            }
        }
    }

    /// `fence.mbarrier_init`.
    pub(crate) fn release_initialisations(&mut self, warp: usize, mask: Mask) {
        let (now, block) = (self.tick(), self.block);
        for thread in threads_in(warp, mask) {
            for released in &mut self.fences_of(thread).released[..=Scope::Cluster as usize] {
                released.ordered.raise(Agent::Initialisations(thread).key(block), now);
            }
        }
    }

    /// What a relaxed write by `thread` would publish at `scope`.
    pub(crate) fn released(&self, thread: usize, scope: Scope) -> Past {
        self.fences.get(thread).map(|fences| fences.released[scope as usize].clone()).unwrap_or_default()
    }

    /// A relaxed read by `thread` sees `past`, which was released at `scope`.
    pub(crate) fn see(&mut self, thread: usize, scope: Scope, past: &Past) {
        if !past.is_empty() {
            self.fences_of(thread).seen[scope as usize].join(past);
        }
    }

    /// An atomic read of `address`.
    pub(crate) fn observe(&mut self, thread: usize, address: u64, ordering: Ordering, wider: &Releases<'_>) {
        let maps = [Some(&self.published), wider.cluster.as_deref(), wider.device.as_deref()];
        let found = Scope::ALL.map(|scope| {
            maps[scope as usize]
                .filter(|_| scope <= ordering.scope)?
                .get(address)
                .filter(|past| !past.is_empty())
                .cloned()
        });
        for (scope, past) in Scope::ALL.into_iter().zip(found).rev() {
            match past {
                Some(past) if ordering.acquire => self.known_mut(thread).join(&past),
                Some(past) => self.see(thread, scope, &past),
                None => {}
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
        wider: &mut Releases<'_>,
    ) {
        let mut released = self.fences.get(thread).map(|fences| fences.released.clone()).unwrap_or_default();
        if ordering.release {
            released.fill(self.past(thread / WARP, 1 << (thread % WARP)));
        }
        if !released[Scope::Block as usize].is_empty() {
            let (key, now) = (Agent::Atomics(thread).key(self.block), self.tick());
            for same in released.chunk_by_mut(Past::is_same).filter(|same| !same[0].is_empty()) {
                same[0].ordered.raise(key, now);
                same.fill(same[0].clone());
            }
        }
        released[ordering.scope as usize + 1..].fill(Past::default());
        let maps = [Some(&mut self.published), wider.cluster.as_deref_mut(), wider.device.as_deref_mut()];
        for (map, past) in maps.into_iter().zip(released) {
            match (map, past.is_empty(), read) {
                (Some(map), false, true) => map.entry(address).join(&past),
                (Some(map), is_empty, false) if !is_empty || map.get(address).is_some() => *map.entry(address) = past,
                _ => {}
            }
        }
    }
}
