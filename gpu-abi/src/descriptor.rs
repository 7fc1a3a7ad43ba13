//! Constants that macros leave in the user's crate for the compiler to read back out of its LLVM IR.
//!
//! They go through rustc's constant evaluator, so their numbers may be any constant expression. Each is `repr(C)`,
//! because the compiler reads them by offset. Each begins with the [`FINGERPRINT`] of the version that made it, in
//! every version, and the compiler reads no further in another's.

use crate::FINGERPRINT;
use core::any::TypeId;

/// A `&'static str` with a fixed layout.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Text {
    /// Its first byte.
    pub start: *const u8,
    /// Its length in bytes.
    pub length: usize,
}

impl Text {
    /// Describes `text`.
    pub const fn new(text: &'static str) -> Text {
        Text { start: text.as_ptr(), length: text.len() }
    }
}

/// The value of a numeric key that was not given.
pub const ABSENT: i64 = i64::MIN;

/// The origin of a kernel that another crate defines.
pub const FOREIGN: u64 = u64::MAX;

/// One instance of a kernel, with the keys of its attribute.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Kernel {
    pub fingerprint: u64,
    /// Equal in the host pass and the device pass.
    pub key: TypeId,
    /// Receives the parameters and calls the user's function.
    pub entry: unsafe fn(),
    pub name: Text,
    pub module: Text,
    pub file: Text,
    pub line: u32,
    /// Which of this crate's `#[kernel]` attributes made it; or [`FOREIGN`].
    pub origin: u64,
    /// Names separated by commas; empty for the build's default.
    pub archs: Text,
    pub fma: bool,
    pub fast_math: bool,
    pub variants: bool,
    pub tuned: bool,
    /// The name of a warning, or nothing.
    pub allow: Text,
    /// Likewise.
    pub deny: Text,
    pub block: [i64; 3],
    /// Three times [`ABSENT`] for no cluster.
    pub cluster: [i64; 3],
    pub carveout: i64,
    pub max_registers: i64,
    pub max_shared: i64,
    pub max_spill: i64,
    pub max_local: i64,
    pub min_blocks_per_sm: i64,
    pub has_min_occupancy: bool,
    pub min_occupancy: f64,
}

impl Kernel {
    /// The block of a kernel that names none.
    pub const BLOCK: [i64; 3] = [256, 1, 1];

    /// A kernel whose attribute has no keys but `arch`.
    #[allow(clippy::too_many_arguments)]
    pub const fn new(
        key: TypeId,
        entry: unsafe fn(),
        name: &'static str,
        module: &'static str,
        file: &'static str,
        line: u32,
        origin: u64,
        archs: &'static str,
    ) -> Kernel {
        Kernel {
            fingerprint: FINGERPRINT,
            key,
            entry,
            name: Text::new(name),
            module: Text::new(module),
            file: Text::new(file),
            line,
            origin,
            archs: Text::new(archs),
            fma: true,
            fast_math: false,
            variants: true,
            tuned: false,
            allow: Text::new(""),
            deny: Text::new(""),
            block: Kernel::BLOCK,
            cluster: [ABSENT; 3],
            carveout: ABSENT,
            max_registers: ABSENT,
            max_shared: ABSENT,
            max_spill: ABSENT,
            max_local: ABSENT,
            min_blocks_per_sm: ABSENT,
            has_min_occupancy: false,
            min_occupancy: 0.0,
        }
    }
}

/// All that a `GpuSlice` or a `GpuSlots` holds.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CapturedSpan {
    /// On the host, the runtime's name for the first element. In a kernel, the compiler has put its address here.
    pub start: *mut u8,
    /// The number of elements.
    pub len: usize,
    /// Which copy of the runtime made it, since a program may have several versions.
    pub runtime: usize,
}

/// A `#[shared]` variable or a `#[constant]` static.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Variable {
    pub fingerprint: u64,
    /// Descriptors with equal keys, sizes and alignments are one variable.
    pub key: TypeId,
    pub name: Text,
    pub file: Text,
    pub line: u32,
    /// For a slice sized at the launch, the size of one element.
    pub size: usize,
    pub align: usize,
    /// For a slice sized at the launch, the maximum length; otherwise [`ABSENT`].
    pub max_length: i64,
    /// A constant's initial value; null for shared memory.
    pub initial: *const u8,
}

/// One GPU operation: inline PTX, an intrinsic of LLVM's, or a function of libdevice.
///
/// Every operand travels as the low bits of a `u64`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// Always [`FINGERPRINT`].
    pub fingerprint: u64,
    /// A template in LLVM's syntax (`$0` is the first output), or a name that starts with `llvm.` or `__nv_`.
    pub code: Text,
    /// For a template, LLVM's constraints: `=` and a register class for each output, then for each input a class, `n`
    /// for an immediate, or the number of the output that it is tied to. The classes are `b` (predicate), `h`, `r`,
    /// `l` (16, 32 and 64 bits), `f` and `d`.
    ///
    /// They give a function's signature too. There `=*` marks an output whose address is passed after the inputs.
    pub constraints: Text,
    /// What errors call it.
    pub feature: Text,
    /// The first architecture that has it, by name; empty for all.
    pub since: Text,
    /// The first PTX version that has it, times ten.
    pub ptx_version: u32,
    /// A union of the constants below.
    pub flags: u32,
}

impl Operation {
    /// The template's outputs depend on its inputs alone, so it may be moved, merged or dropped.
    pub const PURE: u32 = 1;
    /// The template touches no memory that Rust code can, though it must stay and keep its order among other templates.
    pub const NO_MEMORY: u32 = 2;
    /// Several threads execute it together.
    pub const CONVERGENT: u32 = 4;
    /// Threads wait in it for others in a way that `exit` does not release, so a panic must trap.
    pub const NEEDS_TRAP: u32 = 8;
    /// It is part of the grid-wide barrier.
    pub const COOPERATIVE: u32 = 16;
    /// It is part of printing.
    pub const PRINTS: u32 = 32;
    /// It waits for the kernel before, so the launch need not.
    pub const DEPENDENT: u32 = 64;
    /// It starts a pipeline, so no role of another may reach it.
    pub const STARTS_PIPELINE: u32 = 128;
    /// How the code of that operation begins. The producer's registers and each consumer's follow, or two zeros.
    pub const PIPELINE_NOTE: &str = "// pipeline: ";

    /// An operation that every architecture has.
    pub const fn new(code: &'static str, constraints: &'static str, flags: u32) -> Operation {
        let none = Text::new("");
        let (code, constraints) = (Text::new(code), Text::new(constraints));
        Operation { fingerprint: FINGERPRINT, code, constraints, feature: none, since: none, ptx_version: 0, flags }
    }

    /// Makes it a build error, which calls it `feature`, to reach this on an architecture older than `arch`.
    pub const fn since(self, feature: &'static str, arch: gpu_model::Arch, ptx_version: u32) -> Operation {
        Operation { feature: Text::new(feature), since: Text::new(arch.name()), ptx_version, ..self }
    }
}

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident),* })*) => {$(
        $(#[$doc])*
        #[repr(u32)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum $name { $($variant),* }

        impl $name {
            /// The variant whose discriminant is `code`.
            pub fn from_code(code: u64) -> Option<$name> {
                [$($name::$variant),*].into_iter().find(|&variant| variant as u64 == code)
            }
        }
    )*};
}

codes! {
    /// A special register with three axes. The `Folded` ones are `Block` and `GridSize` for code that only folds their
    /// axes into one, and so gives a launch no reason to use more.
    Position { Thread, BlockSize, Block, GridSize, ClusterSize, FoldedBlock, FoldedGridSize }
    /// What an atomic access does. `Min` and `Max` are signed; `CompareExchange` returns the old value.
    AtomicOp {
        Load, Store, Swap, CompareExchange, Add, Sub, And, Or, Xor, Min, Max, UnsignedMin, UnsignedMax, FloatAdd
    }
    /// The threads for which an access is atomic, or a fence orders.
    Scope { Block, Device, System }
    /// A window of the generic address space.
    Space { Global, Shared }
    /// PTX's `.ca`, `.cs` and `.cg`, and then `.cv` for a load or `.wt` for a store.
    CacheOperator { All, Streaming, Global, System }
}
