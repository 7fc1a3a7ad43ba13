//! Vector clocks whose joins take bounded time.
//!
//! When threads take several of many locks, any two clocks differ in a number of entries that grows with the grid. Yet
//! a thread only ever asks about a lock's last holder. So a join that would be long is *deferred*: the clock keeps the
//! times that it has just acquired, and links to the rest. That is worked out, once, only if a question needs it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::tree::Tree;

/// The most nodes that a join visits before it is deferred.
const JOIN_BUDGET: usize = 48;
/// How many links a glance follows in a row.
const GLANCE: usize = 1;

/// A map from keys to times, in which a missing key has time zero.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    recent: Tree,
    rest: Option<Arc<Deferred>>,
}

struct Deferred(Mutex<Parts>);

/// The times are the latest of all these. Once it is worked out, there are no links.
#[derive(Clone, Default)]
struct Parts {
    tree: Tree,
    links: Vec<Arc<Deferred>>,
}

impl Clock {
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.recent.is_same(&other.recent)
            && self.rest.as_ref().map(Arc::as_ptr) == other.rest.as_ref().map(Arc::as_ptr)
    }

    pub(super) fn raise(&mut self, key: u64, time: u32) {
        self.recent.raise(key, time);
    }

    /// Takes the later time for every key.
    pub(super) fn join(&mut self, other: &Self) {
        let is_joined = self.recent.join(&other.recent, JOIN_BUDGET);
        let is_new = |rest: &&Arc<Deferred>| !self.rest.as_ref().is_some_and(|own| Arc::ptr_eq(own, rest));
        let added = other.rest.as_ref().filter(is_new).cloned();
        if is_joined && (added.is_none() || self.rest.is_none()) {
            self.rest = self.rest.take().or(added);
            return;
        }
        let tree = if is_joined { Tree::default() } else { std::mem::replace(&mut self.recent, other.recent.clone()) };
        let links = self.rest.take().into_iter().chain(added).collect();
        self.rest = Some(Arc::new(Deferred(Mutex::new(Parts { tree, links }))));
    }

    /// Whether the time of any of `keys` is at least `time`.
    pub(super) fn reaches(&self, keys: &[u64], time: u32) -> bool {
        self.reaches_at_a_glance(keys, time)
            || self.rest.as_ref().is_some_and(|rest| reaches(&rest.work_out(), keys, time))
    }

    /// The same, but it may say no wrongly.
    pub(super) fn reaches_at_a_glance(&self, keys: &[u64], time: u32) -> bool {
        reaches(&self.recent, keys, time) || self.rest.as_ref().is_some_and(|rest| rest.glance(keys, time, GLANCE))
    }
}

fn reaches(tree: &Tree, keys: &[u64], time: u32) -> bool {
    keys.iter().any(|&key| tree.get(key) >= time)
}

impl Deferred {
    fn parts(&self) -> MutexGuard<'_, Parts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn glance(&self, keys: &[u64], time: u32, depth: usize) -> bool {
        let parts = self.parts();
        reaches(&parts.tree, keys, time)
            || depth > 0 && parts.links.iter().any(|link| link.glance(keys, time, depth - 1))
    }

    /// The links can form a chain as long as the launch, so this does not recurse.
    fn work_out(self: &Arc<Self>) -> Tree {
        let mut pending = vec![Arc::clone(self)];
        while let Some(top) = pending.last().cloned() {
            let mut parts = top.parts();
            match parts.links.last().cloned() {
                None => drop(pending.pop()),
                Some(link) if !link.parts().links.is_empty() => pending.push(link),
                Some(link) => {
                    parts.tree.join(&link.parts().tree, usize::MAX);
                    parts.links.pop();
                }
            }
        }
        self.parts().tree.clone()
    }
}

/// Likewise without recursion.
impl Drop for Deferred {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.parts().links);
        while let Some(link) = pending.pop() {
            if let Some(last) = Arc::into_inner(link) {
                pending.append(&mut last.parts().links);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::mix;

    /// There are enough keys, and few enough joins, for many to be deferred.
    #[test]
    fn joins_agree_with_plain_vectors() {
        let key = |index: usize| mix(1, index as u64) >> (index % 40 + 20) << 8 | index as u64;
        let (mut clocks, mut deferred) = (vec![(Clock::default(), [0u32; 256]); 8], 0);
        for step in 0..20_000 {
            let [a, b, index, noise, choice, ..] = mix(mix(7, step), step).swap_bytes().to_le_bytes().map(usize::from);
            let (other, (clock, plain)) = (clocks[b % 8].clone(), &mut clocks[a % 8]);
            if choice < 8 {
                clock.join(&other.0);
                plain.iter_mut().zip(other.1).for_each(|(mine, theirs)| *mine = theirs.max(*mine));
                deferred += usize::from(clock.rest.is_some());
            } else {
                let time = step as u32 + noise as u32;
                clock.raise(key(index), time);
                plain[index] = plain[index].max(time);
            }
            if step % 97 == 0 {
                let is_exact = |(index, &time): (usize, &u32)| {
                    clock.reaches(&[key(index)], time) && !clock.reaches(&[key(index)], time + 1)
                };
                assert!(plain.iter().enumerate().all(is_exact), "step {step}");
            }
        }
        assert!(deferred > 100);
    }
}
