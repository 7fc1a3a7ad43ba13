//! NVIDIA GPU kernels in ordinary Rust.
