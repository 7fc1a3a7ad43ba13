use warploom::{Device, Grid, Result};

use super::delay;
use super::kernels::{FACTOR, add, multiply};

#[test]
fn a_write_reaches_every_kernel_of_one_device() -> Result<()> {
    let (gpu, other) = (Device::open()?, Device::open()?);
    let (mut ours, mut theirs) = (gpu.upload(&[1])?, other.upload(&[1])?);
    // One kernel is loaded before the write and one after.
    multiply::launch(&gpu, Grid::cover(1), 0, &mut ours)?;
    FACTOR.write(&gpu.stream()?, &10)?;
    multiply::launch(&gpu, Grid::cover(1), 0, &mut ours)?;
    add::launch(&gpu, Grid::cover(1), &mut ours)?;
    multiply::launch(&other, Grid::cover(1), 0, &mut theirs)?;
    assert_eq!((ours.to_vec()?, theirs.to_vec()?), (vec![30], vec![2]));
    Ok(())
}

#[test]
fn each_launch_sees_the_value_of_its_time_on_any_stream() -> Result<()> {
    let gpu = Device::open()?;
    let streams = [gpu.stream()?, gpu.stream()?, gpu.stream()?];
    let mut values = gpu.upload(&[1; 12])?;
    for (i, value) in values.chunks_mut(1).enumerate() {
        if i % 2 == 0 {
            FACTOR.write(&streams[i % 3], &(i as u32))?;
        }
        // Each slow launch is followed by quick ones that would overtake it.
        multiply::launch(&streams[(i + 1) % 3], Grid::cover(1), if i % 3 == 1 { delay(&gpu) } else { 0 }, value)?;
    }
    assert_eq!(values.to_vec()?, [0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10]);
    Ok(())
}
