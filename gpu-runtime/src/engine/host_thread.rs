//! The host thread that makes a call, which decides where a failure is reported.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use crate::sync::lock;

/// Unlike a `ThreadId`, it is cheap to get, and can say whether its thread has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HostThread(u64);

static RUNNING: Mutex<BTreeSet<HostThread>> = Mutex::new(BTreeSet::new());

thread_local! {
    /// It has no destructor, so that other thread-locals can still drop buffers in theirs.
    static CURRENT: Cell<Option<HostThread>> = const { Cell::new(None) };
    static REGISTRATION: Registration = Registration::new(HostThread::current());
}

impl HostThread {
    #[inline]
    pub(crate) fn current() -> Self {
        CURRENT.get().unwrap_or_else(Self::first_call)
    }

    #[cold]
    fn first_call() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let thread = Self(COUNT.fetch_add(1, Ordering::Relaxed));
        CURRENT.set(Some(thread));
        // This fails only on a thread that is ending.
        let _ = REGISTRATION.try_with(|_| ());
        thread
    }

    /// Only for freeing memory. It lags behind a scope's join of the thread, so no result may depend on it.
    pub(super) fn has_ended(self) -> bool {
        !lock(&RUNNING).contains(&self)
    }
}

/// Keeps a thread in `RUNNING`.
struct Registration(HostThread);

impl Registration {
    fn new(thread: HostThread) -> Self {
        lock(&RUNNING).insert(thread);
        Self(thread)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&RUNNING).remove(&self.0);
    }
}

/// A small set of threads. Those that have ended are forgotten, so that a program with one thread per request does not
/// make it grow.
#[derive(Default)]
pub(super) struct ThreadSet(SmallVec<[HostThread; 2]>);

impl ThreadSet {
    pub(super) fn contains(&self, thread: HostThread) -> bool {
        self.0.contains(&thread)
    }

    /// Those that can still make a call, sorted.
    pub(super) fn running(&self) -> Vec<HostThread> {
        let mut running: Vec<_> = self.0.iter().copied().filter(|thread| !thread.has_ended()).collect();
        running.sort_unstable();
        running
    }

    /// Whether it never had any.
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(super) fn insert(&mut self, thread: HostThread) {
        if self.0.last() != Some(&thread) {
            self.insert_other(thread);
        }
    }

    #[inline(never)]
    fn insert_other(&mut self, thread: HostThread) {
        if !self.contains(thread) {
            self.0.retain(|other| !other.has_ended());
            self.0.push(thread);
        }
    }
}
