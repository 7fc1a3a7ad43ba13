//! Where each asteroid is in the plane of its orbit, by Newton's method on Kepler's equation in `f64`.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Orbit {
    axis: f64,
    eccentricity: f64,
    anomaly_at_epoch: f64,
}

impl Orbit {
    fn mean_anomaly(&self, time: f64) -> f64 {
        self.anomaly_at_epoch + time / self.axis.powi(3).sqrt()
    }

    fn eccentric_anomaly(&self, time: f64) -> Option<f64> {
        let mean = self.mean_anomaly(time);
        let mut anomaly = mean + (0.85 * self.eccentricity).copysign(mean.sin());
        for _ in 0..20 {
            let (sin, cos) = anomaly.sin_cos();
            let step = (anomaly - self.eccentricity * sin - mean) / (1.0 - self.eccentricity * cos);
            anomaly -= step;
            if step.abs() < 1e-10 {
                return Some(anomaly);
            }
        }
        None
    }

    fn position(&self, anomaly: f64) -> [f64; 2] {
        let (sin, cos) = anomaly.sin_cos();
        [self.axis * (cos - self.eccentricity), self.axis * (1.0 - self.eccentricity.powi(2)).sqrt() * sin]
    }
}

#[kernel(block = 256)]
fn kepler(orbits: &[Orbit], mut positions: Output<f64, 2>, time: f64) {
    let Some(orbit) = orbits.get(thread::global_index().x) else { return };
    let position = orbit.eccentric_anomaly(time).map_or([f64::NAN; 2], |anomaly| orbit.position(anomaly));
    positions.chunk_mut().copy_from_slice(&position);
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, time) = (bench.size(301usize, 1 << 24), 12.5);
    let orbit = |i| Orbit {
        axis: Random::new(1).between(1.0, 5.0).double(i),
        eccentricity: Random::new(2).between(0.0, 0.9).double(i),
        anomaly_at_epoch: Random::new(3).between(-3.0, 3.0).double(i),
    };
    let (orbits, blocks) = (bench.input(n, orbit)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} orbits", Count(n)), Work::Bytes(40 * n), 2 * n)
        .ours(kepler::resources(&bench.arch), |out| {
            Ok(kepler::launch(&bench.stream, Grid::blocks(blocks), &orbits, out, time)?)
        })
        .pair_twin("kepler", blocks, kepler::BLOCK, |out| arguments![&orbits, out, n, Argument::double(time)])?
        .run(Tolerance::absolute(1e-11), |i| {
            // The plain iteration contracts by the eccentricity.
            let orbit = orbit(i / 2);
            let mean = orbit.mean_anomaly(time);
            orbit.position((0..350).fold(mean, |anomaly, _| mean + orbit.eccentricity * anomaly.sin()))[i % 2]
        })
}
