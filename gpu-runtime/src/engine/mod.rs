//! One device's bookkeeping, behind the public types and above the back ends.
//!
//! All of it sits behind one lock, which fixes the program order of calls from many threads. The host waits for work
//! with the lock released. Nothing that owns an `Allocation` may be dropped while it is held.

mod history;
mod mailbox;
mod memory;
mod modules;
mod recording;
mod report;
mod schedule;
mod work;

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use self::history::{Access, HistoryId, Lane, Mode};
use self::mailbox::Mailbox;
use self::modules::Modules;
pub(crate) use self::recording::Recording;
pub(crate) use self::schedule::Mark;
use self::schedule::Schedule;
use crate::Result;
use crate::backend::{Backend, StreamHandle};

pub(crate) struct Engine {
    pub(crate) backend: Arc<dyn Backend>,
    state: Mutex<State>,
    /// A graph uses memory without borrowing it. This keeps its replays out of the host's copies of that memory.
    pub(crate) replay_gate: Mutex<()>,
}

pub(crate) struct State {
    backend: Arc<dyn Backend>,
    pub(crate) schedule: Schedule,
    modules: Modules,
    /// One for each lane.
    mailboxes: Vec<Mailbox>,
    /// The lanes of dropped streams.
    retired: Vec<Lane>,
    /// Frees memory that several lanes use, so that none of them need wait for the others.
    reclaimer: Option<StreamHandle>,
    /// Bytes of buffers and textures.
    pub(crate) allocated: usize,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // No code of the user's runs under our locks, so only a bug of ours poisons one, and drops must go on regardless.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    pub(crate) fn new(backend: Arc<dyn Backend>) -> Result<Arc<Self>> {
        let mut state = State {
            backend: backend.clone(),
            schedule: Schedule::new(backend.clone()),
            modules: Modules::default(),
            mailboxes: Vec::new(),
            retired: Vec::new(),
            reclaimer: None,
            allocated: 0,
        };
        state.open_lane(backend.create_stream()?)?;
        Ok(Arc::new(Self { backend, state: Mutex::new(state), replay_gate: Mutex::new(()) }))
    }

    /// The back end, if it is a `B`.
    pub(crate) fn backend_as<B: Backend>(&self) -> Option<&B> {
        (&*self.backend as &dyn Any).downcast_ref()
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Does something that does not wait.
    pub(crate) fn with<T>(&self, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let result = action(&mut self.lock());
        result.map_err(|error| self.explain(error))
    }
}

impl State {
    /// Takes over `stream`, even if it fails.
    pub(crate) fn open_lane(&mut self, stream: StreamHandle) -> Result<Lane> {
        if let Some(lane) = self.take_retired_lane() {
            self.schedule.reuse_lane(lane, stream);
            return Ok(lane);
        }
        let mailbox = Mailbox::new(&*self.backend, stream).inspect_err(|_| self.backend.destroy_stream(stream))?;
        self.mailboxes.push(mailbox);
        Ok(self.schedule.add_lane(stream))
    }

    /// A lane whose past cannot matter to its next stream.
    fn take_retired_lane(&mut self) -> Option<Lane> {
        let backend = &*self.backend;
        let is_spent = |&lane: &Lane| !self.mailboxes[lane.0].has_text() && backend.is_idle(self.schedule.stream(lane));
        let place = self.retired.iter().position(is_spent)?;
        // Its work will count as waited for, which must not hide a panic of its own or of a lane that it waited for.
        let is_clean = !self.mailboxes.iter().any(|mailbox| mailbox.has_failure(backend));
        is_clean.then(|| self.retired.remove(place))
    }

    pub(crate) fn retire_lane(&mut self, lane: Lane) {
        self.retired.push(lane);
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.report_at_close();
        for (lane, mailbox) in self.schedule.lanes().zip(&self.mailboxes) {
            mailbox.free(&*self.backend, self.schedule.stream(lane));
        }
        self.reclaimer.into_iter().for_each(|stream| self.backend.destroy_stream(stream));
    }
}
