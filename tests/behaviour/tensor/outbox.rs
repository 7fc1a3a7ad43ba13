//! Stores through the copy engine with no `unsafe`: plain and reducing, with a tensor map and without.

use super::{numbers, on_hopper};
use warploom::tma::{self, Reduction};
use warploom::{Result, TensorMapMut, Tile, bf16, f16, prelude::*};

const ROUNDS: usize = 3;

/// Each block combines `ROUNDS` tiles with the one of `tensor`, and with the first `slice.len()` of their elements.
#[kernel(block = 32, arch = "sm_90")]
fn combine<T: Pod, R: Reduction<T>>(
    how: R,
    values: &[T],
    tensor: &tma::Destination<Tile<T, 8, 32>>,
    slice: &[Slot<T>],
) {
    #[shared]
    let tiles: [Tile<T, 8, 32>; 2];
    #[shared]
    let rows: [[T; 256]; 1];

    let own = values[block::index().x * ROUNDS * 256..][..ROUNDS * 256].as_chunks::<256>().0;
    tma::outbox(tiles, |outbox| {
        for values in own {
            outbox.reduce(how, tensor, [0, 0], |tile| {
                block::stride(256).for_each(|i| tile.at(i / 32, i % 32).set(values[i]))
            });
        }
    });
    tma::outbox(rows, |outbox| {
        for values in own {
            outbox.reduce_slice(how, slice, |row| block::stride(256).for_each(|i| row[i].set(values[i])));
        }
    });
}

fn check<T: Pod + Send + PartialEq + std::fmt::Debug>(
    how: impl Reduction<T> + Send,
    of: fn(f32) -> T,
    on_cpu: fn(T, T) -> T,
) -> Result<()> {
    let [first, values] =
        [(1, 256), (2, 2 * ROUNDS * 256)].map(|(seed, len)| Vec::from_iter(numbers(seed, len).into_iter().map(of)));
    let expected =
        Vec::from_iter((0..256).map(|i| values.chunks(256).fold(first[i], |all, next| on_cpu(all, next[i]))));
    [Some(Device::simulator()?), super::hopper()].into_iter().flatten().try_for_each(|gpu| {
        let (mut tensor, mut slice) = (gpu.upload(&first)?, gpu.upload(&first)?);
        let map = TensorMapMut::new(&mut tensor, [8, 32])?;
        combine::launch(&gpu, Grid::blocks(2), how, &gpu.upload(&values)?, map, &mut slice[..200])?;
        assert_eq!(tensor.to_vec()?, expected);
        assert_eq!(slice.to_vec()?, [&expected[..200], &first[200..]].concat());
        Ok(())
    })
}

#[test]
fn reductions_know_the_type_of_their_elements() -> Result<()> {
    check(tma::Add, |x| x, |a, b| a + b)?;
    check(tma::Add, bf16::from_f32, |a, b| a + b)?;
    check(tma::Max, f16::from_f32, f16::max)?;
    check(tma::Min, |x| x as i32, i32::min)?;
    check(tma::Max, |x| (x as i32).cast_unsigned(), u32::max)?;
    check(tma::Xor, |x| (x as i64).cast_unsigned(), |a, b| a ^ b)
}

#[kernel(block = 32, arch = "sm_90")]
fn count(out: &[Slot<u32>]) {
    #[shared]
    let buffers: [[u32; 32]; 2];

    tma::outbox(buffers, |outbox| {
        for (index, row) in out.chunks(32).enumerate() {
            outbox.store_slice(row, |buffer| buffer[warp::lane()].set((32 * index + warp::lane()) as u32));
        }
    });
}

#[test]
fn a_buffer_is_reused_only_once_it_has_been_read() -> Result<()> {
    // Nothing uses the buffers after the last barrier.
    on_hopper(&["bar.warp.sync"], |gpu| {
        let mut out = gpu.zeros(140)?;
        count::launch(gpu, Grid::blocks(1), &mut out)?;
        assert!(out.to_vec()?.into_iter().eq(0..140));
        Ok(())
    })
}

#[test]
fn a_slice_that_the_copy_engine_cannot_move_is_a_panic_at_the_call() -> Result<()> {
    for (range, told) in [(0..6, "a multiple of 16 bytes, not 24"), (1..5, "aligned to 16 bytes")] {
        let gpu = Device::simulator()?;
        count::launch(&gpu, Grid::blocks(1), &mut gpu.zeros(8)?[range])?;
        let error = gpu.sync().unwrap_err().to_string();
        assert!(error.contains(told) && error.contains("tensor/outbox.rs"), "{error}");
    }
    Ok(())
}
