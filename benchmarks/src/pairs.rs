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
mod binomial_tree;
mod block_match;
mod boids;
mod bvh;
mod chacha20;
mod conv_layer;
mod cross_entropy;
mod delta_unpack;
mod deposit;
mod edit_distance;
mod forest;
mod group_by;
mod hash_join;
mod int8_matmul;
mod kepler;
mod kinematics;
mod kmeans;
mod label_propagation;
mod layernorm;
mod lennard_jones;
mod lexer;
mod life;
mod median;
mod mobility;
mod naive_matmul;
mod orbital;
mod pathfinder;
mod polygon_distance;
mod pool_backward;
mod ray_cast;
mod reed_solomon;
mod resample;
mod sddmm;
mod sdf_march;
mod seismic;
mod sha256;
mod strided_add;
mod table_lookup;
mod top_k;
mod tracer;
mod tridiagonal;
mod viewshed;
mod viterbi;

pub(crate) const CASES: &[Case] = pairs![
    backprojection,
    bfs,
    binomial_tree,
    block_match,
    boids,
    bvh,
    chacha20,
    conv_layer,
    cross_entropy,
    delta_unpack,
    deposit,
    edit_distance,
    forest,
    group_by,
    hash_join,
    int8_matmul,
    kepler,
    kinematics,
    kmeans,
    label_propagation,
    layernorm,
    lennard_jones,
    lexer,
    life,
    median,
    mobility,
    naive_matmul,
    orbital,
    pathfinder,
    polygon_distance,
    pool_backward,
    ray_cast,
    reed_solomon,
    resample,
    sddmm,
    sdf_march,
    seismic,
    sha256,
    strided_add,
    table_lookup,
    top_k,
    tracer,
    tridiagonal,
    viewshed,
    viterbi
];
