//! Tells of the failures that no call returned, when their device closes or the process exits.
//!
//! A simulator's report is a finding of the test that caused it, so there it also fails the test.

use std::io::Write as _;
use std::sync::{Arc, Mutex, Once, Weak};

use super::failures::join;
use super::mailbox::Printed;
use super::{Engine, State};
use crate::sync::lock;

/// What a test program exits with when a test has failed.
const TEST_FAILED: i32 = 101;

static SIMULATORS: Mutex<Vec<Weak<Engine>>> = Mutex::new(Vec::new());

/// Rust's test harness runs each test on a thread that has the test's path for its name.
pub(super) fn is_test_thread() -> bool {
    let is_path = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "_:#".contains(letter));
    std::thread::current().name().is_some_and(|name| name != "main" && is_path(name))
}

impl Engine {
    /// For a device that is never dropped, as one in a `static` is not.
    pub(crate) fn report_at_exit(self: &Arc<Self>) {
        static REGISTER: Once = Once::new();
        // SAFETY: the function takes no arguments, and cannot unwind.
        REGISTER.call_once(|| _ = unsafe { libc::atexit(report_open_simulators) });
        let mut simulators = lock(&SIMULATORS);
        simulators.retain(|engine| engine.strong_count() > 0);
        simulators.push(Arc::downgrade(self));
    }
}

extern "C" fn report_open_simulators() {
    let engines = Vec::from_iter(lock(&SIMULATORS).iter().filter_map(Weak::upgrade));
    // A thread that is still inside a call may hold the lock for as long as its kernel runs.
    let failures = engines.iter().filter_map(|engine| engine.state.try_lock().ok()?.report_unread("the program ended"));
    if failures.count() > 0 {
        // SAFETY: it only ends the process, which `exit` may not be asked to do twice.
        unsafe { libc::_exit(TEST_FAILED) }
    }
}

impl State {
    /// Waits for everything, and prints the failures. Returns the same text if they should fail a test.
    pub(super) fn report_unread(&mut self, occasion: &str) -> Option<String> {
        // These can fail only after a fault, which every call since has returned.
        let events = self.record_all().ok()?;
        events.iter().try_for_each(|event| self.backend.sync_event(event.handle)).ok()?;
        self.settle_and_take_text(&events).iter().for_each(Printed::show);
        let text =
            format!("warploom: {occasion} before any call returned this error: {}", join(self.failures.unreported())?);
        // The test harness would capture `eprintln!`, and show nothing if the test passes.
        let _ = writeln!(std::io::stderr(), "{text}");
        (self.is_for_test && self.failures.unreported().any(|(error, _)| error.fault().is_some())).then_some(text)
    }
}
