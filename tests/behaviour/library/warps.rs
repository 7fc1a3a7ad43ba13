//! Shuffles, votes, matches, reductions and scans, in whole warps, partial ones, tiles and groups.

use super::{assert_fails, compose, composed, maps, scrambled};
use crate::device;
use warploom::{ErrorKind, Result, prelude::*};

/// Eleven bytes: whole words, and a tail.
type Odd = [u8; 11];

const OPERANDS: [usize; 7] = [0, 1, 5, 12, 31, 32, 37];

#[kernel(block = THREADS, arch = "sm_75")]
fn shuffles<const THREADS: usize, const N: usize>(values: &[Odd], operands: &[usize], out: &[Slot<[Odd; 4]>]) {
    let (t, tile) = (thread::index().x, warp::tile::<N>());
    let v = values[t];
    for (k, &n) in operands.iter().enumerate() {
        out[k * THREADS + t].set(match N {
            32 => [warp::shuffle(v, n), warp::shuffle_up(v, n), warp::shuffle_down(v, n), warp::shuffle_xor(v, n)],
            _ => [tile.shuffle(v, n), tile.shuffle_up(v, n), tile.shuffle_down(v, n), tile.shuffle_xor(v, n)],
        });
    }
}

fn check_shuffles<const THREADS: usize, const N: usize>() -> Result<()> {
    let gpu = device();
    let values: Vec<Odd> = (0..THREADS).map(|t| std::array::from_fn(|k| (t * 3 + k * 19) as u8)).collect();
    let mut out = gpu.zeros(THREADS * OPERANDS.len())?;
    shuffles::launch::<THREADS, N>(&gpu, Grid::blocks(1), &gpu.upload(&values)?, &gpu.upload(&OPERANDS)?, &mut out)?;
    for (found, n) in out.to_vec()?.chunks(THREADS).zip(OPERANDS) {
        for (found, tile) in found.chunks(N).zip(values.chunks(N)) {
            for (lane, found) in found.iter().enumerate() {
                let sources = [n % N, lane.wrapping_sub(n), lane + n, lane ^ n];
                assert_eq!(*found, sources.map(|source| *tile.get(source).unwrap_or(&tile[lane])), "lane {lane}, {n}");
            }
        }
    }
    Ok(())
}

#[test]
fn shuffles_move_any_value_and_give_a_lane_its_own_where_there_is_no_source() -> Result<()> {
    check_shuffles::<64, 32>()?;
    check_shuffles::<45, 32>()?;
    check_shuffles::<45, 8>()
}

#[kernel(block = [15, 3])]
fn votes(keys: &[u64], out: &[Slot<[u32; 9]>]) {
    let (t, tile) = (thread::linear_index(), warp::tile::<4>());
    let (key, odd) = (keys[t], keys[t] % 2 == 1);
    let flags = [warp::all(odd), warp::any(!odd), warp::match_all(key), tile.all(odd), tile.match_all(key)];
    let [a, b, c, d, e] = flags.map(u32::from);
    out[t].set([warp::ballot(odd), warp::match_any(key), tile.ballot(odd), tile.match_any(key), a, b, c, d, e]);
}

#[test]
fn votes_and_matches_count_the_lanes_that_exist() -> Result<()> {
    let gpu = device();
    // The first warp's keys differ in either half, and the second's are all equal.
    let mut keys: Vec<u64> =
        scrambled(32, 2).iter().map(|&bits| u64::from(bits >> 31) << 40 | u64::from(bits % 3 > 0)).collect();
    keys.resize(45, 7);
    let mut out = gpu.zeros(45)?;
    votes::launch(&gpu, Grid::blocks(1), &gpu.upload(&keys)?, &mut out)?;
    let mask =
        |keys: &[u64], test: &dyn Fn(u64) -> bool| keys.iter().rfold(0, |mask, &key| mask << 1 | u32::from(test(key)));
    for (t, found) in out.to_vec()?.into_iter().enumerate() {
        let [warp, tile] = [32, 4].map(|n| keys.chunks(n).nth(t / n).unwrap());
        let (odd, same) = (|key| key % 2 == 1, |key| key == keys[t]);
        assert_eq!(found[..4], [mask(warp, &odd), mask(warp, &same), mask(tile, &odd), mask(tile, &same)]);
        let all = |keys: &[u64], test: &dyn Fn(u64) -> bool| keys.iter().all(|&key| test(key));
        let flags = [all(warp, &odd), !all(warp, &odd), all(warp, &same), all(tile, &odd), all(tile, &same)];
        assert_eq!(found[4..], flags.map(u32::from), "thread {t}");
    }
    Ok(())
}

#[kernel(block = THREADS, arch = "sm_75")]
fn in_order<const THREADS: usize, const N: usize>(maps: &[[u32; 2]], out: &[Slot<[[u32; 2]; 3]>]) {
    let (t, tile) = (thread::index().x, warp::tile::<N>());
    let map = maps[t];
    out[t].set([
        tile.reduce(map, compose),
        tile.inclusive_scan(map, compose),
        tile.exclusive_scan(map, [3, 4], compose),
    ]);
}

fn check_order<const THREADS: usize, const N: usize>() -> Result<()> {
    let (gpu, maps) = (device(), maps(THREADS));
    let mut out = gpu.zeros(THREADS)?;
    in_order::launch::<THREADS, N>(&gpu, Grid::blocks(1), &gpu.upload(&maps)?, &mut out)?;
    let expected = maps.chunks(N).flat_map(|tile| {
        (0..tile.len()).map(|l| [composed(tile), composed(&tile[..=l]), compose([3, 4], composed(&tile[..l]))])
    });
    assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn reductions_and_scans_keep_the_order_of_lanes() -> Result<()> {
    check_order::<64, 32>()?;
    check_order::<53, 32>()?;
    check_order::<40, 8>()?;
    check_order::<43, 8>()
}

fn numbers(values: &[u32], out: &[Slot<[u32; 6]>]) {
    let t = thread::index().x;
    let (unsigned, signed) = (values[t], values[t].cast_signed());
    let [least, greatest] = [warp::min(signed), warp::max(signed)].map(i32::cast_unsigned);
    let float = warp::max(if t.is_multiple_of(2) { f32::NAN } else { t as f32 });
    out[t].set([warp::sum(unsigned), warp::min(unsigned), warp::max(unsigned), least, greatest, float as u32]);
}

#[kernel(block = 50, arch = "sm_75")]
fn numbers_by_shuffles(values: &[u32], out: &[Slot<[u32; 6]>]) {
    numbers(values, out);
}

#[kernel(block = 50, arch = "sm_80")]
fn numbers_by_redux(values: &[u32], out: &[Slot<[u32; 6]>]) {
    numbers(values, out);
}

#[test]
fn sums_and_extremes_use_the_instruction_where_there_is_one() -> Result<()> {
    let (gpu, values) = (device(), scrambled(50, 3));
    let expected = values.chunks(32).zip([31, 49]).flat_map(|(warp, float)| {
        let (each, signed) = (|| warp.iter().copied(), |value: &u32| value.cast_signed());
        let extremes = [each().min(), each().max(), each().min_by_key(signed), each().max_by_key(signed)];
        let [a, b, c, d] = extremes.map(Option::unwrap);
        vec![[each().fold(0, u32::wrapping_add), a, b, c, d, float]; warp.len()]
    });
    let expected: Vec<_> = expected.collect();
    for launch in [numbers_by_shuffles::launch, numbers_by_redux::launch] {
        let mut out = gpu.zeros(50)?;
        launch(&gpu, Grid::blocks(1), &gpu.upload(&values)?, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
    }
    assert!(numbers_by_redux::ptx("sm_80").unwrap().contains("redux.sync.min.s32"));
    Ok(())
}

#[kernel(block = 45)]
fn groups(keys: &[u32], maps: &[[u32; 2]], out: &[Slot<[[u32; 2]; 4]>]) {
    let t = thread::index().x;
    let peers = warp::group(warp::match_any(keys[t]));
    // One group stays away, which the others must not wait for.
    if keys[t] != 0 {
        let (map, place) = (maps[t], [peers.rank() as u32, peers.ballot(true).count_ones()]);
        let leaders = peers.shuffle(map, peers.leader());
        out[t].set([place, leaders, peers.inclusive_scan(map, compose), peers.reduce(map, compose)]);
    }
}

#[test]
fn groups_of_scattered_lanes_work_apart() -> Result<()> {
    let (gpu, maps) = (device(), maps(45));
    let keys: Vec<u32> = scrambled(45, 4).iter().map(|bits| (bits >> 8) % 8).map(|key| key.min(3)).collect();
    let mut out = gpu.zeros(45)?;
    groups::launch(&gpu, Grid::blocks(1), &gpu.upload(&keys)?, &gpu.upload(&maps)?, &mut out)?;
    for (t, found) in out.to_vec()?.into_iter().enumerate().filter(|&(t, _)| keys[t] != 0) {
        let peers = || (0..45).filter(|&other| other / 32 == t / 32 && keys[other] == keys[t]);
        let (theirs, rank) =
            (Vec::from_iter(peers().map(|other| maps[other])), peers().filter(|&other| other < t).count());
        let place = [rank as u32, theirs.len() as u32];
        assert_eq!(found, [place, theirs[0], composed(&theirs[..=rank]), composed(&theirs)], "thread {t}");
    }
    Ok(())
}

#[kernel(block = 96)]
fn append_thirds(count: &[Slot<u32>], list: &[Slot<u32>]) {
    let t = thread::index().x;
    if t.is_multiple_of(3) {
        let together = warp::active();
        let start = if together.rank() == 0 { count[0].atomic().fetch_add(together.size() as u32) } else { 0 };
        list[together.shuffle(start, together.leader()) as usize + together.rank()].set(t as u32);
    }
}

#[test]
fn active_lanes_share_one_atomic() -> Result<()> {
    let gpu = device();
    let mut list = gpu.zeros(32)?;
    append_thirds::launch(&gpu, Grid::blocks(1), &mut gpu.zeros(1)?, &mut list)?;
    let mut list = list.to_vec()?;
    list.sort_unstable();
    assert!(list.into_iter().eq((0..96).step_by(3)));
    Ok(())
}

#[kernel(block = 32, arch = "sm_75")]
fn sync_lanes(mask: u32) {
    warp::group(mask).sync();
}

#[test]
fn a_mask_without_its_own_lane_is_a_panic() -> Result<()> {
    let gpu = device();
    sync_lanes::launch(&gpu, Grid::blocks(1), 0xffff)?;
    assert_fails(gpu.sync(), ErrorKind::Panic, "the mask leaves out the lane");
    Ok(())
}

#[kernel(block = 32, arch = "sm_75")]
fn float_sum(values: &[Slot<f32>]) {
    values[warp::lane()].update(warp::sum);
}

#[test]
fn a_commutative_reduction_is_five_shuffles_and_no_choice() {
    let ptx = float_sum::ptx("sm_75").unwrap();
    assert_eq!((ptx.matches("shfl.sync").count(), ptx.matches("selp").count()), (5, 0), "{ptx}");
}
