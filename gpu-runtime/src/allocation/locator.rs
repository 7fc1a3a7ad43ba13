//! How a `&Span`, which has room for one word beside its length, finds its allocation.
//!
//! That word is a locator: the index of a slot in a process-wide table in the high bits, and a byte offset in the low
//! bits. Each argument of each launch looks in the table, so reading it takes no lock.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock};

use super::Allocation;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::lock;

const OFFSET_BITS: u32 = 40;
const SLOT_BITS: u32 = usize::BITS - OFFSET_BITS;
pub(super) const MAX_BYTES: usize = (1 << OFFSET_BITS) - 1;

/// Row `n` holds the slots from 2ⁿ up to 2ⁿ⁺¹, so the table grows without moving. Slot 0 is unused, as a reference
/// cannot be null.
static ROWS: [OnceLock<Box<[AtomicPtr<Allocation>]>>; SLOT_BITS as usize] =
    [const { OnceLock::new() }; SLOT_BITS as usize];

static VACANT: Mutex<Vacant> = Mutex::new(Vacant { returned: Vec::new(), highest_taken: 0 });

struct Vacant {
    returned: Vec<usize>,
    highest_taken: usize,
}

#[inline]
fn entry(slot: usize) -> &'static AtomicPtr<Allocation> {
    let row = slot.ilog2() as usize;
    &ROWS[row].get_or_init(|| (0..1 << row).map(|_| AtomicPtr::default()).collect())[slot - (1 << row)]
}

/// The allocation and the offset in a locator. The pointer dangles once the allocation has been dropped.
#[inline]
pub(super) fn resolve(locator: usize) -> (*const Allocation, usize) {
    (entry(locator >> OFFSET_BITS).load(Ordering::Acquire), locator & MAX_BYTES)
}

/// One allocation's slot in the table.
pub(super) struct TableSlot(usize);

impl TableSlot {
    pub(super) fn take() -> Self {
        let mut vacant = lock(&VACANT);
        Self(vacant.returned.pop().unwrap_or_else(|| {
            vacant.highest_taken += 1;
            vacant.highest_taken
        }))
    }

    fn is_in_table(&self) -> bool {
        self.0 >> SLOT_BITS == 0
    }

    /// Fails if the table was full.
    pub(super) fn fill(&self, allocation: *const Allocation) -> Result<()> {
        if !self.is_in_table() {
            let message = format!("a process has fewer than {} buffers at a time", 1usize << SLOT_BITS);
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        entry(self.0).store(allocation.cast_mut(), Ordering::Release);
        Ok(())
    }

    /// The locator of the allocation's first byte.
    #[inline]
    pub(super) fn locator(&self) -> usize {
        self.0 << OFFSET_BITS
    }
}

impl Drop for TableSlot {
    fn drop(&mut self) {
        if self.is_in_table() {
            lock(&VACANT).returned.push(self.0);
        }
    }
}
