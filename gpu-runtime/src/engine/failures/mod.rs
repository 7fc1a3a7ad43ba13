//! A device's failed launches: the memory that each has tainted, and who has been told of it.
//!
//! Operations arrive here once they have finished, each after those that it conflicts with. A failure taints what its
//! launch could write, and taint follows data from there. It is an error, once for each thread, to read tainted memory.
//! Besides, a thread whose own work failed or read tainted memory has a *notice* at that point of the lane, which passes
//! to the lanes that wait for it. The thread's next wait for any of those delivers it.

mod compact;
mod notices;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use self::notices::{Notice, Notices};
use super::caller::{Caller, Callers};
use super::history::{Access, HistoryId, Lane, Mode, Point};
use super::journal::Effect;
use super::taint::{Causes, FailureId, Taint};
use crate::error::Error;

/// The most failures that one error spells out.
const MOST_SHOWN: usize = 4;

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
    /// How many failures it stands for.
    count: u64,
    /// The threads that allocated its outputs.
    owners: Callers,
    told: Callers,
}

impl Failure {
    /// Whether any call has returned it.
    fn is_heard(&self) -> bool {
        !self.told.is_empty()
    }
}

#[derive(Default)]
struct Memory {
    /// The thread that allocated it.
    owner: Option<Caller>,
    taint: Taint,
}

#[derive(Default)]
pub(super) struct Failures {
    all: BTreeMap<FailureId, Failure>,
    /// How many there have ever been.
    count: u64,
    size_when_compacted: usize,
    notices: Notices,
    /// By history.
    memory: Vec<Memory>,
}

impl Failures {
    /// Starts a clean allocation of this thread's.
    pub(super) fn add_memory(&mut self, history: HistoryId) {
        self.memory.resize_with(self.memory.len().max(history.0 + 1), Memory::default);
        self.memory[history.0].owner = Some(Caller::current());
    }

    pub(super) fn remove_memory(&mut self, history: HistoryId) {
        self.memory[history.0] = Memory::default();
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
        self.count += 1;
        let (owners, told) = Default::default();
        self.all.insert(FailureId(self.count), Failure { error, count: 1, owners, told });
        FailureId(self.count)
    }

    /// Takes in that a lane waited, at `at`, for a point of another.
    pub(super) fn apply_wait(&mut self, at: Point, awaited: Point) {
        for notice in self.notices.up_to(awaited).collect::<Vec<_>>() {
            self.notices.add(Notice { lane: Some(at.lane), ..notice }, at.step);
        }
    }

    /// Takes in an operation that `caller` queued, and that has finished, with `failure` if any.
    #[inline]
    pub(super) fn apply<'a>(
        &mut self,
        (caller, at): (Caller, Point),
        effect: Effect,
        accesses: impl Iterator<Item = &'a Access> + Clone,
        failure: Option<FailureId>,
    ) {
        if failure.is_none() && (self.is_empty() || accesses.clone().all(|access| self.taint(access).is_clean())) {
            return;
        }
        self.spread((caller, at), effect, accesses, failure);
    }

    #[cold]
    fn spread<'a>(
        &mut self,
        (caller, at): (Caller, Point),
        effect: Effect,
        accesses: impl Iterator<Item = &'a Access> + Clone,
        failure: Option<FailureId>,
    ) {
        let causes = match effect {
            Effect::Overwrite => self.overwrite(accesses),
            Effect::Compute => self.compute(accesses, failure),
        };
        for failure in causes.into_iter().filter(|failure| !self.all[failure].told.contains(caller)) {
            self.notices.add(Notice { lane: Some(at.lane), caller: Some(caller), failure }, at.step);
        }
    }

    /// Gives the failures that the new bytes depend on, as does `compute`.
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

    fn compute<'a>(&mut self, accesses: impl Iterator<Item = &'a Access> + Clone, own: Option<FailureId>) -> Causes {
        let mut causes = self.causes(accesses.clone());
        causes.extend(own.filter(|own| !causes.contains(own)));
        for access in accesses.filter(|access| access.mode == Mode::Write) {
            let memory = &mut self.memory[access.history.0];
            memory.taint.set(&access.bytes, &causes);
            if let (Some(failure), Some(owner)) = (own.and_then(|own| self.all.get_mut(&own)), memory.owner) {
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

    /// Notes that these bytes have been replaced by good ones.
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
        // For the failures that have reached the allocation, its taint is the whole truth.
        self.tell(causes).or_else(|| self.tell(self.own_unheard(uses).filter(|&it| Some(it) > newest).collect()))
    }

    /// The error of this thread's write, which waited for `uses`.
    pub(super) fn report_write(&mut self, uses: &[Point]) -> Option<Error> {
        self.tell(self.own_unheard(uses).collect())
    }

    fn own_unheard(&self, points: &[Point]) -> impl Iterator<Item = FailureId> {
        let notices = points.iter().flat_map(|&point| self.notices.up_to(point));
        let own = notices.filter(|notice| notice.caller == Some(Caller::current()));
        own.map(|notice| notice.failure).filter(|failure| !self.all[failure].is_heard())
    }

    /// The error of this thread's sync of some lanes, each up to one of `ends`.
    pub(super) fn report_sync(&mut self, ends: &[Point], role: Role) -> Option<Error> {
        self.tell(self.due_at_sync(ends.iter().flat_map(|&end| self.notices.up_to(end)), role))
    }

    pub(super) fn report_device_sync(&mut self, role: Role) -> Option<Error> {
        self.tell(self.due_at_sync(self.notices.iter().map(|(notice, _)| notice), role))
    }

    fn due_at_sync(&self, notices: impl Iterator<Item = Notice>, role: Role) -> Causes {
        let caller = Caller::current();
        let tainting = LazyCell::new(|| self.segments().flatten().copied().collect::<BTreeSet<_>>());
        let stands_in = |failure| match role {
            Role::Worker => false,
            Role::Coordinator => !tainting.contains(&failure),
            Role::Observer => true,
        };
        let is_due = |notice: &Notice| {
            let failure = &self.all[&notice.failure];
            notice.caller == Some(caller)
                || !failure.is_heard() && (failure.owners.contains(caller) || stands_in(notice.failure))
        };
        notices.filter(is_due).map(|notice| notice.failure).collect()
    }

    /// Makes one error of those among `failures` that are news to this thread.
    fn tell(&mut self, mut failures: Causes) -> Option<Error> {
        let caller = Caller::current();
        failures.retain(|failure| !self.all[failure].told.contains(caller));
        if failures.is_empty() {
            return None;
        }
        failures.sort_unstable();
        failures.dedup();
        for failure in &failures {
            self.all.entry(*failure).and_modify(|failure| failure.told.insert(caller));
        }
        self.notices.retain(|notice| notice.caller != Some(caller) || failures.binary_search(&notice.failure).is_err());
        join(failures.iter().map(|failure| (&self.all[failure].error, self.all[failure].count)))
    }

    /// The failures that no thread has been told of, and how many each stands for.
    pub(super) fn unheard(&self) -> impl Iterator<Item = (&Error, u64)> {
        self.all.values().filter(|failure| !failure.is_heard()).map(|failure| (&failure.error, failure.count))
    }

    pub(super) fn has_notice_on(&self, lane: Lane) -> bool {
        self.notices.up_to(Point { lane, step: u64::MAX }).next().is_some()
    }
}

/// One error for several, each of which stands for some number of failures. It has the kind and the fields of the first.
pub(super) fn join<'a>(errors: impl Iterator<Item = (&'a Error, u64)>) -> Option<Error> {
    let (errors, counts): (Vec<&Error>, Vec<u64>) = errors.unzip();
    let shown = &errors[..errors.len().min(MOST_SHOWN)];
    let (&first, rest) = shown.split_first()?;
    let all = rest.iter().fold(first.clone(), |all, next| all.with_line(format_args!("and: {next}")));
    Some(match counts.iter().sum::<u64>() - shown.len() as u64 {
        0 => all,
        more => all.with_line(format_args!("and {more} more failed")),
    })
}
