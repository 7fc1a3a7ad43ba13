//! The simulator's speed against a plain loop, its use of cores, and how it grows with the grid. It needs no GPU.
//!
//! It fails if a figure misses its target. Each time is the best of several runs, which a busy machine disturbs least.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use warploom::simulator::Options;
use warploom::{Ordering, Result, prelude::*};

const N: usize = 256;
const TILE: usize = 16;

#[kernel(block = [TILE, TILE])]
fn product(n: usize, a: &[f32], b: &[f32], c: &[Slot<f32>]) {
    #[shared]
    let a_tile: [[f32; TILE]; TILE];
    #[shared]
    let b_tile: [[f32; TILE]; TILE];

    let (t, at) = (thread::index(), thread::global_index());
    let mut sum = 0.0;
    for start in (0..n).step_by(TILE) {
        a_tile[t.y][t.x].set(a[at.y * n + start + t.x]);
        b_tile[t.y][t.x].set(b[(start + t.y) * n + at.x]);
        block::sync();
        for k in 0..TILE {
            sum += a_tile[t.y][k].get() * b_tile[k][t.x].get();
        }
        block::sync();
    }
    c[at.y * n + at.x].set(sum);
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &[Slot<f32>]) {
    let i = thread::global_index().x;
    if let (Some(x), Some(y)) = (x.get(i), y.get(i)) {
        y.set(a * x + y.get());
    }
}

#[kernel(block = 32)]
fn grid_barriers(rounds: usize, values: &[Slot<u32>]) {
    let i = thread::global_index().x;
    for _ in 0..rounds {
        let next = values[(i + 32) % values.len()].get();
        warploom::grid::sync();
        values[i].set(next + 1);
        warploom::grid::sync();
    }
}

/// In each turn, every thread takes one of the locks, chosen at random, to count there.
#[kernel]
fn take_locks(turns: usize, locks: &[Slot<u32>], counts: &[Slot<u32>]) {
    for turn in 0..turns {
        let own = ((thread::global_index().x * turns + turn).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % locks.len();
        while locks[own].atomic().compare_exchange(0, 1).is_err() {}
        fence(Ordering::Acquire);
        counts[own].update(|count| count + 1);
        fence(Ordering::Release);
        locks[own].atomic().store(0);
    }
}

fn plain_product(a: &[f32], b: &[f32], c: &mut [f32]) {
    for row in 0..N {
        for column in 0..N {
            let mut sum = 0.0;
            for k in 0..N {
                sum += a[row * N + k] * b[k * N + column];
            }
            c[row * N + column] = sum;
        }
    }
}

/// Counts the heap, to measure the simulator's memory.
struct Counting;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller meets the requirements of the system's allocator.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the pointer came from `alloc` above, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn best_seconds(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work()?;
        Ok(best.min(start.elapsed().as_secs_f64()))
    })
}

fn simulator(checks: bool) -> Result<Device> {
    let mut options = Options::default();
    options.checks = checks;
    Device::simulator_with(options)
}

fn report(what: &str, measured: String, ratio: f64, limit: f64) -> bool {
    let verdict = if ratio <= limit { "ok" } else { "MISSED" };
    println!("{what:<44}{measured:>22}{ratio:>8.1}x  (at most {limit}x)  {verdict}");
    ratio <= limit
}

fn matrix_product() -> Result<bool> {
    // Small integers, so that every sum is exact whether or not it fuses.
    let [a, b] = [7, 11].map(|period| (0..N * N).map(|i| (i % period) as f32).collect::<Vec<_>>());
    let mut expected = vec![0.0; N * N];
    let plain = best_seconds(15, || {
        plain_product(black_box(&a), black_box(&b), black_box(&mut expected));
        Ok(())
    })?;
    println!("{:<44}{:>19.1} ms", "256³ product, plain loop on one core", 1e3 * plain);

    let mut met = true;
    for (checks, what, limit) in [(true, "  simulated, checks on", 100.0), (false, "  simulated, checks off", 25.0)] {
        let device = simulator(checks)?;
        let (a, b, mut c) = (device.upload(&a)?, device.upload(&b)?, device.zeros(N * N)?);
        let seconds = best_seconds(5, || {
            product::launch(&device, Grid::cover([N, N]), N, &a, &b, &mut c)?;
            device.sync()
        })?;
        assert!(c.to_vec()? == expected);
        met &= report(what, format!("{:.1} ms", 1e3 * seconds), seconds / plain, limit);
    }
    Ok(met)
}

/// The seconds and the peak bytes of a saxpy with one thread for each element.
fn cost(checks: bool, threads: usize) -> Result<(f64, f64)> {
    const RUNS: usize = 3;
    let device = simulator(checks)?;
    let before = HELD.load(Relaxed);
    let (x, mut y) = (device.upload(&vec![1.0f32; threads])?, device.zeros(threads)?);
    PEAK.store(0, Relaxed);
    let seconds = best_seconds(RUNS, || {
        saxpy::launch(&device, Grid::cover(threads), 2.0, &x, &mut y)?;
        device.sync()
    })?;
    let bytes = PEAK.load(Relaxed) - before;
    assert!(y.to_vec()?.iter().all(|&value| value == 2.0 * RUNS as f32));
    Ok((seconds, bytes as f64))
}

fn growth() -> Result<bool> {
    let mut met = true;
    for (checks, state) in [(true, "on"), (false, "off")] {
        let ((small_time, small_bytes), (time, bytes)) = (cost(checks, 1_000_000)?, cost(checks, 10_000_000)?);
        println!("saxpy from 1 to 10 million threads, checks {state}");
        // Linear is 10. Time gets more room, as only the smaller run fits in the CPU's cache.
        met &= report("  time", format!("{:.0} to {:.0} ms", 1e3 * small_time, 1e3 * time), time / small_time, 15.0);
        met &=
            report("  memory", format!("{:.0} to {:.0} MB", small_bytes / 1e6, bytes / 1e6), bytes / small_bytes, 11.0);
    }
    Ok(met)
}

/// `run` gets a size, and then ten times that.
fn scaling(what: &str, size: usize, run: impl Fn(&Device, usize) -> Result<()>) -> Result<bool> {
    let device = simulator(true)?;
    let (small, large) = (best_seconds(3, || run(&device, size))?, best_seconds(3, || run(&device, 10 * size))?);
    Ok(report(what, format!("{:.0} to {:.0} ms", 1e3 * small, 1e3 * large), large / small, 15.0))
}

fn synchronisation() -> Result<bool> {
    println!("ten times the threads, checks on");
    let barriers = scaling("  40 grid-wide barriers, from 50 blocks", 50, |device, blocks| {
        let mut values = device.zeros(32 * blocks)?;
        grid_barriers::launch(device, Grid::blocks(blocks), 20, &mut values)?;
        assert!(values.to_vec()?.iter().all(|&value| value == 20));
        Ok(())
    })?;
    let locks = |what, threads, turns, count: fn(usize) -> usize| {
        scaling(what, threads, |device, threads| {
            let (mut locks, mut counts) = (device.zeros(count(threads))?, device.zeros(count(threads))?);
            take_locks::launch(device, Grid::cover(threads), turns, &mut locks, &mut counts)?;
            assert_eq!(counts.to_vec()?.iter().sum::<u32>() as usize, turns * threads);
            Ok(())
        })
    };
    Ok(barriers
        & locks("  one lock, from 10,240 threads", 10_240, 1, |_| 1)?
        & locks("  64 locks", 10_240, 1, |_| 64)?
        & locks("  64 locks, four in turn", 10_240, 4, |_| 64)?
        // With fewer, the smaller run alone would fit in the CPU's cache.
        & locks("  a lock for each thread, from 51,200", 51_200, 1, |threads| threads)?)
}

fn main() -> Result<ExitCode> {
    println!("The simulator, on {} cores", std::thread::available_parallelism().map_or(1, usize::from));
    Ok(if matrix_product()? & growth()? & synchronisation()? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
