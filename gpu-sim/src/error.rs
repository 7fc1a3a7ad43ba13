//! The simulator's errors.

use std::fmt;

use crate::Fault;

/// The result of a call to the simulator.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call to the simulator failed. The simulator stays usable after each of these.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The text is not valid PTX.
    Syntax {
        /// The line of the PTX, from 1.
        line: u32,
        /// What is wrong there.
        message: String,
    },
    /// The module holds an instruction that the simulator does not run.
    Unsupported {
        /// The line of the PTX, from 1.
        line: u32,
        /// The instruction's name with its modifiers, as written.
        instruction: String,
        /// Why it is not supported.
        reason: String,
    },
    /// An allocation would pass [`Options::memory_limit`](crate::Options::memory_limit).
    OutOfMemory {
        /// The bytes asked for.
        requested: u64,
        /// The bytes already allocated.
        used: u64,
        /// The limit in bytes.
        limit: u64,
    },
    /// An argument makes no sense: an unknown address or kernel, a bad launch shape, a malformed option.
    Invalid(String),
    /// A kernel did something wrong while it ran.
    Fault(Box<Fault>),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { line, message } => write!(f, "invalid PTX at line {line}: {message}"),
            Self::Unsupported { line, instruction, reason } => {
                write!(f, "the simulator cannot run `{instruction}` (PTX line {line}): {reason}")
            }
            Self::OutOfMemory { requested, used, limit } => write!(
                f,
                "out of memory: {requested} bytes were asked of the simulator, which holds {used} and is limited to \
                 {limit} (set WARPLOOM_SIM_MEMORY to change the limit)"
            ),
            Self::Invalid(message) => f.write_str(message),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
