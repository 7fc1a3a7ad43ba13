use warploom::prelude::*;

#[derive(Param)]
enum Choice<'a> {
    Some(&'a [f32]),
}

#[derive(Param)]
struct Mutable<'a> {
    values: &'a mut [f32],
}

#[derive(Clone, Copy)]
enum Kind {
    Plain,
}

#[kernel]
fn slots_of_enums(_kinds: &[Slot<Kind>]) {}

struct Simulation;

impl Simulation {
    #[kernel]
    fn step(_values: Output<f32>) {}
}

#[kernel]
fn indexed(mut out: Output<f32>) {
    out[thread::global_linear_index()] = 1.0;
}

fn main() {}
