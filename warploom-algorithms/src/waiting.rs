//! What turns the queued form of an algorithm into one that returns its result.

use crate::element::{Bits, Element};
use warploom::{Buffer, Device, Error, Queue, Result, Span};

/// A buffer whose elements are not valid yet.
///
/// # Safety
///
/// No element is read as a `T`, on either side, until it has been written. A kernel that panics may not have written
/// it.
pub(crate) unsafe fn uninitialised<T: Element>(queue: &dyn Queue, len: usize) -> Result<Buffer<T>> {
    // SAFETY: the caller's guarantee, and no graph holds a new buffer.
    Ok(unsafe { Buffer::<Bits<T>>::unzeroed_on(&queue, len)?.transmute() })
}

/// Runs `work` on the default stream, and waits for it.
pub(crate) fn run<R>(device: &Device, work: impl FnOnce(&dyn Queue) -> Result<R>) -> Result<R> {
    let result = work(device.default_stream())?;
    device.default_stream().sync().map(|()| result)
}

/// A new buffer, once `fill` has finished with it.
///
/// # Safety
///
/// `fill` reads none of the elements, and writes them all unless it fails or a kernel panics.
pub(crate) unsafe fn buffer<T: Element>(
    device: &Device,
    len: usize,
    fill: impl FnOnce(&dyn Queue, &mut Span<T>) -> Result<()>,
) -> Result<Buffer<T>> {
    // SAFETY: the buffer is returned only if it is full.
    let mut buffer = unsafe { uninitialised(device, len)? };
    run(device, |stream| fill(stream, &mut buffer)).map(|()| buffer)
}

/// The one element that `fill` writes.
///
/// # Safety
///
/// As for [`buffer`].
pub(crate) unsafe fn value<T: Element>(
    device: &Device,
    fill: impl FnOnce(&dyn Queue, &mut Span<T>) -> Result<()>,
) -> Result<T> {
    // SAFETY: reading it returns the panic of a kernel that was to write it.
    let mut buffer = unsafe { uninitialised(device, 1)? };
    fill(device.default_stream(), &mut buffer)?;
    Ok(buffer.to_vec()?[0])
}

/// The first `len` elements of a buffer that had room for the worst case, without most of its memory if they are few.
pub(crate) fn shortened<T: Element>(mut buffer: Buffer<T>, len: usize) -> Result<Buffer<T>> {
    let is_mostly_empty = len < buffer.len() / 4;
    buffer.truncate(len);
    // SAFETY: it is dropped unless the copy overwrites it.
    match is_mostly_empty.then(|| unsafe { uninitialised(&buffer.device(), len) }) {
        Some(Ok(mut small)) => small.copy_from(&buffer).map(|()| small),
        _ => Ok(buffer),
    }
}

/// Refuses the span that is the argument `name`, unless it has `len` elements.
pub(crate) fn check_len<T>(name: &str, span: &Span<T>, len: usize) -> Result<()> {
    if span.len() == len {
        return Ok(());
    }
    Err(Error::invalid_input(format_args!("`{name}` must have a length of {len}, but has {}", span.len())))
}
