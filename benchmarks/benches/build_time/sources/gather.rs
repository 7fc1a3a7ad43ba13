//! One long unrolled loop with two bounds checks per iteration. The benchmark appends `ITERATIONS`.

use warploom::prelude::*;

#[kernel]
fn gather(x: &[u32], y: &[Slot<u32>]) {
    let t = thread::index().x;
    let mut a = 0u32;
    #[unroll]
    for i in 0..ITERATIONS {
        a = a.wrapping_mul(3).wrapping_add(x[x[t + i] as usize]);
    }
    y[t].set(a)
}

fn main() {}
