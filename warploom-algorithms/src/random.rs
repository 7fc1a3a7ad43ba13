//! Random numbers that depend only on a seed and a position.

use rand_core::{Infallible, SeedableRng, TryRng};

/// The counter-based generator Philox4x32-10 of Salmon, Moraes, Dror and Shaw.
///
/// A seed has 2⁶⁴ independent streams, and starting one costs nothing. Give each *item* a stream, by its index, and the
/// numbers are the same on the CPU and for any launch. It implements the traits of `rand` 0.10, and is not for
/// cryptography.
///
/// ```
/// use rand::RngExt;
/// # use {warploom::prelude::*, warploom_algorithms::prelude::*};
/// # warploom::instantiate!();
/// # fn main() -> warploom::Result<()> {
/// # let gpu = Device::open()?;
///
/// let roll = |i| Philox::new(42, i).random_range(1..=6);
/// assert_eq!((0..100).gpu_iter(&gpu).map(roll).collect()?.to_vec()?, Vec::from_iter((0..100).map(roll)));
/// # Ok(()) }
/// ```
///
/// It is `Copy`, so that a buffer can hold one. A copy repeats the original's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The next block of four words to compute.
    block: u64,
    /// The first `unread` are the next words. They are shifted down, since an index would put them in local memory.
    words: [u32; 4],
    unread: u32,
}

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
const ROUNDS: u32 = 10;

#[inline(always)]
fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

impl Philox {
    /// The start of one stream.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Philox {
        Philox { seed, stream, block: 0, words: [0; 4], unread: 0 }
    }

    /// The same stream, after its first `position` words of 32 bits. It takes no longer for a far one.
    #[inline]
    #[must_use]
    pub fn at(self, position: u128) -> Philox {
        let mut moved = Philox { block: (position / 4) as u64, ..Philox::new(self.seed, self.stream) };
        (0..position % 4).for_each(|_| _ = moved.word());
        moved
    }

    #[inline]
    fn word(&mut self) -> u32 {
        if self.unread == 0 {
            (self.words, self.unread) = (self.next_block(), 4);
        }
        let [word, a, b, c] = self.words;
        (self.words, self.unread) = ([a, b, c, 0], self.unread - 1);
        word
    }

    #[inline]
    fn next_block(&mut self) -> [u32; 4] {
        let ([a, b], [c, d], key) = (halves(self.block), halves(self.stream), halves(self.seed));
        self.block = self.block.wrapping_add(1);
        (0..ROUNDS).fold([a, b, c, d], |[a, b, c, d], round| {
            let key = |half: usize| key[half].wrapping_add(KEY_STEPS[half].wrapping_mul(round));
            let [low_a, high_a] = halves(MULTIPLIERS[0] * u64::from(a));
            let [low_c, high_c] = halves(MULTIPLIERS[1] * u64::from(c));
            [high_c ^ b ^ key(0), low_c, high_a ^ d ^ key(1), low_a]
        })
    }
}

impl TryRng for Philox {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.word())
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand_core::utils::next_u64_via_u32(self)
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// The seed's bytes, and then the stream's, each little-endian.
impl SeedableRng for Philox {
    type Seed = [u8; 16];

    #[inline]
    fn from_seed(bytes: [u8; 16]) -> Philox {
        let both = u128::from_le_bytes(bytes);
        Philox::new(both as u64, (both >> 64) as u64)
    }
}
