//! Spans that a closure has captured.

use super::assert_proved;
use crate::{assert_fails, device};
use warploom::{ErrorKind, GpuSlice, GpuSlots, Result, prelude::*};

#[kernel(block = 32, max_local = 0)]
fn tabulate(before: u8, f: impl Fn(usize) -> u32, mut out: Output<u32>) {
    out.iter_mut().for_each(|(i, out)| *out = f(i) + u32::from(before));
}

#[kernel(block = 32)]
fn repeat<F: Fn(usize)>(times: usize, f: F) {
    grid::stride(times).for_each(f);
}

#[test]
fn they_arrive_from_any_depth_of_a_closure_and_are_proved() -> Result<()> {
    let gpu = device();
    let (bytes, pairs) = (gpu.upload(&[9u8, 1, 2, 3])?, gpu.upload(&[(true, 10u64), (false, 20), (true, 30)])?);
    let (both, pairs) = ([GpuSlice::new(&bytes[1..]), GpuSlice::new(&bytes[..3])], (7u16, GpuSlice::new(&pairs)));
    let inner = move |i: usize| if pairs.1[i].0 { pairs.1[i].1 as u32 } else { pairs.0.into() };
    let (f, mut out) = (move |i: usize| inner(i) + 100 * u32::from(both[0][i] * both[1][i]), gpu.zeros(3)?);
    tabulate::launch(&gpu, Grid::cover(3), 1, f, &mut out)?;
    assert_eq!(out.to_vec()?, [911, 208, 631]);
    assert_proved(|| tabulate::launch(&gpu, Grid::cover(3), 1, f, &mut out));
    tabulate::launch(&gpu, Grid::cover(4), 1, f, &mut gpu.zeros(4)?)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "the len is 3 but the index is 3");
    Ok(())
}

#[test]
fn they_are_ordered_tainted_and_kept_alive_like_parameters() -> Result<()> {
    let gpu = device();
    let (first, second, mut out) = (gpu.stream()?, gpu.stream()?, gpu.zeros(1000)?);
    let mut table = gpu.zeros::<u32>(1000)?;
    let write = |table: &mut Span<u32>, times| {
        let slots = GpuSlots::new(table);
        repeat::launch(&first, Grid::blocks(1), times, move |i| slots[i].set(i as u32))
    };
    let read = |queue: &dyn warploom::Queue, table: &Span<u32>, out: &mut Span<u32>| {
        let table = GpuSlice::new(table);
        tabulate::launch(&queue, Grid::blocks(1), 0, move |i| table[999 - i], out)
    };
    write(&mut table, 1000)?;
    read(&second, &table, &mut out)?;
    assert!(out.to_vec()?.into_iter().eq((0..1000).rev()));

    write(&mut table, 1001)?;
    read(&second, &table, &mut out)?;
    assert_fails(out.to_vec(), ErrorKind::Panic, "the index is 1000");

    table.fill(5)?;
    let graph = gpu.capture(|graph| read(graph, &table, &mut out))?;
    drop(table);
    let _reuses_freed_memory = gpu.zeros::<u32>(1000)?;
    graph.replay(&gpu)?;
    assert_eq!(out.to_vec()?, [5; 1000]);

    assert_fails(read(&gpu, &device().zeros(1000)?, &mut out), ErrorKind::InvalidInput, "another device");
    Ok(())
}

#[test]
#[should_panic(expected = "only a kernel can access a `GpuSlice`")]
fn the_host_cannot_read_one() {
    let buffer = device().zeros::<u32>(1).unwrap();
    assert_eq!(GpuSlice::new(&buffer).len(), 1);
    _ = GpuSlice::new(&buffer)[0];
}
