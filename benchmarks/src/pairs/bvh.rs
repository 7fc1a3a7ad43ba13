//! The nearest box along each ray, through a hierarchy of boxes, with a stack in an array.

use crate::harness::{Bench, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

/// The children are `child` and the node after it. A leaf has `child` 0.
#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Node {
    low: [f32; 3],
    child: u32,
    high: [f32; 3],
    item: u32,
}

impl Node {
    fn entry(&self, origin: [f32; 3], inverse: [f32; 3], limit: f32) -> Option<f32> {
        let (near, far) = (0..3).fold((0f32, limit), |(near, far), axis| {
            let [a, b] = [self.low, self.high].map(|side| (side[axis] - origin[axis]) * inverse[axis]);
            (near.max(a.min(b)), far.min(a.max(b)))
        });
        (near < far).then_some(near)
    }
}

struct Stack {
    items: [u32; 32],
    len: usize,
}

impl Stack {
    fn push(&mut self, item: u32) {
        self.items[self.len] = item;
        self.len += 1;
    }

    fn pop(&mut self) -> Option<u32> {
        self.len = self.len.checked_sub(1)?;
        Some(self.items[self.len])
    }
}

#[kernel(block = 128)]
fn bvh(nodes: &[Node], directions: &[[f32; 3]], mut out: Output<u32>) {
    let i = out.index();
    let Some(out) = out.get_mut() else { return };
    let (origin, inverse) = ([0.5, 0.5, -1.0], directions[i].map(f32::recip));
    let (mut stack, mut nearest, mut limit) = (Stack { items: [0; 32], len: 0 }, None, f32::INFINITY);
    stack.push(0);
    while let Some(index) = stack.pop() {
        let node = nodes[index as usize];
        match node.entry(origin, inverse, limit) {
            Some(t) if node.child == 0 => (nearest, limit) = (Some(node.item), t),
            Some(_) => {
                stack.push(node.child + 1);
                stack.push(node.child);
            }
            None => {}
        }
    }
    *out = nearest.unwrap_or(0);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (depth, side) = bench.size((6, 14usize), (18, 2048));
    let direction = move |i: usize| {
        let jitter = |axis| Random::new(2).between(0.1, 0.9).float(2 * i + axis);
        let [x, y] = [(i % side) as f32 + jitter(0), (i / side) as f32 + jitter(1)].map(|at| at / side as f32 - 0.5);
        [x, y, 1.0]
    };
    let (tree, n) = (random_tree(depth), side * side);
    let (nodes, directions, blocks) = (bench.gpu.upload(&tree)?, bench.input(n, direction)?, [n.div_ceil(128), 1, 1]);
    bench
        .race(format!("{side}² rays, 2^{depth} boxes"), Work::Bytes(16 * n + 32 * nodes.len()), n)
        // Rounding decides whether a ray grazes a box.
        .outliers(1e-4)
        .ours(bvh::resources(&bench.arch), |out| {
            Ok(bvh::launch(&bench.stream, Grid::blocks(blocks), &nodes, &directions, out)?)
        })
        .pair_twin("bvh", blocks, bvh::BLOCK, |out| arguments![&nodes, &directions, out, n])?
        .run(Tolerance::EXACT, |i| nearest(&tree, 0, direction(i).map(f32::recip)).map_or(0, |(_, item)| item).into())
}

/// Each level halves the unit cube along the next axis. A leaf is a random part of its cell.
fn random_tree(depth: u32) -> Vec<Node> {
    let mut nodes = vec![Node { low: [0.0; 3], child: 0, high: [1.0; 3], item: 0 }; (2 << depth) - 1];
    for i in 0..nodes.len() {
        let (node, level) = (nodes[i], (i + 1).ilog2());
        if level < depth {
            let axis = level as usize % 3;
            let middle = 0.5 * (node.low[axis] + node.high[axis]);
            (nodes[2 * i + 1], nodes[2 * i + 2], nodes[i].child) = (node, node, 2 * i as u32 + 1);
            (nodes[2 * i + 1].high[axis], nodes[2 * i + 2].low[axis]) = (middle, middle);
        } else {
            nodes[i].low =
                [0, 1, 2].map(|axis| Random::new(1).between(node.low[axis], node.high[axis]).float(3 * i + axis));
            nodes[i].item = i as u32;
        }
    }
    nodes
}

/// The distance and item of the nearest leaf below `index`, by recursion and with no pruning by distance.
fn nearest(nodes: &[Node], index: u32, inverse: [f32; 3]) -> Option<(f32, u32)> {
    let node = nodes[index as usize];
    let distance = node.entry([0.5, 0.5, -1.0], inverse, f32::INFINITY)?;
    if node.child == 0 {
        return Some((distance, node.item));
    }
    (node.child..node.child + 2).filter_map(|child| nearest(nodes, child, inverse)).min_by(|a, b| a.0.total_cmp(&b.0))
}
