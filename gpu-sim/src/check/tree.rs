//! The times of a vector clock, in a tree that shares its structure with others.
//!
//! In a single-pass scan each block's clock includes that of the block before it, so copying clocks would take
//! quadratic time. These are persistent Patricia trees: a copy is free, and a join visits only where two trees differ.
//!
//! Threads that pass locks around build equal subtrees out of different nodes, so subtrees are compared by a hash of
//! their contents. After a grid-wide barrier, every block joins the same two trees, which differ everywhere. So a
//! branch also remembers the last that it was found to include.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::lanes::mix;

/// A map from keys to times, in which a missing key has time zero.
#[derive(Clone, Default)]
pub(super) struct Tree(Option<Arc<Node>>);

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
        hash: u64,
        includes: AtomicU64,
    },
}

impl Tree {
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
            self.join(&Self(Some(Arc::new(Node::Leaf { key, time }))), usize::MAX);
        }
    }

    /// Takes the later time for every key, unless the trees differ in more than `budget` nodes. Returns whether it did.
    pub(super) fn join(&mut self, other: &Self, mut budget: usize) -> bool {
        match (&self.0, &other.0) {
            (Some(a), Some(b)) if !Arc::ptr_eq(a, b) => match union(a, b, &mut budget) {
                Some(joined) => self.0 = Some(joined),
                None => return false,
            },
            (None, Some(_)) => self.clone_from(other),
            _ => {}
        }
        true
    }
}

impl Node {
    fn branch(prefix: u64, bit: u64, children: [Arc<Self>; 2]) -> Arc<Self> {
        let hash = scramble(children[0].hash(), children[1].hash());
        Arc::new(Self::Branch { prefix, bit, children, hash, includes: AtomicU64::new(hash) })
    }

    fn hash(&self) -> u64 {
        match *self {
            Self::Leaf { key, time } => scramble(key, time.into()),
            Self::Branch { hash, .. } => hash,
        }
    }

    fn is_known_to_include(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Branch { hash: own, includes, .. }, Self::Branch { hash, .. }) => {
                own == hash || includes.load(Relaxed) == *hash
            }
            _ => false,
        }
    }

    fn remember_including(&self, other: &Self) {
        if let Self::Branch { includes, .. } = self {
            includes.store(other.hash(), Relaxed);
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
        let Self::Branch { children, .. } = self else { return false };
        children.iter().zip(wanted).all(|(a, b)| Arc::ptr_eq(a, b) || a.hash() == b.hash())
    }
}

/// Every bit of the result depends on every bit of both.
fn scramble(a: u64, b: u64) -> u64 {
    let round = |hash: u64, value: u64| {
        let mixed = mix(hash, value);
        mixed ^ mixed >> 32
    };
    round(round(round(round(1, a), 0), b), 0)
}

fn above(key: u64, bit: u64) -> u64 {
    key & !(bit | (bit - 1))
}

/// Where either will do it keeps the nodes of `b`, so that clocks which join one source come to share them.
fn union(a: &Arc<Node>, b: &Arc<Node>, budget: &mut usize) -> Option<Arc<Node>> {
    if Arc::ptr_eq(a, b) || b.is_known_to_include(a) {
        return Some(b.clone());
    }
    if a.is_known_to_include(b) {
        return Some(a.clone());
    }
    *budget = budget.checked_sub(1)?;
    let (a, b) = if a.span().1 >= b.span().1 { (a, b) } else { (b, a) };
    let ((prefix, bit), (inner, _)) = (a.span(), b.span());
    let children = match (&**a, &**b) {
        (Node::Leaf { time: x, .. }, Node::Leaf { time: y, .. }) if prefix == inner => {
            return Some(if x > y { a } else { b }.clone());
        }
        (Node::Branch { children: x, .. }, Node::Branch { children: y, .. }) if a.span() == b.span() => {
            [union(&x[0], &y[0], budget)?, union(&x[1], &y[1], budget)?]
        }
        (Node::Branch { children: [low, high], .. }, _) if above(inner, bit) == prefix => match inner & bit {
            0 => [union(low, b, budget)?, high.clone()],
            _ => [low.clone(), union(high, b, budget)?],
        },
        _ => {
            let bit = 1 << (prefix ^ inner).ilog2();
            let children = if prefix & bit == 0 { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
            return Some(Node::branch(above(prefix, bit), bit, children));
        }
    };
    let Some((outer, inner)) = [(b, a), (a, b)].into_iter().find(|(node, _)| node.has_children(&children)) else {
        return Some(Node::branch(prefix, bit, children));
    };
    outer.remember_including(inner);
    Some(outer.clone())
}
