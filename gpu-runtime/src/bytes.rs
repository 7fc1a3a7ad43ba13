//! The bytes of values that may have padding, which Rust counts as uninitialised.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use crate::error::{Error, ErrorKind, Result};
use std::slice;

/// Bytes that can be copied, but not looked at.
pub(crate) type Opaque = [MaybeUninit<u8>];

pub(crate) fn of<T: Copy>(elements: &[T]) -> &Opaque {
    // SAFETY: a `MaybeUninit` may hold anything, and a `Copy` type cannot change behind a shared reference.
    unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
}

/// Gives the padding arbitrary values, at no cost.
#[inline]
pub(crate) fn freeze<T: Copy>(elements: &mut [MaybeUninit<T>]) -> &mut [u8] {
    let pointer = elements.as_mut_ptr().cast::<u8>();
    // SAFETY: the assembly is a comment. As far as the compiler can tell, it reads each byte and writes it back, which
    // leaves none uninitialised. Any bytes may be written to a `MaybeUninit`.
    unsafe {
        std::arch::asm!("/* {} */", in(reg) pointer, options(nostack, preserves_flags));
        slice::from_raw_parts_mut(pointer, size_of_val(elements))
    }
}

/// Calls `then` with the bytes of any value, with arbitrary ones for its padding.
#[inline]
pub(crate) fn with<T: Copy, R>(value: &T, then: impl FnOnce(&[u8]) -> R) -> R {
    then(freeze(&mut [MaybeUninit::new(*value)]))
}

/// Room for `len` elements, or an error where `Vec` would abort.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut elements = Vec::<T>::new();
    let short = |_| Error::new(ErrorKind::OutOfMemory, format!("the host is out of memory for {len} elements"));
    elements.try_reserve_exact(len).map_err(short)?;
    Ok(elements)
}

pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut elements = with_capacity::<T>(len)?;
    // SAFETY: there is room for `len` elements, and zeros are a valid `Pod`. `resize` is slow in debug builds.
    unsafe {
        elements.as_mut_ptr().write_bytes(0, len);
        elements.set_len(len);
    }
    Ok(elements)
}
