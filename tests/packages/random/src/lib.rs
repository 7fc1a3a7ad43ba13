//! The random functions and their kernels.
//!
//! Each function is generic over its writable memory: `Slot`s in a kernel, and cells in the binary that checks it.

#[allow(dead_code, reason = "a small batch need not use everything")]
mod references;
#[allow(dead_code, reason = "a small batch need not use everything")]
mod values;

use warploom::{Result, prelude::*};

#[allow(warnings, unconditional_panic, arithmetic_overflow, missing_docs, clippy::all)]
mod functions {
    use super::values::{Choice::*, *};
    use super::{references::*, *};
    use std::{mem, ptr, slice};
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
}

type Launch = fn(
    &Device,
    Grid,
    Uniform,
    [u32; 4],
    &Span<Seeds>,
    &Span<u32>,
    &Span<u8>,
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
    pub words: &'a [u32],
    pub bytes: &'a [u8],
    pub table: &'a [W],
    pub tile: &'a [W],
    pub out: &'a [W],
}

impl<'a> Inputs<'a, Slot<u32>> {
    #[device]
    fn on_gpu(
        uniform: Uniform,
        argument: &'a [u32; 4],
        seeds: &'a [Seeds],
        words: &'a [u32],
        bytes: &'a [u8],
        out: &'a [Slot<u32>],
    ) -> Self {
        #[shared]
        let table: [u32; TABLE];
        #[shared]
        let tile: [u32; TILE];

        let (t, g) = (thread::index().x, thread::global_index().x);
        for shared in [&table[..], &tile[..]] {
            for i in (0..TILE.div_ceil(BLOCK)).map(|row| row * BLOCK + t) {
                if let Some(word) = shared.get(i) {
                    word.set(initial(i));
                }
            }
        }
        block::sync();
        // SAFETY: a slot is laid out as its value, and nothing writes the table after the barrier.
        let shared = unsafe { std::slice::from_raw_parts(table[0].as_ptr(), TABLE) };
        let (Seeds { bits, floats }, constant) = (&seeds[g], &*IN_CONSTANT_MEMORY);
        Inputs { t, g, uniform, seeds: *bits, floats, argument, constant, shared, words, bytes, table, tile, out }
    }
}

/// What writable memory holds at `index` before a function runs.
pub fn initial(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b9)
}

/// A word that a function may write.
pub trait Word {
    /// Reads it.
    fn get(&self) -> u32;
    /// Writes it.
    fn set(&self, value: u32);
}

impl Word for Slot<u32> {
    fn get(&self) -> u32 {
        Slot::get(self)
    }

    fn set(&self, value: u32) {
        Slot::set(self, value);
    }
}
