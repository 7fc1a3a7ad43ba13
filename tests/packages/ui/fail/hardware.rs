#[path = "../../../behaviour/budgets/workload.rs"]
mod workload;

use warploom::prelude::*;
use workload::reverse;

#[kernel]
fn shared_past_turing(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 64 * 1024 + 1];
    reverse(tile, data);
}

#[kernel(arch = "sm_90")]
fn shared_past_all(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 227 * 1024 + 1];
    reverse(tile, data);
}

#[constant]
static TABLE: [u8; 64 * 1024] = [1; 64 * 1024];
#[constant]
static BIAS: u8 = 1;

#[kernel]
fn too_many_constants(data: &[Slot<u8>], i: u16) {
    data[0].set(TABLE[usize::from(i)] + *BIAS);
}

#[constant]
static WIDE: [u64; 8191] = [1; 8191];
#[constant]
static ODD: [u8; 7] = [1; 7];

#[kernel(arch = "sm_90")]
fn over_by_padding(data: &[Slot<u64>], i: usize) {
    data[0].set(u64::from(*BIAS) + WIDE[i] + u64::from(ODD[i]));
}

#[kernel]
fn too_many_parameters(data: &[Slot<u8>], table: [u8; 32729]) {
    data[0].set(table[7]);
}

const SIDE: usize = 32;

#[kernel(block = [SIDE + 1, SIDE])]
fn too_many_threads() {}

fn main() {}

#[inline(never)]
fn vote(bit: bool) -> u32 {
    warp::ballot(bit)
}

#[kernel(arch = "sm_75")]
fn synchronises_where_it_must_not(mut out: Output<u32>) {
    block::sync();
    out.iter_mut().for_each(|(i, out)| *out = thread::unsynchronised(|| vote(i % 2 == 0)));
}
