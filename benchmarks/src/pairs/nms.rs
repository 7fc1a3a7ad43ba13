//! The mask of non-maximum suppression: a bit for each later box that a box overlaps too much. Boxes are structs in
//! shared memory.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::{UInt4, prelude::*};

const TILE: usize = 128;

#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Rect {
    left: f32,
    top: f32,
    right: f32,
    bottom: f32,
}

impl Rect {
    fn area(&self) -> f32 {
        (self.right - self.left) * (self.bottom - self.top)
    }

    fn intersection(&self, other: &Self) -> Option<Self> {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        let (right, bottom) = (self.right.min(other.right), self.bottom.min(other.bottom));
        (left < right && top < bottom).then_some(Self { left, top, right, bottom })
    }

    fn intersection_over_union(&self, other: &Self) -> Option<f32> {
        let common = self.intersection(other)?.area();
        Some(common / (self.area() + other.area() - common))
    }
}

/// Column `i` of `mask` belongs to box `i`, and each row to a tile of other boxes.
#[kernel(block = TILE)]
fn nms(boxes: &[Rect], mut mask: Output2d<UInt4>, threshold: f32) {
    #[shared]
    let tile: [Rect; TILE];

    let ([i, row], t) = (mask.index(), thread::index().x);
    let first = row * TILE;
    if let Some(&rect) = boxes.get(first + t) {
        tile[t].set(rect);
    }
    block::sync();
    let Some(mask) = mask.get_mut() else { return };
    let mine = boxes[i];
    *mask = UInt4::new(std::array::from_fn(|word| {
        let start = first + 32 * word;
        (start.max(i + 1)..boxes.len().min(start + 32))
            .filter(|j| mine.intersection_over_union(&tile[j - first].get()).is_some_and(|share| share > threshold))
            .fold(0, |bits, j| bits | 1 << (j - start))
    }));
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((n, field), threshold) = (bench.size((150usize, 100), (1 << 15, 400)), 0.5);
    // Whole pixels, so that areas are exact and rounding decides nothing.
    let corners = move |i| {
        let [x, y, width, height] = [1, 2, 3, 4].map(|seed| Random::new(seed).word(i));
        [x % field, y % field, x % field + 64 + width % 64, y % field + 64 + height % 64]
    };
    let boxes = bench.input(n, move |i| {
        let [left, top, right, bottom] = corners(i).map(|at| at as f32);
        Rect { left, top, right, bottom }
    })?;
    let tiles = n.div_ceil(TILE);
    let blocks = [tiles, tiles, 1];
    bench
        .race(format!("{} boxes", Count(n)), Work::Flops(6 * n * n), n * tiles)
        .ours(nms::resources(&bench.arch), |out| {
            Ok(nms::launch(&bench.stream, Grid::blocks(blocks), &boxes, out.rows_mut(n)?, threshold)?)
        })
        .pair_twin("nms", blocks, nms::BLOCK, |out| arguments![&boxes, out, n, Argument::float(threshold)])?
        .run(Tolerance::EXACT, |k| {
            let (i, start) = (k / 4 % n, k / 4 / n * TILE + k % 4 * 32);
            let suppressed = |j| {
                let (a, b) = (corners(i), corners(j));
                let common = |axis: usize| a[axis + 2].min(b[axis + 2]).saturating_sub(a[axis].max(b[axis]));
                3 * common(0) * common(1) > (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
            };
            let bits = (0..32).filter(|bit| (i + 1..n).contains(&(start + bit)) && suppressed(start + bit));
            bits.map(|bit| 1u32 << bit).sum::<u32>().into()
        })
}
