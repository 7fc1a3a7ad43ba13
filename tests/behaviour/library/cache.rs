//! Cache hints and prefetches.

use super::{assert_fails, scrambled};
use crate::device;
use std::fmt::Debug;
use warploom::{Device, ErrorKind, Result, UInt4, cache::*, prelude::*};

/// Every hint, on every kind of reference. Threads use three elements each.
#[kernel(block = 32)]
fn relay<T: Pod>(input: &[T], scratch: &[Slot<T>], mut out: Output<T, 3>) {
    let i = 3 * thread::global_index().x;
    let out = out.chunk_mut();
    prefetch_l1(&input[i]);
    prefetch_l2(&scratch[i]);
    store_streaming(&scratch[i], load_streaming(&input[i]));
    store_l2(&scratch[i + 1], load_l2(&input[i + 1]));
    store_through(&scratch[i + 2], load_l1(&input[i + 2]));
    block::sync();
    let other = i / 96 * 96 + 93 - i % 96;
    store_through(&mut out[0], load_streaming(&scratch[other]));
    store_streaming(&mut out[1], load_uncached(&scratch[other + 1]));
    store_l2(&mut out[2], load_l1(&scratch[other + 2]));
}

fn relays<T: Pod + Debug + PartialEq>(gpu: &Device) -> Result<()> {
    let count = 2 * 96;
    let words = scrambled(count * size_of::<T>() / 4, 3);
    let values: Vec<T> = cast_slice::<u8>(&words).chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect();
    let (mut scratch, mut out) = (gpu.zeros(count)?, gpu.zeros(count)?);
    relay::launch(gpu, Grid::blocks(2), &gpu.upload(&values)?, &mut scratch, &mut out)?;
    let reversed: Vec<T> = values.chunks(96).flat_map(|block| block.chunks(3).rev().flatten()).copied().collect();
    assert_eq!(out.to_vec()?, reversed);
    Ok(())
}

#[test]
fn values_of_every_size_arrive_whole() -> Result<()> {
    let gpu = device();
    relays::<u8>(&gpu)?;
    relays::<i16>(&gpu)?;
    relays::<u32>(&gpu)?;
    relays::<u64>(&gpu)?;
    relays::<u128>(&gpu)?;
    relays::<[u8; 3]>(&gpu)?;
    relays::<Vector<i8, 8>>(&gpu)?;
    relays::<[UInt4; 2]>(&gpu)?;
    // So long that it is copied in a loop.
    relays::<[u16; 70]>(&gpu)
}

#[kernel(block = 32)]
fn each_hint(input: &[Float4], slots: &[Slot<Float4>], small: &[Slot<i8>], mut out: Output<f32>) {
    let i = thread::global_index().x;
    if let Some(later) = input.get(i + 64) {
        prefetch_l1(later);
    }
    prefetch_l2(&slots[i]);
    let read = load_streaming(&input[i]) + load_l2(&input[i + 1]) + load_l1(&input[i + 2]);
    store_streaming(&slots[i], read + load_uncached(&slots[i]));
    store_through(&small[i], load_streaming(&small[i]) >> 1);
    if let Some(out) = out.get_mut() {
        store_l2(out, read[0]);
    }
}

#[test]
fn each_hint_is_one_wide_instruction() {
    let ptx = each_hint::ptx("sm_90").unwrap();
    let loads = ["cs.nc.v4.b32", "cg.v4.b32", "ca.nc.v4.b32", "cv.v4.b32", "cs.u8"].map(|it| format!("ld.global.{it}"));
    let stores = ["cs.v4.b32", "wt.u8", "cg.b32"].map(|rest| format!("st.global.{rest}"));
    let prefetches = ["L1", "L2"].map(|level| format!("prefetch.global.{level}"));
    for instruction in loads.iter().chain(&stores).chain(&prefetches) {
        assert_eq!(ptx.matches(instruction).count(), 1, "{instruction} in {ptx}");
    }
}

#[kernel(block = 32)]
fn by_fields(pairs: &[Slot<Float2>], bytes: &[Slot<Vector<u8, 4>>]) {
    let i = thread::global_index().x;
    store_streaming(&pairs[i], load_streaming(&pairs[i]) * 3.0);
    store_streaming(&bytes[i], load_streaming(&bytes[i]) / 3);
}

#[test]
fn a_value_that_is_made_field_by_field_keeps_its_hint() {
    let ptx = by_fields::ptx("sm_90").unwrap();
    for instruction in ["ld.global.cs.b64", "st.global.cs.b64", "ld.global.cs.b32", "st.global.cs.b32"] {
        assert!(ptx.contains(instruction), "{instruction} in {ptx}");
    }
}

#[constant]
static CONSTANT: [u32; 4] = [100, 200, 300, 400];
static TABLE: [u32; 4] = [1000, 2000, 3000, 4000];

#[inline(never)]
fn twice(values: &[u32], i: usize) -> u32 {
    prefetch_l1(&values[i]);
    load_streaming(&values[i]) + load_l2(&values[i])
}

/// No hint may be left on these: in local memory a streaming load would discard the value.
#[kernel(block = 4)]
fn elsewhere(parameter: [u32; 4], global: &[u32], mut out: Output<[u32; 3]>) {
    #[shared]
    let shared: [u32; 4];
    let (t, mut local) = (thread::index().x, [0; 4]);
    let i = global[t] as usize;
    store_streaming(&shared[t], 10 * global[t]);
    store_streaming(&mut local[i], 7);
    block::sync();
    prefetch_l2(&shared[i]);
    prefetch_l2(&local[i]);
    let known = [&parameter[i], &local[t], &CONSTANT[i], &TABLE[i]].map(load_streaming);
    let known = known.iter().sum::<u32>() + load_streaming(&shared[i]);
    let chosen = [&parameter[..], &local, &*CONSTANT, global][t];
    if let Some(out) = out.get_mut() {
        *out = [known, load_streaming(&chosen[i]), twice(chosen, i) + local[i]];
    }
}

#[test]
fn other_memory_gets_plain_accesses() -> Result<()> {
    let (gpu, order) = (device(), [2, 1, 3, 0]);
    let mut out = gpu.zeros(4)?;
    elsewhere::launch(&gpu, Grid::blocks(1), [1, 2, 3, 4], &gpu.upload(&order)?, &mut out)?;
    assert_eq!(out.to_vec()?, [[3333, 3, 13], [2219, 7, 21], [4404, 400, 807], [1121, 2, 11]]);
    let ptx = elsewhere::ptx("sm_90").unwrap();
    assert!(!ptx.contains(".cs") && !ptx.contains(".cg") && !ptx.contains("prefetch."), "{ptx}");
    Ok(())
}

#[test]
fn the_host_makes_plain_accesses() {
    let mut values = [1u16, 2];
    prefetch_l2(&values);
    let first = load_streaming(&values[0]);
    store_through(&mut values[1], first + 4);
    assert_eq!(values, [1, 5]);
}

macro_rules! sums {
    ($($name:ident $load:expr, $store:expr, $prefetch:expr;)*) => {$(
        #[kernel(block = 32)]
        fn $name(count: u32, input: &[f32], out: &[Slot<f32>]) {
            let mut sum = 0.0;
            for row in 0..count as usize {
                let i = row * 32 + thread::index().x;
                $prefetch(&input[i]);
                sum += $load(&input[i]);
                $store(&out[i], sum);
            }
        }
    )*};
}
sums! {
    plain_sums f32::clone, Slot::set, drop_reference;
    hinted_sums load_streaming, store_streaming, prefetch_l2;
}

fn drop_reference(_: &f32) {}

#[test]
fn a_loop_with_hints_is_unrolled_and_guarded_like_a_plain_one() -> Result<()> {
    let [plain, hinted] = [plain_sums::ptx("sm_90").unwrap(), hinted_sums::ptx("sm_90").unwrap()];
    let loads = hinted.matches("ld.global.cs.nc").count();
    assert!(loads >= 4 && loads == plain.matches("ld.global.nc").count(), "{hinted}");
    assert_eq!(hinted.matches("st.global.cs").count(), loads);
    assert_eq!(hinted.matches("setp").count(), plain.matches("setp").count(), "{hinted}");

    let gpu = device();
    let (input, mut out) = (gpu.upload(&[1.0; 32 * 7])?, gpu.zeros(32 * 7)?);
    hinted_sums::launch(&gpu, Grid::blocks(1), 7, &input, &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..32 * 7).map(|i| (i / 32 + 1) as f32)));
    hinted_sums::launch(&gpu, Grid::blocks(1), 7, &input[1..], &mut out)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "the len is 223 but the index is 223");
    Ok(())
}

#[kernel(block = 2)]
fn racy(slots: &[Slot<u32>]) {
    let t = thread::index().x;
    store_l2(&slots[t], load_uncached(&slots[1 - t]) + 1);
}

#[test]
fn the_simulator_finds_a_race_between_hinted_accesses() -> Result<()> {
    let simulator = Device::simulator()?;
    racy::launch(&simulator, Grid::blocks(1), &mut simulator.zeros(2)?)?;
    assert_fails(simulator.sync(), ErrorKind::Fault, "race");
    Ok(())
}
