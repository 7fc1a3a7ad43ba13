use warploom::prelude::*;

#[kernel(max_registers = 256)]
fn more_registers_than_exist() {}

#[kernel(min_occupancy = 75.0)]
fn a_percentage() {}

#[kernel(block = 512, min_blocks_per_sm = 4)]
fn more_warps_than_slots() {}

#[kernel(block = 32, min_occupancy = 1.0)]
fn more_blocks_than_slots() {}

#[kernel(arch = "sm_90", cluster = [4, 4])]
fn cluster_too_large() {}

#[kernel(arch = "sm_80", cluster = 2)]
fn cluster_too_early() {}

fn main() {}
