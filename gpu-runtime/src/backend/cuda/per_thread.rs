//! Works round a hang of the driver, seen in release 580.
//!
//! A thread never ends if its per-thread stream still has work, and has waited for a stream with a stream-ordered
//! allocation. So a thread waits for that work first. Rust's thread-locals are dropped before the driver's.

use std::cell::RefCell;

use cudarc::driver::sys;

use super::gpu::Gpu;
use crate::backend::StreamHandle;

struct UsedGpus(RefCell<Vec<&'static Gpu>>);

thread_local! {
    static USED: UsedGpus = const { UsedGpus(RefCell::new(Vec::new())) };
}

pub(super) fn note_use(gpu: &'static Gpu) {
    let add = |UsedGpus(used): &UsedGpus| {
        if !used.borrow().iter().any(|&known| std::ptr::eq(known, gpu)) {
            used.borrow_mut().push(gpu);
        }
    };
    // This fails only on a thread that is ending.
    let _ = USED.try_with(add);
}

impl Drop for UsedGpus {
    fn drop(&mut self) {
        for gpu in self.0.take() {
            // SAFETY: every thread has that stream. The call fails only if the context is lost, and with it all work.
            let _ =
                gpu.bind_relaxed().map(|_relaxed| unsafe { sys::cuStreamSynchronize(StreamHandle::PER_THREAD.raw()) });
        }
    }
}
