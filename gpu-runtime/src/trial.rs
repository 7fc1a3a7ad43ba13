//! Watches the work of one instance that is being tuned, so that it can be undone.

use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::{Arc, Weak};

use crate::allocation::{Allocation, Region, Storage};
use crate::backend::Transfer;
use crate::engine::{Engine, Mode, StreamId};
use crate::error::{Error, Result};

/// The queue that a tuner lends to an instance.
pub(crate) struct Trial<'a> {
    pub(crate) engine: &'a Arc<Engine>,
    pub(crate) stream: StreamId,
    /// Without them it is a rehearsal, which loads the kernels and queues nothing.
    backups: Option<RefCell<Vec<Backup>>>,
    /// What instances have allocated through this queue. Saving that would only add to their times.
    temporaries: RefCell<Vec<Weak<Allocation>>>,
    /// Of the kernels that a rehearsal has seen.
    code: Cell<u64>,
}

/// Some bytes, and a copy from before any trial wrote them.
struct Backup {
    original: Arc<Allocation>,
    bytes: Range<usize>,
    copy: Arc<Allocation>,
}

impl<'a> Trial<'a> {
    pub(crate) fn rehearsal(engine: &'a Arc<Engine>) -> Self {
        Trial { engine, stream: StreamId::DEFAULT, backups: None, temporaries: RefCell::default(), code: Cell::new(0) }
    }

    pub(crate) fn on(engine: &'a Arc<Engine>, stream: StreamId) -> Self {
        Trial { engine, stream, backups: Some(RefCell::default()), temporaries: RefCell::default(), code: Cell::new(0) }
    }

    pub(crate) fn is_rehearsal(&self) -> bool {
        self.backups.is_none()
    }

    pub(crate) fn note_temporary(&self, allocation: &Arc<Allocation>) {
        self.temporaries.borrow_mut().push(Arc::downgrade(allocation));
    }

    pub(crate) fn note_code(&self, code: &[u8]) {
        let mut hasher = DefaultHasher::new();
        hasher.write_u64(self.code.get());
        hasher.write(code);
        self.code.set(hasher.finish());
    }

    pub(crate) fn code(&self) -> u64 {
        self.code.get()
    }

    /// Copies what an operation is about to write, unless it has a copy.
    pub(crate) fn save(&self, regions: &[Region<'_>]) -> Result<()> {
        let Some(mut backups) = self.backups.as_ref().map(RefCell::borrow_mut) else { return Ok(()) };
        for region in regions.iter().filter(|region| region.access.mode == Mode::Write) {
            let (allocation, bytes) = (region.allocation, region.access.bytes.clone());
            let covers = |backup: &Backup| {
                std::ptr::eq(&*backup.original, allocation)
                    && backup.bytes.start <= bytes.start
                    && bytes.end <= backup.bytes.end
            };
            let is_temporary = self.temporaries.borrow().iter().any(|each| std::ptr::eq(each.as_ptr(), allocation));
            if is_temporary || bytes.is_empty() || backups.iter().any(covers) {
                continue;
            }
            if matches!(allocation.storage, Storage::Texture(_)) {
                return Err(Error::invalid("an instance that is tuned cannot write a texture"));
            }
            let copy = Allocation::on_stream(self.engine, self.stream, bytes.len(), None)?;
            self.copy(copy.whole(Mode::Write), allocation.region(bytes.clone(), Mode::Read))?;
            backups.push(Backup { original: allocation.share(), bytes, copy });
        }
        Ok(())
    }

    /// Queues copies that undo all writes so far.
    pub(crate) fn restore(&self) -> Result<()> {
        let Some(mut backups) = self.backups.as_ref().map(RefCell::borrow_mut) else { return Ok(()) };
        // The oldest goes last, since a later one that overlaps it may hold what a trial wrote.
        for Backup { original, bytes, copy } in backups.iter().rev() {
            self.copy(original.region(bytes.clone(), Mode::Write), copy.whole(Mode::Read))?;
        }
        // Memory that an instance allocated some other way would pile up.
        let holders = |original: &_| backups.iter().filter(|backup| Arc::ptr_eq(&backup.original, original)).count();
        let is_alive = |backup: &Backup| Arc::strong_count(&backup.original) > holders(&backup.original);
        let mut alive = Vec::from_iter(backups.iter().map(is_alive)).into_iter();
        backups.retain(|_| alive.next() == Some(true));
        Ok(())
    }

    fn copy(&self, to: Region<'_>, from: Region<'_>) -> Result<()> {
        let copy = Transfer::Copy { to: to.address(), from: from.address(), bytes: to.access.bytes.len() };
        self.engine.transfer(self.stream, &[to.access, from.access], None, &[copy])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, Queue};

    #[test]
    fn the_backups_of_dropped_memory_are_not_kept() -> Result<()> {
        let gpu = Device::simulator()?;
        let trial = Trial::on(gpu.target().engine, StreamId::DEFAULT);
        let allocate = || Allocation::on_stream(trial.engine, trial.stream, 64, None);
        let (argument, scratch) = (allocate()?, allocate()?);
        let halves = [0..32, 32..64].map(|bytes| scratch.region(bytes, Mode::Write));
        trial.save(&halves)?;
        trial.save(&[argument.whole(Mode::Write)])?;
        drop(scratch);
        trial.restore()?;
        let backups = trial.backups.map(RefCell::into_inner).unwrap_or_default();
        assert!(matches!(&backups[..], [only] if Arc::ptr_eq(&only.original, &argument)));
        Ok(())
    }
}
