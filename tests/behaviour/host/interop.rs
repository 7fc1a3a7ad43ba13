use warploom::ErrorKind::{InvalidInput, Panic, Unsupported};
use warploom::interop::cudarc::driver::CudaContext;
use warploom::{Device, Grid, Result};

use super::kernels::{add, mix};
use super::panics::pick_on;
use super::{assert_fails, delay};

/// A GPU, or `None` after checking that the simulator refuses.
pub(super) fn gpu() -> Result<Option<Device>> {
    let gpu = Device::open()?;
    if gpu.is_simulator() {
        assert_fails(gpu.default_stream().to_cudarc(), Unsupported, &["needs a GPU"]);
        assert_fails(gpu.default_stream().lend(&gpu.zeros::<u8>(1)?), Unsupported, &["needs a GPU"]);
        return Ok(None);
    }
    Ok(Some(gpu))
}

#[test]
fn cudarc_works_on_our_memory_in_program_order() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let (stream, input) = (gpu.stream()?, gpu.upload(&[5; 4])?);
    let ours = stream.to_cudarc()?;
    // This context records no events.
    let plain = CudaContext::new(gpu.properties().ordinal.unwrap()).unwrap();
    for theirs in
        [ours.clone(), ours.context().new_stream().unwrap(), plain.default_stream(), plain.per_thread_stream()]
    {
        let (mut first, mut second) = (gpu.zeros::<u32>(4)?, gpu.zeros::<u32>(4)?);
        mix::launch(&gpu, Grid::cover(4), delay(&gpu), 0, &input, &mut first)?;
        theirs.memcpy_dtod(&stream.lend(&first[..2])?, &mut stream.lend_mut(&mut second[2..])?).unwrap();
        first.fill(0)?;
        add::launch(&gpu, Grid::cover(4), &mut second)?;
        assert_eq!(second.to_vec()?, [2, 2, 7, 7]);
    }
    Ok(())
}

#[test]
fn taint_passes_through_cudarc_s_work() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let (stream, spoiled, mut copy) = (gpu.stream()?, pick_on(&gpu, &gpu, 9)?, gpu.zeros::<u32>(1)?);
    stream.to_cudarc()?.memcpy_dtod(&stream.lend(&spoiled)?, &mut stream.lend_mut(&mut copy)?).unwrap();
    assert_fails(std::thread::spawn(move || copy.to_vec()).join().unwrap(), Panic, &["`pick`"]);
    Ok(())
}

#[test]
fn views_of_loans_are_ordered_too() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let (stream, input) = (gpu.stream()?, gpu.upload(&[5; 4])?);
    let (mut first, mut second) = (gpu.zeros::<u32>(4)?, gpu.zeros::<u32>(4)?);
    mix::launch(&gpu, Grid::cover(4), delay(&gpu), 0, &input, &mut first)?;
    let (from, mut to) = (stream.lend(&first)?, stream.lend_mut(&mut second[1..])?);
    let theirs = CudaContext::new(gpu.properties().ordinal.unwrap()).unwrap().default_stream();
    theirs.memcpy_dtod(&from.view().slice(..2), &mut to.view_mut().slice_mut(1..)).unwrap();
    drop((from, to));
    first.fill(0)?;
    add::launch(&gpu, Grid::cover(4), &mut second)?;
    assert_eq!(second.to_vec()?, [2, 2, 7, 7]);
    Ok(())
}

#[test]
fn our_kernels_work_on_cudarc_memory_in_program_order() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let context = CudaContext::new(gpu.properties().ordinal.unwrap()).unwrap();
    let defaults = [context.default_stream(), context.per_thread_stream()];
    for (theirs, is_shared) in defaults.iter().flat_map(|theirs| [(theirs, false), (theirs, true)]) {
        let stream = if is_shared { gpu.stream_from_cudarc(theirs.clone())? } else { gpu.stream()? };
        let (input, mut output) = (theirs.clone_htod(&[1u32, 2, 3]).unwrap(), theirs.alloc_zeros::<u32>(3).unwrap());
        stream.borrow(&input, |input| {
            assert_fails(gpu.capture(|graph| gpu.zeros(3)?.copy_from_on(graph, input)), InvalidInput, &["borrowed"]);
            stream.borrow_mut(&mut output, |output| mix::launch(&gpu, Grid::cover(3), delay(&gpu), 0, input, output))
        })?;
        assert_eq!(theirs.clone_dtoh(&output).unwrap(), [1, 2, 3]);

        let (adopted, mut sum) = (stream.adopt(output)?, gpu.zeros(3)?);
        mix::launch(&gpu, Grid::cover(3), delay(&gpu), 10, &adopted, &mut sum)?;
        drop(adopted);
        let _takes_its_place = theirs.alloc_zeros::<u32>(3).unwrap();
        assert_eq!(sum.to_vec()?, [11, 12, 13]);
    }
    Ok(())
}

#[test]
fn an_empty_slice_of_cudarcs_is_aligned_like_any_buffer() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let stream = gpu.default_stream();
    let empty = stream.adopt(stream.to_cudarc()?.null::<f32>().unwrap())?;
    assert!(empty.address() != 0 && empty.address().is_multiple_of(256));
    Ok(())
}

#[test]
fn a_loan_keeps_graphs_and_the_host_away() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let (mut buffer, mut pinned) = (gpu.zeros::<u32>(1)?, gpu.pinned::<u32>(1)?);
    let graph = gpu.capture(|graph| buffer.fill_on(graph, 1))?;
    let loan = gpu.default_stream().lend(&buffer)?;
    assert_fails(graph.replay(&gpu), InvalidInput, &["lent"]);
    drop(loan);
    graph.replay(&gpu)?;
    assert_eq!(buffer.to_vec()?, [1]);

    let loan = gpu.default_stream().lend(&pinned)?;
    assert_fails(pinned.as_slice(), InvalidInput, &["lent"]);
    drop(loan);
    assert_eq!(pinned.as_mut_slice()?, [0]);
    Ok(())
}

#[test]
fn graphs_build_while_another_library_synchronises_the_context() -> Result<()> {
    let Some(gpu) = gpu()? else { return Ok(()) };
    let (theirs, mut value) = (gpu.default_stream().to_cudarc()?, gpu.zeros::<u32>(1)?);
    std::thread::scope(|scope| {
        let builder = scope.spawn(|| {
            (0..100).try_for_each(|_| {
                gpu.capture(|graph| (0..20).try_for_each(|_| add::launch(graph, Grid::cover(1), &mut value)))?
                    .replay(&gpu)
            })
        });
        while !builder.is_finished() {
            theirs.context().synchronize().unwrap();
            // The driver's lock is not fair, so an unbroken loop can starve every other thread.
            std::thread::sleep(std::time::Duration::from_micros(50));
        }
        builder.join().unwrap()
    })?;
    assert_eq!(value.to_vec()?, [4000]);
    Ok(())
}
