//! Memory that many threads may read and write.

use crate::marker;
use bytemuck::Pod;
use core::{cell::UnsafeCell, mem::MaybeUninit, ops::Deref, ptr, slice};

/// A value in global or shared memory that any thread may read or write: to GPU threads what
/// [`Cell`](core::cell::Cell) is to one thread.
///
/// A race, or a read of shared memory that nothing wrote, gives arbitrary but valid bits, and the simulator reports
/// it. A slot of an array dereferences to a slice of slots, so `tile[3]`, `&tile[..8]` and `tile.iter()` all work.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn double(values: &[Slot<u32>]) {
///     if let Some(value) = values.get(thread::global_index().x) {
///         value.set(value.get() * 2);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut values = gpu.upload(&[1u32, 2, 3])?;
/// double::launch(&gpu, Grid::cover(3), &mut values)?;
/// assert_eq!(values.to_vec()?, [2, 4, 6]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[repr(transparent)]
pub struct Slot<T>(UnsafeCell<T>);

impl<T: Pod> Slot<T> {
    /// Reads the value.
    #[inline(always)]
    pub fn get(&self) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the slot is valid and aligned. The marker initialises every byte even under a race, where a plain
        // read would let LLVM delete a bounds check on the result, and any bytes are a valid `Pod`.
        unsafe {
            let to = (&raw mut value).cast();
            marker::load(self.as_ptr().cast(), to, const { size_of::<T>() }, const { align_of::<T>() });
            value.assume_init()
        }
    }

    /// Writes the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        let from = (&raw const value).cast();
        // SAFETY: the slot is valid and aligned, and no reference to its contents exists.
        unsafe { marker::store(from, self.as_ptr().cast(), const { size_of::<T>() }, const { align_of::<T>() }) }
    }

    /// Writes the value and returns the old one. This is a read and a write, not an atomic swap.
    #[inline(always)]
    pub fn replace(&self, value: T) -> T {
        let old = self.get();
        self.set(value);
        old
    }

    /// Writes `change` of the value. This is a read and a write, not one atomic step.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    /// The slot of the field that `select` refers to, which can be read, written or updated atomically by itself.
    ///
    /// `select` only shows where the field lies. It is given zeros, not the slot's value.
    ///
    /// ```
    /// use warploom::prelude::*;
    ///
    /// #[derive(Clone, Copy, Pod)]
    /// #[repr(C)]
    /// struct Bin {
    ///     count: u32,
    ///     total: f32,
    /// }
    ///
    /// #[kernel(block = 100)]
    /// fn tally(bins: &[Slot<Bin>]) {
    ///     bins[0].field(|bin| &bin.count).atomic().fetch_add(1);
    ///     bins[0].field(|bin| &bin.total).atomic().fetch_add(0.5);
    /// }
    ///
    /// let gpu = Device::open()?;
    /// let mut bins = gpu.zeros::<Bin>(1)?;
    /// tally::launch(&gpu, Grid::blocks(1), &mut bins)?;
    /// assert!(matches!(bins.to_vec()?[..], [Bin { count: 100, total: 50.0 }]));
    /// # Ok::<(), warploom::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `select` returns a reference to something outside its argument.
    #[inline(always)]
    #[track_caller]
    pub fn field<U: Pod>(&self, select: impl FnOnce(&T) -> &U) -> &Slot<U> {
        const {
            assert!(size_of::<U>() <= size_of::<T>(), "a field cannot be larger than its struct");
            assert!(align_of::<U>() <= align_of::<T>(), "a field cannot be more aligned than its struct");
        };
        let whole = T::zeroed();
        let offset = ptr::from_ref(select(&whole)).addr().wrapping_sub(ptr::from_ref(&whole).addr());
        assert!(offset <= size_of::<T>() - size_of::<U>(), "field: the closure must return a part of its argument");
        // SAFETY: those bytes are within the slot, and as aligned there as in `whole`. They are still behind a slot,
        // and any bytes are valid for both types.
        unsafe { &*self.as_ptr().byte_add(offset).cast::<Slot<U>>() }
    }

    /// Treats a variable as a slot while it is borrowed, as [`Cell::from_mut`](core::cell::Cell::from_mut) does.
    #[inline(always)]
    pub fn from_mut(value: &mut T) -> &Slot<T> {
        &Slot::from_mut_slice(slice::from_mut(value))[0]
    }

    /// Treats elements as slots while they are borrowed. On the host, that lets a test call a kernel's helpers.
    ///
    /// ```
    /// use warploom::prelude::*;
    ///
    /// fn count(bins: &[Slot<u32>], byte: u8) {
    ///     bins[usize::from(byte) % bins.len()].atomic().fetch_add(1);
    /// }
    ///
    /// let mut bins = [0; 4];
    /// count(Slot::from_mut_slice(&mut bins), 6);
    /// assert_eq!(bins, [0, 0, 1, 0]);
    /// ```
    #[inline(always)]
    pub fn from_mut_slice(elements: &mut [T]) -> &[Slot<T>] {
        // SAFETY: `Slot` is transparent, and nothing else reaches the elements meanwhile. It is not `Sync`, so on the
        // host they stay with one thread.
        unsafe { &*(ptr::from_mut(elements) as *const [Slot<T>]) }
    }

    /// Regroups `slots` as slots of `U`, such as four `f32` as one 16-byte vector.
    ///
    /// # Panics
    ///
    /// If `slots` is not aligned for `U`, or does not hold a whole number of them.
    #[inline(always)]
    #[track_caller]
    pub fn cast_slice<U: Pod>(slots: &[Slot<T>]) -> &[Slot<U>] {
        assert!(slots.as_ptr().cast::<U>().is_aligned(), "cast_slice: the slice is not aligned for the new type");
        match Slot::try_cast_slice(slots) {
            Some(cast) => cast,
            None => panic!("cast_slice: the slice does not hold a whole number of the new type"),
        }
    }

    /// As [`Slot::cast_slice`], with `None` in place of a panic.
    #[inline(always)]
    pub fn try_cast_slice<U: Pod>(slots: &[Slot<T>]) -> Option<&[Slot<U>]> {
        const { assert!(size_of::<U>() != 0, "a slice cannot be regrouped as a type of no size") };
        let (start, bytes) = (slots.as_ptr().cast::<Slot<U>>(), size_of_val(slots));
        if !start.is_aligned() || !bytes.is_multiple_of(size_of::<U>()) {
            return None;
        }
        // SAFETY: the same bytes, aligned, still behind slots; any bytes are valid for both types.
        Some(unsafe { slice::from_raw_parts(start, bytes / size_of::<U>()) })
    }
}

impl<T> Slot<T> {
    /// The value's address.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        (&raw const self.0).cast::<T>().cast_mut()
    }
}

impl<T, const N: usize> Deref for Slot<[T; N]> {
    type Target = [Slot<T>];

    #[inline(always)]
    fn deref(&self) -> &[Slot<T>] {
        // SAFETY: `Slot` is transparent, so a slot of an array is an array of slots.
        unsafe { &*self.as_ptr().cast::<[Slot<T>; N]>() }
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a Slot<[T; N]> {
    type Item = &'a Slot<T>;
    type IntoIter = slice::Iter<'a, Slot<T>>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Pod + core::fmt::Debug> core::fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Slot").field(&self.get()).finish()
    }
}
