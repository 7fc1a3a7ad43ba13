//! Blocks that hand data to each other through atomics. With fences they are right on either device and get no report;
//! without, the simulator finds the race.

use crate::device;
use warploom::simulator::{FaultKind, Options};
use warploom::{Ordering, Result, prelude::*};

const BLOCK: usize = 64;
const LEN: usize = 100 * BLOCK;

fn check(expected: &[u32], run: impl Fn(&Device, bool, &Span<u32>) -> Result<Vec<u32>>) -> Result<()> {
    let on = |gpu: Device, fenced| run(&gpu, fenced, &gpu.upload(&Vec::from_iter(0..LEN as u32))?);
    assert_eq!(on(device(), true)?, expected);
    let error = on(Device::simulator_with(Options::default())?, false).unwrap_err();
    assert_eq!(error.fault().map(|fault| fault.kind), Some(FaultKind::DataRace), "{error}");
    Ok(())
}

fn fence_if(fenced: bool, ordering: Ordering) {
    if fenced {
        fence(ordering);
    }
}

#[kernel(block = BLOCK)]
fn last_block_sums(fenced: bool, input: &[u32], partial: &[Slot<u32>], result: &[Slot<u32>]) {
    let (t, sum) = (thread::index().x, block::sum(input[thread::global_index().x]));
    let mut last = false;
    if t == 0 {
        partial[block::index().x].set(sum);
        fence_if(fenced, Ordering::Release);
        last = result[0].atomic().fetch_add(1) as usize == grid::size().x - 1;
        fence_if(fenced, Ordering::Acquire);
    }
    if block::sync_any(last) {
        let total = block::sum(partial.iter().skip(t).step_by(BLOCK).map(Slot::get).sum::<u32>());
        if t == 0 {
            result[0].set(total);
        }
    }
}

#[test]
fn the_last_block_sums_what_the_others_left() -> Result<()> {
    check(&[(0..LEN as u32).sum()], |gpu, fenced, input| {
        let (mut partial, mut result) = (gpu.zeros(LEN / BLOCK)?, gpu.zeros(1)?);
        last_block_sums::launch(gpu, Grid::cover(LEN), fenced, input, &mut partial, &mut result)?;
        result.to_vec()
    })
}

#[kernel(block = BLOCK)]
fn locked_sum(fenced: bool, input: &[u32], state: &[Slot<u32>]) {
    let (lock, sum, value) = (state[0].atomic(), &state[1], input[thread::global_index().x]);
    if value.is_multiple_of(10) {
        while lock.compare_exchange(0, 1).is_err() {}
        fence_if(fenced, Ordering::Acquire);
        sum.update(|sum| sum + value);
        fence_if(fenced, Ordering::Release);
        lock.store(0);
    }
}

#[test]
fn lanes_of_one_warp_take_turns_at_a_lock() -> Result<()> {
    check(&[0, (0..LEN as u32).step_by(10).sum()], |gpu, fenced, input| {
        let mut state = gpu.zeros(2)?;
        locked_sum::launch(gpu, Grid::cover(LEN), fenced, input, &mut state)?;
        state.to_vec()
    })
}

/// A scan in one pass. `ready[0]` assigns the tiles in order, so that a tile's predecessor has always started.
#[kernel(block = BLOCK)]
fn chained_scan(fenced: bool, input: &[u32], ready: &[Slot<u32>], output: &[Slot<u32>]) {
    let t = thread::index().x;
    let tile = block::sum(if t == 0 { ready[0].atomic().fetch_add(1) } else { 0 }) as usize;
    let within = block::inclusive_scan(input[tile * BLOCK + t], |a, b| a + b);
    if t == 0 && tile > 0 {
        while ready[tile].atomic().load() == 0 {}
        fence_if(fenced, Ordering::Acquire);
    }
    block::sync();
    let before = if tile > 0 { output[tile * BLOCK - 1].get() } else { 0 };
    output[tile * BLOCK + t].set(before + within);
    block::sync();
    if t == 0 {
        fence_if(fenced, Ordering::Release);
        ready[tile + 1].atomic().store(1);
    }
}

#[test]
fn each_tile_of_a_scan_waits_for_the_one_before() -> Result<()> {
    check(&Vec::from_iter((0..LEN as u32).map(|i| i * (i + 1) / 2)), |gpu, fenced, input| {
        let (mut ready, mut output) = (gpu.zeros(LEN / BLOCK + 1)?, gpu.zeros(LEN)?);
        chained_scan::launch(gpu, Grid::cover(LEN), fenced, input, &mut ready, &mut output)?;
        output.to_vec()
    })
}
