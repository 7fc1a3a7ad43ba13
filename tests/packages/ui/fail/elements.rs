use warploom::prelude::*;

#[derive(Clone, Copy)]
struct Labelled {
    value: f32,
    name: Option<&'static str>,
}

#[kernel(arch = "sm_75")]
fn labelled(_all: &[Labelled]) {}

#[kernel(arch = "sm_75")]
fn addresses(_all: Output<(u8, *const f32)>) {}

#[derive(Clone, Copy, Param)]
struct Table<'a> {
    steps: Option<ViewNd<'a, fn(f32) -> f32, 2>>,
}

#[kernel(arch = "sm_75")]
fn in_a_struct(_table: Table) {}

#[derive(Clone, Copy)]
struct Forgot<'a> {
    values: &'a [f32],
}

#[kernel(arch = "sm_75")]
fn without_the_derive(_scene: Forgot) {}

#[derive(Clone, Copy)]
#[repr(C)]
struct Link(*const Link);
unsafe impl Zeroable for Link {}
unsafe impl Pod for Link {}

/// Only a warning.
#[kernel(arch = "sm_75")]
fn claims_to_be_pod(_all: &[Link]) {}

#[kernel(arch = "sm_75", block = 32, max_local = 0)]
fn turn(angles: &[Slot<f32>]) {
    angles[thread::index().x].update(f32::sin);
}

fn main() {}
