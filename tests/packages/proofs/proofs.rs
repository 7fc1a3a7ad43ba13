//! Optimised kernels give the CPU's result on a slice that is just long enough, and panic on one that is just too
//! short.
//!
//! The workspace builds this package with optimisation and without overflow checks, as a release profile would.

use fastrand::Rng;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use warploom::{ErrorKind, Result, prelude::*, simulator::Options};

mod idioms;

const BLOCK: [usize; 2] = [4, 2];
/// Launches of each walk, each with other sizes.
const ROUNDS: u64 = 24;
/// No slice is longer, so a walk that goes further must panic.
const LONGEST: usize = 1 << 14;

#[derive(Clone, Copy, Debug)]
struct Sizes {
    n: usize,
    m: usize,
    w: i32,
    far: usize,
    pitches: [usize; 3],
}

type Launch = fn(&Device, Grid, &Span<u32>, Sizes, usize, &mut Span<u32>) -> Result<()>;

struct Walk {
    number: u32,
    cpu: fn(&Tracer, [usize; 4], Sizes) -> u32,
    launch: Launch,
}

trait Source {
    fn at(&self, index: usize) -> u32;
    fn tick(&self) {}

    /// A slice to iterate over, for its length alone.
    fn ruler(&self, length: usize) -> &'static [u32] {
        static RULER: [u32; 20] = [0; 20];
        &RULER[..length.min(RULER.len())]
    }
}

impl Source for [u32] {
    fn at(&self, index: usize) -> u32 {
        self[index]
    }
}

/// A slice without end, which notes how long a real one must be.
#[derive(Default)]
struct Tracer {
    needed: Cell<usize>,
    ticks: Cell<u32>,
}

/// Ends a walk whose loops would run for too long.
struct Endless;

impl Source for Tracer {
    fn at(&self, index: usize) -> u32 {
        self.needed.set(self.needed.get().max(index.saturating_add(1)));
        element(index)
    }

    fn tick(&self) {
        if self.ticks.replace(self.ticks.get() + 1) > 20_000 {
            resume_unwind(Box::new(Endless));
        }
    }
}

fn element(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b9)
}

fn mix(sum: u32, value: u32) -> u32 {
    sum.wrapping_mul(31).wrapping_add(value)
}

macro_rules! walks {
    ([$a:ident $sum:ident $x:ident $y:ident $lane:ident $blocks:ident $n:ident $m:ident $w:ident $far:ident $pitches:ident]
     $($number:literal $walk:ident $kernel:ident $body:block)*) => {
        $(
            fn $walk<A: Source + ?Sized>($a: &A, [$x, $y, $lane, $blocks]: [usize; 4], sizes: Sizes) -> u32 {
                let (Sizes { n: $n, m: $m, w: $w, far: $far, pitches: $pitches }, mut $sum) = (sizes, 0);
                $body
                $sum
            }

            // One size comes by itself, and the others in a struct.
            #[kernel(block = BLOCK)]
            fn $kernel(a: &[u32], sizes: Sizes, n: usize, out: &[Slot<u32>]) {
                let (place, blocks) = (thread::global_index(), grid::size().x);
                let sum = $walk(a, [place.x, place.y, thread::index().x, blocks], Sizes { n, ..sizes });
                out[place.y * blocks * BLOCK[0] + place.x].set(sum);
            }
        )*
        pub(super) const WALKS: &[Walk] = &[$(Walk { number: $number, cpu: $walk, launch: $kernel::launch }),*];
    };
}

#[allow(warnings, unconditional_panic, arithmetic_overflow, clippy::all)]
mod generated {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/walks.rs"));
}

#[test]
fn random_walks_end_where_the_cpus_do() -> Result<()> {
    let gpu = Device::open()?;
    let all = gpu.upload(&(0..LONGEST).map(element).collect::<Vec<_>>())?;
    let (mut finished, mut panicked) = (0, 0);
    for (walk, round) in generated::WALKS.iter().flat_map(|walk| (0..ROUNDS).map(move |round| (walk, round))) {
        let rng = &mut Rng::with_seed(u64::from(walk.number) << 8 | round);
        let far = [0, 1 << 30, (1 << 31) - 1, (1 << 31) - 9][rng.usize(..4)];
        let sizes = Sizes {
            n: rng.usize(..14),
            m: rng.usize(..7),
            w: rng.i32(-1..9),
            far,
            pitches: [(); 3].map(|()| rng.usize(..9)),
        };
        let blocks = [rng.usize(1..4), rng.usize(1..4)];
        let [width, height] = [0, 1].map(|axis| blocks[axis] * BLOCK[axis]);

        let tracer = Tracer::default();
        let on_cpu = |i| (walk.cpu)(&tracer, [i % width, i / width, i % BLOCK[0], blocks[0]], sizes);
        let threads = (0..width * height).map(|i| catch_unwind(AssertUnwindSafe(|| on_cpu(i))));
        let (sums, stops): (Vec<_>, Vec<_>) = threads.partition(|thread| thread.is_ok());
        if stops.iter().any(|stop| stop.as_ref().is_err_and(|why| why.is::<Endless>())) {
            continue;
        }
        let (sums, needed): (Vec<u32>, _) = (sums.into_iter().flatten().collect(), tracer.needed.get());
        for length in [needed.saturating_sub(1).min(LONGEST), needed.min(LONGEST), LONGEST] {
            let mut out = gpu.zeros(width * height)?;
            (walk.launch)(&gpu, Grid::blocks(blocks), &all[..length], sizes, sizes.n, &mut out)?;
            let expected = if stops.is_empty() && length >= needed { Ok(sums.clone()) } else { Err(ErrorKind::Panic) };
            let case = format!("walk {} on {length} of {needed} elements, {blocks:?} blocks, {sizes:?}", walk.number);
            assert_eq!(out.to_vec().map_err(|error| error.kind()), expected, "{case}");
            *if expected.is_ok() { &mut finished } else { &mut panicked } += 1;
        }
    }
    println!("{} walks on {gpu}: {finished} launches finished, and {panicked} panicked", generated::WALKS.len());
    assert!(finished > 0 && panicked > 0);
    Ok(())
}

#[kernel(block = 32)]
fn first_of_pairs(a: &[u32], wanted: &[u32], out: &[Slot<u32>]) {
    let i = thread::global_index().x;
    out[i].set(if wanted[i] != 0 { a[2 * i] } else { 0 });
}

/// The host cannot know that the last thread reads nothing, so a slice without its element spoils only the proof.
#[test]
fn a_launch_that_is_proved_runs_no_checks() -> Result<()> {
    let mut options = Options::default();
    options.profile = true;
    let gpu = Device::simulator_with(options)?;
    let (a, wanted) = (gpu.upload(&[7; 64])?, gpu.upload(&std::array::from_fn::<_, 32, _>(|i| u32::from(i < 31)))?);
    let branches = |length| {
        let mut out = gpu.zeros(32)?;
        first_of_pairs::launch(&gpu, Grid::blocks(1), &a[..length], &wanted, &mut out)?;
        assert_eq!(out.to_vec()?[30..], [7, 0]);
        Ok(gpu.take_profile().unwrap_or_default().total().branches)
    };
    let [proved, unproved, proved_again]: [Result<u64>; 3] = [63, 62, 63].map(branches);
    assert!(unproved? > 1);
    assert_eq!([proved?, proved_again?], [1, 1]);
    Ok(())
}
