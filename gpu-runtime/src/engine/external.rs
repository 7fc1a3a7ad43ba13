//! Uses of memory that the engine does not queue: synchronous host copies, and other libraries' work.

use std::sync::{MutexGuard, PoisonError};

use super::host_thread::HostThread;
use super::journal::{Effect, Outcome};
use super::{Access, Engine, State, StreamId};
use crate::error::Result;

/// Blocks the graph replays that conflict with a synchronous host copy, since a graph uses memory without borrowing it.
pub(crate) struct HostCopy<'a> {
    engine: &'a Engine,
    access: &'a Access,
}

impl Engine {
    pub(crate) fn start_host_copy<'a>(&'a self, access: &'a Access) -> HostCopy<'a> {
        self.lock().host_copies.push(access.clone());
        HostCopy { engine: self, access }
    }

    /// Releases the lock until a host copy ends.
    pub(super) fn await_host_copy<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.host_copy_ended.wait(state).unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for HostCopy<'_> {
    fn drop(&mut self) {
        remove_one(&mut self.engine.lock().host_copies, self.access);
        self.engine.host_copy_ended.notify_all();
    }
}

/// Memory that cudarc may use on one stream.
#[derive(Clone, PartialEq)]
pub(crate) struct Loan {
    stream: StreamId,
    thread: HostThread,
    access: Access,
}

impl State {
    pub(crate) fn start_loan(&mut self, stream: StreamId, access: Access) -> Result<Loan> {
        self.schedule.prepare(stream, [&access].into_iter())?;
        let loan = Loan { stream, thread: HostThread::current(), access };
        self.loans.push(loan.clone());
        Ok(loan)
    }

    /// Counts cudarc's work as one kernel that took all that the thread has on loan from this stream.
    pub(crate) fn end_loan(&mut self, loan: &Loan) {
        let together = self.loans.iter().filter(|other| (other.stream, other.thread) == (loan.stream, loan.thread));
        let accesses: Vec<Access> = together.map(|other| other.access.clone()).collect();
        remove_one(&mut self.loans, loan);
        self.begin(loan.stream);
        self.commit(loan.stream, Effect::Compute, accesses.iter(), Outcome::default());
    }
}

fn remove_one<T: PartialEq>(items: &mut Vec<T>, item: &T) {
    if let Some(index) = items.iter().position(|other| other == item) {
        items.swap_remove(index);
    }
}
