//! The host's end of a lane's mailbox, through which its kernels panic and print.
//!
//! A lane runs one kernel at a time, so its kernels can share one. The first panic stays in it until it is reported.

use std::mem::offset_of;

use gpu_model::mailbox::{self as layout, PanicRecord};
use gpu_model::manifest::{Image, Manifest};

use crate::backend::{Backend, StreamHandle, Transfer, Word};
use crate::launch::KernelId;
use crate::{Error, ErrorKind, Result};

/// The most that a lane's kernels can print between two waits.
const TEXT_CAPACITY: usize = 1 << 20;

pub(super) const CONTEXT_LOST: &str = "leaves a GPU unusable until the process restarts";

/// Says which kernel, and which step of its lane, wrote a panic record.
#[derive(Clone, Copy)]
pub(super) struct Tag(pub(super) u64);

impl Tag {
    const STEP_BITS: u32 = 44;
    const STEP_MASK: u64 = (1 << Self::STEP_BITS) - 1;

    /// A launch in a graph has no one step.
    pub(super) fn new(kernel: KernelId, step: Option<u64>) -> Self {
        Self((kernel.0 as u64) << Self::STEP_BITS | step.unwrap_or(0) & Self::STEP_MASK)
    }

    pub(super) fn kernel(self) -> KernelId {
        KernelId((self.0 >> Self::STEP_BITS) as usize)
    }

    /// The step, given a later one that supplies its high bits.
    fn step(self, later: u64) -> Option<u64> {
        let low = self.0 & Self::STEP_MASK;
        (low != 0).then(|| later.saturating_sub(later.wrapping_sub(low) & Self::STEP_MASK))
    }
}

pub(super) struct Mailbox {
    /// The device's [`layout::Mailbox`].
    pub(super) address: u64,
    /// A pinned [`PanicRecord`].
    record: u64,
    /// Pinned; made for the first kernel that prints.
    text: Option<u64>,
    /// The last kernel launched and its step, until the host has waited for it.
    latest: Option<(u64, &'static Manifest)>,
    /// The step of the last kernel that prints, until its text has been taken.
    printing: Option<u64>,
    /// The step of the first graph that the host has not waited for.
    replaying: Option<u64>,
    /// What the simulator found, and at which step.
    fault: Option<(u64, Error)>,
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

pub(super) enum Failure {
    Panic(PanicRecord),
    Fault(Error),
}

impl Mailbox {
    pub(super) fn new(backend: &dyn Backend, stream: StreamHandle) -> Result<Self> {
        let record = backend.allocate_pinned(size_of::<PanicRecord>())?;
        let mut contents = [0; size_of::<layout::Mailbox>()];
        contents[offset_of!(layout::Mailbox, record)..][..8].copy_from_slice(&record.to_ne_bytes());
        let address = backend.allocate(contents.len(), Some(stream)).inspect_err(|_| backend.free_pinned(record))?;
        let mailbox = Self { address, record, text: None, latest: None, printing: None, replaying: None, fault: None };
        backend.send(stream, address, &contents).inspect_err(|_| mailbox.free(backend, stream))?;
        Ok(mailbox)
    }

    /// The lane must be idle.
    pub(super) fn free(&self, backend: &dyn Backend, stream: StreamHandle) {
        backend.free(self.address, stream);
        [Some(self.record), self.text].into_iter().flatten().for_each(|pinned| backend.free_pinned(pinned));
    }

    /// Gets ready for a kernel that is about to be queued as `step`.
    pub(super) fn expect(
        &mut self,
        backend: &dyn Backend,
        stream: StreamHandle,
        step: u64,
        (kernel, image): (&'static Manifest, &Image),
    ) -> Result<()> {
        if image.prints {
            if self.text.is_none() {
                const { assert!(offset_of!(layout::Mailbox, text_capacity) == offset_of!(layout::Mailbox, text) + 8) };
                let text = backend.allocate_pinned(TEXT_CAPACITY)?;
                let field = self.address + offset_of!(layout::Mailbox, text) as u64;
                let sent = backend.send(stream, field, bytemuck::bytes_of(&[text, TEXT_CAPACITY as u64]));
                sent.inspect_err(|_| backend.free_pinned(text))?;
                self.text = Some(text);
            }
            self.printing = Some(step);
        }
        self.latest = Some((step, kernel));
        Ok(())
    }

    pub(super) fn expect_graph(&mut self, step: u64) {
        self.replaying.get_or_insert(step);
    }

    /// What must precede each cooperative launch.
    pub(super) fn reset_arrivals(&self) -> Transfer {
        self.reset(offset_of!(layout::Mailbox, arrivals), 1)
    }

    fn reset(&self, offset: usize, words: usize) -> Transfer {
        Transfer::Set { to: self.address + offset as u64, word: Word::U32(0), count: words }
    }

    /// Keeps a fault for the call that waits for `step`, unless it may only follow from an earlier failure.
    pub(super) fn defer(&mut self, backend: &dyn Backend, step: u64, fault: Error) {
        if !self.has_failure(backend) {
            self.fault = Some((step, fault));
        }
    }

    /// The last kernel launched, unless it is known to have finished.
    pub(super) fn running(&self) -> Option<&'static Manifest> {
        self.latest.map(|(_, kernel)| kernel)
    }

    pub(super) fn has_text(&self) -> bool {
        self.printing.is_some()
    }

    pub(super) fn has_failure(&self, backend: &dyn Backend) -> bool {
        self.fault.is_some() || self.panic(backend).is_some()
    }

    pub(super) fn panic(&self, backend: &dyn Backend) -> Option<PanicRecord> {
        self.latest?;
        // The site is written last, so the rest is whole once it shows.
        let mut site = [0; 4];
        backend.peek(self.record + offset_of!(PanicRecord, site) as u64, &mut site);
        if site == [0; 4] {
            return None;
        }
        let mut bytes = [0; size_of::<PanicRecord>()];
        backend.peek(self.record, &mut bytes);
        // SAFETY: the bytes are as many as a record's, and it holds only integers.
        Some(unsafe { bytes.as_ptr().cast::<PanicRecord>().read_unaligned() })
    }

    /// Takes the first failure if it is within the steps that have `finished`, and lets later kernels run cleanly.
    pub(super) fn take_failure(
        &mut self,
        backend: &dyn Backend,
        stream: StreamHandle,
        finished: u64,
    ) -> Result<Option<Failure>> {
        let Some((latest, _)) = self.latest else { return Ok(None) };
        let panic = self.panic(backend);
        let panicked_at = |record: &PanicRecord| Tag(record.tag).step(latest).or(self.replaying).unwrap_or(0);
        let failure = match self.fault.take_if(|(step, _)| *step <= finished) {
            // A panic beside a fault came after it, and may follow from it.
            Some((_, fault)) => Some(Failure::Fault(fault)),
            None => panic.filter(|record| panicked_at(record) <= finished).map(Failure::Panic),
        };
        if failure.is_some() && panic.is_some() {
            // No kernel touches the record until `panicked` is cleared, which happens after all that is queued now.
            backend.clear(self.record, size_of::<PanicRecord>());
            backend.transfer(stream, &self.reset(offset_of!(layout::Mailbox, panicked), 1))?;
        }
        if latest <= finished {
            (self.latest, self.replaying) = (None, None);
        } else if let Some(step) = &mut self.replaying {
            *step = (finished + 1).max(*step);
        }
        Ok(failure)
    }

    /// Takes what has been printed, unless a kernel that has not `finished` may be adding to it.
    pub(super) fn take_text(&mut self, backend: &dyn Backend, stream: StreamHandle, finished: u64) -> Option<Printed> {
        self.printing.take_if(|step| *step <= finished)?;
        let (text, counter) = (self.text?, offset_of!(layout::Mailbox, text_claimed));
        let mut claimed = 0;
        if backend.read(self.address + counter as u64, bytemuck::bytes_of_mut(&mut claimed)).is_err() {
            // A trap took the device's memory, but the text is in the host's.
            claimed = TEXT_CAPACITY as u64;
        }
        let mut bytes = vec![0; TEXT_CAPACITY.min(claimed as usize)];
        let dropped = claimed - bytes.len() as u64;
        backend.peek(text, &mut bytes);
        backend.clear(text, bytes.len());
        // This fails only after a trap.
        let _ = backend.transfer(stream, &self.reset(counter, 2));
        // Zeros are what a thread claimed and did not write.
        bytes.retain(|&byte| byte != 0);
        Some(Printed { text: String::from_utf8_lossy(&bytes).into_owned(), dropped })
    }
}

pub(super) fn describe_panic(record: &PanicRecord, kernel: &Manifest, image: &Image) -> Error {
    let ([bx, by, bz], [tx, ty, tz]) = (record.block, record.thread);
    let (at, message) = match image.panics.get(record.site as usize - 1) {
        Some(site) => (&site.at, site.render(&record.values)),
        None => (&kernel.at, "the panic's record was overwritten".into()),
    };
    let name = &kernel.name;
    let text =
        format!("kernel `{name}` panicked at {at}, block ({bx}, {by}, {bz}), thread ({tx}, {ty}, {tz}): {message}");
    let error = Error::new(ErrorKind::Panic, text);
    if image.panic_traps {
        return error.with_line(format_args!("note: this kernel must trap when it panics, which {CONTEXT_LOST}"));
    }
    error
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_keeps_its_kernel_and_step_when_steps_outgrow_it() {
        for step in [1, Tag::STEP_MASK, Tag::STEP_MASK + 2, 5 << 50 | 9] {
            let tag = Tag::new(KernelId(1000), Some(step));
            assert_eq!((tag.kernel(), tag.step(step + 77)), (KernelId(1000), Some(step)));
        }
        assert_eq!(Tag::new(KernelId(3), None).step(9), None);
    }
}
