//! The Python module `attention`, through which `bench.py` times Warploom's attention beside cuDNN's.

#![forbid(unsafe_code)]

use pyo3::prelude::*;
use warploom::bf16;
use warploom_python::{Tensor, run};

warploom::instantiate!();

/// Sets `out` to the attention of `bf16` tensors with the axes batch, head, position and element.
#[pyfunction]
#[pyo3(signature = (queries, keys, values, out, *, causal = false, portable = false))]
fn forward(queries: Tensor, keys: Tensor, values: Tensor, out: Tensor, causal: bool, portable: bool) -> PyResult<()> {
    run(&queries, |call| {
        let (queries, keys) = (call.view::<bf16, 4>("queries", &queries)?, call.view("keys", &keys)?);
        let attention = warploom_algorithms::attention(queries, keys, call.view("values", &values)?);
        let attention = if causal { attention.causal() } else { attention };
        let attention = if portable { attention.portable() } else { attention };
        attention.collect_into(call.stream(), call.view_mut("out", &out)?)
    })
}

#[pymodule]
fn attention(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(forward, module)?)?;
    warploom_python::register(module)
}
