//! Device memory with an owner.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::allocation::Allocation;
use crate::span::{Span, assert_same_layout};

/// Device memory, aligned to 256 bytes. It dereferences to a [`Span`] as a `Vec` does to a slice.
///
/// Make one with [`Device::upload`](crate::Device::upload) or [`Device::zeros`](crate::Device::zeros). Dropping it
/// does not wait: the memory returns to the device's pool after the last work that uses it.
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    /// Invariant, since a graph may still copy from the buffer as the type that it had when captured.
    elements: PhantomData<(T, fn(T))>,
}

impl<T> Buffer<T> {
    /// `allocation` must hold `len` aligned elements.
    pub(crate) fn new(allocation: Arc<Allocation>, len: usize) -> Self {
        Self { allocation, len, elements: PhantomData }
    }

    /// Keeps the first `len` elements, if it has more. The memory of the rest is freed only with the buffer.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The same elements as another type of the same size and alignment.
    ///
    /// # Safety
    ///
    /// Each element must be a valid `U` whenever it is read as one, and no graph may hold the buffer.
    pub unsafe fn transmute<U>(self) -> Buffer<U> {
        const { assert_same_layout::<T, U>() };
        Buffer::new(self.allocation, self.len)
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.allocation
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Span<T>;

    fn deref(&self) -> &Span<T> {
        // SAFETY: the buffer keeps these elements alive while it is borrowed.
        unsafe { &*Span::from_parts(self.allocation.locator(), self.len) }
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut Span<T> {
        // SAFETY: as in `deref`, and no other buffer hands out spans of them.
        unsafe { &mut *Span::from_parts(self.allocation.locator(), self.len) }
    }
}

impl<T> AsRef<Span<T>> for Buffer<T> {
    fn as_ref(&self) -> &Span<T> {
        self
    }
}

impl<T> AsMut<Span<T>> for Buffer<T> {
    fn as_mut(&mut self) -> &mut Span<T> {
        self
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>({} elements)", std::any::type_name::<T>(), self.len)
    }
}
