//! Makes inputs, verifies outputs, and times kernels against their rivals.

mod bench;
mod ceilings;
mod nvcc;
mod parallel;
mod race;
mod random;
mod report;
mod timing;
mod twin;
mod verify;

pub use bench::Bench;
pub use ceilings::{Ceilings, Work};
pub use nvcc::{Nvcc, Program};
pub(crate) use parallel::in_parallel;
pub use race::{Outcome, Race};
pub use random::Random;
pub(crate) use report::Count;
pub use report::Report;
pub(crate) use twin::{Argument, arguments};
pub use verify::{Element, Tolerance};
