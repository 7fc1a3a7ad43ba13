//! Programs that a compiler gets wrong unless it takes care, when it turns IR made for a CPU into PTX.

use crate::{agree, device, numbers};
use std::hint::black_box;
use warploom::{ErrorKind, Result, prelude::*};

#[kernel(block = 64, arch = "sm_75")]
fn branch_barrier_branch(limit: &[u32], out: &[Slot<u32>]) {
    #[shared]
    let tile: [u32; 64];
    let t = thread::index().x;
    let is_low = (t as u32) < limit[0];
    if is_low {
        tile[t].set(t as u32 * 3);
    }
    block::sync();
    if is_low {
        out[t].set(tile[limit[0] as usize - 1 - t].get());
    }
}

#[test]
fn a_barrier_between_two_like_branches_is_not_copied() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(40)?;
    branch_barrier_branch::launch(&gpu, Grid::blocks(1), &gpu.upload(&[40])?, &mut out)?;
    assert_eq!(out.to_vec()?, (0..40).rev().map(|t| t * 3).collect::<Vec<u32>>());
    assert_eq!(branch_barrier_branch::ptx("sm_75").unwrap().matches(".sync").count(), 1);
    Ok(())
}

/// Reads its neighbour's slot before and after each thread writes its own.
#[inline(never)]
fn exchange(mine: &Slot<u32>, theirs: &Slot<u32>, value: u32) -> u32 {
    let before = theirs.get();
    block::sync();
    mine.set(value);
    block::sync();
    theirs.get() - before
}

#[kernel(block = 64, arch = "sm_75")]
fn barrier_in_helper(values: &[u32], out: &[Slot<u32>]) {
    #[shared]
    let tile: [u32; 64];
    let t = thread::index().x;
    tile[t].set(1);
    block::sync();
    let value = if values[t].is_multiple_of(2) { values[t] * 10 } else { values[t] };
    let gained = exchange(&tile[t], &tile[63 - t], value);
    if values[t].is_multiple_of(2) {
        out[t].set(gained);
    }
}

#[test]
fn a_barrier_in_a_helper_stays_put_and_no_load_crosses_it() -> Result<()> {
    let gpu = device();
    let (values, mut out) = (gpu.upload(&(1..=64).collect::<Vec<u32>>())?, gpu.zeros(64)?);
    barrier_in_helper::launch(&gpu, Grid::blocks(1), &values, &mut out)?;
    assert_eq!(out.to_vec()?, (0..64).map(|t| if t % 2 == 1 { 63 - t } else { 0 }).collect::<Vec<u32>>());
    assert_eq!(barrier_in_helper::ptx("sm_75").unwrap().matches("call.uni").count(), 1);
    Ok(())
}

#[kernel(block = 1, arch = "sm_75")]
fn branch_on_unwritten(at: &[usize], out: &[Slot<u32>]) {
    #[shared]
    let unwritten: [u32; 2];
    let value = if unwritten[0].get() == 7 { 1 } else { 2 };
    out[at[0]].set(value + unwritten[1].get() % 2);
}

#[test]
fn unwritten_shared_memory_does_not_delete_a_bounds_check() -> Result<()> {
    let gpu = device();
    let mut out = gpu.upload(&[9; 8])?;
    branch_on_unwritten::launch(&gpu, Grid::blocks(1), &gpu.upload(&[4])?, &mut out[..4])?;
    // The simulator may stop at the read itself.
    let error = gpu.sync().unwrap_err();
    assert!(error.kind() == ErrorKind::Panic || gpu.is_simulator(), "{error}");
    assert_eq!(out.to_vec()?, [9; 8]);
    let ptx = branch_on_unwritten::ptx("sm_75").unwrap();
    assert!(ptx.contains("ld.shared") && ptx.matches("setp.").count() >= 3 && ptx.contains("st.global"), "{ptx}");
    Ok(())
}

#[kernel(block = 1, arch = "sm_75")]
fn look_up_racy(indices: &[Slot<[u32; 6]>], which: usize, table: &[u32], out: &[Slot<u32>]) {
    let copy = indices[0].get();
    out[0].set(table[copy[which] as usize]);
}

/// Were the copy replaced by the slot itself, a second read could differ from the one that was checked.
#[test]
fn a_slot_of_an_array_is_read_once() -> Result<()> {
    let gpu = device();
    let (mut indices, table, mut out) = (gpu.upload(&[[0, 0, 2, 0, 0, 0]])?, gpu.upload(&[5, 6, 7])?, gpu.zeros(1)?);
    look_up_racy::launch(&gpu, Grid::blocks(1), &mut indices, 2, &table, &mut out)?;
    assert_eq!(out.to_vec()?, [7]);
    let ptx = look_up_racy::ptx("sm_75").unwrap();
    assert_eq!(ptx.matches("ld.global.b32").count(), 6, "{ptx}");
    Ok(())
}

#[derive(Clone, Copy)]
struct Guarded {
    #[cfg(debug_assertions)]
    canary: u32,
    #[cfg(panic = "unwind")]
    depth: u64,
    value: u32,
}

#[test]
fn both_passes_see_the_same_cfg() {
    let guarded = Guarded {
        #[cfg(debug_assertions)]
        canary: 1,
        #[cfg(panic = "unwind")]
        depth: 2,
        value: black_box(3),
    };
    agree(&[4], move |n: u32| {
        let mut sum = n + { guarded }.value * 100 + size_of::<Guarded>() as u32 * 1000;
        #[cfg(debug_assertions)]
        (sum += guarded.canary * 10);
        #[cfg(panic = "unwind")]
        (sum += guarded.depth as u32 * 20);
        sum
    });
}

#[inline(never)]
fn three_bytes(n: u32) -> [u8; 3] {
    [n as u8, (n >> 9) as u8, (n >> 18) as u8]
}

#[inline(never)]
fn odd_sizes(bytes: [u8; 7], flag: bool, small: i8) -> (bool, [u8; 5]) {
    (!flag, [bytes[6], bytes[0], small as u8, bytes[3], (small >> 7) as u8])
}

#[test]
fn helpers_pass_and_return_odd_sizes() {
    agree(&numbers(), |n| {
        let [a, b, c] = three_bytes(n);
        let (flag, [d, e, f, g, h]) =
            black_box(odd_sizes as fn(_, _, _) -> (bool, _))([a, b, c, 4, 5, 6, c], n > 7, n as i8);
        [a, b, c, d, e, f, g, h, flag.into()]
    });
}

macro_rules! twins {
    ($($name:ident)*) => {$(
        #[kernel(block = 1, arch = "sm_75")]
        #[allow(non_snake_case)]
        fn $name(out: &[Slot<u32>]) {
            out[0].update(|count| count + 1);
        }
    )*};
}
twins!(twin größe malloc A7 exit);

/// LLVM would merge equal bodies, and PTX has no room for these names as they are.
#[test]
fn kernels_may_share_a_body_and_have_any_name() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(1)?;
    for launch in [twin::launch, größe::launch, malloc::launch, A7::launch, exit::launch] {
        launch(&gpu, Grid::blocks(1), &mut out)?;
    }
    assert_eq!(out.to_vec()?, [5]);
    Ok(())
}

#[kernel(block = 1, arch = "sm_75")]
fn move_between_spaces(count: usize, to_stack: bool, values: &[Slot<u32>]) {
    let mut own = [7; 8];
    let to = if to_stack { own.as_mut_ptr() } else { values[1].as_ptr() };
    // SAFETY: the test gives at most eight, and a longer buffer.
    unsafe { std::ptr::copy(values.as_ptr().cast(), to, count) };
    values[9].set(own[count - 1]);
}

/// The back end drops a `memmove` whose two pointers it knows to be in different address spaces.
#[test]
fn overlapping_copies_cross_address_spaces() -> Result<()> {
    let gpu = device();
    for (to_stack, expected) in [(true, [1, 2, 3, 4, 5, 0, 0, 0, 0, 3]), (false, [1, 1, 2, 3, 5, 0, 0, 0, 0, 7])] {
        let mut values = gpu.upload(&[1, 2, 3, 4, 5, 0, 0, 0, 0, 0])?;
        move_between_spaces::launch(&gpu, Grid::blocks(1), 3, to_stack, &mut values)?;
        assert_eq!(values.to_vec()?, expected);
    }
    Ok(())
}

/// Every triple of some values at the edges of the 16- and 32-bit types.
fn triples() -> Vec<[u32; 3]> {
    const EDGES: [u32; 8] = [0, 1, 32, 0x8000, 0xffff, 0x3f80_0000, 1 << 31, u32::MAX];
    (0..512).map(|n| [n, n / 8, n / 64].map(|digit| EDGES[digit % 8])).collect()
}

#[test]
fn a_negation_inside_nested_extrema_is_kept() {
    agree(&triples(), |[a, b, c]| (a as i32).wrapping_neg().max(b as i32).max(c as i32));
    agree(&triples(), |[a, b, c]| (c as i32).min((b as i32).min((a as i32).wrapping_neg())));
    agree(&triples(), |[a, b, c]| a.wrapping_neg().max(b).max(c));
    agree(&triples(), |[a, b, c]| (a as u16).wrapping_neg().min(b as u16).min(c as u16));
}

#[test]
fn an_absolute_value_is_negative_only_for_the_least() {
    agree(&triples(), |[a, b, _]| {
        let (narrow, wide) = ((a as i32).wrapping_abs(), (i64::from(a) << 32 | i64::from(b)).wrapping_abs());
        [narrow.signum().into(), narrow.saturating_abs().into(), wide.signum(), wide.saturating_abs()]
    });
    agree(&triples(), |[a, b, _]| {
        let (word, half) = ((a as i32).wrapping_abs().wrapping_neg(), (b as i16).wrapping_abs().wrapping_neg());
        [i32::from(word < -5), word.clamp(i32::MIN / 2, 9).signum(), i32::from(half < -5), word, half.into()]
    });
}

#[test]
fn neighbouring_operations_are_not_combined_into_another() {
    agree(&triples(), |[a, b, c]| u64::from(a / 641).wrapping_sub(u64::from(b) << 32 | u64::from(c)));
    agree(&triples(), |[a, ..]| u64::from((a.max(7) as i32).min(255) as u16));
    agree(&triples(), |[a, ..]| if f32::from_bits(a) <= 1.0 { 1f32.to_bits() } else { a });
}

#[test]
fn lanes_may_leave_a_called_function_at_different_times() {
    #[inline(never)]
    fn last_above(limit: u32, first: &[u32]) -> u32 {
        let second: [u32; 8] = std::array::from_fn(|i| limit.wrapping_mul(i as u32 + 3) % 251);
        let above = first.iter().chain(&second[..limit as usize % 7]).rfind(|&&each| each > limit % 251);
        above.map_or(0, |&each| each)
    }
    #[kernel(block = 32)]
    fn search(first: &[u32], out: &[Slot<u32>]) {
        let lane = thread::index().x;
        out[lane].set(last_above(lane as u32 * 9, first));
    }
    // The simulator cannot show this fault, so the workaround is checked too.
    assert!(search::ptx("sm_90").unwrap().contains("mov.u32 lane, %laneid"));
    let gpu = device();
    let mut out = gpu.zeros(32).unwrap();
    search::launch(&gpu, Grid::blocks(1), &gpu.upload(&WORDS).unwrap(), &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..32).map(|lane| last_above(lane * 9, &WORDS))));
}

/// Each element but the last, one iteration late.
fn delayed(values: &[u32]) -> impl Iterator<Item = &u32> {
    values.iter().scan(None, |last, each| Some(last.replace(each))).flatten()
}

static WORDS: [u32; 8] = [9, 1, 200, 3, 4, 150, 6, 7];

#[test]
fn a_loop_keeps_the_previous_value_of_what_starts_undefined() {
    agree(&numbers(), |n| {
        let picked = WORDS[n as usize % 3..].iter().filter(|&&word| (word ^ n >> 2) % 2 == 0);
        let mut hash = 1u32;
        for (a, b) in picked.zip(delayed(&WORDS[..n as usize % 9])) {
            hash = hash.wrapping_mul(1021).wrapping_add(a ^ b);
        }
        hash
    });
}

#[test]
fn lanes_may_reach_the_only_exit_of_a_loop_in_different_iterations() {
    #[kernel(block = 32)]
    fn hash_chain(first: &[u32], skipped: usize, kept: usize, out: &[Slot<u32>]) {
        let lane = thread::index().x;
        out[lane].set(chained(first, skipped, kept, lane));
    }
    fn chained(first: &[u32], skipped: usize, kept: usize, lane: usize) -> u32 {
        let second: [u32; 8] = std::array::from_fn(|i| (lane * 8 + i) as u32);
        let mut hash = 1u32;
        for &each in first[first.len().min(lane % 9)..].iter().skip(skipped).chain(delayed(&second[..kept.min(8)])) {
            hash = hash.wrapping_mul(1021).wrapping_add(each);
        }
        hash
    }
    let gpu = device();
    let mut out = gpu.zeros(32).unwrap();
    hash_chain::launch(&gpu, Grid::blocks(1), &gpu.upload(&WORDS).unwrap(), 2, 5, &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..32).map(|lane| chained(&WORDS, 2, 5, lane))));
}

#[test]
fn a_comparison_does_not_decide_one_of_another_type() {
    agree(
        &triples(),
        |[a, b, c]| {
            if a as i32 <= c as i32 { if c >= a { a.wrapping_mul(8) } else { b | 345 } } else { a << 11 }
        },
    );
    agree(&triples(), |[a, b, c]| {
        if a < c { if f32::from_bits(a) < f32::from_bits(c) { a.wrapping_mul(8) } else { b | 345 } } else { a << 11 }
    });
    agree(&triples(), |[a, b, c]| {
        let (wide, limit) = (u64::from(a) << 32, u64::from(c) << 32 | u64::from(b));
        if wide as i64 <= limit as i64 { if limit >= wide { a.wrapping_mul(8) } else { b | 345 } } else { a << 11 }
    });
}

#[test]
fn a_loop_may_repeat_without_passing_its_exit() {
    #[kernel(block = 32)]
    fn search(words: &[[u32; 8]], out: &[Slot<u32>]) {
        let lane = thread::index().x;
        out[lane].set(searched(&words[0], lane as u32));
    }
    fn searched(words: &[u32; 8], mut hash: u32) -> u32 {
        let mut count = 0u32;
        loop {
            hash = hash.wrapping_mul(1021).wrapping_add(count);
            count += 1;
            if hash.is_multiple_of(3) && words[hash as usize / 3 % 8] > 100 {
                return hash ^ count;
            }
        }
    }
    // The simulator cannot show this fault of ptxas, so the workaround is checked too.
    assert!(search::ptx("sm_90").unwrap().contains("@never exit"));
    let gpu = device();
    let mut out = gpu.zeros(32).unwrap();
    search::launch(&gpu, Grid::blocks(1), &gpu.upload(&[WORDS]).unwrap(), &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..32).map(|lane| searched(&WORDS, lane))));
}
