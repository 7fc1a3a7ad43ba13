//! A million launches and allocations, after which the host and the device must hold no more memory than before.

use std::alloc::{GlobalAlloc, Layout, System};
use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use warploom::prelude::*;

/// What each measure may grow by. One leaked byte per round would pass the first, and a few would pass the others.
const HEAP_SLACK: i64 = 64 << 10;
const PROCESS_SLACK: i64 = 4 << 20;
const DEVICE_SLACK: i64 = 4 << 20;

static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);
static HEAP_CALLS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        HEAP_CALLS.fetch_add(1, Relaxed);
        // SAFETY: the caller meets the same requirements.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller meets the same requirements.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[kernel(block = 32)]
fn count(scratch: &[u32], total: &[Slot<u32>]) {
    if thread::linear_index() == 0 {
        total[0].set(total[0].get() + scratch[0] + 1);
    }
}

/// One allocation and one launch per round, and now and then everything else that holds a resource.
fn churn(gpu: &Device, rounds: usize) -> warploom::Result<()> {
    let (mut stream, mut total) = (gpu.stream()?, gpu.zeros::<u32>(1)?);
    for round in 0..rounds {
        let scratch = if round % 16 == 0 { gpu.zeros(1)? } else { stream.zeros(1 + round % 1000)? };
        if round % 1000 != 0 {
            count::launch(&stream, Grid::blocks(1), &scratch, &mut total)?;
            continue;
        }
        stream = gpu.stream()?;
        let graph = gpu.capture(|graph| count::launch(graph, Grid::blocks(1), &scratch, &mut total))?;
        stream.time(|| graph.replay(&stream))?;
        gpu.pinned(1)?.copy_from(&gpu.upload(&[round])?)?;
        gpu.texture(&[0f32; 4], [2, 2], warploom::Sampler::nearest())?;
    }
    assert_eq!(total.to_vec()?, [rounds as u32]);
    Ok(())
}

/// Bytes taken: on Rust's heap, by the whole process (which includes the driver), and on the device.
fn taken(gpu: &Device) -> Result<[i64; 3], Box<dyn Error>> {
    gpu.sync()?;
    gpu.trim()?;
    let memory = gpu.memory()?;
    assert_eq!(memory.allocated, 0);
    let heap = HEAP_BYTES.load(Relaxed);
    let status = std::fs::read_to_string("/proc/self/status")?;
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
    let resident: i64 = resident.ok_or("/proc/self/status has no VmRSS")?.parse()?;
    Ok([heap as i64, resident * 1024, (gpu.properties().memory - memory.free) as i64])
}

/// How often the heap is used by a thousand launches, each with other sizes than the last.
fn heap_calls_of_launches(gpu: &Device) -> warploom::Result<usize> {
    let (scratch, mut total) = (gpu.zeros::<u32>(1000)?, gpu.zeros::<u32>(1)?);
    let mut launch =
        |times| (0..times).try_for_each(|i| count::launch(gpu, Grid::blocks(1), &scratch[i..], &mut total));
    launch(100)?;
    let before = HEAP_CALLS.load(Relaxed);
    launch(1000)?;
    Ok(HEAP_CALLS.load(Relaxed) - before)
}

fn main() -> Result<(), Box<dyn Error>> {
    let gpu = Device::open()?;
    let rounds = 1_000_000;
    // Lets the driver's queues and our tables reach their working size.
    churn(&gpu, rounds / 20)?;
    let before = taken(&gpu)?;
    churn(&gpu, rounds)?;
    let after = taken(&gpu)?;

    println!("After {rounds} launches and allocations on {gpu}:");
    let mut leaks = Vec::new();
    let measures = [("heap", HEAP_SLACK), ("process", PROCESS_SLACK), ("device", DEVICE_SLACK)];
    for (i, (name, slack)) in measures.into_iter().enumerate() {
        println!("{name:>8} memory changed by {:+} bytes", after[i] - before[i]);
        leaks.extend((after[i] - before[i] > slack).then_some(name));
    }
    if !gpu.is_simulator() {
        assert_eq!(heap_calls_of_launches(&gpu)?, 0, "a launch must not use the heap");
        println!("A launch takes nothing from the heap.");
    }
    if leaks.is_empty() { Ok(()) } else { Err(format!("memory leaks: {}", leaks.join(", ")).into()) }
}
