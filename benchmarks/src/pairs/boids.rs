//! A step of a flock that is sorted into cells, with a `flat_map` over the rows of neighbouring cells.

use crate::harness::{Argument, Bench, Count, Element, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::{Float2, prelude::*};

#[derive(Clone, Copy, Pod)]
#[repr(C, align(16))]
struct Boid {
    position: Float2,
    velocity: Float2,
}

impl Element for Boid {
    const LANES: usize = 4;

    fn lane(self, lane: usize) -> f64 {
        [self.position, self.velocity][lane / 2][lane % 2].into()
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Rules {
    cohesion: f32,
    alignment: f32,
    separation: f32,
    top_speed: f32,
    dt: f32,
}

fn length_squared(v: Float2) -> f32 {
    v[0] * v[0] + v[1] * v[1]
}

/// A boid sees as far as 1, the side of a cell. `starts` has the first boid of each cell, and then the end.
#[kernel(block = 128)]
fn boids(flock: &[Boid], starts: &[u32], mut next: Output<Boid>, side: u32, rules: Rules) {
    let i = next.index();
    let Some(next) = next.get_mut() else { return };
    let me = flock[i];
    let [x, y] = me.position.to_array().map(|at| at as u32);
    let (left, right) = (x.saturating_sub(1), side.min(x + 2));
    let start = |x: u32, y: u32| starts[(y * side + x) as usize] as usize;
    let nearby = (y.saturating_sub(1)..side.min(y + 2)).flat_map(|y| start(left, y)..start(right, y));
    let [mut centre, mut heading, mut push] = [Float2::splat(0.0); 3];
    let mut seen = 0;
    for other in nearby.filter(|&j| j != i).map(|j| flock[j]) {
        let offset = other.position - me.position;
        let squared = length_squared(offset);
        if squared < 1.0 {
            centre += offset;
            heading += other.velocity;
            push -= offset * (squared + 0.01).recip();
            seen += 1;
        }
    }
    let mut velocity = me.velocity;
    if seen > 0 {
        let share = 1.0 / seen as f32;
        velocity += centre * share * rules.cohesion + (heading * share - me.velocity) * rules.alignment;
        velocity += push * rules.separation;
    }
    let speed = length_squared(velocity).sqrt();
    if speed > rules.top_speed {
        velocity *= rules.top_speed / speed;
    }
    *next = Boid { position: me.position + velocity * rules.dt, velocity };
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let side = bench.size(5usize, 768);
    let rules = Rules { cohesion: 0.3, alignment: 0.2, separation: 0.02, top_speed: 0.8, dt: 0.1 };
    let (cells, n) = (side * side, 8 * side * side);
    let start = move |c: usize| 8 * c + if c == 0 || c == cells { 0 } else { Random::new(1).word(c) as usize % 8 };
    let cell = move |i: usize| i / 8 - usize::from(i < start(i / 8));
    let boid = move |i: usize| {
        let within = |axis| Random::new(2).between(0.01, 0.99).float(2 * i + axis);
        let position = [(cell(i) % side) as f32 + within(0), (cell(i) / side) as f32 + within(1)];
        Boid { position: position.into(), velocity: [3, 4].map(|seed| Random::new(seed).float(i)).into() }
    };
    let (flock, starts) = (bench.input(n, boid)?, bench.input(cells + 1, move |c| start(c) as u32)?);
    let blocks = [n.div_ceil(128), 1, 1];
    bench
        .race(format!("{} boids, about 8 in a cell", Count(n)), Work::Flops(600 * n), n)
        // Rounding decides whether a boid at the edge of sight is seen.
        .outliers(5e-4)
        .ours(boids::resources(&bench.arch), |out| {
            Ok(boids::launch(&bench.stream, Grid::blocks(blocks), &flock, &starts, out, side as u32, rules)?)
        })
        .pair_twin("boids", blocks, boids::BLOCK, |out| {
            arguments![&flock, &starts, out, n, side, Argument::bytes_of(rules)]
        })?
        .run(Tolerance { absolute: 1e-5, relative: 2e-7 }, |k| {
            let numbers = |j| [0, 1, 2, 3].map(|lane| boid(j).lane(lane));
            let (i, me) = (k / 4, numbers(k / 4));
            let around = |at: usize| at.saturating_sub(1)..side.min(at + 2);
            let near = around(cell(i) / side).flat_map(|y| around(cell(i) % side).map(move |x| y * side + x));
            let others = near.flat_map(|c| start(c)..start(c + 1)).filter(|&j| j != i).map(numbers);
            let squared = |other: &[f64; 4]| (other[0] - me[0]).powi(2) + (other[1] - me[1]).powi(2);
            let seen: Vec<[f64; 4]> = others.filter(|other| squared(other) < 1.0).collect();
            let [cohesion, alignment, separation, top_speed, dt] = bytemuck::cast::<_, [f32; 5]>(rules).map(f64::from);
            let velocity = [0, 1].map(|axis| {
                let pull = |other: &[f64; 4]| {
                    let (offset, gain) = (other[axis] - me[axis], other[axis + 2] - me[axis + 2]);
                    (cohesion * offset + alignment * gain) / seen.len() as f64
                        - separation * offset / (squared(other) + 0.01)
                };
                me[axis + 2] + seen.iter().map(pull).sum::<f64>()
            });
            let limited = velocity[k % 2] * (top_speed / velocity[0].hypot(velocity[1])).min(1.0);
            if k % 4 < 2 { me[k % 2] + dt * limited } else { limited }
        })
}
