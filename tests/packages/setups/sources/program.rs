//! Uses each part of the library, then prints its `cfg` and the PTX of a kernel that does not depend on it.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, clippy::pedantic)]

use warploom::prelude::*;

#[derive(Clone, Copy)]
struct Settings {
    #[cfg(debug_assertions)]
    _checked: u64,
    #[cfg(panic = "unwind")]
    _unwinding: u128,
    #[cfg(target_feature = "avx")]
    _wide: [u32; 8],
    last: u32,
}

#[kernel(block = 1)]
fn layout(settings: Settings, out: &[Slot<usize>]) {
    out[0].set(size_of::<Settings>());
    out[1].set(settings.last as usize);
}

const fn offset() -> u32 {
    100
}

#[kernel(block = 2)]
fn swap(values: &[Slot<u32>]) {
    let value = &values[thread::index().x];
    block::sync();
    value.set(library::bump(library::exchange(value.get())) + *library::FACTOR + offset());
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let settings = Settings {
        #[cfg(debug_assertions)]
        _checked: 1,
        #[cfg(panic = "unwind")]
        _unwinding: 2,
        #[cfg(target_feature = "avx")]
        _wide: [3; 8],
        last: 7,
    };
    let mut out = gpu.zeros(2)?;
    layout::launch(&gpu, Grid::blocks(1), settings, &mut out)?;
    assert_eq!(out.to_vec()?, [size_of::<Settings>(), 7]);

    let mut values = gpu.upload(&[1, 2])?;
    library::FACTOR.write(&gpu, &10)?;
    library::scale::launch(&gpu, Grid::cover(2), library::Pair(1, 0), (), &mut values)?;
    library::map::launch(&gpu, Grid::cover(2), |x| x * 2, &mut values)?;
    swap::launch(&gpu, Grid::blocks(1), &mut values)?;
    println!("{:?}", values.to_vec()?);
    println!("{} {}", cfg!(debug_assertions), cfg!(panic = "unwind"));
    println!("{}", swap::ptx("sm_75").unwrap_or("no PTX"));
    Ok(())
}
