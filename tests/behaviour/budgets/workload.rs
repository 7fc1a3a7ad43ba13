//! Kernel bodies whose needs are set by a number. The UI tests use them too.

use warploom::prelude::*;

/// Keeps `N` values in registers. No index is computed or checked, so that the count moves only with ptxas.
#[inline(always)]
pub(crate) fn churn<const N: usize>(data: &[Slot<f32>], rounds: u32) {
    let Some(data) = data.first_chunk::<N>() else { return };
    let own = thread::index().x as u32 as f32;
    let mut values = [0.0; N];
    for i in 0..N {
        // ptxas has other registers for values that are the same in all threads.
        values[i] = data[i].get() + own;
    }
    for _ in 0..rounds {
        for i in 0..N {
            values[i] = values[i] * values[(i + 1) % N] + 1.0;
        }
        block::sync();
    }
    for i in 0..N {
        data[i].set(values[i]);
    }
}

/// Uses all of `tile`.
#[inline(always)]
pub(crate) fn reverse<const N: usize>(tile: &Slot<[u8; N]>, data: &[Slot<u8>]) {
    let i = thread::index().x % N;
    tile[i].set(data[i].get());
    block::sync();
    data[i].set(tile[N - 1 - i].get());
}

/// Indexes `counts` by what it reads, which keeps it out of registers.
#[inline(always)]
pub(crate) fn tally<const N: usize>(counts: &mut [u32; N], data: &[Slot<u32>]) {
    for value in data {
        counts[value.get() as usize % N] += 1;
    }
    data[0].set(counts[thread::index().x % N]);
}
