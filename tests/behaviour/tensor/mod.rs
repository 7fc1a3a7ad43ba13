//! Tensor cores, asynchronous copies and clusters.

mod attention;
mod bytes;
mod cluster;
mod cp_async;
mod deletions;
mod mma;
mod outbox;
mod pipeline;
mod reports;
mod tensor_map;
mod tma;
mod trap;
mod wgmma;

use crate::device;
use warploom::{Device, Pod, Result, bf16, e4m3, e5m2, f16, tf32};

/// The chosen device if it has `sm_80`'s instructions, and otherwise the simulator.
fn ampere() -> Result<Device> {
    let gpu = device();
    if gpu.properties().compute_capability >= (8, 0) { Ok(gpu) } else { Device::simulator() }
}

fn hopper() -> Option<Device> {
    Some(device()).filter(|gpu| !gpu.is_simulator() && gpu.properties().compute_capability == (9, 0))
}

/// Runs `test` on the simulator, and on the chosen device if it is a Hopper GPU. The simulator must report the deletion
/// of each wait, fence and barrier, but for the `harmless` ones.
#[track_caller]
fn on_hopper(harmless: &[&str], test: impl Fn(&Device) -> Result<()>) -> Result<()> {
    let unreported = deletions::unreported(&test)?;
    assert_eq!(Vec::from_iter(unreported.iter().filter_map(|name| name.split(' ').next())), harmless);
    hopper().map_or(Ok(()), |gpu| test(&gpu))
}

/// The fences of `Mbarrier::init` matter only before a cluster's relaxed barrier, and for memory that threads wrote.
const INIT_FENCES: [&str; 2] = ["fence.mbarrier_init", "fence.proxy"];

/// Whole numbers from -8 to 7 in no pattern. Every format holds them, and `f32` their products' sums, exactly.
fn numbers(seed: u32, count: usize) -> Vec<f32> {
    let states =
        std::iter::successors(Some(seed), |state| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
    states.skip(1).take(count).map(|state| (state >> 28) as f32 - 8.0).collect()
}

/// `a·b`, all stored by rows.
fn product(a: &[f32], b: &[f32], [m, n, k]: [usize; 3]) -> Vec<f32> {
    (0..m * n).map(|i| (0..k).map(|d| a[i / n * k + d] * b[d * n + i % n]).sum()).collect()
}

fn transposed(matrix: &[f32], columns: usize) -> Vec<f32> {
    let rows = matrix.len() / columns;
    (0..matrix.len()).map(|i| matrix[i % rows * columns + i / rows]).collect()
}

trait Factor: warploom::mma::Element + Pod + Send {
    fn of(value: f32) -> Self;

    fn upload(gpu: &Device, values: &[f32]) -> Result<warploom::Buffer<Self>> {
        gpu.upload(&values.iter().copied().map(Self::of).collect::<Vec<_>>())
    }
}

macro_rules! factors {
    ($($ty:ty)*) => {$(
        impl Factor for $ty {
            fn of(value: f32) -> Self {
                Self::from_f32(value)
            }
        }
    )*};
}
factors!(f16 bf16 tf32 e4m3 e5m2);

/// Has the block copy `values`, stored by rows, into `matrix`.
fn fill<M: warploom::Matrix>(matrix: &warploom::Slot<M>, values: &[M::Element]) {
    for i in (warploom::thread::index().x..M::ROWS * M::COLUMNS).step_by(warploom::block::size().x) {
        matrix.at(i / M::COLUMNS, i % M::COLUMNS).set(values[i]);
    }
}

/// The reverse of [`fill`].
fn drain<M: warploom::Matrix>(matrix: &warploom::Slot<M>, values: &[warploom::Slot<M::Element>]) {
    for i in (warploom::thread::index().x..M::ROWS * M::COLUMNS).step_by(warploom::block::size().x) {
        values[i].set(matrix.at(i / M::COLUMNS, i % M::COLUMNS).get());
    }
}
