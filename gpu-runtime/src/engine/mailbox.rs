//! A stream's own mailbox, through which its kernels print.
//!
//! Most launches use their [`PanicSlot`]'s mailbox instead. Those that print or use the grid-wide barrier, and graphs,
//! whose parameters are fixed, use this one after it has been pointed at their slot's record.

use std::mem::offset_of;

use gpu_abi::mailbox as layout;

use super::panic_slots::PanicSlot;
use crate::backend::{Backend, MemsetValue, StreamHandle, Transfer};
use crate::error::Result;

/// The maximum bytes that a stream's kernels can print between two waits.
const TEXT_CAPACITY: usize = 1 << 20;
/// That, and a copy of `text_claimed`.
pub(super) const TEXT_BYTES: usize = TEXT_CAPACITY + size_of::<u64>();

pub(super) struct StreamMailbox {
    /// The device's [`layout::Mailbox`].
    pub(super) address: u64,
    pub(super) handle: StreamHandle,
    /// [`TEXT_BYTES`] of pinned memory. It is made for the first kernel that prints.
    text: Option<u64>,
    /// The step of the last kernel that prints, until its text has been taken.
    printing: Option<u64>,
}

/// What kernels printed.
pub(super) struct Printed {
    text: String,
    dropped: u64,
}

impl Printed {
    pub(super) fn show(&self) {
        print!("{}", self.text);
        if self.dropped > 0 {
            eprintln!(
                "warploom: {} bytes that kernels printed were dropped; a stream holds {TEXT_CAPACITY} between waits",
                self.dropped
            );
        }
    }
}

impl StreamMailbox {
    pub(super) fn new(backend: &dyn Backend, handle: StreamHandle) -> Result<Self> {
        let address = backend.allocate(size_of::<layout::Mailbox>(), Some(handle))?;
        let zero = Transfer::Memset { to: address, word: MemsetValue::U8(0), count: size_of::<layout::Mailbox>() };
        backend.transfer(handle, &zero).inspect_err(|_| backend.free(address, handle))?;
        Ok(Self { address, handle, text: None, printing: None })
    }

    /// The same, but it waits for a copy, and leaves the stream alone.
    pub(super) fn ready(backend: &dyn Backend, handle: StreamHandle) -> Result<Self> {
        let address = backend.allocate(size_of::<layout::Mailbox>(), None)?;
        // This fails only if the context is lost, and with it the memory.
        backend.write(address, crate::bytes::of(&[0u8; size_of::<layout::Mailbox>()]))?;
        Ok(Self { address, handle, text: None, printing: None })
    }

    /// The stream must be idle.
    pub(super) fn free_print_buffer(&mut self, backend: &dyn Backend) {
        if let Some(text) = self.text.take() {
            backend.free_pinned(text);
        }
    }

    /// Sends the next panic to `slot`'s record, and resets the grid's barrier.
    pub(super) fn point_at(&self, backend: &dyn Backend, slot: &PanicSlot) -> Result<()> {
        let bytes = offset_of!(layout::Mailbox, text);
        backend.transfer(self.handle, &Transfer::Copy { to: self.address, from: slot.mailbox, bytes })
    }

    pub(super) fn can_print(&self) -> bool {
        self.text.is_some()
    }

    /// Takes ownership of [`TEXT_BYTES`] of pinned memory for later kernels to print to, unless another thread came
    /// first.
    pub(super) fn set_print_buffer(&mut self, backend: &dyn Backend, text: u64) -> Result<()> {
        if self.can_print() {
            backend.free_pinned(text);
            return Ok(());
        }
        const { assert!(offset_of!(layout::Mailbox, text_capacity) == offset_of!(layout::Mailbox, text) + 8) };
        let field = self.address + offset_of!(layout::Mailbox, text) as u64;
        let sent = backend.write_async(self.handle, field, bytemuck::bytes_of(&[text, TEXT_CAPACITY as u64]));
        sent.inspect_err(|_| backend.free_pinned(text))?;
        self.text = Some(text);
        Ok(())
    }

    /// Ends `step` by copying the text's length to the host, so that taking the text need not wait for the device.
    pub(super) fn after_printing(&mut self, backend: &dyn Backend, step: u64) -> Result<()> {
        let Some(text) = self.text else { return Ok(()) };
        self.printing = Some(step);
        let (to, from) = (text + TEXT_CAPACITY as u64, self.address + offset_of!(layout::Mailbox, text_claimed) as u64);
        backend.transfer(self.handle, &Transfer::Copy { to, from, bytes: size_of::<u64>() })
    }

    pub(super) fn has_text(&self) -> bool {
        self.printing.is_some()
    }

    /// Takes what has been printed, unless a kernel that has not `finished` may be adding to it.
    pub(super) fn take_text(&mut self, backend: &dyn Backend, finished: u64) -> Option<Printed> {
        if self.printing.is_none_or(|step| step > finished) {
            return None;
        }
        self.printing = None;
        let (text, mut claimed) = (self.text?, 0);
        backend.read_pinned(text + TEXT_CAPACITY as u64, bytemuck::bytes_of_mut(&mut claimed));
        // This fails only after a trap.
        let _ = backend.transfer(self.handle, &reset(self.address, offset_of!(layout::Mailbox, text_claimed), 2));
        Some(take(backend, text, claimed))
    }

    /// Takes what was printed before a trap, which stopped the copy of its length.
    pub(super) fn salvage_text(&mut self, backend: &dyn Backend) -> Option<Printed> {
        self.printing.take()?;
        Some(take(backend, self.text?, TEXT_CAPACITY as u64))
    }
}

/// What must precede each cooperative launch of a graph.
pub(super) fn reset_arrivals(mailbox: u64) -> Transfer {
    reset(mailbox, offset_of!(layout::Mailbox, arrivals), 1)
}

fn reset(mailbox: u64, offset: usize, words: usize) -> Transfer {
    Transfer::Memset { to: mailbox + offset as u64, word: MemsetValue::U32(0), count: words }
}

fn take(backend: &dyn Backend, text: u64, claimed: u64) -> Printed {
    let mut bytes = vec![0; TEXT_CAPACITY.min(claimed as usize)];
    let dropped = claimed - bytes.len() as u64;
    backend.read_pinned(text, &mut bytes);
    backend.clear_pinned(text, bytes.len());
    // Zeros are what a thread claimed and did not write.
    bytes.retain(|&byte| byte != 0);
    Printed { text: String::from_utf8_lossy(&bytes).into_owned(), dropped }
}
