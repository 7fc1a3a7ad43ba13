//! A kernel's name says what it is. `fault_`: indices and arguments make it uneven. `data_`: loaded data does. `even_`:
//! nothing does. The program prints the simulator's verdict on each.
#![allow(unused_variables)]

use warploom::simulator::FaultKind::{Deadlock, DivergentBarrier, DivergentWarp};
use warploom::{grid, prelude::*};

#[derive(Clone, Copy)]
struct Shape {
    width: usize,
    height: usize,
    is_padded: bool,
}

#[inline(never)]
fn sync_apart() {
    block::sync();
}

#[inline(never)]
fn sync_if(wanted: bool) {
    if wanted {
        block::sync();
    }
}

macro_rules! kernels {
    (|$t:ident, $i:ident, $n:ident, $shape:ident, $data:ident, $out:ident| $($name:ident $block:tt $body:block)*) => {
        $(#[kernel(block = $block)]
        fn $name($n: usize, $shape: Shape, $data: &[u32], $out: &[Slot<u32>]) {
            let ($t, $i) = (thread::linear_index(), thread::global_index().x);
            $body
        })*

        fn main() -> warploom::Result<()> {
            let gpu = Device::simulator()?;
            $(
                let mut verdict = "even";
                for n in [0, 1, 5, 100, 128, 200] {
                    let shape = Shape { width: n, height: 3, is_padded: n % 2 == 1 };
                    let (data, mut out) = (gpu.upload(&Vec::from_iter((0..n as u32).map(|i| (i + 2) % 3)))?, gpu.zeros(4096)?);
                    $name::launch(&gpu, Grid::blocks(4), n, shape, &data, &mut out)?;
                    let fault = gpu.sync().err().and_then(|error| Some(error.fault()?.kind));
                    if matches!(fault, Some(Deadlock | DivergentBarrier | DivergentWarp)) {
                        verdict = "uneven";
                    }
                }
                println!("{} {verdict}", stringify!($name));
            )*
            Ok(())
        }
    };
}

kernels! { |t, i, n, shape, data, out|
    fault_return 64 { if i >= n { return } block::sync() }
    fault_guard 64 { if i < n { out[i].set(1); block::sync() } }
    fault_length 64 { if i < data.len() { out[i].set(block::sum(data[i])) } }
    fault_let_else 64 { let Some(&x) = data.get(i) else { return }; out[i].set(block::max(x)) }
    fault_wider_output 64 { if i >= data.len() { return } block::sync(); out[4 * i].set(1) }
    fault_first_thread 64 { if t == 0 { block::sync() } }
    fault_one_thread 128 { if t != 77 { block::sync() } }
    fault_odd 64 { if t % 2 == 1 { block::sync() } }
    fault_first_warp 64 { if warp::index() == 0 { block::sync() } }
    fault_lane 64 { if warp::lane() < 16 { out[i].set(block::sync_count(true) as u32) } }
    fault_late_block 64 { if i < 200 { block::sync() } }
    fault_one_block 64 { if block::index().x == 2 && t < 8 { block::sync() } }
    fault_last_block 64 { if block::index().x + 1 == grid::size().x && t > 40 { return } block::sync() }
    fault_two_to_one 64 { if t < 32 { block::sync(); block::sync() } else { block::sync() } }
    fault_match 96 { match t / 32 { 0 => block::sync(), 1 => out[i].set(1), _ => { out[i].set(2); block::sync() } } }
    fault_tree 64 { let mut s = 32; while s > 0 { if t < s { block::sync() } s /= 2 } }
    fault_tree_return 64 { for s in [32, 16, 8] { if t >= s { return } block::sync() } }
    fault_table 64 { const ENDS: [usize; 3] = [64, 64, 40]; for end in &ENDS { if t < *end { block::sync() } } }
    fault_doubling 64 { let mut s = 1; while s <= t { block::sync(); s *= 2 } }
    fault_own_count 64 { for _ in 0..t { block::sync() } }
    fault_grid_stride 64 { for j in grid::stride(n) { out[j].set(1); block::sync() } }
    fault_block_stride 64 { for _ in block::stride(100) { block::sync() } }
    fault_step_by 64 { for _ in (t..n).step_by(64) { block::sync() } }
    fault_iterator 64 { for x in data.iter().skip(t).step_by(64) { out[i].set(block::sum(*x)) } }
    fault_chunks 64 { for chunk in data.chunks(64) { if let Some(&x) = chunk.get(t) { out[i].set(block::sum(x)) } } }
    fault_continue 64 { for k in 0..n.div_ceil(64) { if k * 64 + t >= n { continue } block::sync() } }
    fault_break 64 { for k in 0..8 { if k * 16 > t { break } block::sync() } }
    fault_nested 64 { for a in 0..3 { for b in 0..3 { if (a, b) != (2, 1) || t > 3 { block::sync() } } } }
    fault_last_iteration 64 { for k in 0..300 { if k < 299 || t > 0 { block::sync() } } }
    fault_rows [16, 4] { if thread::index().y < 3 { block::sync() } }
    fault_image [16, 4] { let at = thread::global_index(); if at.x >= shape.width || at.y >= shape.height { return } block::sync() }
    fault_triangle [8, 8] { let at = thread::index(); if at.x <= at.y { block::sync() } }
    fault_flag 64 { if shape.is_padded && t >= 60 { return } block::sync() }
    fault_signed 64 { if (t as i32 - 2) >= 0 { block::sync() } }
    fault_checked 64 { if let Some(j) = t.checked_sub(n) { out[j].set(1); block::sync() } }
    fault_minimum 64 { for _ in 0..n.saturating_sub(t).min(2) { block::sync() } }
    fault_closure 64 { (0..4).filter(|k| t % 4 >= *k).for_each(|_| block::sync()) }
    fault_call 64 { if t < 10 { sync_apart() } }
    fault_in_callee 64 { sync_if(i < n) }
    fault_under_uniform_load 64 { if data.first() != Some(&0) && t < 5 { block::sync() } }
    fault_in_loaded_loop 64 { for _ in 0..data.first().copied().unwrap_or(0) { if t < 5 { block::sync() } } }
    fault_before_loaded_loop 64 { if i >= n { return } for _ in 0..data[0] { block::sync() } }
    fault_after_data 64 { if data.get(i) == Some(&1) { out[i].set(1) } if t > 3 { block::sync() } }
    fault_scan 64 { if i < n { out[i].set(block::inclusive_scan(1, |a, b| a + b)) } }
    fault_shuffle 64 { if i < n { out[i].set(warp::shuffle_xor(1, 1)) } }
    fault_warp_sum 64 { if warp::lane() == 0 { out[i].set(warp::sum(1)) } }
    fault_half_warp 64 { if t < 48 { warp::sync() } }
    fault_ballot_loop 64 { for j in grid::stride(n) { out[j].set(warp::ballot(j % 3 == 0)) } }
    fault_tile 64 { if t % 8 < 4 { out[i].set(warp::tile::<8>().reduce(1, |a, b| a + b)) } }
    fault_grid 32 { if block::index().x > 0 { grid::sync() } }
    fault_whole_warps 256 { assert!(n % 32 == 0); if i >= n { return } block::sync() }
    fault_after_minimum 64 { assert!(n * 50 >= 4096); if i >= n { return } block::sync() }
    fault_float 64 { if (t as f32).sqrt() < 5.0 { block::sync() } }

    data_value 64 { if data.get(i) == Some(&0) { block::sync() } }
    data_limit 64 { if i >= data.first().copied().unwrap_or(0) as usize { return } block::sync() }
    data_count 64 { for _ in 0..data.get(t).copied().unwrap_or(0) { block::sync() } }
    data_chosen_limit 64 { let mut limit = 64; if data.first() == Some(&2) { out[i].set(1); limit = 7 } if t < limit { block::sync() } }
    data_against_argument 64 { if t < 32 { for _ in 0..out[9].get() + 1 { block::sync() } } else { for _ in 0..n + 1 { block::sync() } } }
    data_atomic 64 { if out[0].atomic().fetch_add(1) < 9 { block::sync() } }

    even_arms 64 { if t < 7 { out[i].set(1); block::sync() } else { block::sync(); out[i].set(2) } }
    even_in_turn 64 { if t < 32 { block::sync() } out[i].set(1); if t >= 32 { block::sync() } }
    even_loops_in_arms 64 { if t < 32 { for _ in 0..n { block::sync() } } else { for k in 0..2 * n { sync_if(k % 2 == 0) } } }
    even_loaded_in_arms 64 { let count = || data.first().copied().unwrap_or(0); if t < 32 { for _ in 0..count() { block::sync() } } else { for _ in 0..count() { out[i].set(1); block::sync() } } }
    even_checked 64 { out[i].set(data[i]); block::sync() }
    even_asserted 64 { assert!(n % 64 == 0); if i >= n { return } block::sync() }
    even_asserted_once 64 { if i == 0 { assert!(n % 64 == 0) } if i >= n { return } block::sync() }
    even_asserted_in_loop 64 { for step in [2, 64] { assert!(n % step == 0) } if i >= n { return } block::sync() }
    even_asserted_by_data 64 { assert!(out[0].get() as usize == n && out[0].get() % 64 == 0); if i >= n { return } block::sync() }
    even_cast 64 { let rows = cast_slice::<[u32; 32]>(data); if i < data.len() { out[i].set(warp::sum(rows[i / 32][0])) } }
    even_after_check 64 { out[i].set(data[i]); if i < data.len() { block::sync() } }
    even_panicking_arm 64 { if t >= n { panic!() } block::sync() }
    even_whole_blocks 64 { if i / 64 >= n { return } block::sync() }
    even_rounded 64 { for _ in (t..n.next_multiple_of(64)).step_by(64) { block::sync() } }
    even_whole_stride 64 { for _ in block::stride(256) { block::sync() } }
    even_local_array 64 { let mut counts = [1, 1]; counts[t % 2] = 2; for _ in 0..counts[0] + counts[1] { block::sync() } }
    even_always 64 { if t < 64 { block::sync() } }
    even_return_after 64 { block::sync(); if i >= n { return } out[i].set(1) }
    even_uniform_load 64 { if data.get(block::index().x) == Some(&1) { block::sync() } }
    even_vote 64 { let mut left = t; while block::sync_any(left > 0) { left /= 2 } }
    even_whole_warps 64 { if i / 32 < n { out[i].set(warp::sum(1)) } }
    even_first_warp 64 { if t < 32 { out[i].set(warp::sum(1)) } }
    even_whole_tiles 64 { if i / 8 < n { out[i].set(warp::tile::<8>().reduce(1, |a, b| a + b)) } }
    even_partial_warp 40 { out[t].set(block::sum(1)); if t >= 32 { warp::sync() } }
    even_own_lanes 64 { if t % 3 == 0 { warp::active().sync() } }
    even_named_lanes 64 { if warp::lane() < 4 { warp::group(0b1111).sync() } }
}
