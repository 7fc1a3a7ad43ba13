//! A decoded module: what `decode` makes and `exec` runs.

mod hopper;
mod memory;
mod products;

use std::collections::HashMap;

pub(crate) use hopper::{BulkCopy, MbarrierOp, Route};
pub(crate) use memory::{Access, Combine, Ordering, Scope, Space, Update};
pub(crate) use products::{Mma, Number, Product, Wgmma};

use crate::SourceLine;
use crate::lanes::{Compute, Int, Lanes};

/// An index into [`Program::code`]. Of two positions in a function, control reaches the lower first, loops apart.
pub(crate) type Pc = u32;

/// The race detector packs a [`Pc`] into this many bits.
pub(crate) const PC_BITS: u32 = 21;

/// The unused bytes around each shared variable, which catch an overrun.
pub(crate) const SHARED_GAP: u64 = 1024;

#[derive(Default)]
pub(crate) struct Program {
    pub code: Vec<Instr>,
    pub functions: Vec<Function>,
    /// Immediates, each broadcast across a warp. The first is zero.
    pub constants: Vec<Lanes>,
    /// The fixed shared variables, by rising address.
    pub shared: Vec<SharedVariable>,
    /// The shared address of the `.extern` array, which follows them.
    pub dynamic_shared: u64,
    /// The address of each shared symbol.
    pub shared_symbols: HashMap<String, u64>,
    pub files: Vec<(u32, String)>,
    /// Whether any instruction is a `wgmma`, whose registers must then be watched.
    pub has_wgmma: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct SharedVariable {
    pub address: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub(crate) struct Function {
    pub name: String,
    pub entry: bool,
    pub start: Pc,
    pub registers: usize,
    pub frame_bytes: u64,
    pub frame_align: u64,
    /// In the frame, or for an entry in the launch's parameter space.
    pub params: Vec<Slot>,
    pub results: Vec<Slot>,
    pub required_block: Option<[u32; 3]>,
    pub max_block: Option<[u32; 3]>,
    pub max_registers: Option<u32>,
    pub min_blocks: Option<u32>,
    pub cluster: Option<[u32; 3]>,
}

/// A parameter's place. Its offset is a multiple of four.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub offset: u64,
    pub bytes: u64,
}

/// A row of the current function's registers, or of [`Program::constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reg {
    Row(u32),
    Constant(u32),
}

impl Reg {
    pub(crate) const ZERO: Self = Self::Constant(0);
}

/// The row that takes results which nothing reads.
pub(crate) const SINK: u32 = 0;

/// One PTX instruction, or one step of it.
pub(crate) struct Instr {
    pub op: Op,
    /// The predicate, and whether it is negated.
    pub guard: Option<(Reg, bool)>,
    pub outputs: Box<[u32]>,
    pub inputs: Box<[Reg]>,
    pub line: Line,
    /// Whether the profile counts it, which it does once for each PTX instruction.
    pub counted: bool,
    /// Whether it is a `mov` or a `selp`, which passes a value on without computing with it.
    pub is_move: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Line {
    Source { file: u32, line: u32 },
    Ptx(u32),
}

pub(crate) enum Op {
    /// Has four inputs.
    Compute(Compute),
    Special(Special),
    /// From the address, to each element.
    Load(Access),
    /// Inputs: the address, then each element.
    Store(Access),
    /// Inputs: the address, then each element's operands. Outputs: the old elements.
    Atomic(Access, Update),
    Fence(Ordering),
    /// For shared memory, and for global memory.
    ProxyFence([bool; 2]),
    InitialisationFence,
    /// Inputs: the shared address, the global address, and how many bytes to read rather than zero.
    CopyAsync {
        to: Access,
        from: Access,
    },
    CommitCopies,
    /// Waits until at most this many committed groups are left.
    WaitCopies(usize),
    /// Inputs: the handle, then each coordinate.
    Texture {
        integer_coordinates: bool,
    },
    /// Inputs: the member mask, then three operands. Outputs: the value and the predicate.
    Collective(Collective),
    /// Inputs: the barrier's number, the thread count (zero for all), and a predicate.
    Barrier(Barrier, Option<Box<Caller>>),
    ArriveInCluster {
        releases: bool,
    },
    WaitForCluster,
    /// Inputs: the address, and a count or a phase. Output: the phase, or whether the wait is over.
    Mbarrier(MbarrierOp, Access),
    /// Inputs: the destination, the source, the mbarrier, the multicast's mask, and the size or each coordinate.
    BulkCopy(Box<BulkCopy>),
    CommitBulkCopies,
    WaitBulkCopies {
        left: usize,
        only_reads: bool,
    },
    /// The whole warp executes it together.
    Aligned(Aligned),
    Sleep,
    /// Input: the function's address.
    Call {
        arguments: Box<[Slot]>,
        results: Box<[Slot]>,
    },
    Return,
    Exit,
    Trap,
    Jump(Pc),
    /// To the first target where the guard holds, and to the second elsewhere.
    Branch([Pc; 2]),
    /// To the target that the input picks.
    Switch(Box<[Pc]>),
}

pub(crate) enum Aligned {
    LoadMatrix {
        access: Access,
        transpose: bool,
    },
    /// Inputs: the address, then each tile.
    StoreMatrix {
        access: Access,
        transpose: bool,
    },
    /// Inputs: the fragments of A, B and C.
    Mma(Mma),
    /// Inputs: whether to accumulate, the descriptor of B, the descriptor or fragment of A, then the sums.
    Wgmma(Wgmma),
    FenceProducts,
    CommitProducts,
    /// Waits until at most this many committed groups are left.
    WaitProducts(usize),
    SetRegisters {
        count: u32,
        increases: bool,
    },
}

/// The library function that a barrier is part of, such as a reduction. All threads at a barrier must be in the same.
#[derive(PartialEq, Eq)]
pub(crate) struct Caller {
    pub name: String,
    /// Tells apart the instances of a generic function.
    pub instance: String,
}

impl Op {
    /// Where a jump can lead. Other operations have no targets.
    pub(crate) fn targets(&mut self) -> &mut [Pc] {
        match self {
            Self::Jump(target) => std::slice::from_mut(target),
            Self::Branch(targets) => targets,
            Self::Switch(targets) => targets,
            _ => &mut [],
        }
    }
}

/// A value that depends on where and when it is read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Cluster(usize),
    ClusterCount(usize),
    BlockInCluster(usize),
    ClusterSize(usize),
    Rank,
    RankCount,
    Lane,
    /// The lanes that are below, equal to and above this one, for each that is chosen.
    LaneMask([bool; 3]),
    Warp,
    Multiprocessor,
    ActiveMask,
    /// The time, shifted right.
    Clock(u32),
    DynamicShared,
    TotalShared,
    /// The local address of this offset in the frame.
    Frame(u64),
}

/// An operation among the lanes of a mask. Lanes take part together if theirs are equal, at whichever address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collective {
    Sync,
    ShuffleUp,
    ShuffleDown,
    ShuffleXor,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny(Int),
    MatchAll(Int),
    Reduce(Reduction, Int),
    Elect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barrier {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}

impl Program {
    pub(crate) fn source_line(&self, line: Line) -> SourceLine {
        match line {
            Line::Ptx(line) => SourceLine { file: "<ptx>".into(), line },
            Line::Source { file, line } => {
                let path = self.files.iter().find(|(number, _)| *number == file);
                SourceLine { file: path.map_or_else(|| format!("<file {file}>"), |(_, path)| path.clone()), line }
            }
        }
    }
}
