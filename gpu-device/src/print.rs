//! Formats text in a kernel, and leaves it for the host.

use crate::marker::{self, execute};
use crate::{Scope, Slot, fence_in};
use core::fmt::{self, Write};
use core::{mem::MaybeUninit, sync::atomic::Ordering};
use gpu_abi::mailbox::Mailbox;

/// Text up to this length is formatted once. Longer text is formatted again, when its length is known.
const STACK_BUFFER_BYTES: usize = 256;

/// Prints `text` in one piece, or not at all if the host's buffer is full.
#[inline]
pub fn print(text: fmt::Arguments<'_>) {
    let mut buffer = MaybeUninit::<[u8; STACK_BUFFER_BYTES]>::uninit();
    let buffer = buffer.as_mut_ptr().cast::<u8>();
    // SAFETY: the buffer has that much room, and the claim has room for what was asked and is this thread's alone.
    unsafe {
        let (source, length) = match text.as_str() {
            Some(plain) => (Some(plain.as_ptr()), plain.len()),
            None => match format(text, buffer, STACK_BUFFER_BYTES) {
                short @ ..=STACK_BUFFER_BYTES => (Some(buffer.cast_const()), short),
                long => (None, long),
            },
        };
        match (claim(length), source) {
            (None, _) => return,
            (Some(place), Some(source)) => place.copy_from_nonoverlapping(source, length),
            (Some(place), None) => _ = format(text, place, length),
        }
    }
    // Or a later trap could lose it.
    fence_in(Scope::System, Ordering::Release);
}

/// Room for `length` bytes in the host's buffer.
#[inline]
fn claim(length: usize) -> Option<*mut u8> {
    // SAFETY: the operation is empty, and only asks the host for a buffer. The mailbox outlives the launch, and kernels
    // change no field that is read plainly here.
    let (claimed, text, capacity) = unsafe {
        let [] = execute!("", "", PRINTS;);
        let mailbox = marker::mailbox().cast::<Mailbox>();
        (&*(&raw const (*mailbox).text_claimed).cast::<Slot<u64>>(), (*mailbox).text, (*mailbox).text_capacity)
    };
    let offset = claimed.atomic().fetch_add(length as u64);
    let fits = offset.checked_add(length as u64)? <= capacity;
    fits.then(|| core::ptr::with_exposed_provenance_mut((text + offset) as usize))
}

/// Writes as much of `text` as there is room for, and returns its whole length.
///
/// # Safety
///
/// `start` is valid for writes of `room` bytes.
#[inline]
unsafe fn format(text: fmt::Arguments<'_>, start: *mut u8, room: usize) -> usize {
    let mut sink = Sink { start, room, length: 0 };
    // The sink never fails. What a failing `Display` wrote before it gave up is still worth seeing.
    let _ = fmt::write(&mut sink, text);
    sink.length
}

struct Sink {
    start: *mut u8,
    room: usize,
    length: usize,
}

impl Write for Sink {
    #[inline]
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        if let Some(left) = self.room.checked_sub(self.length) {
            // SAFETY: it ends within the room that `format` was given.
            unsafe { self.start.add(self.length).copy_from_nonoverlapping(piece.as_ptr(), piece.len().min(left)) };
        }
        self.length = self.length.saturating_add(piece.len());
        Ok(())
    }
}
