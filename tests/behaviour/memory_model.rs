//! Programs that PTX's memory model makes racy, though a GPU mostly runs them as meant, each beside a correct twin.

use crate::marks::{Marks, assert_told};
use std::sync::atomic::AtomicU32;
use warploom::simulator::{FaultKind::DataRace, Options};
use warploom::{Ordering, Result, Scope, prelude::*};

const MARKS: Marks = Marks { file: file!(), source: include_str!("memory_model.rs") };

fn run(launch: impl Fn(&Device, &mut Span<u32>) -> Result<()>) -> Result<Vec<u32>> {
    let mut options = Options::default();
    options.step_limit = 1_000_000;
    let gpu = Device::simulator_with(options)?;
    let mut words = gpu.zeros(3)?;
    launch(&gpu, &mut words)?;
    words.to_vec()
}

/// Block 0 hands a word to block 1. In each, thread 0 has the flag, and thread 33 the word.
#[kernel(block = 64, variants = false)]
fn hand_over(fencers: [usize; 2], orderings: [Ordering; 2], words: &[Slot<u32>]) {
    let (t, flag) = (thread::index().x, words[0].atomic());
    let fence_in = |side: usize, thread| {
        if t == thread && fencers[side] == thread {
            fence(orderings[side]);
        }
    };
    if block::index().x == 0 {
        if t == 33 {
            words[1].set(7); // writes
        }
        fence_in(0, 33);
        block::sync();
        fence_in(0, 0);
        if t == 0 {
            flag.store(1);
        }
    } else {
        while t == 0 && flag.load() == 0 {}
        fence_in(1, 0);
        block::sync();
        fence_in(1, 33);
        if t == 33 {
            words[2].set(words[1].get()); // reads
        }
    }
}

#[test]
fn a_fence_serves_only_its_own_threads_atomics_and_its_own_direction() -> Result<()> {
    use Ordering::{AcqRel, Acquire, Release, SeqCst};
    let run = |fencers, orderings| run(|gpu, words| hand_over::launch(gpu, Grid::blocks(2), fencers, orderings, words));
    for orderings in [[Release, Acquire], [AcqRel, SeqCst]] {
        assert_eq!(run([0, 0], orderings)?, [1, 7, 7]);
    }
    let told = ["`words[1]`", &MARKS.line("writes"), &MARKS.line("reads")];
    for fencers in [[33, 0], [0, 33]] {
        assert_told(run(fencers, [SeqCst; 2]), DataRace, &told);
    }
    for orderings in [[Acquire, Release], [Release; 2], [Acquire; 2]] {
        assert_told(run([0, 0], orderings), DataRace, &told);
    }
    Ok(())
}

/// A lock of `core`'s atomics.
#[kernel(block = 2, variants = false)]
fn locks(swapped: bool, words: &[Slot<u32>]) {
    // SAFETY: the word is aligned, and only atomics access it.
    let lock = unsafe { AtomicU32::from_ptr(words[0].as_ptr()) };
    let [taking, leaving] =
        if swapped { [Ordering::Release, Ordering::Acquire] } else { [Ordering::Acquire, Ordering::Release] };
    while lock.swap(1, taking) == 1 {}
    words[1].update(|count| count + 1);
    lock.swap(0, leaving);
}

#[test]
fn so_does_the_ordering_of_an_atomic() -> Result<()> {
    assert_eq!(run(|gpu, words| locks::launch(gpu, Grid::blocks(3), false, words))?, [0, 6, 0]);
    assert_told(run(|gpu, words| locks::launch(gpu, Grid::blocks(3), true, words)), DataRace, &["`words[1]`"]);
    Ok(())
}

#[kernel(block = 64, variants = false)]
fn counts(narrow: usize, words: &[Slot<u32>]) {
    if thread::global_index().x == narrow {
        words[0].atomic_in(Scope::Block).fetch_add(1); // has block scope
    } else {
        words[0].atomic().fetch_add(1);
    }
}

#[test]
fn one_atomic_of_block_scope_races_with_those_of_other_blocks() -> Result<()> {
    for narrow in [0, 5, 40, 64 + 17, 3 * 64 - 1] {
        let result = run(|gpu, words| counts::launch(gpu, Grid::blocks(3), narrow, words));
        assert_told(result, DataRace, &["only at block scope", &MARKS.line("has block scope")]);
    }
    assert_eq!(run(|gpu, words| counts::launch(gpu, Grid::blocks(1), 5, words))?, [64, 0, 0]);
    Ok(())
}

#[kernel(block = 64, variants = false)]
fn spins(setter: usize, sleeps: bool, words: &[Slot<u32>]) {
    match thread::global_index().x {
        0 => {
            let mut rounds = 0u32;
            while words[0].get() == 0 {
                if sleeps {
                    warploom::clock::sleep(rounds);
                    rounds = rounds.wrapping_add(1);
                }
            }
            words[1].set(1);
        }
        i if i == setter => words[0].set(1), // sets
        _ => {}
    }
}

#[test]
fn waiting_on_a_plain_load_is_a_race_wherever_the_writer_is() {
    for (setter, sleeps) in [(1, false), (40, false), (64 * 50 - 1, false), (1, true), (64 * 50 - 1, true)] {
        let result = run(|gpu, words| spins::launch(gpu, Grid::blocks(50), setter, sleeps, words));
        assert_told(result, DataRace, &["`words[0]`", "read at", &MARKS.line("sets")]);
    }
}
