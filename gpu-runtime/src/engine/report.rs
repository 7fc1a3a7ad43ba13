//! Waiting for work, and telling the host what that work printed and how it failed.

use gpu_model::mailbox::PanicRecord;

use super::mailbox::{CONTEXT_LOST, Failure, Printed, Tag, describe_panic};
use super::{Access, Engine, Lane, Mark, State};
use crate::{Error, ErrorKind, Result};

impl Engine {
    /// Waits until the host may make `access`.
    pub(crate) fn wait_for(&self, access: &Access) -> Result<()> {
        self.wait(&self.with(|state| state.schedule.marks_before(access))?)
    }

    pub(crate) fn sync_lane(&self, lane: Lane) -> Result<()> {
        self.wait(&[self.with(|state| state.schedule.mark_end(lane))?])
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.wait(&self.with(State::mark_all)?)
    }

    /// Waits for the marks. Each failure before them that no call has reported yet is the error.
    pub(crate) fn wait(&self, marks: &[Mark]) -> Result<()> {
        if marks.is_empty() {
            return Ok(());
        }
        marks.iter().try_for_each(|mark| self.backend.sync_event(mark.event)).map_err(|error| self.explain(error))?;
        let mut printed = Vec::new();
        let outcome = self.with(|state| state.collect(marks, &mut printed));
        printed.iter().for_each(Printed::show);
        outcome?.map_or(Ok(()), Err)
    }

    /// Says what lies behind the driver's error, if a kernel has ruined the context.
    #[cold]
    pub(crate) fn explain(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Fault {
            return error;
        }
        let mut printed = Vec::new();
        let error = self.lock().explain_fault(error, &mut printed);
        printed.iter().for_each(Printed::show);
        error
    }
}

impl State {
    fn mark_all(&mut self) -> Result<Vec<Mark>> {
        self.schedule.lanes().map(|lane| self.schedule.mark_end(lane)).collect()
    }

    /// Empties the mailboxes of what comes before marks that have been waited for.
    fn collect(&mut self, marks: &[Mark], printed: &mut Vec<Printed>) -> Result<Option<Error>> {
        marks.iter().for_each(|mark| self.schedule.finish(mark));
        let mut errors = Vec::new();
        for lane in self.schedule.lanes() {
            let (stream, finished) = (self.schedule.stream(lane), self.schedule.finished().step(lane));
            let mailbox = &mut self.mailboxes[lane.0];
            printed.extend(mailbox.take_text(&*self.backend, stream, finished));
            errors.extend(mailbox.take_failure(&*self.backend, stream, finished)?.map(|failure| match failure {
                Failure::Panic(record) => self.describe(&record),
                Failure::Fault(fault) => fault,
            }));
        }
        Ok(join(errors))
    }

    fn describe(&self, record: &PanicRecord) -> Error {
        match self.modules.get(Tag(record.tag).kernel()) {
            Some(module) => describe_panic(record, module.kernel, module.image),
            None => Error::new(ErrorKind::Fault, "a kernel wrote over the record of panics"),
        }
    }

    fn explain_fault(&mut self, fault: Error, printed: &mut Vec<Printed>) -> Error {
        for (lane, mailbox) in self.schedule.lanes().zip(&mut self.mailboxes) {
            printed.extend(mailbox.take_text(&*self.backend, self.schedule.stream(lane), u64::MAX));
        }
        let panics = self.mailboxes.iter().filter_map(|mailbox| mailbox.panic(&*self.backend));
        if let Some(panic) = join(panics.map(|record| self.describe(&record)).collect()) {
            if panic.message().contains(CONTEXT_LOST) {
                return panic;
            }
            return panic.with_line(format_args!("a kernel then faulted, which {CONTEXT_LOST}: {fault}"));
        }
        let mut fault = fault.during("a kernel faulted");
        for kernel in self.mailboxes.iter().filter_map(|mailbox| mailbox.running()) {
            let recurses = kernel.images.iter().any(|image| image.recursion.is_some());
            let hint = if recurses { "; it recurses, and `Device::reserve_stack` gives it more stack" } else { "" };
            fault = fault.with_line(format_args!("note: `{}` ({}) was launched last{hint}", kernel.name, kernel.at));
        }
        fault.with_line(format_args!("note: a fault {CONTEXT_LOST}; WARPLOOM_DEVICE=sim finds its line"))
    }

    /// Waits for everything. No call is left to return an error, so it goes to stderr.
    pub(super) fn report_at_close(&mut self) {
        let mut printed = Vec::new();
        // These can fail only after a fault, which every call since has returned.
        let outcome = self.drain().and_then(|()| self.mark_all()).and_then(|marks| self.collect(&marks, &mut printed));
        printed.iter().for_each(Printed::show);
        if let Ok(Some(error)) = outcome {
            eprintln!("warploom: a device was dropped before any call waited for this error: {error}");
        }
    }

    /// Lets every stream finish, without reporting on it.
    pub(super) fn drain(&self) -> Result<()> {
        let streams = self.schedule.lanes().map(|lane| self.schedule.stream(lane));
        streams.chain(self.reclaimer).try_for_each(|stream| self.backend.sync_stream(stream))
    }
}

/// One error for the failures of several lanes. Panics lead, since a fault may only follow from one.
fn join(mut errors: Vec<Error>) -> Option<Error> {
    errors.sort_by_key(|error| error.kind() != ErrorKind::Panic);
    errors.into_iter().reduce(|all, next| all.with_line(format_args!("and on another stream: {next}")))
}
