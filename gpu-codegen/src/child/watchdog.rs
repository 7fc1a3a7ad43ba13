//! Names a kernel that is slow to compile, while the user is still waiting for it.

use gpu_abi::manifest::Manifest;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{thread, time::Duration};

/// Starts a line of the child's standard output that the parent shows at once. The rest is the text, as a JSON string.
pub(crate) const NOTICE: &str = "warploom-notice: ";

const SLOW_AFTER: Duration = Duration::from_secs(30);

pub(super) fn watch<T>(Manifest { name, at, .. }: &Manifest, compile: impl FnOnce() -> T) -> T {
    let (done, waiting) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            if waiting.recv_timeout(SLOW_AFTER) == Err(RecvTimeoutError::Timeout) {
                // Cargo repeats a crate's warnings in later builds, so this must be true then too.
                let text = format!(
                    "kernel `{name}` ({at}) takes over {} seconds to compile\n\
                     = help: unroll its loops less; WARPLOOM_DEBUG=time shows where the time goes",
                    SLOW_AFTER.as_secs()
                );
                println!("{NOTICE}{}", serde_json::Value::from(text));
            }
        });
        let _done = done;
        compile()
    })
}
