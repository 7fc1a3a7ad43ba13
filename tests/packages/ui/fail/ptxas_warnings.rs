#![deny(deprecated)]

use warploom::wgmma::{self, Accumulator, Descriptor};
use warploom::{Tile, bf16, prelude::*, warpgroup};

fn fibonacci(n: usize) -> usize {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[kernel(block = 128, arch = "sm_90a")]
unsafe fn calls_during_a_product(out: &[Slot<f32>]) {
    #[shared]
    let tile: Tile<bf16, 64, 16>;

    let mut sums = Accumulator::<8>::ZERO;
    unsafe {
        sums.fence();
        sums.mma(Descriptor::k_major(tile, 0, 0), Descriptor::k_major(tile, 0, 0), true);
        wgmma::commit();
        let place = &out[fibonacci(out.len() / 8)];
        place.set(sums.finish()[0].0[0]);
    }
}

#[kernel(block = 128, arch = "sm_90a")]
unsafe fn keeps_too_few_registers<const N: usize>(out: &[Slot<f32>]) {
    #[shared]
    let tile: Tile<bf16, 64, 16>;

    let mut sums = Accumulator::<N>::ZERO;
    unsafe {
        warpgroup::decrease_registers::<24>();
        sums.fence();
        sums.mma(Descriptor::k_major(tile, 0, 0), Descriptor::k_major(tile, 0, 0), true);
        wgmma::commit();
        out[0].set(sums.finish()[0].0[0]);
    }
}

fn main() {
    keeps_too_few_registers::ptx::<64>("sm_90a");
}
