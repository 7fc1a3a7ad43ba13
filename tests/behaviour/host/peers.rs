//! Copies between devices.

use warploom::ErrorKind::Panic;
use warploom::{Device, Grid, Result};

use super::kernels::mix;
use super::panics::pick_on;
use super::{assert_fails, delay};

/// Two `Device`s on one card, or two simulators; each beside a simulator; and two cards, if there are.
fn pairs() -> Result<Vec<[Device; 2]>> {
    let mut pairs = vec![
        [Device::open()?, Device::open()?],
        [Device::open()?, Device::simulator()?],
        [Device::simulator()?, Device::open()?],
    ];
    if Device::cuda_count() > 1 {
        pairs.push([Device::cuda(0)?, Device::cuda(1)?]);
    }
    Ok(pairs)
}

#[test]
fn a_copy_between_devices_is_in_program_order_on_both() -> Result<()> {
    for [a, b] in pairs()? {
        let (mut here, mut there, ones) = (a.upload(&[1u32, 2, 3, 4])?, b.zeros::<u32>(4)?, b.upload(&[1; 4])?);
        let (zeros, stream, mut seen) = (a.zeros(4)?, b.stream()?, b.zeros(4)?);
        mix::launch(&a, Grid::cover(4), delay(&a), 0, &zeros, &mut here)?;
        mix::launch(&b, Grid::cover(4), 3 * delay(&b), 0, &there, &mut seen)?;
        there.copy_from_on(&stream, &here)?;
        here.fill(0)?;
        mix::launch(&b, Grid::cover(4), 0, 0, &ones, &mut there)?;
        here[1..].copy_from(&there[..3])?;
        drop(there);
        assert_eq!((here.to_vec()?, seen.to_vec()?), (vec![0, 10, 19, 28], vec![0; 4]));
    }
    Ok(())
}

#[test]
fn taint_follows_it_there_and_back() -> Result<()> {
    for [a, b] in pairs()? {
        let (spoiled, mut there, mut back) = (pick_on(&a, &a, 9)?, b.zeros(2)?, a.zeros(1)?);
        there[..1].copy_from(&spoiled)?;
        back.copy_from(&there[..1])?;
        for _ in 0..100 {
            there[..1].copy_from(&back)?;
            back.copy_from(&there[..1])?;
        }
        assert_eq!(back.to_vec().unwrap_err().message().matches("`pick`").count(), 1);
        assert_eq!(there[1..].to_vec()?, [0]);
        assert_fails(there.to_vec(), Panic, &["`pick`"]);
        // Each device has now returned it.
        there[..1].copy_from(&spoiled)?;
        there.to_vec()?;
    }
    Ok(())
}

#[test]
fn taint_passes_through_a_device_that_has_closed() -> Result<()> {
    let (a, c) = (Device::open()?, Device::open()?);
    let (spoiled, mut last) = (pick_on(&a, &a, 9)?, c.zeros(1)?);
    let mut between = Device::open()?.zeros(1)?;
    between.copy_from(&spoiled)?;
    last.copy_from(&between)?;
    drop(between);
    assert_fails(last.to_vec(), Panic, &["`pick`"]);
    assert_fails(a.sync(), Panic, &["`pick`"]);
    Ok(())
}

#[test]
fn taint_arrives_while_another_thread_closes_its_source() -> Result<()> {
    let (a, b) = (Device::open()?, Device::open()?);
    let (zeros, mut busy, mut there) = (a.zeros(1)?, a.zeros(1)?, b.zeros(1)?);
    // Loading a kernel, or connecting the devices, may wait for the GPU.
    there.copy_from(&pick_on(&a, &a, 0)?)?;
    mix::launch(&a, Grid::cover(1), 100 * delay(&a), 0, &zeros, &mut busy)?;
    let spoiled = pick_on(&a, &a, 9)?;
    there.copy_from(&spoiled)?;
    let closer = std::thread::spawn(move || drop((zeros, busy, spoiled, a)));
    // On a GPU, that thread is then waiting for the kernels.
    std::thread::sleep(std::time::Duration::from_millis(10));
    assert_fails(there.to_vec(), Panic, &["`pick`"]);
    closer.join().unwrap();
    Ok(())
}

#[test]
fn taint_stays_when_its_source_closes_with_a_copy_on_the_way_back() -> Result<()> {
    let (a, b) = (Device::open()?, Device::open()?);
    let (spoiled, mut there, mut back) = (pick_on(&a, &a, 9)?, b.zeros(1)?, a.zeros(1)?);
    there.copy_from(&spoiled)?;
    back.copy_from(&there)?;
    drop((spoiled, back, a));
    assert_fails(there.to_vec(), Panic, &["`pick`"]);
    Ok(())
}

#[test]
fn a_poll_of_the_destination_finds_it() -> Result<()> {
    let (a, b) = (Device::open()?, Device::open()?);
    let (spoiled, mut there) = (pick_on(&a, &a, 9)?, b.zeros(1)?);
    there.copy_from(&spoiled)?;
    assert_fails(a.sync(), Panic, &["`pick`"]);
    assert_fails(b.poll(), Panic, &["`pick`"]);
    Ok(())
}

#[test]
fn more_copies_than_a_stream_holds_need_no_wait() -> Result<()> {
    let (a, b) = (Device::open()?, Device::open()?);
    let (mut here, mut there) = (a.upload(&Vec::from_iter(0..2000))?, b.zeros::<u32>(2000)?);
    for i in 0..1999 {
        there[i..=i].copy_from(&here[i + 1..=i + 1])?;
        here[i..=i].copy_from(&there[i..=i])?;
    }
    assert_eq!(here[..1999].to_vec()?, Vec::from_iter(1..2000));
    Ok(())
}
