//! A kernel with a hand-made manifest, for the test targets that need one.

use gpu_abi::Budget;
use gpu_abi::manifest::{Image, Manifest, SourceLine};
use gpu_runtime::launch::Kernel;

/// The kernel `probe`, with 32 threads per block and `image` as its code, after `edit` has changed its manifest.
pub(crate) fn kernel(image: Image, edit: impl FnOnce(&mut Manifest)) -> &'static Kernel {
    let mut manifest = Manifest {
        name: "probe".into(),
        module: "handmade".into(),
        at: SourceLine { file: "probe.rs".into(), line: 1 },
        block: [32, 1, 1],
        budget: Budget::default(),
        carveout: None,
        cluster: None,
        left_out: None,
        images: vec![image],
    };
    edit(&mut manifest);
    Box::leak(Box::new(Kernel::new(manifest.encode().leak())))
}
