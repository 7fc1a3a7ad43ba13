//! Kernels with hand-made manifests, for what no working build produces: stale code, unchecked budgets, traps.

mod loading;
mod mailbox;
#[path = "../probe/mod.rs"]
mod probe;
mod variants;

use gpu_abi::manifest::{Image, Manifest};
use gpu_model::Arch;
use gpu_runtime::launch::{Arguments, Kernel, launch};
use gpu_runtime::{Buffer, Device, Grid, Queue, Result};

/// A kernel of 32 threads per block, with `%out` at its one buffer, `%box` at its mailbox, and `%tag`.
fn kernel(body: &str, edit: impl FnOnce(&mut Manifest)) -> &'static Kernel {
    let ptx = format!(
        ".version 6.3\n.target sm_75\n.address_size 64
        .visible .entry probe(.param .u64 out, .param .u64 len, .param .u64 box, .param .u64 tag) {{
            .reg .b64 %out, %box, %tag, %a, %b; .reg .b32 %r; .reg .pred %p;
            ld.param.u64 %out, [out]; ld.param.u64 %box, [box]; ld.param.u64 %tag, [tag];
            {body}
            ret;
        }}"
    );
    let image = Image { entry: "probe".into(), ptx, parameters: vec![8; 4], ..Image::new(Arch::Sm75) };
    probe::kernel(image, edit)
}

/// Queues a kernel on a new buffer of one word.
fn queue(gpu: &Device, kernel: &'static Kernel, grid: Grid) -> Result<Buffer<u32>> {
    queue_on(gpu, gpu, kernel, grid)
}

fn queue_on(gpu: &Device, queue: &impl Queue, kernel: &'static Kernel, grid: Grid) -> Result<Buffer<u32>> {
    let mut word = gpu.zeros(1)?;
    let mut arguments = Arguments::new();
    arguments.writes(&mut word);
    launch(queue, kernel, grid, &arguments)?;
    drop(arguments);
    Ok(word)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: gpu_runtime::ErrorKind, parts: &[&str]) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && parts.iter().all(|part| error.message().contains(part)), "{error}");
}
