//! Runs each random function in a kernel and on the CPU, and compares results, stores and panics.

mod round;

use random_tests::{Case, SOURCE, THREADS, cases};
use round::{Round, Traced};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{process::ExitCode, thread};
use warploom::{Device, Result};

/// Launches of each function, each with other inputs and lengths.
const ROUNDS: u32 = 6;

#[derive(Default)]
struct Tally {
    next: AtomicUsize,
    panicked_threads: AtomicUsize,
    panicked_launches: AtomicUsize,
    different: AtomicUsize,
    /// Launches of the general, narrow, partial and proved variants.
    variants: [AtomicUsize; 4],
}

fn main() -> Result<ExitCode> {
    round::catch_panics();
    let (gpu, tally) = (Device::open()?, Tally::default());
    let workers = if gpu.is_simulator() { 1 } else { thread::available_parallelism().map_or(1, |cores| cores.get()) };
    thread::scope(|scope| {
        // A panic is the error of whichever call waits next, so each worker has a device of its own.
        let workers: Vec<_> = (0..workers.min(8)).map(|_| scope.spawn(|| work(&Device::open()?, &tally))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("the checker itself does not panic"))
    })?;
    let functions = cases::<Traced>().len();
    let launches = functions * ROUNDS as usize;
    let [threads, failed, different] =
        [tally.panicked_threads, tally.panicked_launches, tally.different].map(AtomicUsize::into_inner);
    println!("{functions} functions on {gpu}: {different} differ from the CPU");
    println!("{failed} of {launches} launches and {threads} of {} threads panicked", launches * THREADS);
    let [general, narrow, partial, proved] = tally.variants.map(AtomicUsize::into_inner);
    println!("launches of each variant: {general} general, {narrow} narrow, {partial} partial, {proved} proved");
    Ok(if different == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn work(gpu: &Device, tally: &Tally) -> Result<()> {
    while let Some(case) = cases().get(tally.next.fetch_add(1, Relaxed)) {
        if let Some(difference) = check(gpu, case, tally)? {
            tally.different.fetch_add(1, Relaxed);
            println!("f{} in {SOURCE}: {difference}", case.number);
        }
    }
    Ok(())
}

fn check(gpu: &Device, case: &Case<Traced>, tally: &Tally) -> Result<Option<String>> {
    for number in 0..ROUNDS {
        let round = Round::new(case, number);
        let expected = round.on_cpu(case);
        tally.panicked_threads.fetch_add(expected.panics(), Relaxed);
        tally.panicked_launches.fetch_add(expected.panics().min(1), Relaxed);
        let note = |variant| _ = tally.variants[variant as usize].fetch_add(1, Relaxed);
        if let Some(difference) = round.difference(gpu, case, &expected, note)? {
            return Ok(Some(difference));
        }
    }
    Ok(None)
}

#[test]
fn random_functions_agree_with_the_cpu() {
    assert_eq!(main().unwrap(), ExitCode::SUCCESS);
}
