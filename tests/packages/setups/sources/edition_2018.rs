#![deny(warnings, rust_2018_idioms)]

use warploom::prelude::*;

#[constant]
static STEP: u32 = 1;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Count(u32);

#[kernel(block = 1)]
fn gen<F: Fn(u32) -> u32>(f: F, start: Count, out: &[Slot<u32>]) {
    #[shared(max = 1)]
    let sum: [u32];
    sum[0].set(start.0);
    #[unroll(2)]
    for _ in 0..2 {
        sum[0].update(|x| f(x) + *STEP);
    }
    out[0].set(sum[0].get());
}

#[test]
fn an_old_edition_serves() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let mut out = gpu.zeros(1)?;
    gen::launch(&gpu, Grid::blocks(1).with_shared(1), |x| x * 2, Count(1), &mut out)?;
    assert_eq!(out.to_vec()?, [7]);
    Ok(())
}
