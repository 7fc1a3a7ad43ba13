//! The random functions and their kernels.
//!
//! Each function is generic over its writable memory: `Slot`s in a kernel, and cells in the binary that checks it.

#[allow(dead_code, reason = "a small batch need not use everything")]
mod references;
#[allow(dead_code, reason = "a small batch need not use everything")]
mod shapes;
#[allow(dead_code, reason = "a small batch need not use everything")]
mod values;
mod word;

use warploom::{Result, prelude::*};
pub use word::{Update, Word};

#[allow(warnings, unconditional_panic, arithmetic_overflow, missing_docs, clippy::all)]
mod functions {
    use super::values::{Choice::*, *};
    use super::{references::*, shapes::*, *};
    use std::{cell::Cell, mem, ptr, slice};
    use warploom::{cache, packed};
    include!(concat!(env!("OUT_DIR"), "/functions.rs"));
}
pub use functions::cases;

/// The file that holds the functions.
pub const SOURCE: &str = concat!(env!("OUT_DIR"), "/functions.rs");
/// The threads of a block.
pub const BLOCK: usize = 32;
/// The threads of a launch.
pub const THREADS: usize = 64;
/// The length of the shared array that all threads read.
pub const TABLE: usize = 160;
/// The length of the shared array that threads write. Its last row is short, so only some threads overrun it.
pub const TILE: usize = 5 * BLOCK + 20;

/// What the kernels' constant memory holds.
pub const CONSTANT: [u32; 6] = [0x8000_0000, 3, 0xffff_fff0, 0x7fff_ffff, 0, 0x1234_5678];

#[constant]
static IN_CONSTANT_MEMORY: [u32; 6] = CONSTANT;

/// One function, on both sides.
pub struct Case<W> {
    /// Its seed.
    pub number: u32,
    /// The function itself.
    pub cpu: fn(Inputs<W>) -> u64,
    /// Launches the kernel that holds it.
    pub launch: Launch,
    /// Whether the kernel numbers its threads with `global_linear_index`, and so suits a grid of any shape.
    pub is_linear: bool,
}

type Launch = fn(
    &Device,
    Grid,
    Uniform,
    [u32; 4],
    &Span<Seeds>,
    &Span<u32>,
    &Span<u8>,
    &Span<[u32; 3]>,
    &Span<[u32; 4]>,
    &Span<Entry>,
    &mut Span<u32>,
    &mut Span<u64>,
) -> Result<()>;

/// What is the same for all threads of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Uniform {
    /// Chooses among the kernel's functions.
    pub number: u32,
    /// A small count.
    pub n: usize,
    /// An offset, which may be huge.
    pub far: usize,
    /// Any bits. A large 64-bit operand would keep the launch from the narrow variant.
    pub p: u32,
    /// Likewise.
    pub q: u32,
    /// Often a NaN.
    pub f32: f32,
    /// Likewise.
    pub f64: f64,
}

/// One thread's own inputs.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Seeds {
    /// Bits for values of any type.
    pub bits: [u64; 4],
    /// Loaded as floats, since LLVM does the sign operations of one made by `from_bits` in integers.
    pub floats: Floats,
}

/// Often NaNs. Each field is named after its type, for the generator's templates.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Floats {
    pub f32: [f32; 2],
    pub f64: [f64; 2],
}

/// A struct whose fields can all be read in one load.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C, align(16))]
#[allow(missing_docs)]
pub struct Entry {
    pub key: u32,
    pub value: u32,
    pub halves: [u16; 2],
    pub bytes: [u8; 4],
}

/// The buffers that a function only reads.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Buffers<'a> {
    pub words: &'a [u32],
    pub bytes: &'a [u8],
    pub triples: &'a [[u32; 3]],
    pub quads: &'a [[u32; 4]],
    pub entries: &'a [Entry],
}

/// What one thread's call gets. The names are those in the generator's templates.
#[allow(missing_docs)]
pub struct Inputs<'a, W> {
    pub t: usize,
    pub g: usize,
    pub uniform: Uniform,
    pub seeds: [u64; 4],
    pub floats: &'a Floats,
    pub argument: &'a [u32; 4],
    pub constant: &'a [u32; 6],
    /// `table` again, as plain words, so that one reference can point to any memory.
    pub shared: &'a [u32],
    pub buffers: Buffers<'a>,
    pub table: &'a [W],
    pub tile: &'a [W],
    pub out: &'a [W],
}

impl<'a> Inputs<'a, Slot<u32>> {
    /// Without `uses_shared`, shared memory is left as it is, which keeps the kernel small.
    #[device]
    fn on_gpu(
        g: usize,
        uses_shared: bool,
        uniform: Uniform,
        argument: &'a [u32; 4],
        seeds: &'a [Seeds],
        buffers: Buffers<'a>,
        out: &'a [Slot<u32>],
    ) -> Self {
        #[shared]
        let table: [u32; TABLE];
        #[shared]
        let tile: [u32; TILE];

        let t = thread::index().x;
        if uses_shared {
            for shared in [&table[..], &tile[..]] {
                for i in (0..TILE.div_ceil(BLOCK)).map(|row| row * BLOCK + t) {
                    if let Some(word) = shared.get(i) {
                        word.set(initial(i));
                    }
                }
            }
            block::sync();
        }
        // SAFETY: a slot is laid out as its value, and nothing writes the table after the barrier.
        let shared = unsafe { std::slice::from_raw_parts(table[0].as_ptr(), TABLE) };
        let (Seeds { bits, floats }, constant) = (&seeds[g], &*IN_CONSTANT_MEMORY);
        Inputs { t, g, uniform, seeds: *bits, floats, argument, constant, shared, buffers, table, tile, out }
    }
}

/// What writable memory holds at `index` before a function runs.
pub fn initial(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b9)
}
