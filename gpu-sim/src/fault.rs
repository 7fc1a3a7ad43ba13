//! The report of a kernel that went wrong.

use std::fmt;

/// Something that a kernel did wrong, and where. It stops the launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The kernel's name.
    pub kernel: String,
    /// The details, such as the address and the size of the memory around it.
    pub detail: String,
    /// The thread that was stopped.
    pub origin: Origin,
    /// The other thread, if there is one: the earlier access of a race, or a thread that missed a barrier.
    pub other: Option<Origin>,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// Two threads touched the same memory, at least one wrote, and nothing ordered them.
    DataRace,
    /// A thread read shared memory that no thread of its block had written.
    UninitialisedRead,
    /// An access fell outside its span, allocation or variable, or wrote to read-only memory.
    OutOfBounds,
    /// An access's address was no multiple of its size.
    Misaligned,
    /// Only some threads of a block reached a barrier, or they reached it in different operations.
    DivergentBarrier,
    /// A warp operation named lanes that did not take part.
    DivergentWarp,
    /// Every thread waits for something that no thread will do.
    Deadlock,
    /// The launch passed [`Options::step_limit`](crate::Options::step_limit).
    StepLimit,
    /// The race detector's records passed [`Options::memory_limit`](crate::Options::memory_limit).
    MemoryLimit,
    /// A thread ran out of stack.
    StackOverflow,
    /// A thread executed `trap`.
    Trap,
    /// An operand was illegal, such as a call through a pointer to no function, or a destroyed texture.
    IllegalOperand,
    /// A block ended while a bulk copy or another block could still use its shared memory, or was used before it
    /// started.
    BlockLifetime,
}

/// A thread, and what it was doing at which line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// What the thread did, such as "write" or "barrier".
    pub action: &'static str,
    /// The line of the source.
    pub source: SourceLine,
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in the block.
    pub thread: [u32; 3],
}

/// A line of the user's source. Where the PTX has no `.loc`, it is a line of the PTX and the file is `<ptx>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file's path, as the compiler saw it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DataRace => "data race",
            Self::UninitialisedRead => "uninitialised read",
            Self::OutOfBounds => "out-of-bounds access",
            Self::Misaligned => "misaligned access",
            Self::DivergentBarrier => "divergent barrier",
            Self::DivergentWarp => "divergent warp operation",
            Self::Deadlock => "deadlock",
            Self::StepLimit => "step limit reached",
            Self::MemoryLimit => "out of memory",
            Self::StackOverflow => "stack overflow",
            Self::BlockLifetime => "access outside a block's lifetime",
            Self::Trap => "trap",
            Self::IllegalOperand => "illegal operand",
        })
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([bx, by, bz], [tx, ty, tz]) = (self.block, self.thread);
        write!(f, "{} at {}, block ({bx}, {by}, {bz}), thread ({tx}, {ty}, {tz})", self.action, self.source)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in kernel `{}`: {}\n  {}", self.kind, self.kernel, self.detail, self.origin)?;
        self.other.iter().try_for_each(|other| write!(f, "\n  {other}"))
    }
}

impl std::error::Error for Fault {}
