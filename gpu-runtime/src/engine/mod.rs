//! One device's bookkeeping, behind the public types and above the back ends.
//!
//! All of it sits behind one lock, which fixes the program order of calls from many threads. Whatever may wait for the
//! device is a method of [`Engine`], and does so with the lock released; no method of [`State`] waits until the device
//! closes. Nothing that owns an `Allocation` may be dropped while the lock is held.

mod captured;
mod events;
mod external;
mod failures;
mod history;
mod host_thread;
mod journal;
mod mailbox;
mod memory;
mod modules;
mod panic_slots;
mod peer;
mod poll;
mod recording;
mod report;
mod schedule;
mod settle;
mod streams;
mod taint;
mod unread;
mod wait;
mod work;

use std::any::Any;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};

pub(crate) use self::external::Loan;
use self::failures::Failures;
pub(crate) use self::history::{Access, HistoryId, Mode, StreamId};
use self::host_thread::{HostThread, ThreadSet};
pub(crate) use self::journal::Effect;
use self::modules::Modules;
use self::panic_slots::{PanicSlot, PanicSlots, Slab};
use self::peer::Import;
pub(crate) use self::peer::{CopyEnd, copy_between};
pub(crate) use self::recording::Recording;
pub(crate) use self::schedule::RecordedEvent;
use self::schedule::Schedule;
use self::streams::StreamState;
pub(crate) use self::wait::HostUse;
use crate::backend::{Backend, StreamHandle};
use crate::error::Result;
use crate::kernel::KernelId;
use crate::sync::lock;

pub(crate) struct Engine {
    pub(crate) backend: Arc<dyn Backend>,
    /// A device that has copied from this one can reach it until all its work is settled, even while it closes.
    state: Arc<Mutex<State>>,
    host_copy_ended: Condvar,
    has_tried_preloading: AtomicBool,
}

pub(crate) struct State {
    backend: Arc<dyn Backend>,
    pub(crate) schedule: Schedule,
    modules: Modules,
    slots: PanicSlots,
    /// The slot of all kernels in other libraries' graphs. There is one once a stream of theirs has been opened.
    captured: Option<PanicSlot>,
    captured_kernels: BTreeSet<KernelId>,
    /// The copies from other devices whose sources may yet prove tainted.
    imports: Vec<Import>,
    failures: Failures,
    /// The thread that opened the device.
    opener: HostThread,
    /// Unless it is the main one.
    opener_name: Option<String>,
    /// The threads that have launched a kernel.
    launchers: ThreadSet,
    /// The user's events, and some that have been dropped.
    user_events: Vec<Weak<RecordedEvent>>,
    streams: Vec<StreamState>,
    /// The streams that have been dropped and not yet closed.
    retired: VecDeque<StreamId>,
    /// The streams whose mailboxes have text to take.
    printing: BTreeSet<StreamId>,
    /// How many entries the journals have had.
    queued: u64,
    /// Scratch space for merging the journals.
    ready: BinaryHeap<Reverse<(u64, StreamId)>>,
    /// Whether any operation could fail otherwise than through its panic slot.
    has_had_other_failures: bool,
    /// The synchronous copies in progress on memory that a graph holds.
    host_copies: Vec<Access>,
    loans: Vec<Loan>,
    /// Frees memory that several streams use, so that none of them need wait for the others.
    reclaimer: Option<StreamHandle>,
    /// Bytes of buffers and textures.
    pub(crate) allocated: usize,
}

impl Engine {
    pub(crate) fn new(backend: Arc<dyn Backend>) -> Result<Arc<Self>> {
        let state = State {
            backend: backend.clone(),
            schedule: Schedule::new(backend.clone()),
            modules: Modules::default(),
            slots: PanicSlots::default(),
            captured: None,
            captured_kernels: BTreeSet::new(),
            imports: Vec::new(),
            failures: Failures::default(),
            opener: HostThread::current(),
            opener_name: std::thread::current().name().filter(|&name| name != "main").map(String::from),
            launchers: ThreadSet::default(),
            user_events: Vec::new(),
            streams: Vec::new(),
            retired: VecDeque::new(),
            printing: BTreeSet::new(),
            queued: 0,
            ready: BinaryHeap::with_capacity(4),
            has_had_other_failures: false,
            host_copies: Vec::new(),
            loans: Vec::new(),
            reclaimer: None,
            allocated: 0,
        };
        let engine = Self {
            backend,
            state: Arc::new(Mutex::new(state)),
            host_copy_ended: Condvar::new(),
            has_tried_preloading: AtomicBool::new(false),
        };
        engine.open_stream(engine.backend.create_stream()?)?;
        engine.add_panic_slots()?;
        Ok(Arc::new(engine))
    }

    /// The back end, if it is a `B`.
    pub(crate) fn backend_as<B: Backend>(&self) -> Option<&B> {
        (&*self.backend as &dyn Any).downcast_ref()
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Runs `action` under the lock. It must not wait for the device.
    pub(crate) fn with<T>(&self, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let result = action(&mut self.lock());
        result.map_err(|error| self.explain(error))
    }

    #[cold]
    fn add_panic_slots(&self) -> Result<()> {
        let slab = self.retry_on_oom(|| Slab::new(&*self.backend))?;
        self.lock().slots.add(slab);
        Ok(())
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if !self.report_unread("a device was dropped") {
            // Kernels may still use the mailboxes, or else the context is lost.
            return;
        }
        for stream in &mut self.streams {
            stream.mailbox.free_print_buffer(&*self.backend);
            self.backend.free(stream.mailbox.address, self.schedule.handle(StreamId::DEFAULT));
        }
        if !self.streams.is_empty() && self.captured_kernels.is_empty() {
            self.slots.free(&*self.backend, self.schedule.handle(StreamId::DEFAULT));
        }
        if let Some(reclaimer) = self.reclaimer {
            self.backend.destroy_stream(reclaimer);
        }
    }
}
