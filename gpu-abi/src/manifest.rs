//! What the compiler leaves for the runtime: one [`Manifest`] for each kernel instance, embedded as bytes.
//!
//! The compiler and the runtime of one program are always the same version, so the encoding may change freely.

use crate::Budget;
pub use crate::piece::{Notation, Piece, Shown, Style};
use crate::proof::Proof;
use alloc::{boxed::Box, string::String, vec::Vec};
use gpu_model::{Arch, Resources};
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec};
use serde::{Deserialize, Serialize};

/// One kernel instance, for every architecture that it was built for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The name as the user would write it: `smooth`, or `scale::<f32>`.
    pub name: String,
    /// The module that holds it, crate first.
    pub module: String,
    /// Where it is defined.
    pub at: SourceLine,
    /// Threads per block, along x, y and z.
    pub block: [u32; 3],
    /// What it declared.
    pub budget: Budget,
    /// The preferred share of L1 that serves as shared memory, in percent.
    pub carveout: Option<u32>,
    /// Blocks per cluster. The PTX carries it as `.reqnctapercluster`; the grid must be a multiple of it.
    pub cluster: Option<[u32; 3]>,
    /// Why a tuned kernel's instance lacks some of its architectures.
    pub left_out: Option<String>,
    /// Oldest architecture first.
    pub images: Vec<Image>,
}

/// The last byte of an encoded manifest.
const PLAIN: u8 = 0;
const DEFLATED: u8 = 1;

impl Manifest {
    /// The bytes to embed. Only one with variants is worth the time to compress, and a debug build has none.
    pub fn encode(&self) -> Vec<u8> {
        let plain = postcard::to_allocvec(self).expect("a manifest holds only plain data");
        let has_variants =
            self.images.iter().any(|image| image.narrow.is_some() || image.partial.is_some() || image.proved.is_some());
        let (mut bytes, form) = if has_variants { (compress_to_vec(&plain, 2), DEFLATED) } else { (plain, PLAIN) };
        bytes.push(form);
        bytes
    }

    /// The inverse of [`Manifest::encode`].
    pub fn decode(bytes: &[u8]) -> Option<Manifest> {
        match bytes.split_last()? {
            (&PLAIN, plain) => postcard::from_bytes(plain).ok(),
            (&DEFLATED, packed) => postcard::from_bytes(&decompress_to_vec(packed).ok()?).ok(),
            _ => None,
        }
    }
}

/// A kernel's code for one architecture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    /// What it was built for.
    pub arch: Arch,
    /// The symbol of the `.entry`.
    pub entry: String,
    /// The whole module.
    pub ptx: String,
    /// `None` when the build had no ptxas. The budgets are then checked at load.
    pub assembled: Option<Assembled>,
    /// The size of each PTX parameter in order, the two hidden ones included.
    pub parameters: Vec<u32>,
    /// What the source calls each, but for the hidden ones.
    pub parameter_names: Vec<String>,
    /// Every span that it takes or captures.
    pub spans: Vec<SpanParameter>,
    /// Its shared memory.
    pub shared: SharedLayout,
    /// The `#[constant]` statics that it reads. The PTX holds their initial values.
    pub constants: Vec<ConstantUse>,
    /// The variables that stayed in local memory.
    pub locals: Vec<Variable>,
    /// How many bytes of those belong to libdevice's functions.
    pub libdevice_locals: u32,
    /// A function that calls itself, which leaves the stack without a bound.
    pub recursion: Option<String>,
    /// Whether it calls through a pointer. As with recursion, the driver then cannot size its stack.
    pub indirect_calls: bool,
    /// The places where it can panic.
    pub panics: Vec<PanicSite>,
    /// Whether a panic traps, and so corrupts the CUDA context, since other threads could not be released.
    pub panic_traps: bool,
    /// The outputs whose elements may have invalid values, and so must never be seen half written.
    pub precise_outputs: Vec<SpanParameter>,
    /// The spans inside its by-value arguments. Each has two more PTX parameters, after all that the launcher sends.
    pub captures: Vec<Capture>,
    /// Whether it synchronises the whole grid, and so needs a cooperative launch.
    pub cooperative: bool,
    /// Whether it waits for the kernel before it by itself, and so may start early.
    pub dependent: bool,
    /// Whether it writes to the mailbox's text.
    pub prints: bool,
    /// Code with 32-bit indices, for the launches that it suits.
    pub narrow: Option<Box<Variant>>,
    /// The same, without the checks that the host can prove to pass.
    pub proved: Option<Box<Variant>>,
    /// Between those two, if a correct launch can fail that proof.
    pub partial: Option<Box<Variant>>,
}

/// A span among a kernel's parameters.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SpanParameter {
    /// The index of the PTX parameter that has its address. The next has its length.
    pub parameter: usize,
    /// In bytes.
    pub element_size: u64,
}

/// A `GpuSlice` or a `GpuSlots` inside a by-value argument.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Capture {
    /// Where its [`CapturedSpan`](crate::descriptor::CapturedSpan) lies in the concatenated parameters.
    pub offset: u64,
    /// The index of the PTX parameter that has its address. The next has its length.
    pub parameter: usize,
    /// In bytes.
    pub element_size: u64,
    /// Whether the kernel may write it.
    pub is_written: bool,
}

/// Faster code for some launches, which needs no more of an SM than the general code does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    /// The sizes that it assumes.
    pub limits: SmallLaunch,
    /// What must hold for the checks that it lacks to pass.
    pub proof: Option<Proof>,
    /// The code.
    pub image: Image,
}

impl Image {
    /// An image with no code, which uses nothing.
    pub fn new(arch: Arch) -> Image {
        Image {
            arch,
            entry: String::new(),
            ptx: String::new(),
            assembled: None,
            parameters: Vec::new(),
            parameter_names: Vec::new(),
            spans: Vec::new(),
            shared: SharedLayout::default(),
            constants: Vec::new(),
            locals: Vec::new(),
            libdevice_locals: 0,
            recursion: None,
            indirect_calls: false,
            panics: Vec::new(),
            panic_traps: false,
            precise_outputs: Vec::new(),
            captures: Vec::new(),
            cooperative: false,
            dependent: false,
            prints: false,
            narrow: None,
            proved: None,
            partial: None,
        }
    }
}

/// What a launch must meet for a kernel to index in 32 bits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SmallLaunch {
    /// The maximum number of blocks along x.
    pub max_blocks: u32,
    /// Whether there must be just one block along y, and along z.
    pub flat: [bool; 2],
    /// The offsets, in the concatenated parameters, of the `u64`s that must be below [`SmallLaunch::LIMIT`].
    pub words: Vec<u32>,
}

impl SmallLaunch {
    /// Every size is below this.
    pub const LIMIT: u64 = 1 << 31;

    /// Whether a launch with at most so many `blocks` and these parameter bytes meets it.
    #[inline]
    pub fn admits(&self, [x, y, z]: [u32; 3], parameters: &[u8]) -> bool {
        let word = |&at: &u32| parameters.get(at as usize..)?.first_chunk().copied().map(u64::from_le_bytes);
        x <= self.max_blocks
            && !(self.flat[0] && y > 1 || self.flat[1] && z > 1)
            && self.words.iter().all(|at| word(at).is_some_and(|size| size < Self::LIMIT))
    }
}

/// What ptxas made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assembled {
    /// The machine code that was measured.
    #[serde(with = "serde_bytes")]
    pub cubin: Vec<u8>,
    /// The measurements.
    pub resources: Resources,
}

/// A block's shared memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SharedLayout {
    /// Each variable, the launch-sized one at its declared maximum.
    pub variables: Vec<Variable>,
    /// Where each of those lies.
    pub placements: Vec<Placement>,
    /// The bytes that budgets count: all variables and the padding between them.
    pub total: u32,
    /// The bytes of fixed variables that live in the `extern .shared` array, which every launch must ask for.
    pub external: u32,
    /// The slice that follows them, if the kernel has one.
    pub launch_sized: Option<LaunchSized>,
}

/// What the simulator needs to name an element of a shared variable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placement {
    /// The `.shared` array that holds it; empty if nothing uses it.
    pub symbol: String,
    /// Its start in that array.
    pub offset: u64,
    /// The bytes that each of its indices steps by, outermost first.
    pub strides: Vec<u64>,
}

/// A shared slice whose length is given at the launch, which asks for `external + length * element` bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LaunchSized {
    /// Bytes per element.
    pub element: u32,
    /// The declared maximum, in elements.
    pub max_length: u32,
}

/// A `#[constant]` as one module holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConstantUse {
    /// What identifies the constant across modules: the bits of its tag's `TypeId`.
    pub key: u128,
    /// The `.const` symbol.
    pub symbol: String,
    /// Its declaration.
    pub variable: Variable,
}

/// Something that takes up memory, for errors and reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name in the source.
    pub name: String,
    /// Its size.
    pub bytes: u32,
    /// Its declaration.
    pub at: SourceLine,
}

/// A line of the user's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// The path as rustc prints it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl core::fmt::Display for SourceLine {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// One place where a kernel can panic. The host formats the message, so the kernel pays nothing for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PanicSite {
    /// The user's line.
    pub at: SourceLine,
    /// The message, piece by piece.
    pub message: Vec<Piece>,
}

impl PanicSite {
    /// The message, with the record's `values` filled in.
    pub fn render(&self, values: &[u64]) -> String {
        self.message.iter().map(|piece| piece.render(values)).collect()
    }
}
