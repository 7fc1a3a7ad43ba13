//! The owner of a DLPack tensor.

use super::element::{Element, data_type, describe};
use crate::{Device, Error, Result};
use dlpark::ffi::{DLDeviceType, DLManagedTensor, DLManagedTensorVersioned, DLTensor};
use dlpark::{DlpackFlags, Managed};
use std::ffi::c_void;
use std::fmt;

/// One DLPack tensor. Dropping it calls the tensor's deleter.
pub struct Tensor {
    managed: Abi,
    /// The handle of the one stream on which it may be used.
    pub(super) stream: Option<usize>,
    /// Held by the calls that use it, in case one is inside another. It also keeps other threads away.
    pub(super) borrow: std::cell::RefCell<()>,
}

enum Abi {
    Versioned(Managed<DLManagedTensorVersioned>),
    Unversioned(Managed<DLManagedTensor>),
}

/// Where a tensor's elements are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    /// In the host's memory, pinned or not.
    Cpu,
    /// On the GPU with this number, in its own memory or in managed memory.
    Cuda(usize),
    /// On a device that Warploom cannot use, with DLPack's code for its kind.
    Other(u32),
}

fn malformed(error: impl fmt::Display) -> Error {
    Error::invalid_input(format_args!("the DLPack tensor is malformed: {error}"))
}

impl Tensor {
    /// Takes ownership of a `DLManagedTensorVersioned`, even if it is an error.
    ///
    /// # Safety
    ///
    /// - It must be one, and must describe its memory truly.
    /// - Whenever it is used in a [`call`](super::call), its elements must be ready once that call's stream gets there.
    /// - Until that stream has done the call's work, no one else may write or free them, or read those that it writes.
    ///   A framework that works and allocates in the order of that same stream does so by itself.
    pub unsafe fn from_raw(tensor: *mut c_void) -> Result<Self> {
        // SAFETY: the caller guarantees it.
        Self::new(Abi::Versioned(unsafe { Managed::from_raw(tensor.cast()) }.map_err(malformed)?))
    }

    /// The same for a `DLManagedTensor`, from before DLPack 1.0. Such a tensor cannot say that it is read-only.
    ///
    /// # Safety
    ///
    /// As for [`from_raw`](Self::from_raw), and it must be writable if it is written.
    pub unsafe fn from_raw_unversioned(tensor: *mut c_void) -> Result<Self> {
        // SAFETY: the caller guarantees it.
        Self::new(Abi::Unversioned(unsafe { Managed::from_raw(tensor.cast()) }.map_err(malformed)?))
    }

    fn new(managed: Abi) -> Result<Self> {
        match &managed {
            Abi::Versioned(tensor) => tensor.validate().map_err(malformed)?,
            Abi::Unversioned(tensor) => tensor.validate().map_err(malformed)?,
        };
        Ok(Self { managed, stream: None, borrow: Default::default() })
    }

    /// Makes it an error to use the tensor on a GPU's stream other than this `CUstream`, for a tensor that is known to
    /// be ready only there. An exported tensor is bound so, to its stream, and stays so.
    pub fn only_on(self, stream: *mut c_void) -> Self {
        Self { stream: self.stream.or(Some(stream.addr())), ..self }
    }

    /// Gives up the tensor, to an owner who must call its deleter. It has the form that it was made from, and an
    /// exported one is a `DLManagedTensorVersioned`.
    pub fn into_raw(self) -> *mut c_void {
        match self.managed {
            Abi::Versioned(tensor) => tensor.into_raw().cast(),
            Abi::Unversioned(tensor) => tensor.into_raw().cast(),
        }
    }

    pub(super) fn raw(&self) -> &DLTensor {
        // SAFETY: we own the tensor, and nothing changes its description.
        unsafe {
            match &self.managed {
                Abi::Versioned(tensor) => tensor.tensor(),
                Abi::Unversioned(tensor) => tensor.tensor(),
            }
        }
    }

    /// The axes of `shape` or `strides`. `None` if the pointer is null.
    fn axes(&self, first: *const i64) -> Option<&[i64]> {
        // SAFETY: `new` has checked the rank, and DLPack has that many wherever the pointer is not null.
        (!first.is_null()).then(|| unsafe { std::slice::from_raw_parts(first, self.raw().ndim as usize) })
    }

    /// The length of each axis, outermost first.
    pub fn shape(&self) -> &[usize] {
        // `new` has checked that none is negative.
        bytemuck::cast_slice(self.axes(self.raw().shape).unwrap_or_default())
    }

    /// In elements. `None` for row-major order.
    pub(super) fn strides(&self) -> Option<&[isize]> {
        self.axes(self.raw().strides).map(bytemuck::cast_slice)
    }

    /// Whether its elements are `T`s.
    pub fn is<T: Element>(&self) -> bool {
        self.raw().dtype == data_type::<T>()
    }

    /// Whether its producer forbids writes.
    pub fn is_read_only(&self) -> bool {
        matches!(&self.managed, Abi::Versioned(tensor) if tensor.flags().contains(DlpackFlags::READ_ONLY))
    }

    /// Whether its producer made a copy for us, so that no one would see a write.
    pub(super) fn is_copy(&self) -> bool {
        matches!(&self.managed, Abi::Versioned(tensor) if tensor.flags().contains(DlpackFlags::IS_COPIED))
    }

    /// Where its elements are.
    pub fn location(&self) -> Location {
        let device = self.raw().device;
        match (device.device_type, usize::try_from(device.device_id)) {
            (DLDeviceType::CPU | DLDeviceType::CUDAHOST, _) => Location::Cpu,
            (DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, Ok(ordinal)) => Location::Cuda(ordinal),
            (DLDeviceType(other), _) => Location::Other(other),
        }
    }
}

impl Location {
    /// That of the tensors which `device` takes.
    pub(super) fn of(device: &Device) -> Self {
        device.properties().ordinal.map_or(Self::Cpu, Self::Cuda)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("the CPU"),
            Self::Cuda(ordinal) => write!(f, "GPU {ordinal}"),
            Self::Other(code) => write!(f, "a device of DLPack's type {code}"),
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({:?} of {} on {})", self.shape(), describe(self.raw().dtype), self.location())
    }
}
