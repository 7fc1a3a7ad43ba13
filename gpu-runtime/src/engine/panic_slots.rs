//! A mailbox and a panic record for each launch in flight that can panic.
//!
//! If launches shared one, the first panic would hide the next, and would make the spin loops of later kernels exit. A
//! slot is set up once and stays clean unless a kernel panics, so taking one costs no driver call.

use std::mem::offset_of;

use gpu_abi::mailbox::{Mailbox, PanicRecord};

use crate::backend::{Backend, MemsetValue, StreamHandle, Transfer};
use crate::error::{Error, Result};

pub(super) struct PanicSlot {
    /// A [`Mailbox`] on the device, with no print buffer.
    pub(super) mailbox: u64,
    /// The pinned [`PanicRecord`] that it points to.
    record: u64,
    /// Whether a kernel may have left `panicked` set.
    is_claimed: bool,
    /// Its position among all slots of the device.
    index: usize,
}

#[inline]
fn has_panic(backend: &dyn Backend, record: u64) -> bool {
    // The site is written last, so the rest is complete once it is visible.
    backend.read_pinned_word(record + offset_of!(PanicRecord, site) as u64) != 0
}

impl PanicSlot {
    #[inline]
    pub(super) fn panic(&self, backend: &dyn Backend) -> Option<PanicRecord> {
        if !has_panic(backend, self.record) {
            return None;
        }
        let mut bytes = [0; size_of::<PanicRecord>()];
        backend.read_pinned(self.record, &mut bytes);
        // SAFETY: the bytes are as many as a record's, and it holds only integers.
        Some(unsafe { bytes.as_ptr().cast::<PanicRecord>().read_unaligned() })
    }

    /// Makes it clean for the next work on `handle`, and says whether that took a command.
    #[inline]
    pub(super) fn reset(&mut self, backend: &dyn Backend, handle: StreamHandle) -> Result<bool> {
        if self.is_claimed {
            let to = self.mailbox + offset_of!(Mailbox, panicked) as u64;
            backend.transfer(handle, &Transfer::Memset { to, word: MemsetValue::U32(0), count: 1 })?;
        }
        Ok(std::mem::take(&mut self.is_claimed))
    }

    /// Lets the kernels that have this mailbox report a panic again. It waits for a copy.
    pub(super) fn rearm(backend: &dyn Backend, mailbox: u64) -> Result<()> {
        backend.write(mailbox + offset_of!(Mailbox, panicked) as u64, crate::bytes::of(&[0u32]))
    }

    /// Clears the record of a launch that has failed and finished.
    pub(super) fn clear(&mut self, backend: &dyn Backend) {
        backend.clear_pinned(self.record, size_of::<PanicRecord>());
        self.is_claimed = true;
    }
}

/// The memory of some slots.
pub(super) struct Slab {
    mailboxes: u64,
    records: u64,
    slots: usize,
}

impl Slab {
    /// It waits for a copy.
    pub(super) fn new(backend: &dyn Backend) -> Result<Self> {
        // About as many launches as a stream holds, unless that would crowd a simulator with little memory.
        let slots = (backend.properties().memory >> 20).clamp(4, 1024);
        let mut contents = vec![0; slots * size_of::<Mailbox>()];
        let records = backend.allocate_pinned(slots * size_of::<PanicRecord>())?;
        for (index, mailbox) in contents.chunks_mut(size_of::<Mailbox>()).enumerate() {
            let record = records + (index * size_of::<PanicRecord>()) as u64;
            mailbox[offset_of!(Mailbox, record)..][..8].copy_from_slice(&record.to_ne_bytes());
        }
        let mailboxes = backend.allocate(contents.len(), None).inspect_err(|_| backend.free_pinned(records))?;
        // This fails only if the context is lost, and with it the memory.
        backend.write(mailboxes, crate::bytes::of(&contents))?;
        Ok(Self { mailboxes, records, slots })
    }
}

#[derive(Default)]
pub(super) struct PanicSlots {
    slabs: Vec<Slab>,
    free: Vec<PanicSlot>,
    /// The address of each slot's record.
    records: Vec<u64>,
    /// A bit for each slot that is not free.
    taken: Vec<u64>,
}

impl PanicSlots {
    pub(super) fn add(&mut self, slab: Slab) {
        for position in 0..slab.slots {
            let mailbox = slab.mailboxes + (position * size_of::<Mailbox>()) as u64;
            let record = slab.records + (position * size_of::<PanicRecord>()) as u64;
            self.free.push(PanicSlot { mailbox, record, is_claimed: false, index: self.records.len() });
            self.records.push(record);
        }
        self.taken.resize(self.records.len().div_ceil(64), 0);
        self.slabs.push(slab);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.free.is_empty()
    }

    /// The slot must be reset before its use.
    #[inline]
    pub(super) fn take(&mut self) -> Result<PanicSlot> {
        let slot = self.free.pop().ok_or_else(|| Error::internal("a launch found no free panic slot"))?;
        self.taken[slot.index / 64] |= 1 << (slot.index % 64);
        Ok(slot)
    }

    /// The work that it was taken for must have finished.
    #[inline]
    pub(super) fn put_back(&mut self, slot: PanicSlot) {
        self.taken[slot.index / 64] &= !(1 << (slot.index % 64));
        self.free.push(slot);
    }

    /// Whether any slot that is in use holds a panic.
    pub(super) fn any_panicked(&self, backend: &dyn Backend) -> bool {
        self.taken.iter().zip(self.records.chunks(64)).any(|(&taken, records)| {
            let rests = std::iter::successors(Some(taken), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).any(|rest| has_panic(backend, records[rest.trailing_zeros() as usize]))
        })
    }

    /// All work must have finished.
    pub(super) fn free(&mut self, backend: &dyn Backend, handle: StreamHandle) {
        for slab in self.slabs.drain(..) {
            backend.free(slab.mailboxes, handle);
            backend.free_pinned(slab.records);
        }
    }
}
