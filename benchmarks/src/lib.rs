//! Times Warploom's kernels beside CUDA C++ and NVIDIA's libraries. `docs/performance.md` has the method and results.

mod algorithms;
pub mod harness;
pub mod library;
mod pairs;
pub mod suite;
mod unchecked;

use harness::{Bench, Program};

/// One problem, with everything that is timed on it.
pub struct Case {
    /// What the command line and the tables call it.
    pub name: &'static str,
    /// What nvcc must build for it.
    pub needs: Option<Program>,
    /// Makes the inputs and runs the race.
    pub run: fn(&Bench) -> anyhow::Result<harness::Outcome>,
}

/// Every case, in the order in which they run.
pub fn cases() -> impl Iterator<Item = &'static Case> {
    SUITE.iter().chain(pairs::CASES).chain(LIBRARY).chain(library::matmul::CASES).chain(algorithms::CASES)
}

const SUITE: &[Case] = &[
    Case { name: "saxpy", needs: Some(Program::Twins), run: suite::saxpy::run },
    Case { name: "reduction", needs: Some(Program::Twins), run: suite::reduction::run },
    Case { name: "scan", needs: Some(Program::Twins), run: suite::scan::run },
    Case { name: "histogram", needs: Some(Program::Twins), run: suite::histogram::run },
    Case { name: "transpose", needs: Some(Program::Twins), run: suite::transpose::run },
    Case { name: "convolution", needs: Some(Program::Twins), run: suite::convolution::run },
    Case { name: "stencil", needs: Some(Program::Twins), run: suite::stencil::run },
    Case { name: "spmv", needs: Some(Program::Twins), run: suite::spmv::run },
    Case { name: "softmax", needs: Some(Program::Twins), run: suite::softmax::run },
    Case { name: "black_scholes", needs: Some(Program::Twins), run: suite::black_scholes::run },
    Case { name: "nbody", needs: Some(Program::Twins), run: suite::nbody::run },
    Case { name: "matmul", needs: Some(Program::Twins), run: suite::matmul::run },
];

const LIBRARY: &[Case] = &[
    Case { name: "row_softmax", needs: None, run: library::softmax::run },
    Case { name: "sgemm", needs: None, run: library::sgemm::run },
    Case {
        name: "mma_attention",
        needs: Some(Program::Pair { name: "mma_attention", source: include_str!("library/mma_attention.cu") }),
        run: library::mma_attention::run,
    },
];
