//! Shadow memory: the last accesses to each word.
//!
//! A word keeps its last plain write, and two of each other kind of access: the two unordered ones that lie farthest
//! apart in the grid. A barrier that orders both then orders all between them. It also keeps the last read by each
//! warpgroup's tensor cores. Pages, and within a page each *plane* of stamps, are allocated on first use, and a page
//! goes from words to bytes at its first narrow access.

use std::collections::HashMap;
use std::ops::Range;

use super::{Accessor, Conflict, Engine, Kind, Stamp};
use crate::lanes::{WARPGROUP, lanes};
use crate::program::Scope;

pub(super) const PAGE_BYTES: u64 = 1024;

// The first plane of each kind. Atomics of a narrower scope have their own, so that others cannot displace them.
pub(super) const WRITES: usize = 0;
const ATOMIC_WRITES: usize = 1;
const SCOPED_WRITES: usize = 3;
pub(super) const READS: usize = 5;
const ATOMIC_READS: usize = 7;
const SCOPED_READS: usize = 9;
const COPY_READS: usize = 11;
const PRODUCT_READS: usize = 13;
const WRITING_PLANES: u32 = (1 << READS) - 1;

/// An earlier access that conflicts with the new one.
pub(crate) struct Race {
    pub earlier: Stamp,
    pub kind: Kind,
    pub conflict: Conflict,
    pub address: u64,
}

pub(super) struct Page {
    /// 2 for words, 0 for bytes.
    pub shift: u32,
    /// One bit for each plane that is allocated.
    pub present: u32,
    /// At least as far as those of plain reads.
    pub planes: Vec<Box<[Stamp]>>,
}

pub(crate) struct Shadow {
    pub(super) pages: Vec<Page>,
    index: HashMap<u64, usize>,
    /// Recent entries of `index`.
    recent: [(u64, usize); 64],
    bytes: u64,
}

fn first_plane(accessor: &Accessor<'_>) -> usize {
    match (accessor.kind, accessor.engine) {
        (Kind::Write, _) => WRITES,
        (Kind::AtomicWrite(Scope::Device), _) => ATOMIC_WRITES,
        (Kind::AtomicWrite(_), _) => SCOPED_WRITES,
        (Kind::Read, None) => READS,
        (Kind::AtomicRead(Scope::Device), _) => ATOMIC_READS,
        (Kind::AtomicRead(_), _) => SCOPED_READS,
        (Kind::Read, Some(Engine::Copy)) => COPY_READS,
        (Kind::Read, Some(Engine::TensorCores)) => PRODUCT_READS + accessor.stamp.thread() / WARPGROUP,
    }
}

#[inline(always)]
fn kind_in(plane: usize, stamp: Stamp) -> Kind {
    let narrow = if stamp.has_block_scope() { Scope::Block } else { Scope::Cluster };
    match plane {
        WRITES => Kind::Write,
        ATOMIC_WRITES..SCOPED_WRITES => Kind::AtomicWrite(Scope::Device),
        SCOPED_WRITES..READS => Kind::AtomicWrite(narrow),
        ATOMIC_READS..SCOPED_READS => Kind::AtomicRead(Scope::Device),
        SCOPED_READS..COPY_READS => Kind::AtomicRead(narrow),
        _ => Kind::Read,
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

    /// Checks and records an access to `range`, and returns the first address there that had not been written.
    #[inline(always)]
    pub(crate) fn access(&mut self, accessor: &mut Accessor<'_>, mut range: Range<u64>) -> Result<Option<u64>, Race> {
        let mut unwritten = None;
        while !range.is_empty() {
            let (index, base) = (self.page(range.start / PAGE_BYTES), range.start / PAGE_BYTES * PAGE_BYTES);
            let (page, end) = (&mut self.pages[index], range.end.min(base + PAGE_BYTES));
            if !(range.start | end).is_multiple_of(4) && page.shift != 0 {
                self.bytes += page.split_into_bytes();
            }
            let cells = (range.start - base) as usize >> page.shift..(end - base) as usize >> page.shift;
            page.check(accessor, base, cells.clone())?;
            let is_written = |cell: usize| {
                lanes(page.present & WRITING_PLANES).any(|plane| accessor.exists(page.planes[plane][cell]))
            };
            unwritten = unwritten.or_else(|| Some(page.address(base, cells.clone().find(|&cell| !is_written(cell))?)));
            page.record(accessor, cells, &mut self.bytes);
            range.start = end;
        }
        Ok(unwritten)
    }

    /// Replaces the stamps of a `cp.async`, once it has been waited for.
    pub(crate) fn complete_copy(&mut self, address: u64, bytes: u64, stamp: Stamp) {
        let index = self.page(address / PAGE_BYTES);
        let page = &mut self.pages[index];
        let start = (address % PAGE_BYTES) as usize >> page.shift;
        page.planes[WRITES][start..][..bytes as usize >> page.shift].fill(stamp);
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
            self.pages.push(Page { shift: 2, present: 0, planes: vec![Box::default(); ATOMIC_READS] });
            self.pages.len() - 1
        })
    }
}

impl Page {
    fn address(&self, base: u64, cell: usize) -> u64 {
        base + (cell << self.shift) as u64
    }

    /// The engines' reads go first: a stage that is refilled too soon also races with its last fill, which says less.
    #[inline(always)]
    fn check(&self, accessor: &mut Accessor<'_>, base: u64, cells: Range<usize>) -> Result<(), Race> {
        let conflicting = self.present & if accessor.kind.writes() { u32::MAX } else { WRITING_PLANES };
        let by_threads = conflicting % (1 << COPY_READS);
        for plane in lanes(conflicting - by_threads).chain(lanes(by_threads)) {
            for cell in cells.clone() {
                let earlier = self.planes[plane][cell];
                let kind = kind_in(plane, earlier);
                if let Some(conflict) = accessor.conflict(earlier, kind) {
                    return Err(Race { earlier, kind, conflict, address: self.address(base, cell) });
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, accessor: &Accessor<'_>, cells: Range<usize>, bytes: &mut u64) {
        let (plane, stamp) = (first_plane(accessor), accessor.stamp);
        // Waiting for a copy does not reveal what its issuer knew, so the copy must stand for those accesses.
        if plane == WRITES && accessor.engine.is_some() {
            lanes(self.present).for_each(|plane| self.planes[plane][cells.clone()].fill(Stamp::default()));
        }
        if plane == WRITES || plane >= PRODUCT_READS {
            return self.plane(plane, bytes)[cells].fill(stamp);
        }
        for cell in cells {
            let first = &mut self.plane(plane, bytes)[cell];
            if accessor.supersedes(*first) {
                *first = stamp;
            } else {
                let (first, second) = (*first, &mut self.plane(plane + 1, bytes)[cell]);
                if first.distance(stamp) >= first.distance(*second) || accessor.supersedes(*second) {
                    *second = stamp;
                }
            }
        }
    }

    #[inline(always)]
    fn plane(&mut self, plane: usize, bytes: &mut u64) -> &mut [Stamp] {
        if self.present >> plane & 1 == 0 {
            *bytes += self.allocate(plane);
        }
        &mut self.planes[plane]
    }

    #[cold]
    fn allocate(&mut self, plane: usize) -> u64 {
        self.present |= 1 << plane;
        self.planes.resize_with(self.planes.len().max(plane + 1), Box::default);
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
