//! Failures that pass between devices, with the memory that they taint.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Failures;
use crate::engine::history::{Access, Point};
use crate::engine::host_thread::HostThread;
use crate::engine::journal::Effect;
use crate::error::Error;

/// Identifies a failure on every device, so that one which is copied to and fro stays one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Origin(u64);

impl Origin {
    pub(super) fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

pub(in crate::engine) struct SharedFailure {
    origin: Origin,
    error: Error,
}

impl Failures {
    /// Those that taint the source of a copy.
    pub(in crate::engine) fn share(&self, source: &Access) -> Vec<SharedFailure> {
        let failures = self.causes([source].into_iter()).into_iter().map(|failure| &self.all[&failure]);
        failures.map(|failure| SharedFailure { origin: failure.origin, error: failure.error.clone() }).collect()
    }

    /// Makes them all that taints the copy's destination.
    pub(in crate::engine) fn receive(
        &mut self,
        by: (HostThread, Point),
        destination: &Access,
        shared: &[SharedFailure],
    ) {
        self.clean(destination);
        for SharedFailure { origin, error } in shared {
            let known = self.all.iter().find(|(_, failure)| failure.origin == *origin).map(|(&known, _)| known);
            let failure = known.unwrap_or_else(|| self.add_from(*origin, error.clone()));
            self.apply(by, Effect::Compute, [destination].into_iter(), Some(failure));
        }
    }
}
