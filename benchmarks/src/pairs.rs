//! Kernels as a new user first writes them, with views, structs and iterators. Beside each is its twin in CUDA C++.
//!
//! They measure the compiler on code that nobody tuned for it, so their Rust is never changed to gain speed.

use crate::Case;
use crate::harness::Program;

/// A pair is a module and a `.cu` file of one name, which the twin's kernel also has.
macro_rules! pairs {
    ($($name:ident),*) => {
        &[$(Case {
            name: stringify!($name),
            needs: Some(Program::Pair {
                name: stringify!($name),
                source: include_str!(concat!("pairs/", stringify!($name), ".cu")),
            }),
            run: $name::run,
        }),*]
    };
}

mod bfs;
mod bvh;
mod conv_layer;
mod int8_matmul;
mod kmeans;
mod layernorm;
mod median;
mod pathfinder;
mod strided_add;
mod tracer;

pub(crate) const CASES: &[Case] =
    pairs![bfs, bvh, conv_layer, int8_matmul, kmeans, layernorm, median, pathfinder, strided_add, tracer];
