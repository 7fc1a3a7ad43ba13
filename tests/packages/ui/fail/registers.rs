#[path = "../../../behaviour/budgets/workload.rs"]
mod workload;

use warploom::{Tile, bf16, pipeline::*, prelude::*, wgmma::Sums};
use workload::churn;

#[kernel(max_registers = 32)]
fn met_only_by_spilling(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90", max_registers = 4)]
fn under_the_lowest_cap(data: &[Slot<f32>]) {
    data.iter().take(1).for_each(|first| first.set(1.0));
}

#[kernel(arch = "sm_90", max_registers = 64, max_spill = 4)]
fn spills_too_much(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90", min_blocks_per_sm = 4)]
fn too_few_blocks(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90", min_occupancy = 0.5)]
fn too_little_occupancy(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90", block = 1024, max_registers = 128)]
fn past_the_register_file(data: &[Slot<f32>], rounds: u32) {
    churn::<64>(data, rounds);
}

#[kernel(arch = "sm_90a", block = 128, max_registers = 128)]
fn too_few_for_one_product(out: &[Slot<f32>]) {
    #[shared]
    let tile: Tile<bf16, 256, 16>;

    let product = Sums::<256>::ZERO.start(tile, |round, tile| round.add(tile.k_major(0), tile.k_major(0)));
    out[0].set(product.wait()[0].0[0]);
}

#[kernel(arch = "sm_90a", block = 512)]
fn too_few_for_the_roles() {
    Pipeline::<Ring<[u32; 4], 2>, 40, 232>::run(|_| (), |_, _| ())
}

#[kernel(arch = "sm_90", block = 128)]
fn has_no_consumer() {
    Pipeline::<Ring<[u32; 4], 2>>::run(|_| (), |_, _| ())
}

fn main() {}
