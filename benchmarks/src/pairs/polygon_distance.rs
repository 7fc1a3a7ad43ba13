//! The signed distance from each point to a polygon, whose edges are the `windows` of its closed outline.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::f64::consts::{PI, TAU};
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C, align(8))]
struct Point {
    x: f32,
    y: f32,
}

impl Point {
    fn to(self, other: Self) -> Self {
        Self { x: other.x - self.x, y: other.y - self.y }
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    fn cross(self, other: Self) -> f32 {
        self.x * other.y - self.y * other.x
    }
}

#[kernel(block = 256)]
fn polygon_distance(outline: &[Point], points: &[Point], mut distances: Output<f32>) {
    let Some((&point, distance)) = points.get(distances.index()).zip(distances.get_mut()) else { return };
    let (mut least, mut inside) = (f32::INFINITY, false);
    for ends in outline.windows(2) {
        let (edge, offset) = (ends[0].to(ends[1]), ends[0].to(point));
        let t = (offset.dot(edge) / edge.dot(edge)).clamp(0.0, 1.0);
        let gap = Point { x: t * edge.x, y: t * edge.y }.to(offset);
        least = least.min(gap.dot(gap));
        inside ^= match (ends[0].y <= point.y, ends[1].y <= point.y) {
            (true, false) => edge.cross(offset) > 0.0,
            (false, true) => edge.cross(offset) < 0.0,
            _ => false,
        };
    }
    *distance = if inside { -least.sqrt() } else { least.sqrt() };
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, edges) = bench.size((300usize, 13), (1 << 21, 250));
    let corner = |k: usize| {
        let (radius, angle) = (Random::new(1).between(0.5, 1.0).double(k), TAU * k as f64 / edges as f64);
        Point { x: (radius * angle.cos()) as f32, y: (radius * angle.sin()) as f32 }
    };
    let star: Vec<Point> = (0..edges).chain([0]).map(corner).collect();
    let point = |i: usize| Point { x: Random::new(2).float(2 * i), y: Random::new(2).float(2 * i + 1) };
    let (outline, points, blocks) = (bench.gpu.upload(&star)?, bench.input(n, point)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} points, {edges} edges", Count(n)), Work::Flops(21 * edges * n), n)
        .ours(polygon_distance::resources(&bench.arch), |out| {
            Ok(polygon_distance::launch(&bench.stream, Grid::blocks(blocks), &outline, &points, out)?)
        })
        .pair_twin("polygon_distance", blocks, polygon_distance::BLOCK, |out| {
            arguments![&outline, &points, out, edges, n]
        })?
        // Rounding decides the sign only where the distance is within the tolerance.
        .run(Tolerance::absolute(1e-6), |i| {
            let seen = |at: Point| (f64::from(at.x) - f64::from(point(i).x), f64::from(at.y) - f64::from(point(i).y));
            let (mut least, mut turned) = (f64::INFINITY, 0.0);
            for k in 0..edges {
                let ((ax, ay), (bx, by)) = (seen(star[k]), seen(star[k + 1]));
                let (dot, cross) = (ax * bx + ay * by, ax * by - ay * bx);
                let beside = dot < ax * ax + ay * ay && dot < bx * bx + by * by;
                least = least.min(if beside { cross.abs() / (bx - ax).hypot(by - ay) } else { ax.hypot(ay) });
                turned += cross.atan2(dot);
            }
            if turned > PI { -least } else { least }
        })
}
