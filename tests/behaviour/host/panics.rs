use warploom::ErrorKind::Panic;
use warploom::{Buffer, Device, Grid, Queue, Result};

use super::kernels::{PICK_LINE, add, mix, pick};
use super::{assert_fails, delay};

/// Queues a kernel that reads element `index` of three, and gives its output.
fn pick_on(gpu: &Device, queue: &impl Queue, index: usize) -> Result<Buffer<u32>> {
    let mut output = gpu.upload(&[0])?;
    pick::launch(queue, Grid::blocks(2), delay(gpu), index, &gpu.upload(&[10, 11, 12])?, &mut output)?;
    Ok(output)
}

#[test]
fn a_panic_is_reported_once_with_its_place() -> Result<()> {
    let gpu = Device::open()?;
    for index in [3, 70] {
        let output = pick_on(&gpu, &gpu, index)?;
        let (line, message) = (format!("kernels.rs:{PICK_LINE}"), format!("the len is 3 but the index is {index}"));
        assert_fails(output.to_vec(), Panic, &["`pick`", &line, "block (1, 0, 0)", "thread (5, 0, 0)", &message]);
        gpu.sync()?;
        assert_eq!(pick_on(&gpu, &gpu, 2)?.to_vec()?, [12]);
    }
    Ok(())
}

#[test]
fn every_kind_of_wait_reports_it() -> Result<()> {
    let gpu = Device::open()?;
    let (stream, mut pinned) = (gpu.stream()?, gpu.pinned::<u32>(1)?);
    let fail = || pick_on(&gpu, &stream, 9);
    let reported = |result| assert_fails(result, Panic, &["index is 9"]);
    reported(fail().and_then(|_| gpu.sync()));
    reported(fail().and_then(|_| stream.sync()));
    reported(fail()?.write(&[1]));
    reported(fail().and_then(|_| stream.record())?.sync());
    reported(stream.time(|| fail().map(drop)).map(drop));
    pinned.copy_from(&fail()?)?;
    reported(pinned.as_slice().map(drop));
    gpu.sync()
}

#[test]
fn calls_that_do_not_wait_for_it_succeed() -> Result<()> {
    let gpu = Device::open()?;
    let (failing, healthy) = (gpu.stream()?, gpu.stream()?);
    let mut earlier = failing.zeros::<u32>(1)?;
    let before = failing.record()?;
    let _output = pick_on(&gpu, &failing, 9)?;
    before.sync()?;
    assert_eq!(pick_on(&gpu, &healthy, 0)?.to_vec()?, [10]);
    assert_eq!(earlier.to_vec()?, [0]);
    healthy.sync()?;
    Device::open()?.sync()?;
    add::launch(&failing, Grid::cover(1), &mut earlier)?;
    assert_fails(failing.sync(), Panic, &["`pick`"]);
    Ok(())
}

#[test]
fn it_reaches_work_that_depends_on_it_through_dropped_streams() -> Result<()> {
    let gpu = Device::open()?;
    let mut spoiled = pick_on(&gpu, &gpu.stream()?, 9)?;
    for _ in 0..3 {
        let mut next = gpu.upload(&[0])?;
        mix::launch(&gpu.stream()?, Grid::cover(1), 0, 0, &spoiled, &mut next)?;
        spoiled = next;
    }
    gpu.stream()?.sync()?;
    assert_fails(spoiled.to_vec(), Panic, &["`pick`"]);
    gpu.sync()
}

#[test]
fn the_first_panic_of_each_stream_is_in_the_one_error() -> Result<()> {
    let gpu = Device::open()?;
    let stream = gpu.stream()?;
    pick_on(&gpu, &gpu, 7)?;
    pick_on(&gpu, &gpu, 8)?;
    pick_on(&gpu, &stream, 9)?;
    assert_fails(gpu.sync(), Panic, &["index is 7", "index is 9"]);
    gpu.sync()
}

#[test]
fn a_graph_reports_at_each_replay() -> Result<()> {
    let gpu = Device::open()?;
    let graph = gpu.capture(|graph| pick_on(&gpu, graph, 9).map(drop))?;
    gpu.sync()?;
    for stream in [gpu.default_stream(), &gpu.stream()?, gpu.default_stream()] {
        let before = stream.record()?;
        graph.replay(stream)?;
        before.sync()?;
        assert_fails(stream.sync(), Panic, &["`pick`", "index is 9"]);
    }
    gpu.sync()
}
