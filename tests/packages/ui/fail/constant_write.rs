use warploom::prelude::*;

#[constant]
static WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];

#[kernel]
fn assigns() {
    WEIGHTS[0] = 1.0;
}

fn main() {}
