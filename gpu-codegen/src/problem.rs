//! Why a kernel was not built, in words for its author.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// An error or a warning about one kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    /// What to point at.
    pub place: Place,
    /// A headline, then lines that begin with `= note:` or `= help:`.
    pub message: String,
    /// Whether it is a warning that only a key of the attribute can make an error.
    pub is_lint: bool,
    /// Whether the fault is ours, and not the kernel's.
    pub(crate) is_bug: bool,
}

/// Where a problem belongs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Place {
    /// At a key of the attribute.
    Key(Key),
    /// At the first of these that lies within the kernel's own text.
    Source(Vec<Position>),
}

/// The part of `#[kernel(…)]` that an error points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Key {
    Block,
    Arch,
    MaxRegisters,
    MaxShared,
    MaxSpill,
    MaxLocal,
    MinBlocksPerSm,
    MinOccupancy,
    Carveout,
    Cluster,
    /// The kernel's name, for a limit that holds with no declaration.
    Kernel,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The path as rustc prints it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
}

impl Problem {
    pub(crate) fn new(key: Key, message: impl Display) -> Problem {
        Problem { place: Place::Key(key), message: message.to_string(), is_lint: false, is_bug: false }
    }

    /// Something that no kernel should be able to cause. `detail` goes into the reproducer, not to the user.
    pub(crate) fn bug(detail: impl Display) -> Problem {
        Problem { is_bug: true, ..Problem::new(Key::Kernel, detail) }
    }

    pub(crate) fn note(mut self, note: impl Display) -> Problem {
        self.message += &format!("\n= note: {note}");
        self
    }

    pub(crate) fn help(mut self, help: impl Display) -> Problem {
        self.message += &format!("\n= help: {help}");
        self
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Key::Block => "block",
            Key::Arch => "arch",
            Key::MaxRegisters => "max_registers",
            Key::MaxShared => "max_shared",
            Key::MaxSpill => "max_spill",
            Key::MaxLocal => "max_local",
            Key::MinBlocksPerSm => "min_blocks_per_sm",
            Key::MinOccupancy => "min_occupancy",
            Key::Carveout => "carveout",
            Key::Cluster => "cluster",
            Key::Kernel => "kernel",
        })
    }
}
