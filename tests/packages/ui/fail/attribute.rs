use warploom::prelude::*;

#[kernel(max_regs = 32)]
fn unknown_key() {}

#[kernel(block = 1025)]
fn too_many_threads() {}

#[kernel(block = [1, 1, 65])]
fn too_deep() {}

#[kernel(block = [32, 0])]
fn no_threads() {}

#[kernel(arch = "sm_20")]
fn fermi() {}

#[kernel(arch = ["sm_50", "sm_91"])]
fn maxwell_and_unknown() {}

#[kernel]
fn mutable_slice(_output: &mut [f32]) {}

#[kernel]
fn initialised_shared() {
    #[shared]
    let _tile: [f32; 4] = [0.0; 4];
}

#[kernel(fast_math = "on")]
fn fast_math_as_text() {}

#[kernel(fast_math)]
fn fast_math_without_a_value() {}

fn main() {}
