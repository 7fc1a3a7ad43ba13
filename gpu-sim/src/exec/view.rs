//! From addresses to the memory behind them, with the checks of bounds and alignment.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Lanes, Mask, WARP, first, for_lanes, lanes};
use crate::memory::{LOCAL_BASE, LOCAL_WINDOW, PARAM_WINDOW, REGION_BYTES, SHARED_WINDOW};
use crate::program::{Access, Reg, SHARED_GAP, SharedVariable, Space};

/// One allocation, shared variable, stack or set of parameters.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub space: Space,
    pub start: u64,
    pub bytes: u64,
}

/// The words of a region, indexed by generic addresses.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    words: &'a [AtomicU32],
    /// Whether each lane has its own words, as in local memory.
    private: bool,
    /// Whether another core may write the other bytes of a word meanwhile.
    contended: bool,
}

impl<'a> View<'a> {
    #[inline(always)]
    fn word(self, address: u64, lane: usize) -> &'a AtomicU32 {
        let index = (address % REGION_BYTES / 4) as usize;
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
            for_lanes(mask, |lane| {
                row[lane] = words[(addresses[lane] % REGION_BYTES / 4) as usize].load(Relaxed).into()
            });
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
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Param => "parameter",
        }
    }
}

impl Extent {
    /// Where `address` lies, for a report.
    pub(super) fn describe(self, address: u64) -> String {
        let what = match self.space {
            Space::Generic | Space::Global => "allocation in global memory",
            Space::Shared => "variable in shared memory",
            Space::Const => "bank of constant memory",
            Space::Local => "stack in local memory",
            Space::Param => "list of parameters",
        };
        let offset = match self.space {
            Space::Shared => offset_in_shared(address) - offset_in_shared(self.start),
            _ => address.wrapping_sub(self.start) as i64,
        };
        format!("offset {offset} of a {}-byte {what}", self.bytes)
    }
}

/// Where a generic address lies in the shared window. A 32-bit address just below zero has wrapped.
#[inline(always)]
fn offset_in_shared(address: u64) -> i64 {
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
        let (space, offset, bytes) = match start {
            SHARED_WINDOW => {
                // The gaps between variables are wide, so the nearest is the first that reaches halfway to here.
                let reaches =
                    |v: &&SharedVariable| offset_in_shared(address) < (v.address + v.bytes + SHARED_GAP / 2) as i64;
                let dynamic = u64::from(self.cx.launch.dynamic_shared);
                match program.shared.iter().find(reaches).or(program.shared.last().filter(|_| dynamic == 0)) {
                    Some(variable) => (Space::Shared, variable.address, variable.bytes),
                    None => (Space::Shared, program.dynamic_shared, dynamic),
                }
            }
            LOCAL_WINDOW => (Space::Local, LOCAL_BASE, self.path.frame.top),
            PARAM_WINDOW => (Space::Param, 0, 4 * self.cx.params.len() as u64),
            _ => {
                let allocation = self.cx.memory.around(start)?;
                (if allocation.constant { Space::Const } else { Space::Global }, 0, allocation.bytes)
            }
        };
        Some(Extent { space, start: start + offset, bytes })
    }

    /// The memory of an extent. It borrows neither the registers nor the worker.
    #[inline(always)]
    pub(super) fn view<'v>(
        cx: &'v super::Context<'v>,
        shared: &'v [AtomicU32],
        local: &'v [AtomicU32],
        extent: Extent,
    ) -> View<'v> {
        let words = match extent.space {
            Space::Shared => shared,
            Space::Local => local,
            Space::Param => &cx.params,
            _ => cx.memory.around(extent.start).map_or(&[][..], |allocation| &allocation.words),
        };
        let contended = extent.space == Space::Global && !cx.options.checks;
        View { words, private: extent.space == Space::Local, contended }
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
            && (access.space == Space::Generic || access.space == extent.space)
            && (action == Action::Read || !matches!(extent.space, Space::Const | Space::Param))
            // LLVM makes a narrow atomic from one on the whole word around it.
            && let size = if access.ordering.is_some() { extent.bytes.next_multiple_of(4) } else { extent.bytes }
            && let Some(last) = size.checked_sub(reach)
        {
            let low_bits = access.bytes() - 1;
            // The top bit is set if the offset is negative, past the last, or misaligned.
            let invalid_bits = |address: u64| {
                let offset = address.wrapping_sub(extent.start);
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
        Err(self.access_fault(access, addresses[lane], lane, action))
    }

    #[cold]
    fn access_fault(&self, access: &Access, address: u64, lane: usize, action: Action) -> Box<crate::Fault> {
        let bytes = access.bytes();
        let (kind, detail) = match self.extent(address) {
            None => (FaultKind::OutOfBounds, format!("the address {address:#x} is in no allocation")),
            Some(extent) => {
                let place = format!("{bytes} bytes at {}", extent.describe(address));
                if access.space != Space::Generic && access.space != extent.space {
                    (FaultKind::OutOfBounds, format!("{place} were taken for {} memory", access.space.name()))
                } else if action != Action::Read && matches!(extent.space, Space::Const | Space::Param) {
                    (FaultKind::OutOfBounds, format!("{place} are read-only"))
                } else if address.is_multiple_of(bytes) || address.wrapping_sub(extent.start) >= extent.bytes {
                    (FaultKind::OutOfBounds, format!("{place} are out of bounds"))
                } else {
                    (FaultKind::Misaligned, format!("{place} are not aligned to {bytes}"))
                }
            }
        };
        self.fault(kind, action.name(access), lane, detail)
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
