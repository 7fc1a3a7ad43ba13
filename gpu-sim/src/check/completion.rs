//! What must be waited for, to be ordered after an access by the copy engine or the tensor cores.

use super::{Agent, Stamp};

/// What makes an asynchronous access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    Copy,
    TensorCores,
}

/// The time that an agent of some block must have reached.
#[derive(Clone, Copy)]
pub(crate) struct Completion {
    pub(super) key: u64,
    pub(super) time: u32,
}

/// Those of a whole launch.
#[derive(Default)]
pub(crate) struct Completions(Vec<(Engine, Completion)>);

impl Completion {
    /// Stands for one that is not known yet.
    pub(crate) const NEVER: Self = Self { key: 0, time: u32::MAX };

    pub(crate) fn new(block_number: u64, agent: Agent, time: u32) -> Self {
        Self { key: agent.key(super::order::block_id(block_number)), time }
    }
}

impl Completions {
    /// The stamp of the accesses that `engine` makes for the instruction `issued`.
    pub(crate) fn issue(&mut self, issued: Stamp, engine: Engine, completion: Completion) -> Stamp {
        self.0.push((engine, completion));
        issued.completed_by(self.0.len() as u32 - 1)
    }

    pub(crate) fn resolve(&mut self, stamp: Stamp, completion: Completion) {
        if let Some(entry) = stamp.completion().and_then(|index| self.0.get_mut(index)) {
            entry.1 = completion;
        }
    }

    /// `None` for a thread's own access, and for `cp.async`.
    pub(crate) fn engine(&self, stamp: Stamp) -> Option<Engine> {
        Some(self.0.get(stamp.completion()?)?.0)
    }

    pub(super) fn get(&self, index: usize) -> Completion {
        self.0.get(index).map_or(Completion::NEVER, |entry| entry.1)
    }
}
