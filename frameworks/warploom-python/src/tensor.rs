//! Takes a Python object's tensor.

use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;
use warploom::dlpack::{self, Location};

thread_local! {
    /// How many of this thread's tensors are on a GPU, and from a library that named no stream.
    static UNORDERED: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn has_unordered() -> bool {
    UNORDERED.get() > 0
}

/// An argument of a `#[pyfunction]`: any object with DLPack. It dereferences to a [`dlpack::Tensor`].
///
/// Use it within that function only, as its library's stream may change afterwards.
#[derive(Debug)]
pub struct Tensor {
    tensor: dlpack::Tensor,
    /// The handle of its library's current stream. Zero is the legacy stream.
    pub(crate) stream: usize,
    is_unordered: bool,
    /// It is counted on its thread, whose stream it has.
    thread: PhantomData<*const ()>,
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
            None => (import(object)?, None),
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
        let (handle, is_unordered) = (stream.unwrap_or(0), tensor.location() != Location::Cpu && stream.is_none());
        UNORDERED.set(UNORDERED.get() + usize::from(is_unordered));
        Ok(Self { tensor: tensor.only_on(handle as _), stream: handle, is_unordered, thread: PhantomData })
    }
}

fn import(object: Borrowed<'_, '_, PyAny>) -> PyResult<ImportedDlpack> {
    match from_dlpack(object, None, None) {
        // The protocol's way to find a producer from before DLPack 1.0, which takes no `max_version`.
        Err(error) if error.is_instance_of::<PyTypeError>(object.py()) && object.hasattr("__dlpack__")? => {
            from_dlpack(object.call_method0("__dlpack__")?.as_borrowed(), None, None)
        }
        imported => imported,
    }
}

impl Deref for Tensor {
    type Target = dlpack::Tensor;

    fn deref(&self) -> &dlpack::Tensor {
        &self.tensor
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        UNORDERED.set(UNORDERED.get() - usize::from(self.is_unordered));
    }
}
