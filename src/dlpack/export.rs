//! A buffer as a DLPack tensor.

use super::element::{Element, data_type};
use super::tensor::{Location, Tensor};
use crate::{Buffer, Error, Result, Stream};
use dlpark::ffi::{self, DLDevice, DLDeviceType, DLManagedTensorVersioned, DLPackVersion, DLTensor};
use std::sync::Arc;

/// What the deleter frees. The header comes first, so that its address is the whole one's.
#[repr(C)]
struct Exported<T: Element> {
    header: DLManagedTensorVersioned,
    /// The shape and then the strides.
    axes: Vec<i64>,
    elements: Elements<T>,
}

enum Elements<T: Element> {
    Host(Vec<T>),
    Gpu(Buffer<T>, Arc<Stream>),
}

impl Tensor {
    /// Makes a row-major tensor of a buffer, whose elements are ready once `stream` gets to where it is now.
    ///
    /// When the tensor is deleted, the buffer is freed after the work that `stream` then has. A consumer on another
    /// stream must order its work against that one. A simulator's buffer is copied to the CPU.
    ///
    /// It is an error if the shape has more or fewer positions than there are elements.
    pub fn export<T: Element>(mut buffer: Buffer<T>, shape: &[usize], stream: &Arc<Stream>) -> Result<Self> {
        let mismatch =
            || Error::invalid_input(format_args!("{} elements do not make the shape {shape:?}", buffer.len()));
        let (mut axes, mut count) = (vec![0; 2 * shape.len()], 1i64);
        for (axis, &length) in shape.iter().enumerate().rev() {
            (axes[axis], axes[shape.len() + axis]) = (length.try_into().map_err(|_| mismatch())?, count);
            count = count.checked_mul(axes[axis]).ok_or_else(mismatch)?;
        }
        if count as usize != buffer.len() {
            return Err(mismatch());
        }
        let (device, data, elements) = if let Location::Cuda(ordinal) = Location::of(&buffer.device()) {
            drop(stream.lend_mut(&mut buffer)?);
            let device = DLDevice { device_type: DLDeviceType::CUDA, device_id: ordinal as i32 };
            let address = if buffer.is_empty() { 0 } else { buffer.address() };
            (device, address as *mut T, Elements::Gpu(buffer, Arc::clone(stream)))
        } else {
            let mut copy = buffer.to_vec()?;
            (DLDevice { device_type: DLDeviceType::CPU, device_id: 0 }, copy.as_mut_ptr(), Elements::Host(copy))
        };
        let (ndim, first) = (shape.len() as i32, axes.as_mut_ptr());
        let (dtype, strides) = (data_type::<T>(), first.wrapping_add(shape.len()));
        let header = DLManagedTensorVersioned {
            version: DLPackVersion { major: ffi::DLPACK_MAJOR_VERSION, minor: ffi::DLPACK_MINOR_VERSION },
            manager_ctx: std::ptr::null_mut(),
            deleter: Some(delete::<T>),
            flags: dlpark::DlpackFlags::empty(),
            dl_tensor: DLTensor { data: data.cast(), device, ndim, dtype, shape: first, strides, byte_offset: 0 },
        };
        // A simulator's streams have no handles, and its calls wait.
        let handle = stream.to_raw().unwrap_or_default();
        // SAFETY: it is a true description of memory that it owns, and that calls can use only on `stream`.
        unsafe { Self::from_raw(Box::into_raw(Box::new(Exported { header, axes, elements })).cast()) }
            .map(|tensor| tensor.only_on(handle))
    }
}

unsafe extern "C" fn delete<T: Element>(tensor: *mut DLManagedTensorVersioned) {
    // SAFETY: this is the deleter only of what `export` boxed, and is called once.
    let exported = unsafe { Box::from_raw(tensor.cast::<Exported<T>>()) };
    match exported.elements {
        Elements::Host(copy) => drop(copy),
        // The loan makes the stream's work a use of the buffer. It fails in a capture, whose graph may use the buffer.
        Elements::Gpu(mut buffer, stream) => {
            if stream.lend_mut(&mut buffer).is_err() {
                std::mem::forget(buffer);
            }
        }
    }
}
