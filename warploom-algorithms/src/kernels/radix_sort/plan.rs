//! Counts the digits of all keys, and from that plans the passes.

use super::RADIX;
use crate::key::SortKey;
use crate::source::{Elements, Source};
use crate::tile::{Part, THREADS, Tiling, with_shape};
use warploom::{GpuSlice, GpuSlots, Queue, Result, Scope, prelude::*};

pub(super) const MAX_DIGITS: usize = 32;

#[kernel(block = THREADS, library = true, variants = false, max_shared = 4 * RADIX * MAX_DIGITS, max_local = 0)]
fn count_digits(tiles: impl Fn()) {
    tiles();
}

#[kernel(block = RADIX, library = true, variants = false, max_registers = 64, max_local = 0)]
fn plan_passes(pass: impl Fn()) {
    pass();
}

/// Which passes run, and then for each digit: the next tile to hand out, and where each value's keys start.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a>(GpuSlots<'a, u64>);

impl<'a> Plan<'a> {
    pub(super) fn words<K: SortKey>() -> usize {
        1 + K::DIGITS * (1 + RADIX)
    }

    /// `words` are zeros.
    pub(super) fn make<K: SortKey>(queue: &dyn Queue, keys: &Span<K>, words: &'a mut Span<u64>) -> Result<Self> {
        let (plan, len, keys) = (Plan(GpuSlots::new(words)), keys.len(), Elements(GpuSlice::new(keys)));
        with_shape!(size_of::<K>(), [RUN, ROWS, DIGITS] in {
            1 => [16, 2, 1],
            2 => [8, 2, 2],
            4 => [4, 4, 4],
            8 => [2, 4, 8],
            16 => [1, 2, 16],
            _ => [1, 1, MAX_DIGITS],
        } {
            let tiling = Tiling::<RUN, ROWS>::new(len);
            // No block may overflow its 32-bit counters.
            let blocks = crate::kernels::one_wave(queue).max(len >> 30).min(tiling.tiles());
            count_digits::launch(&queue, Grid::blocks(blocks), move || plan.count::<K, RUN, ROWS, DIGITS>(keys, tiling))?
        });
        plan.finish(queue, K::DIGITS, len).map(|()| plan)
    }

    #[device]
    fn count<K: SortKey, const RUN: usize, const ROWS: usize, const DIGITS: usize>(
        self,
        keys: Elements<K>,
        tiling: Tiling<RUN, ROWS>,
    ) {
        #[shared]
        let counters: [[u32; RADIX]; DIGITS];

        let t = thread::index().x;
        (0..K::DIGITS).for_each(|digit| counters[digit][t].set(0));
        block::sync();
        let add = |key: K| {
            #[unroll]
            for digit in 0..K::DIGITS {
                counters[digit][usize::from(key.digit(digit as u32))].atomic_in(Scope::Block).fetch_add(1);
            }
        };
        #[unroll(1)]
        for tile in (block::index().x..tiling.tiles()).step_by(grid::size().x) {
            // SAFETY: the tiling gives aligned runs within the keys.
            unsafe {
                match tiling.part(tile) {
                    Part::Full(starts) => {
                        keys.load::<RUN, ROWS>(starts).as_flattened().iter().for_each(|&key| add(key))
                    }
                    Part::Tail(Some(index)) => add(keys.load::<1, 1>([index])[0][0]),
                    Part::Tail(None) => {}
                }
            }
        }
        block::sync();
        for digit in 0..K::DIGITS {
            let count = counters[digit][t].get();
            if count != 0 {
                self.start(digit as u32, t).atomic().fetch_add(count.into());
            }
        }
    }

    /// Turns the counts into starts, with a block for each digit.
    #[inline]
    fn finish(self, queue: &dyn Queue, digits: usize, len: usize) -> Result<()> {
        // It is not generic over the keys, so that sorts of all types share one kernel.
        #[inline]
        fn pass(plan: Plan, len: usize) -> impl Fn() + Copy + Send {
            move || {
                let (digit, value) = (block::index().x as u32, thread::index().x);
                let count = plan.start(digit, value).get();
                plan.start(digit, value).set(block::exclusive_scan(count, 0, |a, b| a + b));
                if block::sync_all(count != len as u64) && value == 0 {
                    plan.word(0).atomic().fetch_or(1 << digit);
                }
            }
        }
        plan_passes::launch(&queue, Grid::blocks(digits), pass(self, len))
    }

    #[inline(always)]
    fn word(&self, index: usize) -> &Slot<u64> {
        // SAFETY: there are words for each of the keys' digits.
        unsafe { self.0.get_unchecked(index) }
    }

    #[inline(always)]
    pub(super) fn runs(self, digit: u32) -> bool {
        self.word(0).get() >> digit & 1 == 1
    }

    /// Where the data is before the pass for `digit`: 0 for the span, and 1 for its temporary.
    #[inline(always)]
    pub(super) fn side_before(self, digit: u32) -> usize {
        (self.word(0).get() & ((1 << digit) - 1)).count_ones() as usize % 2
    }

    #[inline(always)]
    pub(super) fn next_tile(&self, digit: u32) -> &Slot<u64> {
        self.word(1 + digit as usize * (1 + RADIX))
    }

    /// Where the keys start whose digit has this value.
    #[inline(always)]
    pub(super) fn start(&self, digit: u32, value: usize) -> &Slot<u64> {
        self.word(2 + digit as usize * (1 + RADIX) + value)
    }
}
