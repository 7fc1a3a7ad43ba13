//! The simulator's reports name the parameter or shared variable, and the element.

use crate::marks::assert_told;
use warploom::simulator::FaultKind::{DataRace, OutOfBounds, UninitialisedRead};
use warploom::{GpuSlots, Result, prelude::*};

#[derive(Clone, Copy, Param)]
struct Bodies<'a> {
    force: &'a [Slot<[f32; 3]>],
    grids: [&'a [Slot<u16>]; 2],
}

#[kernel(block = 2, variants = false)]
fn faults(case: u32, bodies: Bodies, task: impl Fn()) {
    #[shared]
    let tile: [[u32; 8]; 4];
    #[shared(max = 64)]
    let pairs: [[u64; 2]];

    match case {
        0 => bodies.force[57].set([1.0; 3]),
        1 => bodies.grids[1][3].set(1),
        2 => tile[2][5].set(1),
        3 => bodies.grids[0][thread::index().x].set(pairs[3][1].get() as u16),
        _ => task(),
    }
}

#[test]
fn fields_elements_captures_and_shared_variables_have_their_names() -> Result<()> {
    let gpu = Device::simulator()?;
    let (mut force, mut cells, mut counts) = (gpu.zeros(100)?, gpu.zeros(20)?, gpu.zeros::<u32>(9)?);
    for (case, kind, name) in [
        (0, DataRace, "`bodies.force[57]`"),
        (1, DataRace, "`bodies.grids[1][3]`"),
        (2, DataRace, "`tile[2][5]`"),
        (3, UninitialisedRead, "`pairs[3][1]`"),
        (4, DataRace, "`totals[6]`"),
    ] {
        let (grids, totals) = (cells.split_at_mut(10).into(), GpuSlots::new(&mut counts));
        let bodies = BodiesArgs { force: &mut force, grids };
        faults::launch(&gpu, Grid::blocks(1).with_shared(4), case, bodies, move || totals[6].set(1))?;
        assert_told(gpu.sync(), kind, &[name]);
    }
    Ok(())
}

#[kernel(block = 1, variants = false)]
unsafe fn peek(index: isize, part: &[u32], out: &[Slot<u32>]) {
    // SAFETY: none outside the span; the simulator stops the read before it happens.
    out[0].set(unsafe { *part.as_ptr().wrapping_offset(index) });
}

#[test]
fn an_unsafe_access_is_held_to_its_span() -> Result<()> {
    let gpu = Device::simulator()?;
    let (buffer, mut out) = (gpu.upload(&Vec::from_iter(0..100))?, gpu.zeros(1)?);
    // SAFETY: as in the kernel.
    let mut read = |index| unsafe {
        peek::launch(&gpu, Grid::blocks(1), index, &buffer[10..20], &mut out).and_then(|()| out.to_vec())
    };
    assert_eq!(read(9)?, [19]);
    assert_told(read(10), OutOfBounds, &["`part[10]`", "40-byte span"]);
    assert_told(read(-1), OutOfBounds, &["`part[-1]`"]);

    let mut options = warploom::simulator::Options::default();
    options.checks = false;
    let gpu = Device::simulator_with(options)?;
    let (buffer, mut out) = (gpu.upload(&Vec::from_iter(0..100))?, gpu.zeros(1)?);
    // SAFETY: the element is within the buffer.
    unsafe { peek::launch(&gpu, Grid::blocks(1), 10, &buffer[10..20], &mut out) }?;
    assert_eq!(out.to_vec()?, [20]);
    Ok(())
}
