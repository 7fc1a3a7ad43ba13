//! The vote of a random forest on each sample. Packed nodes are decoded to an enum.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const CLASSES: usize = 8;
const LEAF: u16 = u16::MAX;

#[derive(Clone, Copy, Pod)]
#[repr(C, align(8))]
struct PackedNode {
    threshold: f32,
    feature: u16,
    /// The left child, which the right one follows, or a leaf's class.
    target: u16,
}

enum Node {
    Leaf { class: usize },
    Split { feature: usize, threshold: f32, left: usize },
}

impl From<PackedNode> for Node {
    fn from(PackedNode { threshold, feature, target }: PackedNode) -> Self {
        match feature {
            LEAF => Self::Leaf { class: target.into() },
            _ => Self::Split { feature: feature.into(), threshold, left: target.into() },
        }
    }
}

fn classify(tree: &[PackedNode], sample: &[f32]) -> usize {
    let mut at = 0;
    loop {
        match tree[at].into() {
            Node::Leaf { class } => return class,
            Node::Split { feature, threshold, left } => at = left + usize::from(sample[feature] > threshold),
        }
    }
}

#[kernel(block = 256)]
fn forest(trees: View2d<PackedNode>, samples: View2d<f32>, mut labels: Output<u32>) {
    let i = labels.index();
    let Some(label) = labels.get_mut() else { return };
    let mut votes = [0u32; CLASSES];
    for tree in 0..trees.height() {
        votes[classify(trees.row(tree), samples.row(i))] += 1;
    }
    *label = (0..CLASSES).max_by_key(|&class| votes[class]).unwrap() as u32;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [n, features, count, nodes] = bench.size([300usize, 5, 7, 31], [1 << 19, 24, 48, 2047]);
    let node = move |i: usize| {
        let (at, word, threshold) = (i % nodes, Random::new(1).word(i) as usize, Random::new(2).float(i));
        if at >= nodes / 2 || (at > 2 && word >> 28 == 0) {
            PackedNode { threshold, feature: LEAF, target: (word % CLASSES) as u16 }
        } else {
            PackedNode { threshold, feature: (word % features) as u16, target: 2 * at as u16 + 1 }
        }
    };
    let (trees, samples) = (bench.input(count * nodes, node)?, bench.floats(Random::new(3), n * features)?);
    let blocks = [n.div_ceil(256), 1, 1];
    bench
        .race(format!("{} × {features}, {count} trees", Count(n)), Work::Bytes(4 * (features + 1) * n), n)
        .ours(forest::resources(&bench.arch), |out| {
            Ok(forest::launch(&bench.stream, Grid::blocks(blocks), trees.rows(nodes)?, samples.rows(features)?, out)?)
        })
        .pair_twin("forest", blocks, forest::BLOCK, |out| arguments![&trees, &samples, out, count, nodes, n, features])?
        .run(Tolerance::EXACT, |i| {
            let vote = |tree: usize| {
                let mut at = 0;
                while let split = node(tree * nodes + at)
                    && split.feature != LEAF
                {
                    let value = Random::new(3).float(i * features + usize::from(split.feature));
                    at = 2 * at + if value <= split.threshold { 1 } else { 2 };
                }
                usize::from(node(tree * nodes + at).target)
            };
            let votes: Vec<usize> = (0..count).map(vote).collect();
            // The last class wins a tie.
            let tally = (0..CLASSES).map(|class| (votes.iter().filter(|&&vote| vote == class).count(), class));
            tally.max().map_or(0.0, |(_, class)| class as f64)
        })
}
