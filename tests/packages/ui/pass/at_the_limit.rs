//! The twins of the kernels in `fail/`, each at exactly its limit.

#[path = "../../../behaviour/budgets/workload.rs"]
mod workload;

use warploom::prelude::*;
use workload::{churn, reverse, tally};

#[kernel(max_registers = 70)]
fn registers(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90", max_registers = 8)]
fn few_registers(data: &[Slot<f32>]) {
    data.iter().take(1).for_each(|first| first.set(1.0));
}

#[kernel(arch = "sm_90", max_registers = 64, max_spill = 92)]
fn spill(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90", min_blocks_per_sm = 3, min_occupancy = 0.375)]
fn blocks_by_registers(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90", block = 896, max_registers = 128)]
fn register_file(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(max_shared = 4096)]
fn shared_bytes(data: &[Slot<u8>]) {
    #[shared]
    let edge: [u8; 1024];
    #[shared]
    let tile: [u8; 3072];
    reverse(edge, data);
    reverse(tile, data);
}

#[kernel(arch = "sm_90", max_shared = 4096)]
fn sized_at_launch(data: &[Slot<u32>]) {
    #[shared(max = 1024)]
    let row: [u32];
    row[thread::index().x].set(1);
    block::sync();
    data[0].set(row[0].get());
}

#[kernel(arch = "sm_90", min_blocks_per_sm = 4)]
fn blocks_by_shared(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 57344];
    reverse(tile, data);
}

#[kernel(arch = ["sm_75", "sm_86"], min_occupancy = 1.0)]
fn occupancy_by_shared(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 16000];
    reverse(tile, data);
}

#[kernel(arch = "sm_90", max_local = 256)]
fn local(data: &[Slot<u32>]) {
    let mut counts = [0; 64];
    tally(&mut counts, data);
}

#[kernel]
fn all_of_turings_shared(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 64 * 1024];
    reverse(tile, data);
}

#[kernel(arch = ["sm_90", "sm_90a", "sm_100", "sm_103", "sm_110"])]
fn all_of_hoppers_shared(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 227 * 1024];
    reverse(tile, data);
}

#[kernel(arch = ["sm_86", "sm_89", "sm_120", "sm_121"])]
fn all_of_adas_shared(data: &[Slot<u8>]) {
    #[shared]
    let tile: [u8; 99 * 1024];
    reverse(tile, data);
}

#[constant]
static TABLE: [u8; 64 * 1024] = [1; 64 * 1024];

#[kernel]
fn all_constants(data: &[Slot<u8>], i: u16) {
    data[0].set(TABLE[usize::from(i)]);
}

#[kernel]
fn all_parameters(data: &[Slot<u8>], table: [u8; 32728]) {
    data[0].set(table[7]);
}

#[kernel(block = [1, 16, 64], max_registers = 255, min_blocks_per_sm = 1)]
fn largest_block() {}

fn main() {
    let on_hopper = |resources: fn(&str) -> Option<warploom::Resources>| resources("sm_90").unwrap();
    assert_eq!(on_hopper(few_registers::resources).registers, 8);
    assert_eq!(on_hopper(spill::resources).spill, 92);
    assert_eq!(on_hopper(blocks_by_registers::resources).occupancy().blocks_per_sm, 3);
    assert_eq!(on_hopper(blocks_by_shared::resources).occupancy().blocks_per_sm, 4);
    assert_eq!(on_hopper(shared_bytes::resources).shared, 4096);
    assert_eq!(on_hopper(sized_at_launch::resources).shared, 4096);
    assert_eq!(on_hopper(local::resources).local, 256);
    assert_eq!(on_hopper(all_constants::resources).constant, 65536);
}
