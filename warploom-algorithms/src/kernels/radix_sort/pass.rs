//! Moves each key to its place by one digit.
//!
//! A block counts its tile's digits and publishes the counts at once. It then sorts the tile into shared memory, by
//! when the earlier tiles have published theirs. So it seldom waits, and the keys of each bin leave as one coalesced
//! run.

use super::rank::{Places, rank};
use super::{Both, RADIX, plan::Plan};
use crate::element::{Bits, Element};
use crate::key::SortKey;
use crate::tile::{ANY_SPILL, Destination, MAX_SHARED, THREADS, WARPS, flattened, prefetch};
use std::array::from_fn;
use warploom::{GpuSlots, Queue, Result, Scope, WARP_SIZE, prelude::*};

#[kernel(block = THREADS, library = true, variants = false, max_shared = MAX_SHARED, max_registers = REGISTERS, max_spill = ANY_SPILL)]
fn sort_by_digit<const REGISTERS: usize>(tile: impl Fn()) {
    tile();
}

/// For each thread. With four bytes for each, a tile takes nearly all of [`MAX_SHARED`].
pub(super) const MAX_ITEMS: usize = 48;

/// A tile's count of one bin, or its end among all keys. It names its pass, so that one zeroing serves them all.
#[derive(Clone, Copy)]
struct Status(u64);

impl Status {
    const NUMBER_BITS: u32 = 56;

    #[inline(always)]
    fn new(digit: u32, is_end: bool, number: u64) -> Status {
        Status(u64::from(2 * (digit + 1) + u32::from(is_end)) << Self::NUMBER_BITS | number)
    }

    #[inline(always)]
    fn is_of(self, digit: u32) -> bool {
        (self.0 >> (Self::NUMBER_BITS + 1)) as u32 == digit + 1
    }

    #[inline(always)]
    fn is_end(self) -> bool {
        self.0 >> Self::NUMBER_BITS & 1 == 1
    }

    #[inline(always)]
    fn number(self) -> u64 {
        self.0 & ((1 << Self::NUMBER_BITS) - 1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pass<'a, K: Element, V: Element> {
    pub(super) keys: Both<'a, K>,
    pub(super) values: Both<'a, V>,
    pub(super) plan: Plan<'a>,
    /// One for each tile and bin.
    pub(super) statuses: GpuSlots<'a, u64>,
    pub(super) digit: u32,
}

impl<K: SortKey, V: Element> Pass<'_, K, V> {
    /// `tiles` of this size cover the keys.
    pub(super) fn launch<const ITEMS: usize, const REGISTERS: usize>(
        self,
        queue: &dyn Queue,
        tiles: usize,
    ) -> Result<()> {
        sort_by_digit::launch::<REGISTERS>(&queue, Grid::blocks(tiles), move || self.tile::<ITEMS>())
    }

    #[device]
    fn tile<const ITEMS: usize>(self) {
        #[shared]
        let claimed: u32;
        // With the same variable, the compilers would keep each key's digit from the count, in a register of its own.
        #[shared]
        let digit_again: u32;
        // For each warp and bin: a count, and then the next place in the sorted tile. Later, each place's bin.
        #[shared]
        let words: [[u32; RADIX]; MAX_ITEMS / 4];
        // The sorted keys, and later the sorted values.
        #[shared]
        let sorted: [[Bits<Either<K, V>>; padded(THREADS)]; ITEMS];
        // For each bin: what to add to a place in the sorted tile, for one among all keys.
        #[shared]
        let shifts: [usize; RADIX];

        let counters = &words[..WARPS];
        let (t, digit, own) = (thread::index().x, self.digit, &counters[warp::index()]);
        let (runs, side) = (self.plan.runs(digit), self.plan.side_before(digit));
        if t == 0 {
            claimed.set(self.plan.next_tile(digit).atomic().fetch_add(1) as u32);
            digit_again.set(digit);
        }
        counters.iter().for_each(|of_warp| of_warp[t].set(0));
        block::sync();
        if !runs {
            return;
        }
        let ([from_keys, to_keys], [from_values, to_values]) =
            (starting_at(side, self.keys), starting_at(side, self.values));
        let number = claimed.get() as usize;
        let tile = Tile::<ITEMS>::new(number, from_keys.len());
        // The last tile is padded with keys that stay at its end.
        // SAFETY: the plan says that this side is filled.
        let keys = unsafe { tile.load(from_keys, || K::EXTREMES[1]) };
        prefetch(from_values.as_ptr().wrapping_add(tile.start), tile.count as usize);
        #[unroll]
        for key in &keys {
            own[usize::from(key.digit(digit))].atomic_in(Scope::Block).fetch_add(1);
        }
        block::sync();

        // Each thread looks after one bin.
        let total: u32 = counters.iter().map(|of_warp| of_warp[t].get()).sum();
        self.status(number, t).atomic().store(Status::new(digit, false, total.into()).0);
        let start = block::exclusive_scan(total, 0, |a, b| a + b);
        counters.iter().fold(start, |next, of_warp| next + of_warp[t].replace(next));
        block::sync();

        let (same_digit, mut places) = (digit_again.get(), Places::<ITEMS>::new());
        let (sorted_keys, sorted_values) =
            (sorted.as_ptr().cast::<Slot<Bits<K>>>(), sorted.as_ptr().cast::<Slot<Bits<V>>>());
        #[unroll]
        for (k, &key) in keys.iter().enumerate() {
            let place = rank(key.digit(same_digit), own);
            places.set(k, place);
            // SAFETY: the counts give each key of the tile a place of its own.
            unsafe { (*sorted_keys.add(padded(place as usize))).set(Bits::new(key)) };
        }
        // SAFETY: as for the keys.
        let values = unsafe { tile.load(from_values, || from_values.read(0)) };
        let before = self.before_tile(number, t);
        self.status(number, t).atomic().store(Status::new(digit, true, before + u64::from(total)).0);
        shifts[t].set((before as usize).wrapping_sub(start as usize));
        block::sync();

        let index = |bin: u8, place: usize| shifts[usize::from(bin)].get().wrapping_add(place);
        // SAFETY: every place is filled, and the counts give each real key an index of its own.
        let write_key = |place: usize| unsafe {
            let key = (*sorted_keys.add(padded(place))).get().assume_valid();
            to_keys.write(index(key.digit(digit), place), key);
            key.digit(digit)
        };
        if const { size_of::<V>() == 0 } {
            return tile.for_each_place(|place| _ = write_key(place));
        }
        let bins = Slot::cast_slice::<u8>(flattened(words));
        tile.for_each_place(|place| bins[place].set(write_key(place)));
        block::sync();
        // SAFETY: as for the keys, which every thread has finished with.
        unsafe {
            #[unroll]
            for (k, &value) in values.iter().enumerate() {
                (*sorted_values.add(padded(places.get(k) as usize))).set(Bits::new(value));
            }
            block::sync();
            tile.for_each_place(|place| {
                to_values
                    .write(index(bins[place].get(), place), (*sorted_values.add(padded(place))).get().assume_valid());
            });
        }
    }

    /// Where this tile's keys in `bin` start. Blocks take tiles in the order in which they start, so the wait ends.
    ///
    /// Reading several statuses at once is slower, since the scattered stores already keep L2 busy.
    #[inline(always)]
    fn before_tile(self, tile: usize, bin: usize) -> u64 {
        let (mut before, mut unread) = (0, tile as u32);
        while unread > 0 {
            let status = Status(self.status(unread as usize - 1, bin).atomic().load());
            if status.is_of(self.digit) {
                (before, unread) = (before + status.number(), unread - 1);
                if status.is_end() {
                    return before;
                }
            }
        }
        before + self.plan.start(self.digit, bin).get()
    }

    #[inline(always)]
    fn status(&self, tile: usize, bin: usize) -> &Slot<u64> {
        // SAFETY: the launch has a block for each tile, and each claims one.
        unsafe { self.statuses.get_unchecked(tile * RADIX + bin) }
    }
}

/// Where a place of the sorted tile lies in shared memory. Without the gaps, bins of equal size, as a shuffled range of
/// integers has, could all start in one bank.
#[inline(always)]
const fn padded(place: usize) -> usize {
    place + place / WARP_SIZE
}

/// The side that a pass reads, and the one that it writes.
#[inline(always)]
fn starting_at<T: Element>(side: usize, both: Both<T>) -> Both<T> {
    if side == 0 { both } else { [both[1], both[0]] }
}

#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only its layout is used")]
union Either<K: Copy, V: Copy> {
    key: K,
    value: V,
}

/// A block's part of the data.
#[derive(Clone, Copy)]
struct Tile<const ITEMS: usize> {
    start: usize,
    count: u32,
}

impl<const ITEMS: usize> Tile<ITEMS> {
    const SIZE: usize = THREADS * ITEMS;

    #[inline(always)]
    fn new(number: usize, len: usize) -> Self {
        Tile { start: number * Self::SIZE, count: (len - number * Self::SIZE).min(Self::SIZE) as u32 }
    }

    /// The thread's elements. A warp's are consecutive, and go to its lanes in turn.
    ///
    /// # Safety
    ///
    /// The tile's elements are valid in `from`.
    #[inline(always)]
    unsafe fn load<T: Element>(self, from: Destination<T>, padding: impl Fn() -> T) -> [T; ITEMS] {
        let place = |k: usize| warp::index() * WARP_SIZE * ITEMS + warp::lane() + k * WARP_SIZE;
        // SAFETY: the caller's guarantee.
        let read = |k: usize| unsafe { from.read(self.start + place(k)) };
        if self.count as usize == Self::SIZE {
            return from_fn(read);
        }
        let padding = padding();
        from_fn(|k| if (place(k) as u32) < self.count { read(k) } else { padding })
    }

    /// Visits the places of the sorted tile that have real keys, with consecutive ones in consecutive threads.
    #[device]
    fn for_each_place(self, visit: impl Fn(usize)) {
        if self.count as usize == Self::SIZE {
            #[unroll]
            for k in 0..ITEMS {
                visit(k * THREADS + thread::index().x);
            }
        } else {
            #[unroll(1)]
            for place in block::stride((self.count as usize).min(Self::SIZE)) {
                visit(place);
            }
        }
    }
}
