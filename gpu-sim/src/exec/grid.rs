//! Which cluster runs when, and on which core.
//!
//! Clusters start in order, and each runs to its end, so only one need be in memory. When the resident clusters all
//! wait, more are started, up to what a GPU would hold. With checks off the clusters are distributed over the cores,
//! and hand any that keeps waiting back to the one-core scheduler, which alone can detect a deadlock.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::cluster::{Cluster, SliceEnd};
use super::{Context, Outcome, Worker};
use crate::FaultKind;
use crate::lanes::{WARP, mix};
use crate::simulator::{BLOCKS_PER_MULTIPROCESSOR, MULTIPROCESSORS, THREADS_PER_MULTIPROCESSOR};

/// The steps after which a launch is worth starting host threads for.
const PARALLEL_THRESHOLD: u64 = 20_000;
/// How many time slices a core gives a waiting cluster before it hands it back.
const MAX_WAITING_SLICES: u32 = 256;
/// The longest cycle of rounds that is recognised as a deadlock.
const MAX_CYCLE: u64 = 6;

struct Grid<'a> {
    cx: &'a Context<'a>,
    clusters: u64,
    next: AtomicU64,
    resident: Vec<Cluster>,
    spare: Vec<Cluster>,
}

pub(crate) fn run(cx: &Context<'_>, worker: &mut Worker) -> Outcome {
    match (run_clusters(cx, worker), worker.overdue.take()) {
        (Err(fault), _) if fault.kind == FaultKind::DataRace => Err(fault),
        (outcome, overdue) => overdue.map_or(outcome, Err),
    }
}

fn run_clusters(cx: &Context<'_>, worker: &mut Worker) -> Outcome {
    let clusters = cx.launch.grid.iter().map(|&extent| u64::from(extent)).product::<u64>() / cx.blocks_per_cluster();
    let mut grid = Grid { cx, clusters, next: AtomicU64::new(0), resident: Vec::new(), spare: Vec::new() };
    let mut parallel_at = if cx.options.checks || cx.options.profile { u64::MAX } else { PARALLEL_THRESHOLD };
    while grid.next.load(Relaxed) < clusters {
        if worker.steps >= parallel_at {
            grid.run_parallel(worker)?;
            parallel_at = worker.steps + PARALLEL_THRESHOLD;
        } else {
            grid.start_clusters(1);
        }
        grid.drain(worker)?;
    }
    Ok(())
}

impl Grid<'_> {
    fn claim(&self) -> Option<u64> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&number| number < self.clusters)
    }

    /// Starts up to `count` more clusters, and returns whether there was one.
    fn start_clusters(&mut self, count: u64) -> bool {
        let before = self.resident.len();
        for _ in 0..count {
            let Some(number) = self.claim() else { break };
            let mut cluster = self.spare.pop().unwrap_or_else(|| Cluster::new(self.cx));
            cluster.start(self.cx, number);
            self.resident.push(cluster);
        }
        self.resident.len() > before
    }

    fn capacity(&self) -> u64 {
        let threads = self.cx.threads_per_block().next_multiple_of(WARP) as u64;
        let held = MULTIPROCESSORS * (THREADS_PER_MULTIPROCESSOR / threads).min(BLOCKS_PER_MULTIPROCESSOR);
        if self.cx.launch.cooperative { self.clusters } else { held / self.cx.blocks_per_cluster() }
    }

    /// Runs the resident clusters round-robin until all have finished.
    fn drain(&mut self, worker: &mut Worker) -> Outcome {
        let (mut idle_rounds, mut snapshot) = (0u64, None);
        while !self.resident.is_empty() {
            let before = self.resident.len();
            worker.changed = false;
            for mut cluster in std::mem::take(&mut self.resident) {
                let end = cluster.run_slice(self.cx, worker)?;
                if end == SliceEnd::Finished { &mut self.spare } else { &mut self.resident }.push(cluster);
            }
            let held = self.resident.len() as u64;
            if self.resident.len() < before
                || self.start_clusters(held.min(self.capacity().saturating_sub(held)))
                || worker.changed
            {
                (idle_rounds, snapshot) = (0, None);
                continue;
            }
            // Memory has not changed. If the threads' own state repeats too, it will for ever. Hashing it is slow, so
            // it is compared only for a few rounds after each doubling of the wait.
            idle_rounds += 1;
            if idle_rounds - (1 << idle_rounds.ilog2()) <= MAX_CYCLE {
                let fingerprint = Some(self.resident.iter().map(Cluster::fingerprint).fold(0, mix));
                if fingerprint == snapshot {
                    return Err(self.deadlock());
                }
                if idle_rounds.is_power_of_two() {
                    snapshot = fingerprint;
                }
            }
        }
        Ok(())
    }

    fn deadlock(&mut self) -> Box<crate::Fault> {
        let mut detail = "every thread that is left waits for a write that no thread will make".to_owned();
        let unstarted = self.clusters.saturating_sub(self.next.load(Relaxed)) * self.cx.blocks_per_cluster();
        if unstarted > 0 {
            let held = self.resident.len() as u64 * self.cx.blocks_per_cluster();
            detail += &format!("; {unstarted} blocks cannot start until one of the {held} resident blocks ends");
        }
        self.resident[0].spins(self.cx, detail)
    }

    /// Runs clusters on all cores, until none is left or one has waited too long and become resident.
    fn run_parallel(&mut self, worker: &mut Worker) -> Outcome {
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores = *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        let helpers = (cores as u64).min(self.clusters - self.next.load(Relaxed)) - 1;
        let (fault, waiting, latest) = (OnceLock::new(), Mutex::new(Vec::new()), AtomicU64::new(0));
        let work = |worker: &mut Worker| {
            if let Err(first) = self.work(worker, &waiting) {
                // The other cores stop with a fault of their own, which must not be the one that is kept.
                let _ = fault.set(first);
                self.cx.abandoned.store(true, Relaxed);
            }
            latest.fetch_max(worker.clock(), Relaxed);
        };
        std::thread::scope(|scope| {
            for _ in 0..helpers {
                let mut helper = Worker::new(worker.clock(), 0);
                // If the system has no thread to give, the other cores do the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, move || work(&mut helper));
            }
            work(worker);
        });
        worker.clock_offset += latest.into_inner() - worker.clock();
        self.resident = waiting.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.resident.sort_by_key(|cluster| cluster.blocks[0].state.number);
        fault.into_inner().map_or(Ok(()), Err)
    }

    fn work(&self, worker: &mut Worker, waiting: &Mutex<Vec<Cluster>>) -> Outcome {
        let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let mut cluster = Cluster::new(self.cx);
        while !self.cx.abandoned.load(Relaxed)
            && waiting().is_empty()
            && let Some(number) = self.claim()
        {
            cluster.start(self.cx, number);
            let mut slices = 0;
            while cluster.run_slice(self.cx, worker)? == SliceEnd::Waiting {
                slices += 1;
                if slices == MAX_WAITING_SLICES {
                    waiting().push(cluster);
                    return Ok(());
                }
                std::thread::yield_now();
            }
        }
        Ok(())
    }
}
