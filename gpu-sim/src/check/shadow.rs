//! Shadow memory: the last accesses to each word.
//!
//! A word keeps its last plain write, and two of each other kind of access: the two unordered ones that lie farthest
//! apart in the grid. A barrier that orders both then orders all between them. Pages, and within a page the stamps of
//! each kind, are allocated on first use, and a page goes from words to bytes at its first narrow access.

use std::collections::HashMap;

use super::Order;
use crate::lanes::WARP;
use crate::program::{PC_BITS, Pc};

pub(super) const PAGE_BYTES: u64 = 1024;
const THREAD_BITS: u32 = 10;
const PLANES: usize = 7;

/// One access.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stamp {
    /// One more than the block's linear index; zero for no access.
    pub block: u32,
    pub(super) time: u32,
    /// From the top: whether it is atomic only within its block, the position, and the thread.
    packed: u32,
}

/// A kind of access. Its value is the first of its planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Write = 0,
    AtomicWrite = 1,
    Read = 3,
    AtomicRead = 5,
}

const KIND_OF_PLANE: [Kind; PLANES] =
    [Kind::Write, Kind::AtomicWrite, Kind::AtomicWrite, Kind::Read, Kind::Read, Kind::AtomicRead, Kind::AtomicRead];

/// An earlier access that nothing orders before the new one.
pub(crate) struct Race {
    pub earlier: Stamp,
    pub kind: Kind,
}

pub(super) struct Page {
    /// 2 for words, 0 for bytes.
    pub shift: u32,
    /// One bit for each plane that is allocated.
    pub present: u8,
    pub planes: [Box<[Stamp]>; PLANES],
}

pub(crate) struct Shadow {
    pub(super) pages: Vec<Page>,
    index: HashMap<u64, usize>,
    /// Recent entries of `index`.
    recent: [(u64, usize); 64],
    bytes: u64,
}

impl Stamp {
    pub(super) fn new(block: u32, time: u32, pc: Pc, block_scope: bool) -> Self {
        Self { block, time, packed: (u32::from(block_scope) << PC_BITS | pc) << THREAD_BITS }
    }

    /// The same access by `thread` rather than thread 0, or by a lane rather than lane 0.
    #[inline(always)]
    pub(crate) fn by(self, thread: usize) -> Self {
        Self { packed: self.packed | thread as u32, ..self }
    }

    /// An asynchronous copy that has not been waited for, which nothing is ordered after.
    pub(crate) fn in_flight(self) -> Self {
        Self { time: u32::MAX, ..self }
    }

    pub(crate) fn is_in_flight(self) -> bool {
        self.time == u32::MAX
    }

    pub(crate) fn thread(self) -> usize {
        (self.packed % (1 << THREAD_BITS)) as usize
    }

    pub(crate) fn pc(self) -> Pc {
        (self.packed >> THREAD_BITS) % (1 << PC_BITS)
    }

    fn block_scope(self) -> bool {
        self.packed >> (THREAD_BITS + PC_BITS) != 0
    }

    #[inline(always)]
    pub(super) fn distance(self, other: Self) -> u8 {
        if self.block == other.block { u8::from(self.thread() / WARP != other.thread() / WARP) } else { 2 }
    }
}

impl Kind {
    /// The planes that can hold an access which races with one of this kind.
    fn conflicting_planes(self) -> u8 {
        match self {
            Self::Read | Self::AtomicRead => 0b000_0111,
            Self::Write | Self::AtomicWrite => 0b111_1111,
        }
    }

    fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }
}

impl Default for Shadow {
    fn default() -> Self {
        Self { pages: Vec::new(), index: HashMap::new(), recent: [(u64::MAX, 0); 64], bytes: 0 }
    }
}

impl Shadow {
    /// The host memory that the stamps take.
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Checks and records an aligned access, and returns whether all its bytes had been written.
    ///
    /// Shared memory's shadow is reused by later blocks, so there the stamps of other blocks count as absent.
    #[inline(always)]
    pub(crate) fn access(
        &mut self,
        order: &Order,
        shared: bool,
        address: u64,
        bytes: u64,
        kind: Kind,
        stamp: Stamp,
    ) -> Result<bool, Race> {
        let index = self.page(address / PAGE_BYTES);
        let page = &mut self.pages[index];
        if bytes < 4 && page.shift != 0 {
            self.bytes += page.split_into_bytes();
        }
        let exists = |other: Stamp| if shared { other.block == stamp.block } else { other.block != 0 };
        let start = (address % PAGE_BYTES) as usize >> page.shift;
        let mut initialised = true;
        for cell in start..start + (bytes as usize >> page.shift) {
            let (mut conflicting_planes, mut written) = (page.present & kind.conflicting_planes(), false);
            while conflicting_planes != 0 {
                let plane = conflicting_planes.trailing_zeros() as usize;
                conflicting_planes &= conflicting_planes - 1;
                let (earlier, earlier_kind) = (page.planes[plane][cell], KIND_OF_PLANE[plane]);
                if exists(earlier) {
                    written |= plane < Kind::Read as usize;
                    let in_scope = earlier.block == stamp.block || !(earlier.block_scope() || stamp.block_scope());
                    let both_atomic = kind.is_atomic() && earlier_kind.is_atomic() && in_scope;
                    if !both_atomic && !order.precedes(earlier, stamp, earlier_kind == Kind::AtomicWrite) {
                        return Err(Race { earlier, kind: earlier_kind });
                    }
                }
            }
            initialised &= written;

            let superseded = |other: Stamp| !exists(other) || order.precedes(other, stamp, false);
            let first = page.cell(kind as usize, cell, &mut self.bytes);
            if kind == Kind::Write || superseded(*first) {
                *first = stamp;
            } else {
                let (first, second) = (*first, page.cell(kind as usize + 1, cell, &mut self.bytes));
                if first.distance(stamp) >= first.distance(*second) || superseded(*second) {
                    *second = stamp;
                }
            }
        }
        Ok(initialised)
    }

    /// Replaces the stamps of an asynchronous copy, once it has been waited for.
    pub(crate) fn complete_copy(&mut self, address: u64, bytes: u64, stamp: Stamp) {
        let index = self.page(address / PAGE_BYTES);
        let page = &mut self.pages[index];
        let start = (address % PAGE_BYTES) as usize >> page.shift;
        page.planes[Kind::Write as usize][start..][..bytes as usize >> page.shift].fill(stamp);
    }

    #[inline(always)]
    pub(super) fn page(&mut self, number: u64) -> usize {
        let slot = (number ^ number >> 24) as usize % self.recent.len();
        if self.recent[slot].0 != number {
            self.recent[slot] = (number, self.find_page(number));
        }
        self.recent[slot].1
    }

    #[cold]
    fn find_page(&mut self, number: u64) -> usize {
        *self.index.entry(number).or_insert_with(|| {
            self.pages.push(Page { shift: 2, present: 0, planes: Default::default() });
            self.pages.len() - 1
        })
    }
}

impl Page {
    #[inline(always)]
    fn cell(&mut self, plane: usize, cell: usize, bytes: &mut u64) -> &mut Stamp {
        if self.present >> plane & 1 == 0 {
            *bytes += self.allocate(plane);
        }
        &mut self.planes[plane][cell]
    }

    #[cold]
    fn allocate(&mut self, plane: usize) -> u64 {
        self.present |= 1 << plane;
        self.planes[plane] = vec![Stamp::default(); PAGE_BYTES as usize >> self.shift].into();
        size_of_val(&*self.planes[plane]) as u64
    }

    /// Returns the bytes that this adds.
    #[cold]
    fn split_into_bytes(&mut self) -> u64 {
        self.shift = 0;
        let before: usize = self.planes.iter().map(|plane| size_of_val(&**plane)).sum();
        self.planes.iter_mut().for_each(|plane| *plane = plane.iter().flat_map(|&stamp| [stamp; 4]).collect());
        3 * before as u64
    }
}
