//! From addresses to the memory behind them, with the checks of bounds and alignment.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{ClusterState, Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Lanes, Mask, WARP, first, for_lanes, lanes};
use crate::memory::{
    LOCAL_BASE, LOCAL_WINDOW, PARAM_WINDOW, RANK_STRIDE, REGION_BYTES, SHARED_WINDOW, read_bytes, write_bytes,
};
use crate::program::{Access, Reg, SHARED_GAP, SharedVariable, Space};

/// One span, allocation, shared variable, stack or set of parameters.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub space: Space,
    pub start: u64,
    pub bytes: u64,
    /// For shared memory, its block's.
    pub rank: usize,
}

/// The words of a region, indexed by generic addresses.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    words: &'a [AtomicU32],
    /// The bits of an address that lie within the region.
    mask: u64,
    /// Whether each lane has its own words, as in local memory.
    private: bool,
    /// Whether another core may write the other bytes of a word meanwhile.
    contended: bool,
}

impl<'a> View<'a> {
    #[inline(always)]
    fn offset(self, address: u64) -> usize {
        (address & self.mask) as usize
    }

    /// Not for local memory.
    pub(super) fn read(self, address: u64, into: &mut [u8]) {
        read_bytes(self.words, self.offset(address), into);
    }

    /// Likewise, and only for whole words.
    pub(super) fn write(self, address: u64, from: &[u8]) {
        write_bytes(self.words, self.offset(address), from);
    }

    #[inline(always)]
    fn word(self, address: u64, lane: usize) -> &'a AtomicU32 {
        let index = self.offset(address) / 4;
        &self.words[if self.private { (index - LOCAL_BASE as usize / 4) * WARP + lane } else { index }]
    }

    /// The element at `address`, with whatever follows it in the word above it.
    #[inline(always)]
    pub(super) fn get(self, address: u64, lane: usize, bytes: u64) -> u64 {
        let low = u64::from(self.word(address, lane).load(Relaxed));
        match bytes {
            8 => low | u64::from(self.word(address + 4, lane).load(Relaxed)) << 32,
            4 => low,
            _ => low >> (address % 4 * 8),
        }
    }

    /// Reads the word `offset` past each lane's address. It is the commonest load, so it has a loop of its own.
    #[inline(never)]
    pub(super) fn gather_words(self, row: &mut Lanes, addresses: &Lanes, offset: u64, mask: Mask) {
        if self.private {
            for_lanes(mask, |lane| row[lane] = self.get(addresses[lane] + offset, lane, 4));
        } else {
            let words = &self.words[offset as usize / 4..];
            for_lanes(mask, |lane| row[lane] = words[self.offset(addresses[lane]) / 4].load(Relaxed).into());
        }
    }

    /// Returns whether memory changed.
    #[inline(always)]
    pub(super) fn set(self, address: u64, lane: usize, bytes: u64, value: u64) -> bool {
        let word = self.word(address, lane);
        let difference = (self.get(address, lane, bytes) ^ value) & (u64::MAX >> (64 - 8 * bytes));
        if bytes >= 4 {
            word.store(value as u32, Relaxed);
            if bytes == 8 {
                self.word(address + 4, lane).store((value >> 32) as u32, Relaxed);
            }
        } else if self.contended {
            word.fetch_xor((difference as u32) << (address % 4 * 8), Relaxed);
        } else {
            word.store(word.load(Relaxed) ^ (difference as u32) << (address % 4 * 8), Relaxed);
        }
        difference != 0
    }
}

impl Space {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Generic | Self::Global => "global",
            Self::Const => "constant",
            Self::Shared => "the block's own shared",
            Self::Cluster => "shared",
            Self::Local => "local",
            Self::Param => "parameter",
        }
    }
}

impl Extent {
    /// Whether it is the shared memory of another block.
    #[inline(always)]
    pub(super) fn is_remote(self) -> bool {
        self.space == Space::Shared && self.start - SHARED_WINDOW >= RANK_STRIDE
    }

    /// The address by which its own block knows `address`.
    #[inline(always)]
    pub(super) fn local(self, address: u64) -> u64 {
        if self.is_remote() { address.wrapping_sub((self.rank as u64 + 1) * RANK_STRIDE) } else { address }
    }

    pub(super) fn holds_shared(self, shared_address: u64) -> bool {
        (SHARED_WINDOW + shared_address).wrapping_sub(self.local(self.start)) <= self.bytes
    }

    pub(super) fn whose(self) -> String {
        if self.is_remote() { format!(" of the cluster's block {}", self.rank) } else { String::new() }
    }

    #[inline(always)]
    fn is_in(self, space: Space) -> bool {
        match space {
            Space::Generic => true,
            Space::Cluster => self.space == Space::Shared,
            _ => self.space == space && !self.is_remote(),
        }
    }

    /// LLVM makes a narrow atomic from one on the whole word around it.
    fn in_whole_words(self) -> Self {
        let start = self.start / 4 * 4;
        Self { start, bytes: (self.start + self.bytes).next_multiple_of(4) - start, ..self }
    }
}

/// Where a generic address lies in the shared window. A 32-bit address just below zero has wrapped.
#[inline(always)]
pub(super) fn offset_in_shared(address: u64) -> i64 {
    let offset = address.wrapping_sub(SHARED_WINDOW);
    u32::try_from(offset).map_or(offset as i64, |narrow| (narrow as i32).into())
}

impl<'a> Runner<'a> {
    /// The generic address of each lane.
    #[inline(always)]
    pub(super) fn addresses(&self, base: Reg, access: &Access) -> Lanes {
        let mut addresses = *self.read(base);
        for address in &mut addresses {
            *address = (address.wrapping_add(access.offset) & access.wrap).wrapping_add(access.window);
        }
        addresses
    }

    /// The extent that is nearest to `address`, which may lie before or after it.
    #[inline(always)]
    pub(super) fn extent(&self, address: u64) -> Option<Extent> {
        let program = self.cx.program;
        let start = address.wrapping_add(REGION_BYTES / 2) / REGION_BYTES * REGION_BYTES;
        let mut rank = self.block.rank;
        let (space, offset, bytes) = match start {
            SHARED_WINDOW => {
                let window = (offset_in_shared(address) + RANK_STRIDE as i64 / 2).max(0) as u64 / RANK_STRIDE;
                if window != 0 {
                    rank = Some(window as usize - 1).filter(|&rank| rank < self.cluster.shared.len())?;
                }
                let (base, dynamic) = (window * RANK_STRIDE, u64::from(self.cx.launch.dynamic_shared));
                // The gaps between variables are wide, so the nearest is the first that reaches halfway to here.
                let reaches = |v: &&SharedVariable| {
                    offset_in_shared(address) < (base + v.address + v.bytes + SHARED_GAP / 2) as i64
                };
                match program.shared.iter().find(reaches).or(program.shared.last().filter(|_| dynamic == 0)) {
                    Some(variable) => (Space::Shared, base + variable.address, variable.bytes),
                    None => (Space::Shared, base + program.dynamic_shared, dynamic),
                }
            }
            LOCAL_WINDOW => (Space::Local, LOCAL_BASE, self.path.frame.top),
            PARAM_WINDOW => (Space::Param, 0, 4 * self.cx.params.len() as u64),
            _ => {
                let allocation = self.cx.memory.around(start)?;
                match self.cx.names.span(start, address) {
                    Some((at, span)) => {
                        (Space::Global, at - start, span.bytes.min(allocation.bytes.saturating_sub(at - start)))
                    }
                    None => (if allocation.constant { Space::Const } else { Space::Global }, 0, allocation.bytes),
                }
            }
        };
        Some(Extent { space, start: start + offset, bytes, rank })
    }

    /// The memory of an extent. It borrows neither the registers nor the worker.
    #[inline(always)]
    pub(super) fn view<'v>(
        cx: &'v super::Context<'v>,
        cluster: &'v ClusterState,
        local: &'v [AtomicU32],
        extent: Extent,
    ) -> View<'v> {
        let words = match extent.space {
            Space::Shared => &cluster.shared[extent.rank].words,
            Space::Local => local,
            Space::Param => &cx.params,
            _ => cx.memory.around(extent.start).map_or(&[][..], |allocation| &allocation.words),
        };
        let contended = extent.space == Space::Global && !cx.options.checks;
        let mask = if extent.space == Space::Shared { RANK_STRIDE } else { REGION_BYTES } - 1;
        View { words, mask, private: extent.space == Space::Local, contended }
    }

    /// The extent that the first lane of `mask` reaches, and all lanes of `mask` that validly reach it.
    #[inline(always)]
    pub(super) fn locate(
        &self,
        access: &Access,
        addresses: &Lanes,
        mask: Mask,
        action: Action,
    ) -> Outcome<(Extent, Mask)> {
        let lane = first(mask);
        let reach = u64::from(access.used.ilog2() + 1) * access.element_bytes();
        if let Some(extent) = self.extent(addresses[lane])
            && extent.is_in(access.space)
            && (action == Action::Read || !matches!(extent.space, Space::Const | Space::Param))
            && let bounds =
                if access.ordering.is_some() && access.bytes() == 4 { extent.in_whole_words() } else { extent }
            && let Some(last) = bounds.bytes.checked_sub(reach)
        {
            let low_bits = access.bytes() - 1;
            // The top bit is set if the offset is negative, past the last, or misaligned.
            let invalid_bits = |address: u64| {
                let offset = address.wrapping_sub(bounds.start);
                offset | last.wrapping_sub(offset) | (address & low_bits).wrapping_neg()
            };
            let mut all = 0;
            for &address in addresses {
                all |= invalid_bits(address);
            }
            if all >> 63 == 0 {
                return Ok((extent, mask));
            }
            let valid =
                lanes(mask).fold(0, |valid, lane| valid | Mask::from(invalid_bits(addresses[lane]) >> 63 == 0) << lane);
            if valid >> lane & 1 != 0 {
                return Ok((extent, valid));
            }
        }
        let region =
            Region { space: access.space, address: addresses[lane], bytes: access.bytes(), align: access.bytes() };
        Err(self.access_fault(region, action != Action::Read, action.name(access), lane))
    }

    /// The extent that holds all of `region`, which an instruction of `lane` reads or `writes`.
    pub(super) fn locate_region(
        &self,
        region: Region,
        writes: bool,
        action: &'static str,
        lane: usize,
    ) -> Outcome<Extent> {
        let holds = |extent: &Extent| {
            extent.is_in(region.space)
                && (matches!(extent.space, Space::Global | Space::Shared) || !writes && extent.space != Space::Local)
                && region.address.is_multiple_of(region.align)
                && extent
                    .bytes
                    .checked_sub(region.bytes)
                    .is_some_and(|last| region.address.wrapping_sub(extent.start) <= last)
        };
        self.extent(region.address).filter(holds).ok_or_else(|| self.access_fault(region, writes, action, lane))
    }

    #[cold]
    fn access_fault(&self, region: Region, writes: bool, action: &'static str, lane: usize) -> Box<crate::Fault> {
        let Region { space, address, bytes, align } = region;
        let (kind, detail) = match self.extent(address) {
            None => (FaultKind::OutOfBounds, format!("the address {address:#x} is in no allocation")),
            Some(extent) => {
                let place = format!("{bytes} bytes at {}", self.cx.describe(extent, address));
                if !extent.is_in(space) {
                    (FaultKind::OutOfBounds, format!("{place} were taken for {} memory", space.name()))
                } else if writes && matches!(extent.space, Space::Const | Space::Param) {
                    (FaultKind::OutOfBounds, format!("{place} are read-only"))
                } else if address.is_multiple_of(align) || address.wrapping_sub(extent.start) >= extent.bytes {
                    (FaultKind::OutOfBounds, format!("{place} are out of bounds"))
                } else {
                    (FaultKind::Misaligned, format!("{place} are not aligned to {align}"))
                }
            }
        };
        self.fault(kind, action, lane, detail)
    }
}

/// Consecutive bytes that one thread's instruction reaches, by their generic address.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub space: Space,
    pub address: u64,
    pub bytes: u64,
    pub align: u64,
}

impl Region {
    pub(super) fn range(self) -> std::ops::Range<u64> {
        self.address..self.address + self.bytes
    }
}

/// What an instruction does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Read,
    Write,
    Update,
    /// The shared side of `cp.async`.
    Copy,
}

impl Action {
    pub(super) fn name(self, access: &Access) -> &'static str {
        match (self, access.ordering) {
            (Self::Read, None) => "read",
            (Self::Read, Some(_)) => "atomic read",
            (Self::Write, None) => "write",
            (Self::Write | Self::Update, _) => "atomic write",
            (Self::Copy, _) => "asynchronous copy",
        }
    }
}
