#[path = "../../../behaviour/budgets/workload.rs"]
mod workload;

use warploom::prelude::*;
use workload::{reverse, tally};

#[kernel(max_shared = 4095)]
fn too_much_shared(data: &[Slot<u8>]) {
    #[shared]
    let edge: [u8; 1024];
    #[shared]
    let tile: [u8; 3072];
    reverse(edge, data);
    reverse(tile, data);
}

#[kernel(arch = "sm_90", max_shared = 4095)]
fn sized_at_launch(data: &[Slot<u32>]) {
    #[shared(max = 1024)]
    let row: [u32];
    row[thread::index().x].set(1);
    block::sync();
    data[0].set(row[0].get());
}

#[kernel(arch = "sm_90", min_blocks_per_sm = 4)]
fn shared_costs_a_block(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 57345];
    reverse(tile, data);
}

#[kernel(arch = ["sm_75", "sm_86"], min_occupancy = 1.0)]
fn shared_costs_occupancy(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 16385];
    reverse(tile, data);
}

#[kernel(arch = "sm_90", max_local = 255)]
fn too_much_local(data: &[Slot<u32>]) {
    let mut counts = [0; 64];
    tally(&mut counts, data);
}

fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[kernel(arch = "sm_90", max_local = 4096)]
fn recursive(data: &[Slot<u32>]) {
    data.iter().take(1).for_each(|n| n.set(fibonacci(n.get())));
}

#[kernel(arch = "sm_90", max_registers = 64)]
fn callee_spills(data: &[Slot<u32>]) {
    data.iter().take(1).for_each(|n| n.set(fibonacci(n.get())));
}

#[kernel(tuned = true, max_shared = 16, arch = "sm_90")]
fn no_instance_fits<const N: usize>() {
    #[shared]
    let words: [u32; N];

    words[0].set(1);
}

fn lists_them() -> [Option<&'static str>; 2] {
    [no_instance_fits::ptx::<8>("sm_90"), no_instance_fits::ptx::<16>("sm_90")]
}

fn main() {
    lists_them();
}
