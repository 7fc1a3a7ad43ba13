//! The position of a robot arm's tip in each configuration: a fold over its links of 3×4 transforms, with `Mul`.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use std::{array::from_fn, ops::Mul};
use warploom::prelude::*;

/// Denavit-Hartenberg parameters.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Link {
    length: f32,
    offset: f32,
    sin_twist: f32,
    cos_twist: f32,
}

struct Transform([[f32; 4]; 3]);

impl Transform {
    const IDENTITY: Self = Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    fn of(link: &Link, angle: f32) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self([
            [cos, -sin * link.cos_twist, sin * link.sin_twist, link.length * cos],
            [sin, cos * link.cos_twist, -cos * link.sin_twist, link.length * sin],
            [0.0, link.sin_twist, link.cos_twist, link.offset],
        ])
    }
}

impl Mul for Transform {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0.map(|row| {
            let mut product: [f32; 4] = from_fn(|j| (0..3).map(|k| row[k] * other.0[k][j]).sum());
            product[3] += row[3];
            product
        }))
    }
}

/// `angles` has a row for each joint.
#[kernel(block = 256)]
fn kinematics(links: &[Link], angles: View2d<f32>, mut tips: Output<f32, 3>) {
    let i = thread::global_index().x;
    if i >= angles.width() {
        return;
    }
    let joints = links.iter().enumerate().map(|(joint, link)| Transform::of(link, angles[[i, joint]]));
    let Transform(pose) = joints.fold(Transform::IDENTITY, Mul::mul);
    tips.chunk_mut().copy_from_slice(&pose.map(|row| row[3]));
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, joints, angle) = (bench.size(301usize, 1 << 24), 7, Random::new(1).between(-3.0, 3.0));
    let link = |joint: usize| {
        let (sin_twist, cos_twist) = [(1.0, 0.0), (-0.6, 0.8), (0.0, 1.0)][joint % 3];
        let [length, offset] = [2, 3].map(|seed| Random::new(seed).between(0.1, 0.4).float(joint));
        Link { length, offset, sin_twist, cos_twist }
    };
    let (links, angles, blocks) =
        (bench.input(joints, link)?, bench.floats(angle, joints * n)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} poses of {joints} joints", Count(n)), Work::Bytes(4 * (joints + 3) * n), 3 * n)
        .ours(kinematics::resources(&bench.arch), |out| {
            Ok(kinematics::launch(&bench.stream, Grid::blocks(blocks), &links, angles.rows(n)?, out)?)
        })
        .pair_twin("kinematics", blocks, kinematics::BLOCK, |out| arguments![&links, &angles, out, n, joints])?
        .run(Tolerance::absolute(1e-5), |i| {
            // Carries the tip back to the base.
            (0..joints).rev().fold([0.0; 3], |[x, y, z], joint| {
                let [length, offset, s, c] = bytemuck::cast::<_, [f32; 4]>(link(joint)).map(f64::from);
                let ([x, y, z], (sin, cos)) =
                    ([x + length, c * y - s * z, s * y + c * z + offset], angle.double(joint * n + i / 3).sin_cos());
                [cos * x - sin * y, sin * x + cos * y, z]
            })[i % 3]
        })
}
