//! The random functions and their kernels.
//!
//! Each function is generic over its writable memory: `Slot`s in a kernel, and cells in the binary that checks it.

#[allow(dead_code, reason = "a small batch need not use everything")]
mod values;

use warploom::{Result, prelude::*};

#[allow(warnings, unconditional_panic, arithmetic_overflow, missing_docs, clippy::all)]
mod functions {
    use super::values::{Choice::*, *};
    use super::*;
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

/// One function, on both sides.
pub struct Case<W> {
    /// Its seed.
    pub number: u32,
    /// The function itself.
    pub cpu: fn(Inputs<W>) -> u64,
    /// Launches the kernel that holds it.
    pub launch: Launch,
}

type Launch =
    fn(&Device, Grid, Uniform, &Span<[u64; 4]>, &Span<u32>, &Span<u8>, &mut Span<u32>, &mut Span<u64>) -> Result<()>;

/// What is the same for all threads of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Uniform {
    /// Chooses among the kernel's functions.
    pub number: u32,
    /// A small count.
    pub n: usize,
    /// An offset, which may be huge.
    pub far: usize,
}

/// What one thread's call gets. The names are those in the generator's templates.
#[allow(missing_docs)]
pub struct Inputs<'a, W> {
    pub t: usize,
    pub g: usize,
    pub n: usize,
    pub far: usize,
    pub seeds: [u64; 4],
    pub words: &'a [u32],
    pub bytes: &'a [u8],
    pub table: &'a [W],
    pub tile: &'a [W],
    pub out: &'a [W],
}

impl<'a> Inputs<'a, Slot<u32>> {
    #[device]
    fn on_gpu(uniform: Uniform, seeds: &[[u64; 4]], words: &'a [u32], bytes: &'a [u8], out: &'a [Slot<u32>]) -> Self {
        #[shared]
        let table: [u32; TABLE];
        #[shared]
        let tile: [u32; TILE];

        let (t, g) = (thread::index().x, thread::global_index().x);
        for shared in [&table[..], &tile[..]] {
            for i in (0..TILE.div_ceil(BLOCK)).map(|row| row * BLOCK + t) {
                shared.get(i).inspect(|word| word.set(initial(i)));
            }
        }
        block::sync();
        Inputs { t, g, n: uniform.n, far: uniform.far, seeds: seeds[g], words, bytes, table, tile, out }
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
