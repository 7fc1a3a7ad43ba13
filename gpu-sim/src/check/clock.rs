//! Vector clocks that share their structure.
//!
//! In a single-pass scan each block's clock includes that of the block before it, so copying clocks would take
//! quadratic time. These are persistent Patricia trees: a copy is free, and a join visits only where two trees differ.
//!
//! After a grid-wide barrier, every block joins a clock that differs everywhere from its own, and the same two trees
//! meet each time. So a branch remembers the last branch that it was found to include.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A map from keys to times, in which a missing key has time zero.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Arc<Node>>);

enum Node {
    Leaf {
        key: u64,
        time: u32,
    },
    /// Keys that equal `prefix` above `bit`, split by `bit`.
    Branch {
        prefix: u64,
        bit: u64,
        children: [Arc<Node>; 2],
        /// Unlike its address, this is never reused.
        id: u64,
        includes: AtomicU64,
    },
}

impl Clock {
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    pub(super) fn get(&self, wanted: u64) -> u32 {
        let Some(mut node) = self.0.as_deref() else { return 0 };
        loop {
            match node {
                Node::Leaf { key, time } => return if *key == wanted { *time } else { 0 },
                Node::Branch { bit, children, .. } => node = &children[usize::from(wanted & bit != 0)],
            }
        }
    }

    pub(super) fn raise(&mut self, key: u64, time: u32) {
        if self.get(key) < time {
            self.join(&Self(Some(Arc::new(Node::Leaf { key, time }))));
        }
    }

    /// Takes the later time for every key.
    pub(super) fn join(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (Some(a), Some(b)) if !Arc::ptr_eq(a, b) => self.0 = Some(union(a, b)),
            (None, Some(_)) => self.clone_from(other),
            _ => {}
        }
    }
}

impl Node {
    fn branch(prefix: u64, bit: u64, children: [Arc<Self>; 2]) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self::Branch { prefix, bit, children, id: COUNT.fetch_add(1, Relaxed), includes: AtomicU64::new(0) })
    }

    fn is_known_to_include(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Branch { includes, .. }, Self::Branch { id, .. }) if includes.load(Relaxed) == *id)
    }

    fn remember_including(&self, other: &Self) {
        if let (Self::Branch { includes, .. }, Self::Branch { id, .. }) = (self, other) {
            includes.store(*id, Relaxed);
        }
    }

    /// The prefix and the bit, which for a leaf is zero.
    fn span(&self) -> (u64, u64) {
        match *self {
            Self::Leaf { key, .. } => (key, 0),
            Self::Branch { prefix, bit, .. } => (prefix, bit),
        }
    }

    fn has_children(&self, wanted: &[Arc<Self>; 2]) -> bool {
        matches!(self, Self::Branch { children, .. } if children.iter().zip(wanted).all(|(a, b)| Arc::ptr_eq(a, b)))
    }
}

fn above(key: u64, bit: u64) -> u64 {
    key & !(bit | (bit - 1))
}

/// Where either will do it keeps the nodes of `b`, so that clocks which join one source come to share them.
fn union(a: &Arc<Node>, b: &Arc<Node>) -> Arc<Node> {
    if Arc::ptr_eq(a, b) || b.is_known_to_include(a) {
        return b.clone();
    }
    if a.is_known_to_include(b) {
        return a.clone();
    }
    let (a, b) = if a.span().1 >= b.span().1 { (a, b) } else { (b, a) };
    let ((prefix, bit), (inner, _)) = (a.span(), b.span());
    let children = match (&**a, &**b) {
        (Node::Leaf { time: x, .. }, Node::Leaf { time: y, .. }) if prefix == inner => {
            return if x > y { a } else { b }.clone();
        }
        (Node::Branch { children: x, .. }, Node::Branch { children: y, .. }) if a.span() == b.span() => {
            [union(&x[0], &y[0]), union(&x[1], &y[1])]
        }
        (Node::Branch { children: [low, high], .. }, _) if above(inner, bit) == prefix => match inner & bit {
            0 => [union(low, b), high.clone()],
            _ => [low.clone(), union(high, b)],
        },
        _ => {
            let bit = 1 << (prefix ^ inner).ilog2();
            let children = if prefix & bit == 0 { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
            return Node::branch(above(prefix, bit), bit, children);
        }
    };
    let Some((outer, inner)) = [(b, a), (a, b)].into_iter().find(|(node, _)| node.has_children(&children)) else {
        return Node::branch(prefix, bit, children);
    };
    outer.remember_including(inner);
    outer.clone()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::mix;

    #[test]
    fn joins_agree_with_plain_vectors() {
        let key = |index: usize| mix(1, index as u64) >> (index % 40 + 20) << 6 | index as u64;
        let mut clocks = vec![(Clock::default(), [0u32; 64]); 8];
        for step in 0..2000 {
            let [a, b, index, time, choice, ..] = mix(mix(7, step), step).swap_bytes().to_le_bytes().map(usize::from);
            let (other, (clock, plain)) = (clocks[b % 8].clone(), &mut clocks[a % 8]);
            if choice % 4 == 0 {
                clock.join(&other.0);
                plain.iter_mut().zip(other.1).for_each(|(mine, theirs)| *mine = theirs.max(*mine));
            } else {
                clock.raise(key(index % 64), time as u32);
                plain[index % 64] = plain[index % 64].max(time as u32);
            }
            assert_eq!(std::array::from_fn(|index| clock.get(key(index))), *plain, "step {step}");
        }
    }
}
