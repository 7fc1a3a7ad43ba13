//! Spans that a closure, or any other by-value argument, can hold.
//!
//! The compiler finds these types by their paths, and the runtime then passes and orders their memory as it does a
//! parameter's. See `gpu-codegen/src/child/parameter_types.rs`.

use crate::{Pod, Slot, Span};
use gpu_abi::descriptor::CapturedSpan;
use gpu_runtime::launch::capture;
use std::{fmt, marker::PhantomData, ops::Deref, slice};

/// A [`Span`] that a closure can capture. In a kernel it dereferences to a `[T]`.
///
/// It may be anywhere in an argument of a generic type, except inside an enum or a union. On the host, only its length
/// can be read.
///
/// ```
/// use warploom::{GpuSlice, prelude::*};
///
/// #[kernel]
/// fn map(f: impl Fn(u32) -> u32, mut values: Output<u32>) {
///     values.iter_mut().for_each(|(_, value)| *value = f(*value));
/// }
///
/// let gpu = Device::open()?;
/// let (squares, mut values) = (gpu.upload(&[0, 1, 4, 9])?, gpu.upload(&[3, 1, 2])?);
/// let squares = GpuSlice::new(&squares);
/// map::launch(&gpu, Grid::cover(3), move |i| squares[i as usize], &mut values)?;
/// assert_eq!(values.to_vec()?, [9, 1, 4]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[repr(transparent)]
pub struct GpuSlice<'a, T>(CapturedSpan, PhantomData<&'a [T]>);

/// As [`GpuSlice`], for writing. In a kernel it dereferences to a `[Slot<T>]`.
///
/// ```
/// use warploom::{GpuSlots, prelude::*};
///
/// #[kernel]
/// fn repeat(times: usize, f: impl Fn(usize)) {
///     grid::stride(times).for_each(f);
/// }
///
/// let gpu = Device::open()?;
/// let mut counts = gpu.zeros::<u32>(3)?;
/// let slots = GpuSlots::new(&mut counts);
/// repeat::launch(&gpu, Grid::cover(10), 10, move |i| _ = slots[i % 3].atomic().fetch_add(1))?;
/// assert_eq!(counts.to_vec()?, [4, 3, 3]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[repr(transparent)]
pub struct GpuSlots<'a, T>(CapturedSpan, PhantomData<&'a mut [T]>);

impl<'a, T: Copy> GpuSlice<'a, T> {
    /// Borrows `span` for the launches that take the result.
    pub fn new(span: &'a Span<T>) -> Self {
        GpuSlice(capture(span), PhantomData)
    }
}

impl<'a, T: Pod> GpuSlots<'a, T> {
    /// Borrows `span` for the launches that take the result.
    pub fn new(span: &'a mut Span<T>) -> Self {
        GpuSlots(capture(span), PhantomData)
    }
}

macro_rules! captured {
    ($($name:ident => $element:ty),*) => {$(
        impl<T> $name<'_, T> {
            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.0.len
            }

            /// Whether it has no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.0.len == 0
            }
        }

        impl<T> Deref for $name<'_, T> {
            type Target = [$element];

            #[inline(always)]
            #[track_caller]
            fn deref(&self) -> &[$element] {
                assert!(gpu_device::marker::in_kernel(), concat!("only a kernel can access a `", stringify!($name), "`"));
                // SAFETY: a kernel gets one only in an argument, where the compiler has put the span's address. The
                // host has lent it as for a parameter of this type.
                unsafe { slice::from_raw_parts(self.0.start.cast(), self.0.len) }
            }
        }

        impl<T> Clone for $name<'_, T> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<'_, T> {}

        // SAFETY: on the host it gives no access to the elements, and the runtime orders launches from any thread.
        unsafe impl<T> Send for $name<'_, T> {}
        // SAFETY: as above.
        unsafe impl<T> Sync for $name<'_, T> {}

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({} elements)", stringify!($name), std::any::type_name::<T>(), self.len())
            }
        }
    )*};
}

captured!(GpuSlice => T, GpuSlots => Slot<T>);
