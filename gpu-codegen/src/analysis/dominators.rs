//! The dominator tree of any graph.

use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

pub(crate) struct Dominators<N> {
    /// The nodes that the root reaches, in reverse post-order. A node's index here is its rank.
    pub(crate) order: Vec<N>,
    /// By rank.
    pub(crate) predecessors: Vec<Vec<usize>>,
    ranks: FxHashMap<N, usize>,
    /// The rank of each node's immediate dominator. The root is its own.
    parents: Vec<usize>,
}

impl<N: Copy + Eq + Hash> Dominators<N> {
    /// By the iteration of Cooper, Harvey and Kennedy.
    pub(crate) fn new(root: N, successors: impl Fn(N) -> Vec<N>) -> Self {
        let order = reverse_post_order(root, &successors);
        let ranks: FxHashMap<_, _> = order.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); order.len()];
        for (from, &node) in order.iter().enumerate() {
            successors(node).iter().for_each(|to| predecessors[ranks[to]].push(from));
        }
        const UNKNOWN: usize = usize::MAX;
        let (mut parents, mut changed) = (vec![UNKNOWN; order.len()], true);
        parents[0] = 0;
        while std::mem::take(&mut changed) {
            for node in 1..order.len() {
                let known = predecessors[node].iter().copied().filter(|&from| parents[from] != UNKNOWN);
                let parent = known.reduce(|mut a, mut b| {
                    while a != b {
                        if a > b { a = parents[a] } else { b = parents[b] }
                    }
                    a
                });
                changed |= std::mem::replace(&mut parents[node], parent.unwrap_or(UNKNOWN)) != parents[node];
            }
        }
        Dominators { order, predecessors, ranks, parents }
    }

    pub(super) fn rank(&self, node: N) -> Option<usize> {
        self.ranks.get(&node).copied()
    }

    pub(crate) fn immediate(&self, node: N) -> Option<N> {
        self.ranks.get(&node).filter(|&&rank| rank != 0).map(|&rank| self.order[self.parents[rank]])
    }

    /// False if the root does not reach both.
    pub(crate) fn dominates(&self, upper: N, lower: N) -> bool {
        let (Some(&upper), Some(&(mut lower))) = (self.ranks.get(&upper), self.ranks.get(&lower)) else { return false };
        while lower > upper {
            lower = self.parents[lower];
        }
        lower == upper
    }
}

fn reverse_post_order<N: Copy + Eq + Hash>(root: N, successors: impl Fn(N) -> Vec<N>) -> Vec<N> {
    let (mut order, mut seen, mut stack) = (Vec::new(), FxHashSet::from_iter([root]), vec![(root, successors(root))]);
    while let Some((node, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
