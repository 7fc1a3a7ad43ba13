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

mod asian_option;
mod bfs;
mod bilinear;
mod bvh;
mod conv_layer;
mod deposit;
mod fft;
mod hash_join;
mod int8_matmul;
mod kmeans;
mod lattice_boltzmann;
mod layernorm;
mod lennard_jones;
mod lexer;
mod life;
mod mandelbrot;
mod median;
mod naive_matmul;
mod pathfinder;
mod polygon_distance;
mod sha256;
mod smith_waterman;
mod strided_add;
mod table_lookup;
mod tracer;

pub(crate) const CASES: &[Case] = pairs![
    asian_option,
    bfs,
    bilinear,
    bvh,
    conv_layer,
    deposit,
    fft,
    hash_join,
    int8_matmul,
    kmeans,
    lattice_boltzmann,
    layernorm,
    lennard_jones,
    lexer,
    life,
    mandelbrot,
    median,
    naive_matmul,
    pathfinder,
    polygon_distance,
    sha256,
    smith_waterman,
    strided_add,
    table_lookup,
    tracer
];
