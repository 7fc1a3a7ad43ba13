//! A device's failed launches: the memory that each has tainted, and the threads that it has been reported to.
//!
//! Operations arrive here once they have finished, each after those that it conflicts with. A failure taints what its
//! launch could write, and taint follows data from there. It is an error, once for each thread, to read tainted memory.
//! Besides, a thread whose own work failed or read tainted memory has a *notice* at that point of the stream, which
//! passes to the streams that wait for it. The thread's next wait for any of those reports it.

mod compact;
mod notices;
mod shared;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use self::notices::{Notice, Notices};
use self::shared::Origin;
pub(super) use self::shared::SharedFailure;
use super::history::{Access, HistoryId, Mode, Point, StreamId};
use super::host_thread::{HostThread, ThreadSet};
use super::journal::Effect;
use super::taint::{Causes, FailureId, Taint};
use crate::error::Error;

/// The maximum number of failures that one error lists.
const MAX_SHOWN: usize = 4;

/// Which of other threads' failures a sync returns, if no call has yet. Every sync returns those whose outputs its
/// thread allocated.
///
/// The thread that launched may never wait again, and whether it has ended cannot be known in time: a scope returns
/// before its threads' destructors run.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// No others. The thread launches kernels of its own, on a device that another opened.
    Worker,
    /// Also those that taint nothing, which no read would find.
    Coordinator,
    /// All. The thread has queued nothing on the streams that it waits for.
    Observer,
}

struct Failure {
    error: Error,
    origin: Origin,
    /// How many failures have been merged into it.
    count: u64,
    /// The threads that allocated its outputs.
    owners: ThreadSet,
    reported_to: ThreadSet,
}

impl Failure {
    /// Whether any call has returned it.
    fn is_reported(&self) -> bool {
        !self.reported_to.is_empty()
    }
}

#[derive(Default)]
struct AllocationState {
    /// The thread that allocated it.
    owner: Option<HostThread>,
    taint: Taint,
}

#[derive(Default)]
pub(super) struct Failures {
    all: BTreeMap<FailureId, Failure>,
    /// How many there have ever been.
    count: u64,
    size_when_compacted: usize,
    notices: Notices,
    /// Indexed by `HistoryId`.
    memory: Vec<AllocationState>,
}

impl Failures {
    /// Registers an untainted allocation that this thread owns.
    pub(super) fn add_allocation(&mut self, history: HistoryId) {
        self.memory.resize_with(self.memory.len().max(history.0 + 1), AllocationState::default);
        self.memory[history.0].owner = Some(HostThread::current());
    }

    pub(super) fn remove_allocation(&mut self, history: HistoryId) {
        self.memory[history.0] = AllocationState::default();
    }

    /// Whether there is none to keep track of.
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn taint(&self, access: &Access) -> &Taint {
        &self.memory[access.history.0].taint
    }

    /// Adds a failure, which the caller must then `apply`.
    #[cold]
    pub(super) fn add(&mut self, error: Error) -> FailureId {
        self.add_from(Origin::new(), error)
    }

    fn add_from(&mut self, origin: Origin, error: Error) -> FailureId {
        self.count += 1;
        let (owners, reported_to) = Default::default();
        self.all.insert(FailureId(self.count), Failure { error, origin, count: 1, owners, reported_to });
        FailureId(self.count)
    }

    /// Propagates notices to a stream that waited, at `at`, for a point of another.
    pub(super) fn apply_wait(&mut self, at: Point, awaited: Point) {
        for notice in self.notices.up_to(awaited).collect::<Vec<_>>() {
            self.notices.add(Notice { stream: Some(at.stream), ..notice }, at.step);
        }
    }

    /// Propagates taint through an operation that `thread` queued, and that has finished, with `failure` if any.
    #[inline]
    pub(super) fn apply<'a>(
        &mut self,
        (thread, at): (HostThread, Point),
        effect: Effect,
        accesses: impl Iterator<Item = &'a Access> + Clone,
        failure: Option<FailureId>,
    ) {
        if failure.is_none() && (self.is_empty() || accesses.clone().all(|access| self.taint(access).is_clean())) {
            return;
        }
        self.propagate((thread, at), effect, accesses, failure);
    }

    #[cold]
    fn propagate<'a>(
        &mut self,
        (thread, at): (HostThread, Point),
        effect: Effect,
        accesses: impl Iterator<Item = &'a Access> + Clone,
        failure: Option<FailureId>,
    ) {
        let causes = match effect {
            Effect::Overwrite => self.overwrite(accesses),
            Effect::Compute => self.compute(accesses, failure),
        };
        for failure in causes.into_iter().filter(|failure| !self.all[failure].reported_to.contains(thread)) {
            self.notices.add(Notice { stream: Some(at.stream), thread: Some(thread), failure }, at.step);
        }
    }

    /// Returns the failures that the new bytes depend on, as does `compute`.
    fn overwrite<'a>(&mut self, mut accesses: impl Iterator<Item = &'a Access> + Clone) -> Causes {
        let Some(to) = accesses.clone().find(|access| access.mode == Mode::Write) else { return Causes::new() };
        let from = accesses.find(|access| access.mode == Mode::Read);
        let mut copied = Vec::new();
        if let Some(from) = from {
            let moved = |byte| byte - from.bytes.start + to.bytes.start;
            let parts = self.taint(from).within(&from.bytes);
            copied.extend(parts.map(|(bytes, causes)| (moved(bytes.start)..moved(bytes.end), causes.clone())));
        }
        let all = self.causes(from.into_iter());
        self.clean(to);
        copied.iter().for_each(|(bytes, causes)| self.memory[to.history.0].taint.set(bytes, causes));
        all
    }

    fn compute<'a>(
        &mut self,
        accesses: impl Iterator<Item = &'a Access> + Clone,
        own_failure: Option<FailureId>,
    ) -> Causes {
        let mut causes = self.causes(accesses.clone());
        causes.extend(own_failure.filter(|own_failure| !causes.contains(own_failure)));
        for access in accesses.filter(|access| access.mode == Mode::Write) {
            let memory = &mut self.memory[access.history.0];
            memory.taint.set(&access.bytes, &causes);
            if let (Some(failure), Some(owner)) =
                (own_failure.and_then(|own_failure| self.all.get_mut(&own_failure)), memory.owner)
            {
                failure.owners.insert(owner);
            }
        }
        causes
    }

    fn causes<'a>(&self, accesses: impl Iterator<Item = &'a Access>) -> Causes {
        let parts = accesses.flat_map(|access| self.taint(access).within(&access.bytes));
        let mut all: Causes = parts.flat_map(|(_, causes)| causes).copied().collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Clears the taint of bytes that have been overwritten.
    pub(super) fn clean(&mut self, access: &Access) {
        self.memory[access.history.0].taint.set(&access.bytes, &[]);
    }

    /// The causes of each tainted range of each allocation.
    fn segments(&self) -> impl Iterator<Item = &Causes> {
        self.memory.iter().flat_map(|memory| memory.taint.within(&(0..usize::MAX))).map(|(_, causes)| causes)
    }

    /// The error of this thread's read, which comes after `uses`.
    pub(super) fn report_read(&mut self, access: &Access, uses: &[Point]) -> Option<Error> {
        let (causes, newest) = (self.causes([access].into_iter()), self.taint(access).newest());
        // For the failures that have reached the allocation, its taint alone decides.
        self.report(causes).or_else(|| self.report(self.own_unreported(uses).filter(|&it| Some(it) > newest).collect()))
    }

    /// The error of this thread's write, which waited for `uses`.
    pub(super) fn report_write(&mut self, uses: &[Point]) -> Option<Error> {
        self.report(self.own_unreported(uses).collect())
    }

    fn own_unreported(&self, points: &[Point]) -> impl Iterator<Item = FailureId> {
        let notices = points.iter().flat_map(|&point| self.notices.up_to(point));
        let own = notices.filter(|notice| notice.thread == Some(HostThread::current()));
        own.map(|notice| notice.failure).filter(|failure| !self.all[failure].is_reported())
    }

    /// The error of this thread's sync of some streams, each up to one of `ends`.
    pub(super) fn report_sync(&mut self, ends: &[Point], role: Role) -> Option<Error> {
        self.report(self.due_at_sync(ends.iter().flat_map(|&end| self.notices.up_to(end)), role))
    }

    pub(super) fn report_device_sync(&mut self, role: Role) -> Option<Error> {
        self.report(self.due_at_sync(self.notices.iter().map(|(notice, _)| notice), role))
    }

    fn due_at_sync(&self, notices: impl Iterator<Item = Notice>, role: Role) -> Causes {
        let thread = HostThread::current();
        let tainting = LazyCell::new(|| self.segments().flatten().copied().collect::<BTreeSet<_>>());
        let reports_for_others = |failure| match role {
            Role::Worker => false,
            Role::Coordinator => !tainting.contains(&failure),
            Role::Observer => true,
        };
        let is_due = |notice: &Notice| {
            let failure = &self.all[&notice.failure];
            notice.thread == Some(thread)
                || !failure.is_reported() && (failure.owners.contains(thread) || reports_for_others(notice.failure))
        };
        notices.filter(is_due).map(|notice| notice.failure).collect()
    }

    /// The error of all that no call has returned, whichever thread's work they were.
    pub(super) fn report_any(&mut self) -> Option<Error> {
        self.report(self.all.iter().filter(|(_, failure)| !failure.is_reported()).map(|(&id, _)| id).collect())
    }

    /// Makes one error of those among `failures` that have not been reported to this thread.
    fn report(&mut self, mut failures: Causes) -> Option<Error> {
        let thread = HostThread::current();
        failures.retain(|failure| !self.all[failure].reported_to.contains(thread));
        if failures.is_empty() {
            return None;
        }
        failures.sort_unstable();
        failures.dedup();
        for failure in &failures {
            self.all.entry(*failure).and_modify(|failure| failure.reported_to.insert(thread));
        }
        self.notices.retain(|notice| notice.thread != Some(thread) || failures.binary_search(&notice.failure).is_err());
        join(failures.iter().map(|failure| (&self.all[failure].error, self.all[failure].count)))
    }

    /// The failures that have not been reported to any thread, each with its count.
    pub(super) fn unreported(&self) -> impl Iterator<Item = (&Error, u64)> {
        self.all.values().filter(|failure| !failure.is_reported()).map(|failure| (&failure.error, failure.count))
    }

    pub(super) fn has_notice_on(&self, stream: StreamId) -> bool {
        self.notices.up_to(Point { stream, step: u64::MAX }).next().is_some()
    }
}

/// One error for several, each with its count of merged failures. It has the kind and the fields of the first.
pub(super) fn join<'a>(errors: impl Iterator<Item = (&'a Error, u64)>) -> Option<Error> {
    let (errors, counts): (Vec<&Error>, Vec<u64>) = errors.unzip();
    let shown = &errors[..errors.len().min(MAX_SHOWN)];
    let (&first, rest) = shown.split_first()?;
    let all = rest.iter().fold(first.clone(), |all, next| all.with_line(format_args!("and: {next}")));
    Some(match counts.iter().sum::<u64>() - shown.len() as u64 {
        0 => all,
        more => all.with_line(format_args!("and {more} more failed")),
    })
}
