//! Soft discs in a box, with a cell list: one kernel for the physics, and library calls for the rest.

use rand::RngExt;
use warploom::prelude::*;
use warploom_algorithms::prelude::*;

const PARTICLES: u64 = 2000;
/// Along each side. A cell is as wide as a disc, so only neighbouring cells interact.
const CELLS: usize = 40;
const STIFFNESS: f32 = 50.0;
const TIME_STEP: f32 = 0.01;

#[derive(Clone, Copy)]
struct Particle {
    position: [f32; 2],
    velocity: [f32; 2],
}

impl Particle {
    fn random(number: u64) -> Particle {
        let mut rng = Philox::new(7, number);
        Particle { position: [(); 2].map(|()| rng.random::<f32>() * CELLS as f32), velocity: [0.0; 2] }
    }

    fn column_and_row(&self) -> [usize; 2] {
        self.position.map(|x| (x as usize).min(CELLS - 1))
    }

    fn cell(&self) -> u32 {
        let [column, row] = self.column_and_row();
        (row * CELLS + column) as u32
    }

    fn kinetic_energy(self) -> f32 {
        0.5 * self.velocity.iter().map(|v| v * v).sum::<f32>()
    }

    /// One step later, pushed by those of `others` that it overlaps, and by the walls.
    fn advanced<'a>(mut self, others: impl Iterator<Item = &'a Particle>) -> Particle {
        let mut force = self.position.map(|x| x.clamp(0.0, CELLS as f32) - x);
        others.for_each(|other| {
            let apart = [0, 1].map(|axis| self.position[axis] - other.position[axis]);
            let distance = (apart[0] * apart[0] + apart[1] * apart[1]).sqrt();
            if distance > 0.0 && distance < 1.0 {
                force = [0, 1].map(|axis| force[axis] + apart[axis] * (1.0 - distance) / distance);
            }
        });
        self.velocity = [0, 1].map(|axis| self.velocity[axis] + STIFFNESS * force[axis] * TIME_STEP);
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis] * TIME_STEP);
        self
    }
}

/// `particles` are sorted by cell, and `starts` has each cell's first and then their number.
#[kernel(max_registers = 48, max_local = 0)]
fn advance(particles: &[Particle], starts: &[usize], mut next: Output<Particle>) {
    for (i, next) in next.iter_mut() {
        let [columns, rows] = particles[i].column_and_row().map(|x| x.saturating_sub(1)..(x + 2).min(CELLS));
        // The cells of one row are adjacent, and so are their particles.
        let in_row = |row| &particles[starts[row * CELLS + columns.start]..starts[row * CELLS + columns.end]];
        *next = particles[i].advanced(rows.flat_map(in_row));
    }
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let mut particles = (0..PARTICLES).gpu_iter(&gpu).map(Particle::random).collect()?;
    let mut next = particles.gpu_iter().collect()?;
    let (mut counts, mut starts) = (gpu.zeros(CELLS * CELLS + 1)?, gpu.zeros(CELLS * CELLS + 1)?);

    // These forms do not wait, so a whole step is one graph.
    let step = gpu.capture(|graph| {
        particles.sort_by_key_on(graph, Particle::cell)?;
        particles.gpu_iter().map(|particle| particle.cell()).histogram_into(graph, &mut counts)?;
        counts.gpu_iter().exclusive_scan_into(graph, 0, |a, b| a + b, &mut starts)?;
        advance::launch(graph, Grid::cover(particles.len()), &particles, &starts, &mut next)?;
        particles.copy_from_on(graph, &next)
    })?;
    (0..9).try_for_each(|_| step.replay(&gpu))?;

    // The CPU takes the last step too, over all pairs.
    let mut before = particles.to_vec()?;
    before.sort_by_key(Particle::cell);
    step.replay(&gpu)?;
    for (old, new) in before.iter().zip(particles.to_vec()?) {
        let expected = old.advanced(before.iter());
        assert!((0..2).all(|axis| (new.velocity[axis] - expected.velocity[axis]).abs() < 1e-4));
    }
    let energy = particles.gpu_iter().map(Particle::kinetic_energy).sum()?;
    println!(
        "after 10 steps on {}, which agree with the CPU, the kinetic energy is {energy:.1}",
        gpu.properties().name
    );
    Ok(())
}
