//! Spans that travel inside a by-value argument, such as a closure.

use std::mem::offset_of;
use std::ptr;

use gpu_abi::descriptor::CapturedSpan;
use gpu_abi::manifest::Capture;

use super::Arguments;
use crate::allocation::Allocation;
use crate::engine::Mode;
use crate::error::{Error, Result};
use crate::span::Span;

/// Tells this copy of the runtime from another version's, whose locators mean nothing here.
fn this_runtime() -> usize {
    static UNIQUE: u8 = 0;
    (&raw const UNIQUE).addr()
}

/// What a `GpuSlice` or a `GpuSlots` holds for `span`, which it must keep borrowed.
pub fn capture<T>(span: &Span<T>) -> CapturedSpan {
    CapturedSpan { start: ptr::without_provenance_mut(span.locator()), len: span.len(), runtime: this_runtime() }
}

impl Arguments<'_> {
    /// These arguments, and then the spans that the compiler found in them.
    pub(super) fn with_captures(&self, captures: &[Capture]) -> Result<Self> {
        let mut all = self.clone();
        for &Capture { offset, element_size, is_written, .. } in captures {
            let bytes = &self.parameters.bytes()[offset as usize..];
            let field = |at: usize| bytemuck::pod_read_unaligned::<usize>(&bytes[at..][..size_of::<usize>()]);
            match field(offset_of!(CapturedSpan, runtime)) {
                // The zeros that stand for the value of a `None`.
                0 => all.no_span(),
                runtime if runtime == this_runtime() => {
                    let len = field(offset_of!(CapturedSpan, len));
                    // SAFETY: the argument borrows the span until the launcher returns.
                    let (allocation, start) = unsafe { Allocation::locate(field(offset_of!(CapturedSpan, start))) };
                    let mode = if is_written { Mode::Write } else { Mode::Read };
                    all.push_slice(allocation, start..start + len * element_size as usize, mode, len);
                }
                _ => return Err(Error::invalid("an argument holds a span from another version of Warploom")),
            }
        }
        Ok(all)
    }
}
