//! A launch's arguments, as the kernel's parameters and the memory that they name.

use std::ops::Range;

use smallvec::SmallVec;

use crate::allocation::{Allocation, Region};
use crate::backend::ALIGNMENT;
use crate::bytes;
use crate::engine::Mode;
use crate::kernel::Parameters;
use crate::span::Span;
use crate::tensor_layout::EncodedMap;
use crate::texture::Texture;

/// The arguments of one launch, in the kernel's order. An ordinary kernel's take no heap memory.
#[derive(Clone, Default)]
pub struct Arguments<'a> {
    pub(super) parameters: Parameters,
    pub(super) regions: SmallVec<[Region<'a>; 8]>,
}

impl<'a> Arguments<'a> {
    /// No arguments yet.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value, unless it has no size.
    #[inline]
    pub fn value<T: Copy>(&mut self, value: T) {
        if size_of::<T>() > 0 {
            bytes::with(&value, |bytes| self.parameters.push(bytes));
        }
    }

    /// Adds the address and length of memory that the kernel only reads.
    #[inline]
    pub fn reads<T>(&mut self, span: &'a Span<T>) {
        self.slice(span, Mode::Read);
    }

    /// Adds the address and length of memory that the kernel may write.
    #[inline]
    pub fn writes<T>(&mut self, span: &'a mut Span<T>) {
        self.slice(span, Mode::Write);
    }

    /// Adds the address and length of no memory, for a span that an `Option` lacks.
    #[inline]
    pub fn no_span(&mut self) {
        self.parameters.push_pair([ALIGNMENT as u64, 0]);
    }

    /// Adds zeros, for a value that an `Option` lacks.
    #[inline]
    pub fn no_value<T: Copy>(&mut self) {
        self.value(std::mem::MaybeUninit::<T>::zeroed());
    }

    /// Adds a texture's handle.
    pub fn texture<T, const D: usize>(&mut self, texture: &'a Texture<T, D>) {
        let (handle, region) = texture.argument();
        self.push_with_region(&handle.to_ne_bytes(), region);
    }

    /// Adds a tensor map through which the kernel only reads `span`.
    pub fn reads_through<T>(&mut self, map: &EncodedMap, span: &'a Span<T>) {
        self.push_with_region(&map.0, span.region(Mode::Read));
    }

    /// Adds a tensor map through which the kernel may write `span`.
    pub fn writes_through<T>(&mut self, map: &EncodedMap, span: &'a mut Span<T>) {
        self.push_with_region(&map.0, span.region(Mode::Write));
    }

    #[inline]
    fn slice<T>(&mut self, span: &'a Span<T>, mode: Mode) {
        let Region { allocation, access } = span.region(mode);
        self.push_slice(allocation, access.bytes, mode, span.len());
    }

    /// Its arguments fit in registers. Reading a whole `Region` just after its fields were stored would stall the CPU.
    pub(super) fn push_slice(&mut self, allocation: &'a Allocation, bytes: Range<usize>, mode: Mode, len: usize) {
        let region = allocation.region(bytes, mode);
        self.parameters.push_pair([region.address(), len as u64]);
        self.regions.push(region);
    }

    /// Adds a parameter through which the kernel reaches `region`, which is then ordered and kept alive.
    #[inline(always)]
    fn push_with_region(&mut self, parameter: &[u8], region: Region<'a>) {
        self.parameters.push(parameter);
        self.regions.push(region);
    }
}
