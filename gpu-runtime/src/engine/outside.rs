//! Uses of memory that the engine does not queue: the host's own copies, and cudarc's work on loans.

use std::sync::{MutexGuard, PoisonError};

use super::caller::Caller;
use super::journal::{Effect, Outcome};
use super::{Access, Engine, Lane, State};
use crate::error::Result;

/// Holds back the replays that conflict with a copy of the host's, since a graph uses memory without borrowing it.
pub(crate) struct HostCopy<'a> {
    engine: &'a Engine,
    access: &'a Access,
}

impl Engine {
    pub(crate) fn start_host_copy<'a>(&'a self, access: &'a Access) -> HostCopy<'a> {
        self.lock().host_copies.push(access.clone());
        HostCopy { engine: self, access }
    }

    /// Releases the lock until one of the host's copies ends.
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

/// Memory that cudarc may use on a lane's stream.
#[derive(Clone, PartialEq)]
pub(crate) struct Loan {
    lane: Lane,
    caller: Caller,
    access: Access,
}

impl State {
    pub(crate) fn start_loan(&mut self, lane: Lane, access: Access) -> Result<Loan> {
        self.schedule.prepare(lane, [&access].into_iter())?;
        let loan = Loan { lane, caller: Caller::current(), access };
        self.loans.push(loan.clone());
        Ok(loan)
    }

    /// Counts cudarc's work as one kernel that took all that the thread has on loan from this stream.
    pub(crate) fn end_loan(&mut self, loan: &Loan) {
        let together = self.loans.iter().filter(|other| (other.lane, other.caller) == (loan.lane, loan.caller));
        let accesses: Vec<Access> = together.map(|other| other.access.clone()).collect();
        remove_one(&mut self.loans, loan);
        self.begin(loan.lane);
        self.commit(loan.lane, Effect::Compute, accesses.iter(), Outcome::default());
    }
}

fn remove_one<T: PartialEq>(items: &mut Vec<T>, item: &T) {
    if let Some(place) = items.iter().position(|other| other == item) {
        items.swap_remove(place);
    }
}
