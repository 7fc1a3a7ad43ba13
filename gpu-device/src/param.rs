//! How a kernel receives each kind of parameter.
//!
//! Traits decide, not syntax, so aliases and macro fragments pass as the types that they stand for. The host's half
//! is chosen by [`Param::Passing`], and must send the same PTX parameters in the same order.

mod compound;
mod probe;

pub use compound::{Field, Optional, Several};
pub use probe::{Borrowed, PodElements, Probe, ProbeDefaults};

use crate::{Slot, marker};
use bytemuck::Pod;
use core::{marker::PhantomData, ptr::NonNull, slice};

/// A type that a kernel can take.
///
/// `REFERENCE` keeps the implementations apart, since a `&'static [T]`, and a struct or an array of them, is also a
/// plain `Copy` value. A type that is not `Copy` implements both.
///
/// # Safety
///
/// `receive` consumes exactly the parameters that the host sends for `Passing`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "not a kernel parameter",
    note = "a kernel takes `&[T]` to read, `Output<T>` or `&[Slot<T>]` to write, and `Copy + Send` values",
    note = "a struct of those needs `#[derive(Param)]`"
)]
pub unsafe trait Param<const REFERENCE: bool>: Sized {
    /// Names the host's half.
    type Passing;

    /// # Safety
    ///
    /// Only a kernel's entry calls it, once for each parameter, in order.
    unsafe fn receive() -> Self;
}

/// Receives a `P`, which reports call `name`. The constant `is_pod` is [`Probe::POD`], which only the caller can know.
///
/// # Safety
///
/// As for [`Param::receive`].
#[inline(always)]
pub unsafe fn receive<P: Param<REFERENCE>, const REFERENCE: bool>(name: &'static str, is_pod: bool) -> P {
    // SAFETY: the caller's guarantee.
    unsafe {
        marker::pod_elements(is_pod);
        receive_named(name, 0)
    }
}

/// # Safety
///
/// As for [`Param::receive`]. The arguments are those of `marker::enter_parameter`.
#[inline(always)]
unsafe fn receive_named<P: Param<REFERENCE>, const REFERENCE: bool>(name: &'static str, index: usize) -> P {
    // SAFETY: the caller's guarantee.
    unsafe {
        marker::enter_parameter(name.as_ptr(), name.len(), index);
        let received = P::receive();
        marker::leave_parameter();
        received
    }
}

/// The host sends the bytes of a `T`.
pub struct ByValue<T>(PhantomData<T>);
/// The host sends the address and length of a span that nothing writes during the launch.
pub struct Reads<T>(PhantomData<T>);
/// The host sends the address and length of a span that only this parameter reaches.
pub struct Writes<T>(PhantomData<T>);
/// As [`Reads`], and then a [`Rectangle`].
pub struct ReadsRows<T>(PhantomData<T>);
/// As [`Writes`], and then a [`Rectangle`].
pub struct WritesRows<T>(PhantomData<T>);
/// The host sends what `P` names, and then a [`Layout`](gpu_abi::layout::Layout) within that span.
pub struct WithLayout<P, const RANK: usize>(PhantomData<P>);
/// As [`Writes`], and then as [`Reads`] for offsets into it that never decrease.
pub struct WritesSegments<T, O>(PhantomData<(T, O)>);
/// The host sends a texture's handle, and then its size.
pub struct Samples<T, const D: usize>(PhantomData<T>);

/// Rows that start at a span's first element, lie within it, and do not overlap.
#[derive(Clone, Copy, Debug)]
pub struct Rectangle {
    /// The elements in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The elements from the start of one row to the start of the next.
    pub pitch: usize,
}

impl Rectangle {
    /// The index in the span of `[x, y]`, if that is inside.
    #[inline(always)]
    pub(crate) fn offset(&self, [x, y]: [usize; 2]) -> Option<usize> {
        if (x < self.width) & (y < self.height) { Some(y * self.pitch + x) } else { None }
    }
}

// SAFETY: one parameter of the value's size on both sides. The compiler refuses a reference in it, with better advice
// than a `'static` bound would get.
#[diagnostic::do_not_recommend]
unsafe impl<T: Copy + Send> Param<false> for T {
    type Passing = ByValue<T>;

    #[inline(always)]
    unsafe fn receive() -> T {
        // SAFETY: the caller's guarantee.
        unsafe { receive_value() }
    }
}

/// The compiler looks for host pointers in the type parameter of the function that calls the marker.
///
/// # Safety
///
/// The host sent a `T` as the next parameter.
#[inline(always)]
pub unsafe fn receive_value<T>() -> T {
    // No access is wider than 16 bytes, and the driver does not honour every larger alignment.
    let align = const { if align_of::<T>() < 16 { align_of::<T>() } else { 16 } };
    // SAFETY: the caller's guarantee.
    unsafe { marker::value_parameter(const { size_of::<T>() }, align).cast::<T>().read_unaligned() }
}

/// The element of a slice parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element of device memory",
    label = "neither `Copy` nor a `Slot` of `Pod`",
    note = "elements are copied byte for byte, so they are `Copy`, and hold no pointer",
    note = "a `Slot` needs `Pod`, as in `#[derive(Clone, Copy, Pod)] #[repr(C)]`; `Output` takes any `Copy` type"
)]
pub trait Element {
    /// Names the host's half.
    type Passing;
    /// Names the host's half of a view.
    type Rows;
    /// Whether the kernel cannot write it.
    const READ_ONLY: bool;
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Element for T {
    type Passing = Reads<T>;
    type Rows = ReadsRows<T>;
    const READ_ONLY: bool = true;
}

impl<T: Pod> Element for Slot<T> {
    type Passing = Writes<T>;
    type Rows = WritesRows<T>;
    const READ_ONLY: bool = false;
}

// SAFETY: an address and a length on both sides.
unsafe impl<E: Element> Param<true> for &[E] {
    type Passing = E::Passing;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the host sent a live, aligned span, and keeps it from other writers until the launch ends.
        unsafe {
            let (start, len) = receive_span(E::READ_ONLY);
            slice::from_raw_parts(start.as_ptr(), len)
        }
    }
}

/// The compiler looks for pointers in the type parameter, as in [`receive_value`].
///
/// # Safety
///
/// The host sent a span of `T` as the next two parameters. If `read_only`, nothing writes it during the launch.
#[inline(always)]
pub(crate) unsafe fn receive_span<T>(read_only: bool) -> (NonNull<T>, usize) {
    // SAFETY: the caller's guarantee. Even an empty span has an address.
    unsafe {
        let start = marker::pointer_parameter(const { align_of::<T>() }, read_only);
        (NonNull::new_unchecked(start.cast()), marker::length_parameter(const { size_of::<T>() }))
    }
}
