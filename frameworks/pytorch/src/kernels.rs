//! SwiGLU, `silu(gate) * up`, with its gradient; and a kernel on a strided view.

use crate::packet::Packet;
use warploom::{float::Float, prelude::*};

fn sigmoid<T: Float>(x: T) -> T {
    T::ONE / (T::ONE + (-x).exp())
}

#[kernel(fast_math = true, max_local = 0)]
pub fn forward<P: Packet>(gate: &[P], up: &[P], mut out: Output<P>) {
    let i = thread::global_index().x;
    if let Some(out) = out.get_mut() {
        let (gate, up) = (gate[i], up[i]);
        *out = P::from_fn(|k| gate.get(k) * sigmoid(gate.get(k)) * up.get(k));
    }
}

#[kernel(fast_math = true, max_local = 0)]
pub fn backward<P: Packet>(grad: &[P], gate: &[P], up: &[P], mut to_gate: Output<P>, mut to_up: Output<P>) {
    let i = thread::global_index().x;
    if let (Some(to_gate), Some(to_up)) = (to_gate.get_mut(), to_up.get_mut()) {
        let (grad, gate, up) = (grad[i], gate[i], up[i]);
        *to_up = P::from_fn(|k| grad.get(k) * gate.get(k) * sigmoid(gate.get(k)));
        *to_gate = P::from_fn(|k| {
            let (x, s, one) = (gate.get(k), sigmoid(gate.get(k)), P::Wide::ONE);
            grad.get(k) * up.get(k) * s * (one + x * (one - s))
        });
    }
}

#[kernel]
pub fn pick(table: ViewNd<f32, 2>, columns: &[i64], mut out: Output<f32>) {
    let row = thread::global_index().x;
    if let Some(out) = out.get_mut() {
        *out = table[[row, columns[row] as usize]];
    }
}
