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

mod adam;
mod asian_option;
mod backprojection;
mod bfs;
mod bilateral;
mod bilinear;
mod biquad;
mod bitonic_sort;
mod block_match;
mod boids;
mod bvh;
mod chacha20;
mod cholesky;
mod cloth;
mod conv_layer;
mod crc32;
mod cross_entropy;
mod dct;
mod demosaic;
mod deposit;
mod embedding_bag;
mod fft;
mod forest;
mod hash_join;
mod int8_matmul;
mod ising;
mod kmeans;
mod lattice_boltzmann;
mod layernorm;
mod lennard_jones;
mod lexer;
mod life;
mod mandelbrot;
mod median;
mod minhash;
mod mri_q;
mod naive_matmul;
mod nl_means;
mod nms;
mod pathfinder;
mod polygon_distance;
mod quantise;
mod ray_cast;
mod rope;
mod sdf_march;
mod seismic;
mod sha256;
mod smith_waterman;
mod srad;
mod strided_add;
mod table_lookup;
mod top_k;
mod tracer;
mod triangles;
mod tridiagonal;

pub(crate) const CASES: &[Case] = pairs![
    adam,
    asian_option,
    backprojection,
    bfs,
    bilateral,
    bilinear,
    biquad,
    bitonic_sort,
    block_match,
    boids,
    bvh,
    chacha20,
    cholesky,
    cloth,
    conv_layer,
    crc32,
    cross_entropy,
    dct,
    demosaic,
    deposit,
    embedding_bag,
    fft,
    forest,
    hash_join,
    int8_matmul,
    ising,
    kmeans,
    lattice_boltzmann,
    layernorm,
    lennard_jones,
    lexer,
    life,
    mandelbrot,
    median,
    minhash,
    mri_q,
    naive_matmul,
    nl_means,
    nms,
    pathfinder,
    polygon_distance,
    quantise,
    ray_cast,
    rope,
    sdf_march,
    seismic,
    sha256,
    smith_waterman,
    srad,
    strided_add,
    table_lookup,
    top_k,
    tracer,
    triangles,
    tridiagonal
];
