//! Error messages for a panic, and for a fault that corrupts the context.

use std::sync::Mutex;

use gpu_abi::mailbox::PanicRecord;

use super::failures::join;
use super::mailbox::Printed;
use super::{Engine, State};
use crate::error::{Error, ErrorKind, KernelPanic};
use crate::kernel::KernelId;
use crate::sync::lock;

const CONTEXT_LOST: &str = "leaves a GPU unusable until the process restarts";

impl Engine {
    /// Adds the cause to the driver's error, if a kernel has corrupted the context.
    #[cold]
    pub(crate) fn explain(&self, error: Error) -> Error {
        explain(&self.state, error)
    }
}

pub(super) fn explain(state: &Mutex<State>, error: Error) -> Error {
    if error.kind() != ErrorKind::Fault {
        return error;
    }
    let (printed, error) = {
        let mut state = lock(state);
        (state.salvage_text(), state.explain_fault(error))
    };
    printed.iter().for_each(Printed::show);
    error
}

impl State {
    #[cold]
    pub(super) fn describe(&self, record: &PanicRecord) -> Error {
        let Some(module) = self.modules.get(KernelId(record.tag as usize)) else {
            return Error::new(ErrorKind::Fault, "a kernel wrote over the record of panics");
        };
        let (at, message) = match module.image.panics.get(record.site as usize - 1) {
            Some(site) => (&site.at, site.render(&record.values)),
            None => (&module.kernel.at, "the panic's record was overwritten".into()),
        };
        let (kernel, file, PanicRecord { block, thread, .. }) = (module.kernel.name.clone(), at.file.clone(), *record);
        let error = Error::from_panic(KernelPanic { kernel, file, line: at.line, block, thread, message });
        if module.image.panic_traps {
            return error.with_line(format_args!("note: this kernel must trap when it panics, which {CONTEXT_LOST}"));
        }
        error
    }

    fn salvage_text(&mut self) -> Vec<Printed> {
        self.streams.iter_mut().filter_map(|stream| stream.mailbox.salvage_text(&*self.backend)).collect()
    }

    fn explain_fault(&self, fault: Error) -> Error {
        let outcomes = || self.streams.iter().map(|stream| stream.journal.entries.iter().map(|entry| &entry.outcome));
        let slots = outcomes().flatten().filter_map(|outcome| outcome.slot.as_ref()).chain(&self.captured);
        let records = slots.filter_map(|slot| slot.panic(&*self.backend));
        let unsettled: Vec<_> = records.map(|record| self.describe(&record)).collect();
        let panics: Vec<_> = self.failures.unreported().chain(unsettled.iter().map(|panic| (panic, 1))).collect();
        if let Some(panic) = join(panics.iter().copied()) {
            if panics[0].0.message().contains(CONTEXT_LOST) {
                return panic;
            }
            return panic.with_line(format_args!("a kernel then faulted, which {CONTEXT_LOST}: {fault}"));
        }
        let mut fault = fault.during("a kernel faulted");
        let running =
            outcomes().filter_map(|stream| self.modules.get(stream.rev().find_map(|outcome| outcome.kernel)?));
        for kernel in running.map(|module| module.kernel) {
            let recurses = kernel.images.iter().any(|image| image.recursion.is_some());
            let hint = if recurses { "; it recurses, and `Device::reserve_stack` gives it more stack" } else { "" };
            fault = fault.with_line(format_args!("note: `{}` ({}) was launched last{hint}", kernel.name, kernel.at));
        }
        fault.with_line(format_args!("note: a fault {CONTEXT_LOST}; WARPLOOM_DEVICE=sim finds its line"))
    }
}
