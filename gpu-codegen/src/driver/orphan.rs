//! Ends a build whose cargo has been killed.
//!
//! Killing cargo does not kill its rustc, which would compile kernels for seconds more, and then write over the outputs
//! of the next build.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Ends this process as soon as cargo, which reads its standard error, is gone.
pub(super) fn end_with_cargo() {
    let wait = || {
        // With no events asked for, only the loss of the reader ends the wait.
        let mut stderr = libc::pollfd { fd: libc::STDERR_FILENO, events: 0, revents: 0 };
        // SAFETY: it is given one valid entry.
        while unsafe { libc::poll(&mut stderr, 1, -1) } < 0
            && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted
        {}
        if stderr.revents & libc::POLLERR != 0 {
            // SAFETY: it runs no code of this process, so other threads may be in any state.
            unsafe { libc::_exit(1) }
        }
    };
    // Without the thread, an orphan merely runs on.
    let _ = std::thread::Builder::new().spawn(wait);
}

/// Has `command` killed if this thread ends before it.
pub(super) fn end_with_us(command: &mut Command) {
    // SAFETY: the closure makes one system call, which is allowed between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            Ok(())
        })
    };
}
