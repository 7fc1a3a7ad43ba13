//! A borrowed range of device memory.

use std::marker::PhantomData;
use std::ops::{Bound, Index, IndexMut, RangeBounds};
use std::{any::type_name, fmt, ptr};

use bytemuck::Pod;

use crate::allocation::{Allocation, Region};
use crate::engine::Mode;
use crate::error::{Error, Result};

/// A range of elements on a device: to a [`Buffer`](crate::Buffer) what a slice is to a `Vec`.
///
/// A kernel's `&[T]` takes a `&Span<T>`, and its `Output<T>` a `&mut Span<T>`. Operations on the same elements take
/// effect in program order, on whichever streams; reads, and work on disjoint ranges, may overlap.
///
/// ```
/// # fn main() -> gpu_runtime::Result<()> {
/// # let gpu = gpu_runtime::Device::open()?;
/// let mut buffer = gpu.upload(&[1, 2, 3, 4, 5, 6])?;
/// let (front, back) = buffer.split_at_mut(3);
/// back.copy_from(front)?;
/// front[1..].fill(0)?;
/// assert_eq!(buffer.to_vec()?, [1, 0, 0, 1, 2, 3]);
/// # Ok(()) }
/// ```
#[repr(transparent)]
pub struct Span<T> {
    elements: PhantomData<T>,
    /// Takes no memory, so a reference to it may hold any address. It holds an allocation's locator.
    units: [()],
}

impl<T> Span<T> {
    /// The pointer may become a reference for as long as the allocation is alive and has these elements.
    pub(crate) fn from_parts(locator: usize, len: usize) -> *mut Self {
        ptr::slice_from_raw_parts_mut(ptr::without_provenance_mut::<()>(locator), len) as *mut Self
    }

    pub(crate) fn locator(&self) -> usize {
        self.units.as_ptr().addr()
    }

    #[inline]
    pub(crate) fn region(&self, mode: Mode) -> Region<'_> {
        // SAFETY: a span is only ever borrowed from something that keeps its allocation alive.
        let (allocation, offset) = unsafe { Allocation::locate(self.locator()) };
        allocation.region(offset..offset + self.len() * size_of::<T>(), mode)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.units.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.units.is_empty()
    }

    /// The device's address of the first element. Work that reaches it this way is neither ordered nor keeps it alive.
    pub fn address(&self) -> u64 {
        self.region(Mode::Read).address()
    }

    /// Panics as a slice does if the range is out of bounds.
    #[track_caller]
    fn part(&self, range: impl RangeBounds<usize>) -> *mut Self {
        let bounds = bounds(&range);
        let len = self.units[bounds].len();
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before + 1,
            Bound::Unbounded => 0,
        };
        Self::from_parts(self.locator() + start * size_of::<T>(), len)
    }

    /// The elements in `range`, or `None` if it is out of bounds.
    pub fn get(&self, range: impl RangeBounds<usize>) -> Option<&Self> {
        let bounds = bounds(&range);
        self.units.get(bounds).is_some().then(|| &self[bounds])
    }

    /// The elements in `range`, or `None` if it is out of bounds.
    pub fn get_mut(&mut self, range: impl RangeBounds<usize>) -> Option<&mut Self> {
        let bounds = bounds(&range);
        self.units.get(bounds).is_some().then(|| &mut self[bounds])
    }

    /// The elements before `middle`, and the rest.
    ///
    /// # Panics
    ///
    /// If `middle` is past the length.
    #[track_caller]
    pub fn split_at(&self, middle: usize) -> (&Self, &Self) {
        (&self[..middle], &self[middle..])
    }

    /// The elements before `middle`, and the rest. Work on the two may overlap.
    ///
    /// # Panics
    ///
    /// If `middle` is past the length.
    #[track_caller]
    pub fn split_at_mut(&mut self, middle: usize) -> (&mut Self, &mut Self) {
        // SAFETY: the parts lie within `self` and do not overlap.
        unsafe { (&mut *self.part(..middle), &mut *self.part(middle..)) }
    }

    /// Pieces of `size` elements; the last may be shorter.
    ///
    /// # Panics
    ///
    /// If `size` is zero.
    #[track_caller]
    pub fn chunks(&self, size: usize) -> impl ExactSizeIterator<Item = &Self> {
        // SAFETY: the pieces lie within `self`.
        self.pieces(size).map(|piece| unsafe { &*piece })
    }

    /// Pieces of `size` elements; the last may be shorter. Work on different pieces may overlap.
    ///
    /// # Panics
    ///
    /// If `size` is zero.
    #[track_caller]
    pub fn chunks_mut(&mut self, size: usize) -> impl ExactSizeIterator<Item = &mut Self> {
        // SAFETY: the pieces lie within `self` and do not overlap.
        self.pieces(size).map(|piece| unsafe { &mut *piece })
    }

    /// The same elements as another type of the same size and alignment. For `Pod` types, use
    /// [`cast_mut`](Self::cast_mut).
    ///
    /// # Safety
    ///
    /// Each element must be valid for whichever type it is read as, even after a kernel that writes it has panicked.
    pub unsafe fn transmute_mut<U>(&mut self) -> &mut Span<U> {
        const { assert_same_layout::<T, U>() };
        // SAFETY: the same bytes, and the caller's guarantee.
        unsafe { &mut *Span::from_parts(self.locator(), self.len()) }
    }

    #[track_caller]
    fn pieces(&self, size: usize) -> impl ExactSizeIterator<Item = *mut Self> + use<T> {
        assert!(size != 0, "chunk size must be non-zero");
        let (locator, len) = (self.locator(), self.len());
        (0..len)
            .step_by(size)
            .map(move |start| Self::from_parts(locator + start * size_of::<T>(), size.min(len - start)))
    }
}

impl<T: Pod> Span<T> {
    /// The same bytes as elements of another type, with no copy.
    ///
    /// It is an error if they are not aligned for `U`, or do not make a whole number of them.
    ///
    /// ```
    /// # let gpu = gpu_runtime::Device::open()?;
    /// let bytes = gpu.upload(&[1u8, 0, 0, 0, 2, 0, 0, 0])?;
    /// assert_eq!(bytes.cast::<u32>()?.to_vec()?, [1, 2]);
    /// assert!(bytes[1..5].cast::<u32>().is_err());
    /// # Ok::<(), gpu_runtime::Error>(())
    /// ```
    pub fn cast<U: Pod>(&self) -> Result<&Span<U>> {
        // SAFETY: the same bytes, aligned; any bytes are valid for both types.
        self.regrouped().map(|span| unsafe { &*span })
    }

    /// As [`cast`](Self::cast), for writing.
    pub fn cast_mut<U: Pod>(&mut self) -> Result<&mut Span<U>> {
        // SAFETY: as in `cast`.
        self.regrouped().map(|span| unsafe { &mut *span })
    }

    fn regrouped<U>(&self) -> Result<*mut Span<U>> {
        const { assert!(size_of::<U>() != 0, "a span cannot be cast to a type of no size") };
        let (name, bytes, align) = (type_name::<U>(), self.len() * size_of::<T>(), align_of::<U>());
        if !self.address().is_multiple_of(align as u64) {
            return Err(Error::invalid(format!("cannot cast to `{name}`: the span is not aligned to {align} bytes")));
        }
        if !bytes.is_multiple_of(size_of::<U>()) {
            return Err(Error::invalid(format!("cannot cast to `{name}`: {bytes} bytes do not make a whole number")));
        }
        Ok(Span::from_parts(self.locator(), bytes / size_of::<U>()))
    }
}

pub(crate) const fn assert_same_layout<T, U>() {
    assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>(), "the types differ in layout");
}

fn bounds(range: &impl RangeBounds<usize>) -> (Bound<usize>, Bound<usize>) {
    (range.start_bound().cloned(), range.end_bound().cloned())
}

impl<T, R: RangeBounds<usize>> Index<R> for Span<T> {
    type Output = Self;

    fn index(&self, range: R) -> &Self {
        // SAFETY: the part lies within `self`.
        unsafe { &*self.part(range) }
    }
}

impl<T, R: RangeBounds<usize>> IndexMut<R> for Span<T> {
    fn index_mut(&mut self, range: R) -> &mut Self {
        // SAFETY: the part lies within `self`.
        unsafe { &mut *self.part(range) }
    }
}

impl<T> fmt::Debug for Span<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Span<{}>({} elements)", type_name::<T>(), self.len())
    }
}
