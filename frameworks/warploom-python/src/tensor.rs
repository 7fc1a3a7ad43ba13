//! Takes a Python object's tensor.

use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::prelude::*;
use std::cell::Cell;
use std::ops::Deref;
use warploom::dlpack::{self, Location};

thread_local! {
    /// Whether this thread has taken a tensor on a GPU, since its last call, from a library that named no stream.
    static HAS_UNORDERED: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn take_unordered() -> bool {
    HAS_UNORDERED.take()
}

/// An argument of a `#[pyfunction]`: any object with DLPack. It dereferences to a [`dlpack::Tensor`].
///
/// Use it within that function only, as its library's stream may change afterwards.
#[derive(Debug)]
pub struct Tensor {
    tensor: dlpack::Tensor,
    /// The handle of its library's current stream. Zero is the legacy stream.
    pub(crate) stream: usize,
}

impl FromPyObject<'_, '_> for Tensor {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (imported, stream) = match ExchangeApi::from_object(object)? {
            Some(api) => {
                let (tensor, stream) = api.import_managed_no_sync(object)?.into_parts();
                (ImportedDlpack::Versioned(tensor), Some(stream.expose_provenance()))
            }
            // It makes the tensor ready on the legacy stream.
            None => (from_dlpack(object, None, None)?, None),
        };
        // SAFETY: DLPack promises the description, and that the elements are ready on that stream, which `run` uses.
        // A library that names its stream works and allocates in that stream's order, and for any other `run` waits.
        let tensor = unsafe {
            match imported {
                ImportedDlpack::Versioned(tensor) => dlpack::Tensor::from_raw(tensor.into_raw().cast()),
                ImportedDlpack::Legacy(tensor) => dlpack::Tensor::from_raw_unversioned(tensor.into_raw().cast()),
            }
        };
        let tensor = tensor.map_err(crate::raise)?;
        let handle = stream.unwrap_or(0);
        if tensor.location() != Location::Cpu && stream.is_none() {
            HAS_UNORDERED.set(true);
        }
        Ok(Self { tensor: tensor.only_on(handle as _), stream: handle })
    }
}

impl Deref for Tensor {
    type Target = dlpack::Tensor;

    fn deref(&self) -> &dlpack::Tensor {
        &self.tensor
    }
}
