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

mod backprojection;
mod bfs;
mod block_match;
mod boids;
mod bvh;
mod chacha20;
mod conv_layer;
mod cross_entropy;
mod deposit;
mod forest;
mod hash_join;
mod int8_matmul;
mod kmeans;
mod layernorm;
mod lennard_jones;
mod lexer;
mod life;
mod median;
mod naive_matmul;
mod pathfinder;
mod polygon_distance;
mod ray_cast;
mod sdf_march;
mod seismic;
mod sha256;
mod strided_add;
mod table_lookup;
mod top_k;
mod tracer;
mod tridiagonal;

pub(crate) const CASES: &[Case] = pairs![
    backprojection,
    bfs,
    block_match,
    boids,
    bvh,
    chacha20,
    conv_layer,
    cross_entropy,
    deposit,
    forest,
    hash_join,
    int8_matmul,
    kmeans,
    layernorm,
    lennard_jones,
    lexer,
    life,
    median,
    naive_matmul,
    pathfinder,
    polygon_distance,
    ray_cast,
    sdf_march,
    seismic,
    sha256,
    strided_add,
    table_lookup,
    top_k,
    tracer,
    tridiagonal
];
