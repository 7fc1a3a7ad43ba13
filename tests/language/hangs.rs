//! A thread that panics leaves no other waiting for ever.

use crate::device;
use std::sync::atomic::Ordering::{Acquire, Release};
use warploom::{ErrorKind, Result, prelude::*};

/// Launches with a thread that panics, then with none.
fn ends_either_way(launch: fn(&Device, Grid, usize, &mut Span<u32>) -> Result<()>, blocks: usize, expected: u32) {
    let gpu = device();
    let outcome = |guilty| {
        let mut cells = gpu.zeros(2)?;
        launch(&gpu, Grid::blocks(blocks), guilty, &mut cells)?;
        Ok::<_, warploom::Error>(cells.to_vec()?[1])
    };
    let error = outcome(3).unwrap_err();
    assert!(error.kind() == ErrorKind::Panic && error.message().contains("thread (3, 0, 0): guilty"), "{error}");
    assert_eq!(outcome(usize::MAX).unwrap(), expected);
}

fn panic_in(guilty: usize) {
    assert!(thread::global_index().x != guilty, "guilty");
}

#[kernel(block = 64, arch = "sm_75")]
fn barriers_and_shuffles(guilty: usize, cells: &[Slot<u32>]) {
    block::sync();
    panic_in(guilty);
    let sum = warp::shuffle_xor(1, 1) + warp::sum(1u32);
    block::sync();
    cells[1].atomic().fetch_add(sum);
}

#[test]
fn at_barriers_and_shuffles() {
    ends_either_way(barriers_and_shuffles::launch, 2, 128 * 33);
}

#[inline(never)]
fn wait_for(flag: &Slot<u32>) {
    while flag.atomic().load() == 0 {
        std::hint::spin_loop();
    }
}

#[kernel(block = 32, arch = "sm_75")]
fn spin(guilty: usize, cells: &[Slot<u32>]) {
    panic_in(guilty);
    if thread::global_index().x == 3 {
        cells[0].atomic().store(1);
    }
    wait_for(&cells[0]);
    cells[1].atomic().fetch_add(1);
}

#[test]
fn in_a_spin_loop() {
    ends_either_way(spin::launch, 3, 96);
}

#[kernel(block = 32, arch = "sm_75")]
fn lock(guilty: usize, cells: &[Slot<u32>]) {
    while cells[0].atomic().compare_exchange(0, 1).is_err() {}
    fence(Acquire);
    panic_in(guilty);
    cells[1].update(|count| count + 1);
    fence(Release);
    cells[0].atomic().store(0);
}

#[test]
fn at_a_lock_that_it_held() {
    ends_either_way(lock::launch, 2, 64);
}

#[kernel(block = 64, arch = "sm_75")]
fn rounds(guilty: usize, cells: &[Slot<u32>]) {
    #[shared]
    let done: u32;
    let (t, mut round) = (thread::index().x, 0);
    if t == 0 {
        done.set(0);
    }
    block::sync();
    while done.get() == 0 {
        block::sync();
        round += 1;
        panic_in(guilty);
        if t == 3 {
            done.set(u32::from(round == 5));
        }
        block::sync();
    }
    cells[1].atomic().fetch_max(round);
}

#[test]
fn in_rounds_that_it_would_have_ended() {
    ends_either_way(rounds::launch, 1, 5);
}

#[kernel(block = 32, arch = "sm_75")]
fn wait_to_fail(guilty: usize, cells: &[Slot<u32>]) {
    let flag = &cells[0];
    panic_in(guilty);
    if thread::index().x == 0 && guilty == 3 {
        while flag.atomic().load() == 0 {}
        panic!("the flag rose");
    }
}

#[test]
fn in_a_loop_that_leads_only_to_another_panic() {
    ends_either_way(wait_to_fail::launch, 1, 0);
}

#[kernel(block = 64, arch = "sm_75")]
fn count_to_shared(guilty: usize, cells: &[Slot<u32>]) {
    #[shared]
    let count: u64;
    let t = thread::index().x;
    if t == 0 {
        count.set(u64::MAX);
    }
    block::sync();
    panic_in(guilty);
    if t == 3 {
        count.set(4);
    }
    block::sync();
    let hash = (0..count.get()).fold(1u32, |hash, _| hash.wrapping_mul(hash) + 1);
    cells[1].atomic().fetch_max(hash);
}

#[test]
fn in_a_loop_whose_count_it_would_have_given() {
    ends_either_way(count_to_shared::launch, 1, 677);
}
