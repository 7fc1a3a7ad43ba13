//! Indices, parameters, shared memory and constants.

use crate::device;
use warploom::{Result, prelude::*};

#[kernel(block = [4, 3, 2])]
fn positions(out: &[Slot<[u32; 5]>]) {
    let (at, size, blocks) = (thread::global_index(), block::size(), grid::size());
    let number = at.x + blocks.x * size.x * (at.y + blocks.y * size.y * at.z);
    let block = block::index();
    out[number].set([thread::linear_index(), thread::index().y, block.x, block.y, block.z].map(|n| n as u32));
}

#[test]
fn indices_count_along_three_axes() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(8 * 9 * 4)?;
    positions::launch(&gpu, Grid::cover([8, 9, 4]), &mut out)?;
    let expected = (0..8 * 9 * 4).map(|n| {
        let (x, y, z) = (n % 8, n / 8 % 9, n / 72);
        [x % 4 + y % 3 * 4 + z % 2 * 12, y % 3, x / 4, y / 3, z / 2]
    });
    assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>());
    assert_eq!(positions::BLOCK, [4, 3, 2]);
    Ok(())
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Pair(u64, u64);

#[derive(Clone, Copy)]
#[repr(align(256))]
struct Lofty(u8);

#[derive(Clone, Copy)]
enum Choice {
    Nothing,
    Small(u8),
    Both { wide: f64, flag: bool },
}

#[kernel(block = 1)]
#[allow(clippy::too_many_arguments)]
fn layouts(a: u8, b: Pair, c: u32, d: u128, _: (), e: [u8; 3], f: Lofty, g: [Choice; 3], out: &[Slot<u128>]) {
    let choices = g.map(|choice| match choice {
        Choice::Nothing => 1,
        Choice::Small(small) => small.into(),
        Choice::Both { wide, flag } => wide as u128 + u128::from(flag),
    });
    let all = [a.into(), b.0.into(), b.1.into(), c.into(), d, e[usize::from(a) % 3].into(), f.0.into()];
    all.into_iter().chain(choices).zip(out).for_each(|(value, out)| out.set(value));
}

#[test]
fn values_of_any_layout_arrive_unchanged() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(10)?;
    let choices = [Choice::Both { wide: 1e12, flag: true }, Choice::Nothing, Choice::Small(9)];
    let wide = u128::MAX - 5;
    layouts::launch(
        &gpu,
        Grid::blocks(1),
        200,
        Pair(2, u64::MAX),
        4,
        wide,
        (),
        [5, 6, 7],
        Lofty(8),
        choices,
        &mut out,
    )?;
    assert_eq!(out.to_vec()?, [200, 2, u64::MAX.into(), 4, wide, 7, 8, 1_000_000_000_001, 1, 9]);
    Ok(())
}

type Input<'a> = &'a [u32];
type Cell = Slot<u32>;

macro_rules! copier {
    ($name:ident, $from:ty, $to:ty) => {
        #[kernel(block = 32)]
        fn $name(from: $from, to: $to) {
            let i = thread::index().x;
            if let (Some(&from), Some(to)) = (from.get(i), to.get(i)) {
                to.set(from);
            }
        }
    };
}
copier!(by_fragment, &[u32], &[Slot<u32>]);
copier!(by_alias, Input<'_>, &[Cell]);

#[test]
fn a_slice_is_a_slice_however_it_is_spelled() -> Result<()> {
    let gpu = device();
    let (from, mut to) = (gpu.upload(&[1, 2, 3])?, gpu.zeros(6)?);
    let (low, high) = to.split_at_mut(3);
    by_fragment::launch(&gpu, Grid::blocks(1), &from, low)?;
    by_alias::launch(&gpu, Grid::blocks(1), &from[1..], high)?;
    assert_eq!(to.to_vec()?, [1, 2, 3, 2, 3, 0]);
    Ok(())
}

#[kernel(block = 1)]
fn first_or_seven(from: &[u32], to: &[Slot<u32>]) {
    to[0].set(from.first().copied().unwrap_or(7));
}

#[test]
fn an_empty_buffer_is_never_read() -> Result<()> {
    let gpu = device();
    let mut to = gpu.zeros(1)?;
    first_or_seven::launch(&gpu, Grid::blocks(1), &gpu.zeros(0)?, &mut to)?;
    assert_eq!(to.to_vec()?, [7]);
    Ok(())
}

#[constant]
static FACTOR: u32 = 21;

#[kernel(block = 1)]
fn twice_factor(out: &[Slot<u32>]) {
    out[0].set(*FACTOR * 2);
}

#[test]
fn a_constant_is_read_afresh_after_each_write() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(3)?;
    twice_factor::launch(&gpu, Grid::blocks(1), &mut out)?;
    FACTOR.write(&gpu, &3)?;
    twice_factor::launch(&gpu, Grid::blocks(1), &mut out[1..])?;
    FACTOR.write(&gpu, &5)?;
    twice_factor::launch(&gpu, Grid::blocks(1), &mut out[2..])?;
    assert_eq!(out.to_vec()?, [42, 6, 10]);
    Ok(())
}

#[test]
#[should_panic(expected = "only inside a kernel")]
fn the_host_cannot_read_a_constant() {
    std::hint::black_box(*FACTOR);
}

#[kernel(block = 256, arch = ["sm_80", "sm_90"])]
fn large_and_launch_sized(out: &[Slot<u32>]) {
    #[shared]
    let flag: u8;
    #[shared]
    let large: [u32; 16 << 10];
    #[shared(max = 512)]
    let extra: [u32];

    let t = thread::index().x;
    large.iter().enumerate().skip(t).step_by(256).for_each(|(i, slot)| slot.set(i as u32));
    extra.iter().skip(t).step_by(256).for_each(|slot| slot.set(1));
    if t == 0 {
        flag.set(100);
    }
    block::sync();
    let ones: u32 = extra.iter().map(Slot::get).sum();
    out[t].set(large[large.len() - 1 - t].get() + ones + u32::from(flag.get()));
}

#[test]
fn shared_memory_may_be_large_and_sized_at_the_launch() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(256)?;
    large_and_launch_sized::launch(&gpu, Grid::blocks(1).with_shared(300), &mut out)?;
    assert_eq!(out.to_vec()?, (0..256).map(|t| 16383 - t + 400).collect::<Vec<u32>>());
    assert_eq!(large_and_launch_sized::resources("sm_90").map(|used| used.shared), Some(65536 + 16 + 2048));
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C, align(16))]
struct Quad([f32; 4]);

#[kernel(block = 2)]
fn reverse_quads(values: &[Slot<f32>]) {
    Slot::cast_slice::<Quad>(values)[thread::index().x].update(|Quad([a, b, c, d])| Quad([d, c, b, a]));
}

#[test]
fn slots_regroup_only_when_aligned() -> Result<()> {
    let gpu = device();
    let mut values = gpu.upload(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])?;
    reverse_quads::launch(&gpu, Grid::blocks(1), &mut values[..8])?;
    assert_eq!(values.to_vec()?, [3.0, 2.0, 1.0, 0.0, 7.0, 6.0, 5.0, 4.0, 8.0]);
    assert!(reverse_quads::ptx("sm_90").is_some_and(|ptx| ptx.contains("ld.global.v4")));

    reverse_quads::launch(&gpu, Grid::blocks(1), &mut values[1..])?;
    let error = gpu.sync().unwrap_err().to_string();
    assert!(error.contains("not aligned") && error.contains("basics.rs"), "{error}");
    Ok(())
}

#[kernel(block = 2)]
fn swap_rows(from: &[Slot<[u16; 100]>], to: &[Slot<[u16; 100]>]) {
    let t = thread::index().x;
    to[1 - t].set(from[t].get());
}

#[test]
fn a_large_slot_is_copied_whole() -> Result<()> {
    let gpu = device();
    let rows: [[u16; 100]; 2] = [std::array::from_fn(|i| i as u16), std::array::from_fn(|i| 1000 - i as u16)];
    let (mut from, mut to) = (gpu.upload(&rows)?, gpu.zeros(2)?);
    swap_rows::launch(&gpu, Grid::blocks(1), &mut from, &mut to)?;
    assert_eq!(to.to_vec()?, [rows[1], rows[0]]);
    Ok(())
}

#[kernel(block = N)]
fn rotate<T: Pod, const N: usize>(change: impl Fn(T) -> T, values: &[Slot<T>]) {
    #[shared]
    let tile: [T; N];
    let t = thread::index().x;
    tile[t].set(change(values[t].get()));
    block::sync();
    values[t].set(tile[(t + 1) % N].get());
}

#[test]
fn each_instance_of_a_generic_kernel_has_its_own_code() -> Result<()> {
    let gpu = device();
    let (mut bytes, mut floats, step) = (gpu.upload(&[1u8, 2, 3])?, gpu.upload(&[1.0f64, 2.0])?, 10);
    rotate::launch::<_, 3>(&gpu, Grid::blocks(1), move |x| x + step, &mut bytes)?;
    rotate::launch::<_, 3>(&gpu, Grid::blocks(1), |x| x * 2, &mut bytes)?;
    rotate::launch::<f64, 2>(&gpu, Grid::blocks(1), f64::recip, &mut floats)?;
    assert_eq!(bytes.to_vec()?, [26, 22, 24]);
    assert_eq!(floats.to_vec()?, [0.5, 1.0]);
    Ok(())
}
