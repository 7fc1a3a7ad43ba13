//! The host thread that makes a call, which decides who is told of a failure.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use crate::sync::lock;

/// Unlike a `ThreadId`, it is cheap to get, and can say whether its thread has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Caller(u64);

static RUNNING: Mutex<BTreeSet<Caller>> = Mutex::new(BTreeSet::new());

thread_local! {
    /// It has no destructor, so that other thread-locals can still drop buffers in theirs.
    static CURRENT: Cell<Option<Caller>> = const { Cell::new(None) };
    static REGISTRATION: Registration = Registration::new(Caller::current());
}

impl Caller {
    #[inline]
    pub(crate) fn current() -> Self {
        CURRENT.get().unwrap_or_else(Self::first_call)
    }

    #[cold]
    fn first_call() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let caller = Self(COUNT.fetch_add(1, Ordering::Relaxed));
        CURRENT.set(Some(caller));
        // This fails only on a thread that is ending.
        let _ = REGISTRATION.try_with(|_| ());
        caller
    }

    /// For freeing memory only. It turns true some time after a scope has joined the thread, so no result may rest on it.
    pub(super) fn has_ended(self) -> bool {
        !lock(&RUNNING).contains(&self)
    }
}

/// Keeps a thread in `RUNNING`.
struct Registration(Caller);

impl Registration {
    fn new(caller: Caller) -> Self {
        lock(&RUNNING).insert(caller);
        Self(caller)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&RUNNING).remove(&self.0);
    }
}

/// A few threads. Those that have ended are forgotten, so that a thread for each request does not make it grow.
#[derive(Default)]
pub(super) struct Callers(SmallVec<[Caller; 2]>);

impl Callers {
    pub(super) fn contains(&self, caller: Caller) -> bool {
        self.0.contains(&caller)
    }

    /// Those that can still make a call, sorted.
    pub(super) fn running(&self) -> Vec<Caller> {
        let mut running: Vec<_> = self.0.iter().copied().filter(|caller| !caller.has_ended()).collect();
        running.sort_unstable();
        running
    }

    /// Whether it never had any.
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(super) fn insert(&mut self, caller: Caller) {
        if self.0.last() != Some(&caller) {
            self.insert_other(caller);
        }
    }

    #[inline(never)]
    fn insert_other(&mut self, caller: Caller) {
        if !self.contains(caller) {
            self.0.retain(|other| !other.has_ended());
            self.0.push(caller);
        }
    }
}
