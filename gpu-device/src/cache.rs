//! Loads and stores with cache hints, and prefetches: CUDA's `__ldcs`, `__stcs` and the like.
//!
//! Each takes a plain reference or a [`Slot`], and means what `*from`, `*to = value`, [`Slot::get`] or [`Slot::set`]
//! would. A hint changes only speed. It orders nothing, so threads still need a barrier or atomics to communicate, and
//! the compiler may merge or drop the access as it would a plain one. Merged accesses keep one of their hints.
//!
//! A value moves in pieces as wide as its type's alignment, up to 16 bytes. The hint applies where the compiler can see
//! that the memory is a buffer's. For other memory, behind a call that is not inlined, and on the host, the access is a
//! plain one and a prefetch does nothing.
//!
//! ```
//! use warploom::{cache, prelude::*};
//!
//! /// Each element is used once, so none should push other data out of the caches.
//! #[kernel]
//! fn halve(input: &[Float4], mut output: Output<Float4>) {
//!     for (i, out) in output.iter_mut() {
//!         cache::store_streaming(out, cache::load_streaming(&input[i]) * 0.5);
//!     }
//! }
//!
//! let gpu = Device::open()?;
//! let mut output = gpu.zeros(3)?;
//! halve::launch(&gpu, Grid::cover(3), &gpu.upload(&[Float4::splat(5.0); 3])?, &mut output)?;
//! assert_eq!(output.to_vec()?, [Float4::splat(2.5); 3]);
//! # Ok::<(), warploom::Error>(())
//! ```

use crate::Slot;
use crate::marker::{self, CacheOperator};
use bytemuck::Pod;
use core::{mem::MaybeUninit, ptr};

/// What a `T` can be loaded from: a `T` or a [`Slot<T>`]. The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "a value cannot be loaded from `&{Self}`",
    note = "pass a `&T` or a `&Slot<T>`, where `T` is `Pod`"
)]
pub trait Source<T>: sealed::Source<T> {}

/// Where a `T` can be stored: a `&mut T` or a [`&Slot<T>`](Slot). The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "a value cannot be stored through `{Self}`",
    note = "pass a `&mut T` or a `&Slot<T>`, where `T` is `Pod`"
)]
pub trait Destination<T>: sealed::Destination<T> {}

mod sealed {
    /// It has the layout of a `T`.
    pub trait Source<T> {}

    pub trait Destination<T> {
        /// It may be written for as long as `Self` borrows it.
        fn address(this: Self) -> *mut T;
    }
}

impl<T: Pod> Source<T> for T {}
impl<T: Pod> sealed::Source<T> for T {}
impl<T: Pod> Source<T> for Slot<T> {}
impl<T: Pod> sealed::Source<T> for Slot<T> {}

impl<T: Pod> Destination<T> for &mut T {}
impl<T: Pod> sealed::Destination<T> for &mut T {
    #[inline(always)]
    fn address(this: Self) -> *mut T {
        this
    }
}

impl<T: Pod> Destination<T> for &Slot<T> {}
impl<T: Pod> sealed::Destination<T> for &Slot<T> {
    #[inline(always)]
    fn address(this: Self) -> *mut T {
        this.as_ptr()
    }
}

macro_rules! loads {
    ($($(#[$doc:meta])* $name:ident = $operator:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Pod>(from: &impl Source<T>) -> T {
            let from = ptr::from_ref(from).cast::<T>();
            if !marker::in_kernel() {
                // SAFETY: a source is a valid `T`, and no slot is shared among the host's threads.
                return unsafe { from.read() };
            }
            let mut value = MaybeUninit::<T>::uninit();
            let (to, size, align) = ((&raw mut value).cast(), const { size_of::<T>() }, const { align_of::<T>() });
            // SAFETY: a source is valid and aligned. As in `Slot::get`, the marker initialises every byte even under a
            // race, and any bytes are a valid `Pod`.
            unsafe {
                marker::hinted_load(from.cast(), to, size, align, CacheOperator::$operator);
                value.assume_init()
            }
        }
    )*};
}

loads! {
    /// Loads data that will not be needed again, and that the caches should evict first: CUDA's `__ldcs`, and `__ldlu`.
    load_streaming = Streaming;
    /// Loads through L1 and L2, as a plain load usually does: CUDA's `__ldca`.
    load_l1 = All;
    /// Loads through L2 alone, and leaves L1 to other data: CUDA's `__ldcg`.
    load_l2 = Global;
    /// Loads past L1, and past L2 too if the memory is the host's: CUDA's `__ldcv`.
    ///
    /// It is not a volatile read. To wait for another thread, use [`Slot::atomic`].
    load_uncached = System;
}

macro_rules! stores {
    ($($(#[$doc:meta])* $name:ident = $operator:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Pod>(to: impl Destination<T>, value: T) {
            let to = sealed::Destination::address(to);
            if !marker::in_kernel() {
                // SAFETY: a destination may be written, and no slot is shared among the host's threads.
                return unsafe { to.write(value) };
            }
            let (from, size, align) = ((&raw const value).cast(), const { size_of::<T>() }, const { align_of::<T>() });
            // SAFETY: a destination is valid and aligned, and no other reference to its contents exists.
            unsafe { marker::hinted_store(from, to.cast(), size, align, CacheOperator::$operator) }
        }
    )*};
}

stores! {
    /// Stores data that will not be read soon, and that the caches should evict first: CUDA's `__stcs`.
    store_streaming = Streaming;
    /// Stores to L2, and leaves L1 to other data: CUDA's `__stcg`.
    store_l2 = Global;
    /// Stores through L2 at once if the memory is the host's: CUDA's `__stwt`.
    store_through = System;
}

/// Starts to bring the cache line in which `value` begins into L1: PTX's `prefetch.L1`.
///
/// It reads nothing, so it cannot race.
#[inline(always)]
pub fn prefetch_l1<T: ?Sized>(value: &T) {
    marker::prefetch(ptr::from_ref(value).cast(), true);
}

/// As [`prefetch_l1`], into L2.
///
/// ```
/// use warploom::{cache, prelude::*};
///
/// #[kernel(block = 1)]
/// fn total(rows: &[[u32; 32]], out: &[Slot<u32>]) {
///     let mut sum = 0;
///     for (i, row) in rows.iter().enumerate() {
///         if let Some(later) = rows.get(i + 8) {
///             cache::prefetch_l2(later);
///         }
///         sum += row.iter().sum::<u32>();
///     }
///     out[0].set(sum);
/// }
///
/// let gpu = Device::open()?;
/// let mut out = gpu.zeros(1)?;
/// total::launch(&gpu, Grid::blocks(1), &gpu.upload(&[[1; 32]; 10])?, &mut out)?;
/// assert_eq!(out.to_vec()?, [320]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn prefetch_l2<T: ?Sized>(value: &T) {
    marker::prefetch(ptr::from_ref(value).cast(), false);
}
