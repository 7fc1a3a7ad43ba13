//! The Python module `swiglu._native`. Its functions take the tensors of any library.

#![forbid(unsafe_code)]

mod kernels;
mod packet;

use pyo3::prelude::*;
use warploom::{Grid, Vector, bf16, f16};
use warploom_python::{Exported, Tensor, run};

/// Evaluates `$body` with `$T` as the type of `$tensor`, and `$V` as a vector of that. Any other type is refused as not
/// being `f32`.
macro_rules! with_type {
    ($tensor:expr, $T:ident, $V:ident => $body:expr) => {
        with_type!($tensor, $T, $V, $body; bf16 8, f16 8, f64 2; f32 4)
    };
    ($tensor:expr, $T:ident, $V:ident, $body:expr; $($ty:ident $n:literal),*; $last:ident $m:literal) => {
        $(if $tensor.is::<$ty>() { type $T = $ty; type $V = Vector<$ty, $n>; $body } else)*
        { type $T = $last; type $V = Vector<$last, $m>; $body }
    };
}

/// Sets `out` to `silu(gate) * up`.
#[pyfunction]
fn forward(gate: Tensor, up: Tensor, out: Tensor) -> PyResult<()> {
    with_type!(gate, T, V => run(&gate, |call| {
        let (gate, up, out) = (call.span::<T>("gate", &gate)?, call.span("up", &up)?, call.span_mut("out", &out)?);
        if let (Ok(gate), Ok(up), Ok(out)) = (gate.cast::<V>(), up.cast(), out.cast_mut()) {
            return kernels::forward::launch::<V>(call.stream(), Grid::cover(out.len()), gate, up, out);
        }
        kernels::forward::launch::<T>(call.stream(), Grid::cover(out.len()), gate, up, out)
    }))
}

/// Sets `to_gate` and `to_up` to the gradients of `forward`.
#[pyfunction]
fn backward(grad: Tensor, gate: Tensor, up: Tensor, to_gate: Tensor, to_up: Tensor) -> PyResult<()> {
    with_type!(gate, T, V => run(&gate, |call| {
        let (grad, gate, up) = (call.span::<T>("grad", &grad)?, call.span("gate", &gate)?, call.span("up", &up)?);
        let (a, b) = (call.span_mut("to_gate", &to_gate)?, call.span_mut("to_up", &to_up)?);
        let inputs = [grad, gate, up].map(|input| input.cast::<V>());
        if let ([Ok(grad), Ok(gate), Ok(up)], Ok(a), Ok(b)) = (inputs, a.cast_mut(), b.cast_mut()) {
            return kernels::backward::launch::<V>(call.stream(), Grid::cover(a.len()), grad, gate, up, a, b);
        }
        kernels::backward::launch::<T>(call.stream(), Grid::cover(a.len()), grad, gate, up, a, b)
    }))
}

/// Returns `table[row, columns[row]]` for each row, in memory of its own. The table may have any strides.
#[pyfunction]
fn pick(table: Tensor, columns: Tensor) -> PyResult<Exported> {
    let picked = run(&table, |call| {
        let (table, columns) = (call.view("table", &table)?, call.span("columns", &columns)?);
        let mut out = call.stream().unzeroed(table.shape()[0])?;
        kernels::pick::launch(call.stream(), Grid::cover(out.len()), table, columns, &mut out).map(|()| out)
    })?;
    Exported::new(picked, &table.shape()[..1], &table)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(forward, module)?)?;
    module.add_function(wrap_pyfunction!(backward, module)?)?;
    module.add_function(wrap_pyfunction!(pick, module)?)?;
    warploom_python::register(module)
}
