//! Streams and memory that another library owns.

use std::sync::{Arc, mpsc};

use warploom::ErrorKind::{InvalidInput, Panic, Unsupported};
use warploom::interop::ForeignSpan;
use warploom::interop::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use warploom::interop::cudarc::driver::{CudaContext, CudaGraph, CudaStream};
use warploom::{Device, Grid, Result};

use super::interop::gpu;
use super::kernels::{add, mix, pick};
use super::panics::pick_on;
use super::{assert_fails, delay};

/// Like a framework, it orders its memory by itself.
fn framework(gpu: &Device) -> Arc<CudaContext> {
    let context = CudaContext::new(gpu.properties().ordinal.unwrap()).unwrap();
    // SAFETY: each test uses a slice on one stream only.
    unsafe { context.disable_event_tracking() };
    context
}

/// Only this thread is held to a capture's rules, as other tests are running.
fn capture(stream: &Arc<CudaStream>, work: impl FnOnce() -> Result<()>) -> Result<CudaGraph> {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    let queued = work();
    let graph = stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    queued.map(|()| graph.unwrap().unwrap())
}

/// Another thread's wait for the whole GPU would ruin a capture, so such a test gets a process of its own.
fn is_alone(test: &str) -> bool {
    const ALONE: &str = "WARPLOOM_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        let output = command.args(["--exact", &format!("host::foreign::{test}")]).env(ALONE, "").output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && said.contains("1 passed"), "{said}");
    }
    std::env::var_os(ALONE).is_some()
}

#[test]
fn a_raw_span_is_ordered_by_the_stream_that_took_it() -> Result<()> {
    let gpu = Device::open()?;
    let (owner, input, memory) = (gpu.stream()?, gpu.upload(&[1, 2, 3])?, gpu.upload(&[1u32; 3])?);
    // SAFETY: the buffer outlives both spans, and is not used meanwhile.
    let take = || unsafe { owner.span_from_raw::<u32>(memory.address(), 3) };
    mix::launch(&owner, Grid::cover(3), delay(&gpu), 0, &input, &mut take()?)?;
    mix::launch(&gpu, Grid::cover(3), delay(&gpu), 0, &input, &mut take()?)?;
    assert_eq!(take()?.to_vec()?, [13, 17, 21]);
    for address in [0, memory.address() + 1] {
        // SAFETY: it is refused.
        assert_fails(unsafe { owner.span_from_raw::<u32>(address, 1) }, InvalidInput, &["not aligned"]);
    }
    Ok(())
}

#[test]
fn every_kind_of_raw_stream_keeps_program_order_across_threads() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let created = Box::leak(Box::new(framework(&gpu).new_stream().unwrap()));
    for handle in [0, 1, 2, created.cu_stream().expose_provenance()] {
        // SAFETY: these are the default streams, and one that is never destroyed.
        let stream = unsafe { gpu.stream_from_raw(handle as _) }?;
        assert_eq!(stream.to_raw()?.addr(), handle);
        let (input, mut output) = (gpu.upload(&[1])?, stream.zeros(1)?);
        for rounds in [delay(&gpu), 0] {
            let launch = || mix::launch(&stream, Grid::cover(1), rounds, rounds.min(1), &input, &mut output);
            std::thread::scope(|scope| scope.spawn(launch).join().unwrap())?;
        }
        assert_eq!(output.to_vec()?, [7]);
    }
    Ok(())
}

#[test]
fn a_borrow_on_the_per_thread_stream_ends_after_another_threads_work() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let (theirs, input) = (framework(&gpu).per_thread_stream(), gpu.upload(&[5])?);
    let (ours, mut output) = (gpu.stream_from_cudarc(theirs.clone())?, theirs.alloc_zeros::<u32>(1).unwrap());
    let (jobs, queue) = mpsc::channel::<(u64, mpsc::Sender<Result<()>>)>();
    std::thread::scope(|scope| {
        // It outlives the read below, since its end would wait for its stream.
        scope.spawn(|| {
            for (address, done) in queue {
                // SAFETY: the borrow below has this element, and leaves it to this thread.
                let output = unsafe { ours.span_from_raw(address, 1) };
                let launch = |mut output: ForeignSpan<u32>| {
                    mix::launch(&ours, Grid::cover(1), 5 * delay(&gpu), 0, &input, &mut output)
                };
                done.send(output.and_then(launch)).unwrap();
            }
        });
        ours.borrow_mut(&mut output, |output| {
            let (done, result) = mpsc::channel();
            jobs.send((output.address(), done)).unwrap();
            result.recv().unwrap()
        })?;
        let found = theirs.clone_dtoh(&output).unwrap();
        drop(jobs);
        assert_eq!(found, [5]);
        Ok(())
    })
}

#[test]
fn a_poll_returns_any_threads_panic_once() -> Result<()> {
    let gpu = Device::open()?;
    let _good = pick_on(&gpu, &gpu, 1)?;
    gpu.poll()?;
    let _spoiled = std::thread::scope(|scope| scope.spawn(|| pick_on(&gpu, &gpu, 9)).join().unwrap())?;
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(30);
    let polls = std::iter::repeat_with(|| gpu.poll()).take_while(|_| std::time::Instant::now() < deadline);
    assert_fails(polls.collect::<Result<()>>(), Panic, &["`pick`"]);
    gpu.poll()
}

#[test]
fn a_stream_can_be_met_while_its_owner_captures_it() -> Result<()> {
    let Some(gpu) = gpu()?.filter(|_| is_alone("a_stream_can_be_met_while_its_owner_captures_it")) else {
        return Ok(());
    };
    let theirs = framework(&gpu).new_stream().unwrap();
    let (input, mut output) = (theirs.clone_htod(&[5u32]).unwrap(), theirs.alloc_zeros::<u32>(1).unwrap());
    let mut own = gpu.zeros(1)?;
    gpu.sync()?;
    theirs.synchronize().unwrap();
    let graph = capture(&theirs, || {
        let ours = gpu.stream_from_cudarc(theirs.clone())?;
        // Enough for a checkpoint, with a kernel that is not yet loaded.
        for _ in 0..300 {
            gpu.poll()?;
            ours.borrow(&input, |input| {
                ours.borrow_mut(&mut output, |output| {
                    output.fill_on(&ours, 1)?;
                    mix::launch(&ours, Grid::cover(1), 0, 0, input, output)
                })
            })?;
        }
        // What the graph cannot have leaves the capture whole.
        let refused = |result, what| assert_fails(result, Unsupported, &["capturing", what]);
        refused(own.fill_on(&ours, 1), "`Buffer`");
        refused(ours.zeros::<u8>(1).map(drop), "allocations");
        refused(ours.sync(), "waits");
        refused(ours.borrow_mut(&mut output, |output| add::launch(&ours, Grid::cover(1), output)), "constant");
        assert_fails(ours.borrow_mut(&mut output, |output| output.fill(0)), InvalidInput, &["during a capture"]);
        assert_fails(gpu.default_stream().borrow(&input, |_| Ok(())), InvalidInput, &["captured"]);
        Ok(())
    })?;
    assert_eq!(theirs.clone_dtoh(&output).unwrap(), [0]);
    graph.launch().unwrap();
    assert_eq!(theirs.clone_dtoh(&output).unwrap(), [8]);
    gpu.sync()
}

#[test]
fn a_panic_in_another_librarys_graph_is_returned_after_each_replay() -> Result<()> {
    let Some(gpu) = gpu()?.filter(|_| is_alone("a_panic_in_another_librarys_graph_is_returned_after_each_replay"))
    else {
        return Ok(());
    };
    let theirs = framework(&gpu).new_stream().unwrap();
    let (ours, mut output) = (gpu.stream_from_cudarc(theirs.clone())?, theirs.alloc_zeros::<u32>(2).unwrap());
    // It is used before the capture, and freed during it.
    let own = pick_on(&gpu, &ours, 0)?;
    let graph = capture(&theirs, || {
        drop(own);
        ours.borrow_mut(&mut output, |both| {
            let (input, output) = both.split_at_mut(1);
            pick::launch(&ours, Grid::blocks(2), 0, 9, input, output)
        })
    })?;
    gpu.sync()?;
    for ask in [Device::poll, Device::sync] {
        graph.launch().unwrap();
        theirs.synchronize().unwrap();
        assert_fails(ask(&gpu), Panic, &["`pick`", "another library's graph"]);
        ask(&gpu)?;
    }
    drop((ours, gpu));
    Device::open()?.trim()?;
    graph.launch().unwrap();
    theirs.synchronize().expect("the graph outlives the device");
    Ok(())
}
