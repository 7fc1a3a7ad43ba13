//! Launches that choose their code and do not run, so that tests can see the choice at any size.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gpu_abi::manifest::Manifest;

use crate::kernel::{DecodedKernel, VariantKind};

/// The code that one launch would run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// Which variant it is.
    pub variant: VariantKind,
    /// The kernel, with that variant as its images.
    pub manifest: &'static Manifest,
}

/// The dry runs under way on all threads. With none, a launch need not look at its thread's state.
static ACTIVE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CHOICES: RefCell<Option<Vec<Choice>>> = const { RefCell::new(None) };
}

/// Calls `work`, and returns what each of its launches on this thread chose. None of them is queued.
pub fn dry_run<E>(work: impl FnOnce() -> Result<(), E>) -> Result<Vec<Choice>, E> {
    /// Ends the dry run, even if `work` panics.
    struct Restore(Option<Vec<Choice>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            CHOICES.set(self.0.take());
            ACTIVE.fetch_sub(1, Relaxed);
        }
    }

    ACTIVE.fetch_add(1, Relaxed);
    let _restore = Restore(CHOICES.replace(Some(Vec::new())));
    work().map(|()| CHOICES.take().unwrap_or_default())
}

/// Whether this thread is in a dry run, which then records that a launch of `general` chose `chosen`.
#[inline]
pub(super) fn intercepts(general: &'static DecodedKernel, chosen: &'static DecodedKernel) -> bool {
    ACTIVE.load(Relaxed) != 0 && record(general, chosen)
}

#[cold]
fn record(general: &'static DecodedKernel, chosen: &'static DecodedKernel) -> bool {
    let choice = Choice { variant: VariantKind::of(general, chosen), manifest: &chosen.manifest };
    let push = |choices: &RefCell<Option<Vec<Choice>>>| choices.borrow_mut().as_mut().map(|all| all.push(choice));
    // A destructor may launch while its thread ends.
    CHOICES.try_with(push).is_ok_and(|pushed| pushed.is_some())
}
