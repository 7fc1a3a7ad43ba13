//! Lengths past 2³², which only a GPU gets through.

use crate::same;
use warploom::{Device, Result};
use warploom_algorithms::prelude::*;

const LEN: usize = (1 << 32) + 123_457;

/// Zero, but for about one in 2¹⁶, and the last.
fn byte(index: usize) -> u8 {
    if index % 65_537 == (LEN - 1) % 65_537 { (index % 255) as u8 + 1 } else { 0 }
}

#[test]
fn indices_and_counts_do_not_wrap() -> Result<()> {
    let gpu = Device::open()?;
    if gpu.is_simulator() || gpu.memory()?.free < 5 * LEN {
        eprintln!("skipped: it needs a GPU with {} bytes free", 5 * LEN);
        return Ok(());
    }
    let places = Vec::from_iter(((LEN - 1) % 65_537..LEN).step_by(65_537));
    let (zeros, mut others) = (LEN - places.len(), Vec::from_iter(places.iter().map(|&place| byte(place))));
    let total: usize = others.iter().map(|&byte| usize::from(byte)).sum();
    let mut bytes = (0..LEN).gpu_iter(&gpu).map(byte).collect()?;

    assert_eq!(bytes.gpu_iter().histogram(256)?.to_vec()?[0], zeros);
    same(&bytes.gpu_iter().inclusive_scan(u8::wrapping_add)?[LEN - 1..], [total as u8]);
    let (kept, dropped) = bytes.gpu_iter().partition(|&byte| byte != 0)?;
    same(&kept, others.iter().copied());
    assert_eq!(dropped.len(), zeros);
    drop(dropped);
    let sums = bytes.gpu_iter().map(usize::from).sum_segments(&gpu.upload(&[0, LEN - 1, LEN])?)?;
    same(&sums, [total - usize::from(byte(LEN - 1)), byte(LEN - 1).into()]);

    others.sort();
    for by_comparison in [false, true] {
        (0..LEN).gpu_iter(&gpu).map(byte).collect_into(&gpu, &mut bytes)?;
        if by_comparison {
            bytes.sort_by(u8::cmp)?
        } else {
            bytes.sort()?
        }
        assert_eq!(bytes.gpu_iter().filter(|&byte| byte == 0).count()?, zeros);
        same(&bytes[zeros..], others.iter().copied());
    }
    Ok(())
}
