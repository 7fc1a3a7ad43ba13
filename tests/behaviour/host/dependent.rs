//! Kernels that may start before the one before them has ended.

use crate::device;
use warploom::{Result, clock, prelude::*};

/// It reads before it asks to wait, and a late block writes long after it has let the next kernel start.
#[kernel(block = 32)]
fn rotate(from: &[u32], mut to: Output<u32>) {
    grid::launch_dependents();
    let value = from[(thread::global_index().x + 32) % from.len()];
    grid::wait_for_dependency();
    if block::index().x == 0 {
        clock::sleep(20_000);
    }
    if let Some(to) = to.get_mut() {
        *to = value + 1;
    }
}

/// It never asks to wait, but the kernel after it relies on that.
#[kernel(block = 32)]
fn idle(waits: bool) {
    grid::launch_dependents();
    if waits {
        grid::wait_for_dependency();
    }
}

#[test]
fn they_see_all_that_earlier_kernels_wrote() -> Result<()> {
    let gpu = device();
    let (mut from, mut to) = (gpu.zeros(128)?, gpu.zeros(128)?);
    for round in 0..40 {
        rotate::launch(&gpu, Grid::cover(128), &from, &mut to)?;
        idle::launch(&gpu, Grid::blocks(round % 2), false)?;
        std::mem::swap(&mut from, &mut to);
    }
    assert_eq!(from.to_vec()?, [40; 128]);
    Ok(())
}

#[test]
fn no_load_can_move_above_the_wait() {
    let ptx = rotate::ptx("sm_90").unwrap();
    assert!(ptx.find("griddepcontrol.wait").unwrap() < ptx.find("ld.global").unwrap(), "{ptx}");
    assert!(!ptx.contains(".nc."), "{ptx}");
}

#[kernel(block = 32)]
fn prepares(table: [u32; 40], mut to: Output<u32>) {
    #[shared]
    let staged: [u32; 32];

    staged[warp::lane()].set(table[warp::lane()] + table[39]);
    block::sync();
    grid::wait_for_dependency();
    if let Some(to) = to.get_mut() {
        *to = staged[31 - warp::lane()].get();
    }
}

#[test]
fn parameters_and_shared_memory_need_no_wait() -> Result<()> {
    let (gpu, ptx) = (device(), prepares::ptx("sm_90").unwrap());
    let mut to = gpu.zeros(32)?;
    prepares::launch(&gpu, Grid::blocks(1), std::array::from_fn(|index| index as u32), &mut to)?;
    assert_eq!(to.to_vec()?, Vec::from_iter((39..71).rev()));
    // A debug build may panic earlier, which waits.
    let before_the_store = &ptx[..ptx.find("st.shared").unwrap()];
    assert!(cfg!(debug_assertions) || !before_the_store.contains("griddepcontrol.wait"), "{ptx}");
    Ok(())
}
