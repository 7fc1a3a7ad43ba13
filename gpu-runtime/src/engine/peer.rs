//! Copies between devices.
//!
//! The copy is an operation of both engines, joined by events. Taint follows it: the source's engine notes what taints
//! the source when it settles its half, and the destination's taints its half with the same. No thread holds
//! both locks, so the destination settles nothing past the copy until a wait has had the source settle first.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::failures::SharedFailure;
use super::history::Point;
use super::host_thread::HostThread;
use super::journal::{Effect, Outcome, Work};
use super::mailbox::Printed;
use super::report::explain;
use super::schedule::VectorClock;
use super::{Access, Engine, Mode, RecordedEvent, State, StreamId};
use crate::backend::{EventHandle, Transfer};
use crate::error::Result;
use crate::sync::lock;

/// One end of a copy.
#[derive(Clone, Copy)]
pub(crate) struct CopyEnd<'a> {
    pub(crate) engine: &'a Arc<Engine>,
    pub(crate) stream: StreamId,
    pub(crate) access: &'a Access,
    pub(crate) address: u64,
}

/// A copy that the source's engine may not have settled.
#[derive(Clone)]
pub(super) struct Import {
    /// The destination's step before the copy.
    after: Point,
    /// An engine that closes settles everything before it lets go of this.
    source: Weak<Mutex<State>>,
    read: RecordedEvent,
}

/// The source's stream should have no other work, as it waits for the copy.
pub(crate) fn copy_between(to: CopyEnd<'_>, from: CopyEnd<'_>) -> Result<()> {
    let (bytes, taint) = (to.access.bytes.len(), Arc::new(OnceLock::new()));
    let outcome = || Outcome { peer_taint: Some(Arc::clone(&taint)), ..Outcome::default() };
    to.engine.consult_ready_peers()?;
    let _no_replays = from.engine.start_host_copy(from.access);
    let read = from.engine.queue(from.stream, |state| {
        state.begin(from.stream);
        state.schedule.prepare(from.stream, [from.access].into_iter())?;
        state.commit(from.stream, Effect::Compute, [from.access].into_iter(), outcome());
        state.schedule.event_after(state.schedule.last(from.stream))
    })?;
    let receive = |state: &mut State, host_bytes: Option<(u64, &[u8])>, transfers: &[Transfer]| {
        let after = state.schedule.last(to.stream);
        state.imports.push(Import { after, source: Arc::downgrade(&from.engine.state), read: read.clone() });
        state.transfer(to.stream, std::slice::from_ref(to.access), host_bytes, transfers, outcome())
    };

    if !to.engine.backend.connect(&*from.engine.backend) {
        let mut staged = crate::bytes::zeroed_vec::<u8>(bytes)?;
        from.engine.block_on(std::slice::from_ref(&read))?;
        from.engine.backend.read(from.address, &mut staged).map_err(|error| from.engine.explain(error))?;
        return to.engine.queue(to.stream, |state| receive(state, Some((to.address, &staged)), &[]));
    }
    let copied = to.engine.queue(to.stream, |state| {
        state.wait_for_peer(to.stream, read.handle)?;
        receive(state, None, &[Transfer::Copy { to: to.address, from: from.address, bytes }])?;
        state.schedule.event_after(state.schedule.last(to.stream))
    })?;
    from.engine.queue(from.stream, |state| {
        state.wait_for_peer(from.stream, copied.handle)?;
        state.commit(from.stream, Effect::Compute, [from.access].into_iter(), Outcome::default());
        Ok(())
    })
}

impl Engine {
    /// Has the sources of the copies within `clock`, which has been reached, settle their halves.
    pub(super) fn consult_peers(&self, clock: &VectorClock) -> Result<()> {
        consult_within(&self.state, clock)
    }

    /// The same for the oldest copies, as long as that takes no wait. It bounds their number in a program with no
    /// waits.
    pub(super) fn consult_ready_peers(&self) -> Result<()> {
        let is_ready = |import: &Import| {
            import.source.upgrade().is_none_or(|source| lock(&source).backend.is_reached(import.read.handle))
        };
        let oldest = || self.lock().imports.first().cloned();
        std::iter::from_fn(oldest).take_while(is_ready).try_for_each(|import| consult(&self.state, import))
    }
}

fn consult_within(state: &Mutex<State>, clock: &VectorClock) -> Result<()> {
    let due = Vec::from_iter(lock(state).imports.iter().filter(|import| import.is_within(clock)).cloned());
    due.into_iter().try_for_each(|import| consult(state, import))
}

fn consult(state: &Mutex<State>, Import { after, source, read }: Import) -> Result<()> {
    if let Some(source) = source.upgrade() {
        let backend = Arc::clone(&lock(&source).backend);
        backend.sync_event(read.handle).map_err(|error| explain(&source, error))?;
        consult_within(&source, &read.clock)?;
        lock(&source).finish(read.stream, &read.clock);
    }
    lock(state).imports.retain(|import| import.after != after);
    Ok(())
}

impl Drop for Engine {
    /// Settles everything, which passes on the taint of its copies, while other devices can still wait for that.
    fn drop(&mut self) {
        let imports = self.lock().imports.clone();
        // An error means that the source's context is lost, which it reports itself.
        imports.into_iter().for_each(|import| drop(consult(&self.state, import)));
        let Ok(events) = self.lock().record_all() else { return };
        if events.iter().all(|event| self.backend.sync_event(event.handle).is_ok()) {
            self.lock().settle_and_take_text(&events).iter().for_each(Printed::show);
        }
    }
}

impl Import {
    fn is_within(&self, clock: &VectorClock) -> bool {
        clock.step(self.after.stream) > self.after.step
    }
}

impl State {
    fn wait_for_peer(&mut self, stream: StreamId, event: EventHandle) -> Result<()> {
        self.schedule.advance(stream, 1);
        self.backend.wait_event(self.schedule.handle(stream), event)
    }

    /// Whether settling up to `clock` must wait for `consult_peers`.
    #[inline]
    pub(super) fn awaits_peer(&self, clock: &VectorClock) -> bool {
        self.imports.iter().any(|import| import.is_within(clock))
    }

    /// Either half, which is its stream's oldest operation. Returns what to settle in its place, if it brings taint.
    #[cold]
    pub(super) fn settle_peer_copy(
        &mut self,
        by: (HostThread, Point),
        taint: &OnceLock<Vec<SharedFailure>>,
    ) -> Option<Work> {
        let access = self.streams[by.1.stream.0].journal.accesses.front()?;
        if access.mode == Mode::Read {
            let shared = Some(self.failures.share(access)).filter(|shared| !shared.is_empty())?;
            taint.get_or_init(|| shared);
            return None;
        }
        self.failures.receive(by, access, taint.get()?);
        Some(Work::Single(Effect::Compute, 1))
    }
}
