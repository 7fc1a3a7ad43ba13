//! Calls Warploom kernels on the tensors of PyTorch, NumPy and any other Python library with DLPack.
//!
//! A `#[pyfunction]` takes [`Tensor`]s, and [`run`] lends them to kernels on the library's current stream. Call
//! [`register`] once in the `#[pymodule]`.

mod devices;
mod export;
mod tensor;

pub use export::Exported;
pub use tensor::Tensor;
pub use warploom::dlpack::Call;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use warploom::{Error, ErrorKind};

pyo3::create_exception!(warploom, KernelError, PyRuntimeError, "A kernel panicked or faulted.");

/// Runs `work` on the device of `tensor`, and on the stream that its library is using there. Tensors on the CPU run on
/// the simulator.
///
/// On a GPU it does not wait, unless the library does not say which stream that is. A kernel's panic is then raised as
/// a [`KernelError`] by a later call, or by the module's `check()`. A bad argument is a `ValueError`.
pub fn run<'a, R>(tensor: &Tensor, work: impl FnOnce(&Call<'a>) -> warploom::Result<R>) -> PyResult<R> {
    let _restored = devices::CurrentContext::save(tensor.location());
    let stream = devices::stream_of(tensor).map_err(raise)?;
    let result = warploom::dlpack::call(stream, work);
    // Such a library may reuse the memory at once, on any stream.
    let finished = if tensor::has_unordered() { stream.sync() } else { Ok(()) };
    match (result, finished) {
        (Err(first), finished) => Err(raise_all(first, finished.err())),
        (Ok(value), finished) => finished.map(|()| value).map_err(raise),
    }
}

/// Adds `check()` and `KernelError` to a module, and has Python call `check()` at its exit.
pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let check = wrap_pyfunction!(check, module)?;
    module.py().import("atexit")?.call_method1("register", (&check,))?;
    let error = module.py().get_type::<KernelError>();
    // `pickle` finds it by this, to send it from a worker process.
    error.setattr("__module__", module.name()?)?;
    module.add("KernelError", error)?;
    module.add_function(check)
}

/// Waits for the GPUs that this module has used, and raises `KernelError` if one of its kernels has panicked.
#[pyfunction]
fn check(py: Python<'_>) -> PyResult<()> {
    let mut errors = py.detach(devices::check).into_iter();
    errors.next().map_or(Ok(()), |first| Err(raise_all(first, errors)))
}

fn raise(error: Error) -> PyErr {
    raise_all(error, None)
}

/// One exception, of the first error's type, that tells of them all.
fn raise_all(error: Error, others: impl IntoIterator<Item = Error>) -> PyErr {
    let message = others.into_iter().fold(error.to_string(), |all, other| format!("{all}\n\n{other}"));
    match error.kind() {
        _ if error.panic().is_some() || error.fault().is_some() => KernelError::new_err(message),
        ErrorKind::Fault => KernelError::new_err(message),
        ErrorKind::InvalidInput => PyValueError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
