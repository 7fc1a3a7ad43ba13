//! Tells of the failures that no call returned, when their device closes or the process exits.
//!
//! A simulator's report is a finding of the test that caused it, so it also fails a test program, when that exits. A
//! panic would fail the one test, but would abort the program if a thread-local held the device.

use std::io::Write as _;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, Weak};

use super::failures::join;
use super::mailbox::Printed;
use super::{Engine, State};
use crate::sync::lock;

/// What a test program exits with when a test has failed.
const TEST_FAILED: i32 = 101;

static SIMULATORS: Mutex<Vec<Weak<Engine>>> = Mutex::new(Vec::new());
static HAS_UNREAD_REPORT: AtomicBool = AtomicBool::new(false);

/// Cargo ends the name of a test program or a benchmark with a hash, and gives the latter `--bench`.
fn is_test_program() -> bool {
    let is_hash = |text: &str| text.len() == 16 && text.chars().all(|digit| digit.is_ascii_hexdigit());
    let has_hash = || Some(is_hash(std::env::current_exe().ok()?.file_stem()?.to_str()?.rsplit_once('-')?.1));
    has_hash() == Some(true) && std::env::args_os().all(|argument| argument != "--bench")
}

impl Engine {
    /// It may never be dropped, as one in a `static` is not.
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
    for mut state in engines.iter().filter_map(|engine| engine.state.try_lock().ok()) {
        state.report_unread("the program ended");
    }
    if HAS_UNREAD_REPORT.load(Relaxed) && is_test_program() {
        let _ = writeln!(std::io::stderr(), "error: the tests fail, as no call returned the simulator's report above");
        // SAFETY: it only ends the process, which `exit` may not be asked to do twice.
        unsafe { libc::_exit(TEST_FAILED) }
    }
}

impl State {
    /// Waits for everything, and prints the failures. Returns whether it could wait.
    pub(super) fn report_unread(&mut self, occasion: &str) -> bool {
        // These fail only in another library's capture, or after a fault, which every call since has returned.
        let Ok(events) = self.record_all() else { return false };
        if events.iter().try_for_each(|event| self.backend.sync_event(event.handle)).is_err() {
            return false;
        }
        self.settle_and_take_text(&events).iter().for_each(Printed::show);
        if let Some(panic) = self.take_captured_panic() {
            self.failures.add(panic);
        }
        let Some(error) = join(self.failures.unreported()) else { return true };
        // A test's thread has the test's name.
        let opener = self.opener_name.as_ref().map(|name| format!("\n  note: the thread `{name}` opened the device"));
        // The test harness would capture `eprintln!`, and show nothing if the test passes.
        let _ = writeln!(
            std::io::stderr(),
            "warploom: {occasion} before any call returned this error: {error}{}",
            opener.unwrap_or_default()
        );
        HAS_UNREAD_REPORT.fetch_or(self.failures.unreported().any(|(error, _)| error.fault().is_some()), Relaxed);
        true
    }
}
