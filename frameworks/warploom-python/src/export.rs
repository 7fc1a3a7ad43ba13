//! Gives a buffer to Python.

use crate::{Tensor, devices, raise};
use dlpark::ffi::{DLDeviceType, DLManagedTensorVersioned};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use std::sync::{Arc, Mutex, PoisonError};
use warploom::dlpack::{self, Element, Location};
use warploom::{Buffer, Stream};

/// A result in Warploom's memory, for one call of the `from_dlpack` of a library with DLPack 1.0 or later.
#[pyclass(frozen, module = "warploom")]
pub struct Exported {
    tensor: Mutex<Option<dlpack::Tensor>>,
    location: Location,
    stream: &'static Arc<Stream>,
    handle: usize,
}

impl Exported {
    /// `buffer` as a row-major tensor. It must come from a call that was [`run`](crate::run) for `like`.
    pub fn new<T: Element>(buffer: Buffer<T>, shape: &[usize], like: &Tensor) -> PyResult<Self> {
        let _restored = devices::CurrentContext::save(like.location());
        let stream = devices::stream_of(like).map_err(raise)?;
        let tensor = dlpack::Tensor::export(buffer, shape, stream).map_err(raise)?;
        Ok(Self { location: tensor.location(), tensor: Mutex::new(Some(tensor)), stream, handle: like.stream })
    }
}

#[pymethods]
impl Exported {
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, usize)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if copy == Some(true) || dl_device.is_some_and(|device| device != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err("this tensor is given only as it is, with no copy"));
        }
        if max_version.is_none_or(|(major, _)| major == 0) {
            return Err(PyBufferError::new_err("this tensor needs a consumer of DLPack 1.0 or later"));
        }
        // In this protocol, -1 asks for no order, and both nothing and 1 are the legacy stream.
        let is_elsewhere = stream == Some(-1) || stream.unwrap_or(1).max(1) as usize != self.handle.max(1);
        if is_elsewhere && stream != Some(-1) {
            let _restored = devices::CurrentContext::save(self.location);
            py.detach(|| self.stream.sync()).map_err(raise)?;
        }
        let tensor = self.tensor.lock().unwrap_or_else(PoisonError::into_inner).take();
        let inner =
            tensor.ok_or_else(|| PyBufferError::new_err("this tensor has been taken already"))?.into_raw().cast();
        // SAFETY: an exported tensor is versioned. The new header describes what `inner` keeps alive until `delete`.
        let managed = unsafe {
            let header = DLManagedTensorVersioned { deleter: Some(delete), ..*inner };
            let given = Given { header, inner, location: self.location, waits_on: is_elsewhere.then_some(self.stream) };
            dlpark::Managed::<DLManagedTensorVersioned>::from_raw(Box::into_raw(Box::new(given)).cast())
        };
        managed.map_err(|error| PyBufferError::new_err(error.to_string()))?.into_pyobject(py)
    }

    fn __dlpack_device__(&self) -> (u32, usize) {
        match self.location {
            Location::Cuda(ordinal) => (DLDeviceType::CUDA.0, ordinal),
            _ => (DLDeviceType::CPU.0, 0),
        }
    }
}

/// A tensor that a consumer has. The header comes first, so that its address is the whole one's.
#[repr(C)]
struct Given {
    header: DLManagedTensorVersioned,
    inner: *mut DLManagedTensorVersioned,
    location: Location,
    /// The consumer works on another stream, which may not exist for long, so freeing waits for this one's whole GPU.
    waits_on: Option<&'static Arc<Stream>>,
}

unsafe extern "C" fn delete(tensor: *mut DLManagedTensorVersioned) {
    // SAFETY: this is the deleter only of what `__dlpack__` boxed, and is called once.
    let given = unsafe { Box::from_raw(tensor.cast::<Given>()) };
    let _restored = devices::CurrentContext::save(given.location);
    if given.waits_on.is_some_and(|stream| !devices::wait_for_gpu(stream)) {
        // The consumer may still be using it.
        return;
    }
    // SAFETY: it is an exported tensor that no one else has, and is only dropped.
    drop(unsafe { dlpack::Tensor::from_raw(given.inner.cast()) });
}
