use std::fmt::Debug;
use std::ops::Bound;

use warploom::{Buffer, Device, Grid, Pinned, Pod, Result, Span, Stream};

use super::delay;
use super::kernels::mix;

#[test]
fn handles_cross_threads() {
    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Device, Stream, Buffer<f32>, Pinned<f32>, warploom::Graph, warploom::Event, warploom::Error)>();
    shareable::<warploom::Texture<f32, 2>>();
}

#[test]
fn spans_slice_as_slices_do() -> Result<()> {
    let host: Vec<u16> = (0..10).collect();
    let buffer = Device::open()?.upload(&host)?;
    assert_eq!(buffer.address() % 256, 0);
    assert_eq!(buffer[2..5].to_vec()?, host[2..5]);
    assert_eq!(buffer[2..=5].to_vec()?, host[2..=5]);
    assert_eq!(buffer[..3].to_vec()?, host[..3]);
    assert_eq!(buffer[..=3].to_vec()?, host[..=3]);
    assert_eq!(buffer[..][7..][1..].to_vec()?, host[8..]);
    assert_eq!(buffer[(Bound::Excluded(6), Bound::Unbounded)].to_vec()?, host[7..]);
    assert!(buffer[10..].is_empty() && buffer.get(..11).is_none() && buffer.get(11..).is_none());
    assert_eq!(buffer.split_at(4).1.to_vec()?, host[4..]);
    let chunks: Vec<_> = buffer.chunks(4).map(Span::to_vec).collect::<Result<_>>()?;
    assert_eq!(chunks, host.chunks(4).collect::<Vec<_>>());
    Ok(())
}

#[test]
#[should_panic(expected = "out of range for slice of length 3")]
fn a_range_out_of_bounds_panics() {
    let _ = &Device::open().unwrap().zeros::<u8>(3).unwrap()[1..4];
}

#[test]
fn fills_of_every_width_touch_only_their_range() -> Result<()> {
    fn check<T: Pod + PartialEq + Debug>(gpu: &Device, value: T) -> Result<()> {
        for range in [0..0, 1..2, 1..38, 0..40] {
            let (mut buffer, mut expected) = (gpu.zeros::<T>(40)?, vec![T::zeroed(); 40]);
            let (mut replayed, mut pinned) = (gpu.zeros::<T>(40)?, gpu.pinned::<T>(40)?);
            buffer[range.clone()].fill(value)?;
            let graph = gpu.capture(|graph| {
                replayed[range.clone()].fill_on(graph, value)?;
                pinned[range.clone()].fill_on(graph, value)
            })?;
            graph.replay(gpu)?;
            expected[range].fill(value);
            for filled in [&*buffer, &replayed, &pinned] {
                assert_eq!(filled.to_vec()?, expected);
            }
        }
        Ok(())
    }
    let gpu = Device::open()?;
    check(&gpu, 7u8)?;
    check(&gpu, 0x0102u16)?;
    check(&gpu, [1u8, 2, 1])?;
    check(&gpu, [1u8, 2, 1, 2, 1, 2])?;
    check(&gpu, 1.5f32)?;
    check(&gpu, -1i64)?;
    check(&gpu, 0.1f64)?;
    check(&gpu, [9u32, 9, 9])?;
    check(&gpu, [1u128, 2, 3])
}

#[test]
fn empty_buffers_and_zero_sized_elements_work() -> Result<()> {
    let gpu = Device::open()?;
    let (input, mut output) = (gpu.upload::<u32>(&[])?, gpu.zeros::<u32>(0)?);
    mix::launch(&gpu, Grid::blocks(1), 0, 0, &input, &mut output)?;
    output.copy_from(&input)?;
    gpu.sync()?;
    assert_eq!(output.to_vec()?, [0u32; 0]);
    assert_eq!(gpu.pinned::<u32>(0)?.as_mut_slice()?, [0u32; 0]);
    let mut units = gpu.upload(&[(); 5])?;
    units[1..].fill(())?;
    assert_eq!(units[2..].to_vec()?.len(), 3);
    Ok(())
}

#[test]
fn recycled_memory_comes_back_zeroed_and_is_counted() -> Result<()> {
    let gpu = Device::open()?;
    for _ in 0..4 {
        let mut buffer = gpu.zeros::<u32>(1000)?;
        assert_eq!(buffer.to_vec()?, [0; 1000]);
        assert_eq!(gpu.memory()?.allocated, 4000);
        buffer.fill(u32::MAX)?;
    }
    gpu.trim()?;
    assert_eq!(gpu.memory()?.allocated, 0);
    Ok(())
}

#[test]
fn the_host_waits_before_it_overwrites_an_input() -> Result<()> {
    let gpu = Device::open()?;
    let (mut input, mut output) = (gpu.upload(&[5; 4])?, gpu.zeros(4)?);
    mix::launch(&gpu.stream()?, Grid::cover(4), delay(&gpu), 0, &input, &mut output)?;
    input.write(&[9; 4])?;
    assert_eq!((output.to_vec()?, input.to_vec()?), (vec![5; 4], vec![9; 4]));
    Ok(())
}

#[test]
fn pinned_memory_is_ordered_like_a_buffer() -> Result<()> {
    let gpu = Device::open()?;
    let (stream, mut pinned, mut buffer) = (gpu.stream()?, gpu.pinned::<u32>(4)?, gpu.zeros::<u32>(4)?);
    let ones = gpu.upload(&[1; 4])?;
    assert_eq!(pinned.as_slice()?, [0; 4]);
    pinned.as_mut_slice()?.copy_from_slice(&[1, 2, 3, 4]);

    // The copy is held up behind the kernel, and must still see the old contents.
    mix::launch(&stream, Grid::cover(4), delay(&gpu), 0, &ones, &mut buffer)?;
    buffer.copy_from_on(&stream, &pinned)?;
    pinned.as_mut_slice()?.fill(50);
    mix::launch(&gpu, Grid::cover(4), delay(&gpu), 0, &ones, &mut buffer)?;
    pinned[2..].copy_from_on(&stream, &buffer[2..])?;
    assert_eq!(pinned.as_slice()?, [50, 50, 10, 13]);

    mix::launch(&gpu, Grid::cover(4), delay(&gpu), 0, &ones, &mut pinned)?;
    assert_eq!(pinned.as_slice()?, [151, 151, 31, 40]);
    Ok(())
}

#[test]
fn a_buffer_outlives_its_device_and_stream() -> Result<()> {
    let output = {
        let gpu = Device::open()?;
        let mut output = gpu.zeros(2)?;
        mix::launch(&gpu.stream()?, Grid::cover(2), delay(&gpu), 1, &gpu.upload(&[4, 5])?, &mut output)?;
        output
    };
    assert_eq!(output.to_vec()?, [5, 6]);
    Ok(())
}
