//! Atomic access to a slot, and the fences that order it.

mod host;
mod value;

pub use value::{AtomicInteger, AtomicValue};

use crate::marker::{self, AtomicOp};
use crate::{Slot, window};
use core::sync::atomic::Ordering;
use value::scoped_ptx;

/// The threads for which an access is atomic, or which a fence orders. A narrower scope can be faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The running thread's block: CUDA's `_block` suffix.
    Block,
    /// Every thread on this GPU.
    Device,
    /// Other GPUs and the host too: CUDA's `_system` suffix.
    System,
}

/// Evaluates `$body` with the marker's constant for `$scope`, which itself need not be one.
macro_rules! with_constant {
    ($scope:expr, |$constant:ident| $body:expr) => {
        match $scope {
            Scope::Block => with_constant!(@ Block, $constant, $body),
            Scope::Device => with_constant!(@ Device, $constant, $body),
            Scope::System => with_constant!(@ System, $constant, $body),
        }
    };
    (@ $variant:ident, $constant:ident, $body:expr) => {{
        let $constant = marker::Scope::$variant;
        $body
    }};
}

/// Atomic access to a [`Slot`] in global or shared memory.
///
/// Every operation is relaxed, as in CUDA; [`fence`] orders them. Those called `fetch_…` return the old value.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 100)]
/// fn tally(sum: &[Slot<f32>], highest: &[Slot<u32>]) {
///     let t = thread::index().x;
///     sum[0].atomic().fetch_add(t as f32);
///     highest[0].atomic_in(warploom::Scope::Block).fetch_max(t as u32);
/// }
///
/// let gpu = Device::open()?;
/// let (mut sum, mut highest) = (gpu.zeros(1)?, gpu.zeros(1)?);
/// tally::launch(&gpu, Grid::blocks(1), &mut sum, &mut highest)?;
/// assert_eq!((sum.to_vec()?[0], highest.to_vec()?[0]), (4950.0, 99));
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Atomic<'a, T> {
    slot: &'a Slot<T>,
    scope: Scope,
}

impl<T: AtomicValue> Slot<T> {
    /// Access that is atomic for every thread on the GPU.
    #[inline(always)]
    pub fn atomic(&self) -> Atomic<'_, T> {
        self.atomic_in(Scope::Device)
    }

    /// Access that is atomic for the threads of `scope`. With any other thread it races.
    #[inline(always)]
    pub fn atomic_in(&self, scope: Scope) -> Atomic<'_, T> {
        Atomic { slot: self, scope }
    }
}

impl<T: AtomicValue> Atomic<'_, T> {
    /// Reads the value.
    #[inline(always)]
    pub fn load(self) -> T {
        self.apply(AtomicOp::Load, T::zeroed())
    }

    /// Writes the value.
    #[inline(always)]
    pub fn store(self, value: T) {
        self.apply(AtomicOp::Store, value);
    }

    /// Writes the value and returns the old one: CUDA's `atomicExch`.
    #[inline(always)]
    pub fn swap(self, value: T) -> T {
        if size_of::<T>() == 2 { self.cas_loop(|_| value) } else { self.apply(AtomicOp::Swap, value) }
    }

    /// Writes `new` if the slot has the bits of `expected`: CUDA's `atomicCAS`. Returns the old value, as `Ok` if it
    /// wrote.
    #[inline(always)]
    pub fn compare_exchange(self, expected: T, new: T) -> Result<T, T> {
        let (expected, new) = (to_bits(expected), to_bits(new));
        let old = if !marker::in_kernel() || size_of::<T>() == 2 && self.is_private() {
            self.privately(|old| if old == expected { new } else { old })
        } else if size_of::<T>() == 2 {
            // LLVM would swap the whole 32-bit word, half of which may lie outside the buffer.
            scoped_ptx!(self, "cas.b16 $0, [$1], $2, $3;", "=h,l,h,h", 63; expected, new)
        } else {
            self.access(AtomicOp::CompareExchange, new, expected)
        };
        if old == expected { Ok(from_bits(old)) } else { Err(from_bits(old)) }
    }

    /// Writes `change` of the value, unless that is `None`. It calls `change` again whenever another thread has changed
    /// the value meanwhile. Returns the old value, as `Ok` if it wrote.
    #[inline(always)]
    pub fn fetch_update(self, mut change: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        let mut old = self.load();
        while let Some(new) = change(old) {
            match self.compare_exchange(old, new) {
                Ok(_) => return Ok(old),
                Err(current) => old = current,
            }
        }
        Err(old)
    }

    /// Adds. Integers wrap. In global memory the hardware flushes a subnormal `f32` to zero.
    #[inline(always)]
    pub fn fetch_add(self, value: T) -> T {
        T::fetch_add(self, value)
    }

    /// Subtracts, as [`Atomic::fetch_add`] adds.
    #[inline(always)]
    pub fn fetch_sub(self, value: T) -> T {
        T::fetch_add(self, value.negated())
    }

    /// Keeps the lesser value. Any float wins over NaN.
    #[inline(always)]
    pub fn fetch_min(self, value: T) -> T {
        match T::MIN_MAX {
            Some([min, _]) => self.apply(min, value),
            None => self.cas_loop(|old| old.least(value)),
        }
    }

    /// Keeps the greater value. Any float wins over NaN.
    #[inline(always)]
    pub fn fetch_max(self, value: T) -> T {
        match T::MIN_MAX {
            Some([_, max]) => self.apply(max, value),
            None => self.cas_loop(|old| old.greatest(value)),
        }
    }

    /// A compare-and-swap loop, for operations with no instruction. Skipping unchanged values avoids most contention.
    #[inline(always)]
    fn cas_loop(self, change: impl Fn(T) -> T) -> T {
        let (Ok(old) | Err(old)) =
            self.fetch_update(|old| Some(change(old)).filter(|&new| to_bits(new) != to_bits(old)));
        old
    }

    #[inline(always)]
    fn apply(self, op: AtomicOp, value: T) -> T {
        let value = to_bits(value);
        from_bits(match marker::in_kernel() {
            true => self.access(op, value, 0),
            false => self.privately(|old| host::combine(op, size_of::<T>(), old, value)),
        })
    }

    /// Whether no other thread can have the slot: it is on the host, or in local memory, where `atom` would fault. The
    /// compiler sees to that for its own atomics, and not for inline PTX.
    #[inline(always)]
    fn is_private(self) -> bool {
        !marker::in_kernel() || window::is_local(self.slot.as_ptr())
    }

    /// Changes the bits of a private slot, and returns the old ones.
    #[inline(always)]
    fn privately(self, change: impl FnOnce(u64) -> u64) -> u64 {
        let old = to_bits(self.slot.get());
        self.slot.set(from_bits(change(old)));
        old
    }

    #[inline(always)]
    fn access(self, op: AtomicOp, value: u64, expected: u64) -> u64 {
        let at = self.slot.as_ptr().cast();
        // SAFETY: the slot is valid, and aligned to its size. Under a race the result is still plain bits.
        with_constant!(self.scope, |scope| unsafe { marker::atomic(op, scope, size_of::<T>(), at, value, expected) })
    }
}

impl<T: AtomicInteger> Atomic<'_, T> {
    /// Bitwise and.
    #[inline(always)]
    pub fn fetch_and(self, value: T) -> T {
        self.apply(AtomicOp::And, value)
    }

    /// Bitwise or.
    #[inline(always)]
    pub fn fetch_or(self, value: T) -> T {
        self.apply(AtomicOp::Or, value)
    }

    /// Bitwise exclusive or.
    #[inline(always)]
    pub fn fetch_xor(self, value: T) -> T {
        self.apply(AtomicOp::Xor, value)
    }
}

impl Atomic<'_, u32> {
    /// Counts up, and from `last` or above back to 0: CUDA's `atomicInc`.
    #[inline(always)]
    pub fn fetch_inc(self, last: u32) -> u32 {
        if self.is_private() {
            return self.cas_loop(|old| if old >= last { 0 } else { old + 1 });
        }
        scoped_ptx!(self, "inc.u32 $0, [$1], $2;", "=r,l,r", 60; last) as u32
    }

    /// Counts down, and from 0 or above `last` back to `last`: CUDA's `atomicDec`.
    #[inline(always)]
    pub fn fetch_dec(self, last: u32) -> u32 {
        if self.is_private() {
            return self.cas_loop(|old| if old == 0 || old > last { last } else { old - 1 });
        }
        scoped_ptx!(self, "dec.u32 $0, [$1], $2;", "=r,l,r", 60; last) as u32
    }
}

/// Orders this thread's accesses, as every thread on the GPU sees them. `fence(SeqCst)` is CUDA's `__threadfence`.
///
/// To hand data over, write it, `fence(Release)` and set a flag atomically; the reader sees the flag atomically and
/// calls `fence(Acquire)`. `Relaxed` orders nothing.
///
/// ```
/// use warploom::{Ordering, fence, prelude::*};
///
/// /// The last block to finish sums what all of them wrote.
/// #[kernel(block = 1)]
/// fn last_one_sums(parts: &[Slot<u32>], finished: &[Slot<u32>]) {
///     parts[block::index().x].set(7);
///     fence(Ordering::Release);
///     if finished[0].atomic().fetch_add(1) as usize + 1 == grid::size().x {
///         fence(Ordering::Acquire);
///         parts[0].set(parts.iter().map(Slot::get).sum());
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut parts = gpu.zeros(6)?;
/// last_one_sums::launch(&gpu, Grid::blocks(6), &mut parts, &mut gpu.zeros(1)?)?;
/// assert_eq!(parts.to_vec()?[0], 42);
/// # Ok::<(), warploom::Error>(())
/// ```
#[inline(always)]
pub fn fence(ordering: Ordering) {
    fence_in(Scope::Device, ordering);
}

/// As [`fence`], for the threads of `scope`: CUDA's `__threadfence_block` and `__threadfence_system`.
#[inline(always)]
pub fn fence_in(scope: Scope, ordering: Ordering) {
    match ordering {
        Ordering::Relaxed => {}
        _ if !marker::in_kernel() => core::sync::atomic::fence(ordering),
        // SAFETY: a fence only orders.
        Ordering::SeqCst => with_constant!(scope, |scope| unsafe { marker::fence(scope, true) }),
        // SAFETY: as above.
        Ordering::Acquire => with_constant!(scope, |scope| unsafe { marker::one_way_fence(scope, true) }),
        // SAFETY: as above.
        Ordering::Release => with_constant!(scope, |scope| unsafe { marker::one_way_fence(scope, false) }),
        // SAFETY: as above.
        _ => with_constant!(scope, |scope| unsafe { marker::fence(scope, false) }),
    }
}

#[inline(always)]
fn to_bits<T: AtomicValue>(value: T) -> u64 {
    let mut bits = 0u64;
    // SAFETY: an atomic value is `Pod`, and has at most eight bytes.
    unsafe { (&raw mut bits).cast::<T>().write(value) };
    bits
}

#[inline(always)]
fn from_bits<T: AtomicValue>(bits: u64) -> T {
    // SAFETY: as in `to_bits`.
    unsafe { (&raw const bits).cast::<T>().read() }
}
