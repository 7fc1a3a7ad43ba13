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
mod backprojection;
mod bfs;
mod bilateral;
mod bilinear;
mod bitonic_sort;
mod block_match;
mod bvh;
mod chacha20;
mod cholesky;
mod cloth;
mod conv_layer;
mod cross_entropy;
mod dct;
mod deposit;
mod embedding_bag;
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
mod mri_q;
mod naive_matmul;
mod pathfinder;
mod polygon_distance;
mod ray_cast;
mod sha256;
mod smith_waterman;
mod srad;
mod strided_add;
mod table_lookup;
mod top_k;
mod tracer;
mod triangles;

pub(crate) const CASES: &[Case] = pairs![
    asian_option,
    backprojection,
    bfs,
    bilateral,
    bilinear,
    bitonic_sort,
    block_match,
    bvh,
    chacha20,
    cholesky,
    cloth,
    conv_layer,
    cross_entropy,
    dct,
    deposit,
    embedding_bag,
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
    mri_q,
    naive_matmul,
    pathfinder,
    polygon_distance,
    ray_cast,
    sha256,
    smith_waterman,
    srad,
    strided_add,
    table_lookup,
    top_k,
    tracer,
    triangles
];
