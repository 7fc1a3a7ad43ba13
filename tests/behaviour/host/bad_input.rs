use warploom::ErrorKind::{InvalidInput, NoDevice, OutOfMemory};
use warploom::{AddressMode, Device, Grid, Result, Sampler};

use super::assert_fails;
use super::kernels::{add, mix};

fn assert_works(gpu: &Device) -> Result<()> {
    let mut values = gpu.upload(&[1, 2])?;
    add::launch(gpu, Grid::cover(2), &mut values)?;
    assert_eq!(values.to_vec()?, [3, 4]);
    Ok(())
}

#[test]
fn a_missing_gpu_is_named() {
    assert_fails(Device::cuda(Device::cuda_count()), NoDevice, &["no GPU"]);
    assert_fails(Device::cuda(usize::MAX), NoDevice, &["no GPU 18446744073709551615"]);
}

#[test]
fn sizes_that_cannot_be_had_are_refused() -> Result<()> {
    let gpu = Device::open()?;
    assert_fails(gpu.zeros::<u64>(usize::MAX / 4), InvalidInput, &["overflows"]);
    assert_fails(gpu.pinned::<u64>(usize::MAX), InvalidInput, &["overflows"]);
    assert_fails(gpu.zeros::<u8>(usize::MAX), OutOfMemory, &["out of memory"]);
    assert_fails(gpu.pinned::<u8>(1 << 50), OutOfMemory, &["out of memory"]);
    let all = gpu.properties().memory;
    assert_fails(gpu.zeros::<u8>(all + 1), OutOfMemory, &["out of memory", &(all + 1).to_string()]);
    // Not more than there is, but some is always taken.
    assert_fails(gpu.zeros::<u8>(all), OutOfMemory, &["out of memory"]);
    assert_works(&gpu)
}

#[test]
fn grids_past_the_limits_are_refused_and_empty_ones_do_nothing() -> Result<()> {
    let gpu = Device::open()?;
    let mut values = gpu.zeros::<u32>(1)?;
    let mut launch = |grid| add::launch(&gpu, grid, &mut values);
    assert_fails(launch(Grid::blocks(1 << 31)), InvalidInput, &["`add`", "along x", "2147483647"]);
    assert_fails(launch(Grid::cover(usize::MAX)), InvalidInput, &["along x"]);
    assert_fails(launch(Grid::blocks([1, 65_536])), InvalidInput, &["65536 blocks along y", "65535"]);
    assert_fails(launch(Grid::cover([1, 1, 1 << 32])), InvalidInput, &["along z"]);
    assert_fails(launch(Grid::blocks(1).with_shared(4)), InvalidInput, &["with_shared"]);
    for empty in [Grid::cover(0), Grid::blocks([5, 0]), Grid::cover([usize::MAX, 1, 0])] {
        launch(empty)?;
    }
    assert_eq!(values.to_vec()?, [0]);
    assert_works(&gpu)
}

#[test]
fn what_belongs_to_another_device_is_refused() -> Result<()> {
    let (gpu, other) = (Device::open()?, Device::open()?);
    let (mut ours, mut theirs) = (gpu.zeros::<u32>(2)?, other.zeros::<u32>(2)?);
    let refused = |result| assert_fails(result, InvalidInput, &["another device"]);
    refused(mix::launch(&gpu, Grid::cover(2), 0, 0, &theirs, &mut ours));
    refused(add::launch(&gpu.stream()?, Grid::cover(0), &mut theirs[..0]));
    refused(ours.copy_from_on(&other, &theirs));
    refused(gpu.capture(|graph| ours.copy_from_on(graph, &theirs)).map(drop));
    refused(theirs.fill_on(&gpu, 1));
    refused(gpu.default_stream().wait(&other.default_stream().record()?));
    refused(gpu.capture(|graph| theirs.fill_on(graph, 1)).map(drop));
    refused(other.capture(|graph| theirs.fill_on(graph, 1))?.replay(&gpu));
    assert_eq!((ours.to_vec()?, theirs.to_vec()?), (vec![0; 2], vec![0; 2]));

    assert!(gpu != other && gpu == gpu.stream()?.device());
    add::launch(&gpu.clone(), Grid::cover(2), &mut ours)?;
    assert_eq!(ours.to_vec()?, [2; 2]);
    Ok(())
}

#[test]
fn copies_between_different_lengths_are_refused() -> Result<()> {
    let gpu = Device::open()?;
    let mut buffer = gpu.upload(&[1u8, 2, 3])?;
    assert_fails(buffer.write(&[0; 4]), InvalidInput, &["source has 4", "destination 3"]);
    assert_fails(buffer.read(&mut [0; 2]), InvalidInput, &["source has 3", "destination 2"]);
    assert_fails(buffer.copy_from(&gpu.zeros(2)?), InvalidInput, &["source has 2", "destination 3"]);
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn textures_that_make_no_sense_are_refused() -> Result<()> {
    let (gpu, plain) = (Device::open()?, Sampler::nearest());
    assert_fails(gpu.texture(&[0f32; 5], [2, 2], plain), InvalidInput, &["4 texels", "5 were given"]);
    assert_fails(gpu.texture(&[0f32; 0], [0, 2], plain), InvalidInput, &["[0, 2]"]);
    assert_fails(gpu.texture(&[0f32; 1], [usize::MAX; 3], plain), InvalidInput, &["limit"]);
    assert_fails(gpu.texture(&[0u32; 2], [2], Sampler::linear()), InvalidInput, &["cannot be filtered"]);
    assert_fails(gpu.texture(&[0f32; 2], [2], plain.address(AddressMode::Wrap)), InvalidInput, &["normalised"]);
    assert_fails(gpu.texture(&[0f32; 2], [2], plain)?.write(&[0.0]), InvalidInput, &["lengths differ"]);
    assert_eq!(gpu.memory()?.allocated, 0);
    Ok(())
}
