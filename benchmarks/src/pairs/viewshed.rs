//! Which cells of a terrain an observer sees. A thread walks the line of sight with `all`, until the ground blocks it.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Observer {
    x: i32,
    y: i32,
    altitude: i32,
}

#[kernel(block = [16, 16])]
fn viewshed(terrain: View2d<i16>, mut visible: Output2d<u8>, observer: Observer) {
    for ([x, y], visible) in visible.iter_mut() {
        let (dx, dy) = (x as i32 - observer.x, y as i32 - observer.y);
        let (steps, climb) = (dx.abs().max(dy.abs()), i32::from(terrain[[x, y]]) - observer.altitude);
        let clear = (1..steps).all(|step| {
            let cell = [observer.x + dx * step / steps, observer.y + dy * step / steps].map(|at| at as usize);
            (i32::from(terrain[cell]) - observer.altitude) * steps <= climb * step
        });
        *visible = clear.into();
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let [width, height, hill] = bench.size([37usize, 19, 4], [1024, 1024, 48]);
    let observer = Observer { x: width as i32 / 3, y: height as i32 / 2, altitude: 700 };
    let ground = move |i: usize| {
        let ridge = |at: usize| 200 * (at % (2 * hill)).abs_diff(hill) / hill;
        (ridge(i % width) + ridge(i / width) + Random::new(1).word(i) as usize % 4) as i16
    };
    let (terrain, blocks) = (bench.input(width * height, ground)?, [width.div_ceil(16), height.div_ceil(16), 1]);
    bench
        .race(format!("{} cells", Count(width * height)), Work::Bytes(3 * width * height), width * height)
        .ours(viewshed::resources(&bench.arch), |out| {
            Ok(viewshed::launch(
                &bench.stream,
                Grid::blocks(blocks),
                terrain.rows(width)?,
                out.rows_mut(width)?,
                observer,
            )?)
        })
        .pair_twin("viewshed", blocks, viewshed::BLOCK, |out| {
            arguments![&terrain, out, width, height, Argument::bytes_of(observer)]
        })?
        .run(Tolerance::EXACT, |i| {
            let [x, y, eye] = [observer.x, observer.y, observer.altitude].map(f64::from);
            let (dx, dy) = ((i % width) as f64 - x, (i / width) as f64 - y);
            let steps = dx.abs().max(dy.abs());
            let slope = |step: f64| {
                let cell = (y + (dy * step / steps).trunc()) * width as f64 + x + (dx * step / steps).trunc();
                (f64::from(ground(cell as usize)) - eye) / step
            };
            f64::from((1..steps as u32).all(|step| slope(step.into()) <= slope(steps)))
        })
}
