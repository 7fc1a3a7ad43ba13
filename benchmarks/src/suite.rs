//! Twelve kernels in safe Rust. Beside each is its twin in CUDA C++: the same algorithm and launch shape, unchecked.

pub mod black_scholes;
pub mod convolution;
pub mod histogram;
pub mod matmul;
pub mod nbody;
pub mod reduction;
pub mod saxpy;
pub mod scan;
pub mod softmax;
pub mod spmv;
pub mod stencil;
pub mod transpose;
