//! Makes sure that the host pass and the device pass read the same text.
//!
//! Each reads the crate's files for itself, and a macro cannot see what its own rustc read. But if no file that the
//! device pass read has changed between the start of this process and its last read, both saw the same files.

use super::Failure;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, fs};

/// When this process started. Where that is unknown it is when this was first asked, so ask early.
pub(super) static STARTED: LazyLock<SystemTime> = LazyLock::new(|| start_of(Path::new("/proc/self")));

/// The files that the device pass read, apart from libraries.
pub(super) struct SourceFiles {
    files: Vec<PathBuf>,
}

impl SourceFiles {
    pub(super) fn new(mut files: Vec<PathBuf>) -> SourceFiles {
        // Nobody edits what the build generates, and some macros write such a file anew in each pass.
        let macros = super::spawn::macro_library().ok();
        let profile = macros.as_deref().and_then(Path::parent).and_then(super::folder::profile_of);
        let generated = [profile.map(PathBuf::from), env::var_os("OUT_DIR").map(PathBuf::from)];
        let generated = Vec::from_iter(generated.into_iter().flatten().filter(|folder| folder.is_absolute()));
        files.retain(|file| !generated.iter().any(|folder| file.starts_with(folder)));
        SourceFiles { files }
    }

    /// Leaves out the files that a macro writes in each pass. If any has changed, `pass` runs once more to tell: such a
    /// file is then written again, with the same bytes.
    pub(super) fn forget_rewritten(&mut self, pass: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
        let changed = self.files.iter().filter(|file| has_changed(file, *STARTED));
        let changed: Vec<_> = changed.filter_map(|file| Some((file.clone(), fs::read(file).ok()?))).collect();
        if changed.is_empty() {
            return Ok(());
        }
        let since = SystemTime::now();
        pass()?;
        for (file, bytes) in changed {
            if has_changed(&file, since) && fs::read(&file).is_ok_and(|now| now == bytes) {
                self.files.retain(|each| *each != file);
            }
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<(), Failure> {
        self.files.iter().try_for_each(|file| check_unchanged(file, *STARTED))
    }
}

fn has_changed(file: &Path, since: SystemTime) -> bool {
    // Unlike `mtime`, `ctime` also shows an old file that was moved into place.
    let changed_at = |file: fs::Metadata| {
        Some(UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
    };
    let times = [fs::metadata(file), fs::symlink_metadata(file)].map(|file| file.ok().and_then(changed_at));
    // A time in the future comes from a file server's clock, and would fail every build.
    let during_build = since..=SystemTime::now();
    times.iter().flatten().any(|time| during_build.contains(time))
}

pub(super) fn check_unchanged(file: &Path, since: SystemTime) -> Result<(), Failure> {
    if !has_changed(file, since) {
        return Ok(());
    }
    Err(Failure::Setup(format!(
        "{} changed while the crate was being compiled, so its kernels might not match its host code\n\
         = help: build again",
        file.display()
    )))
}

/// When the process at `process` in `/proc` started, or else the present.
///
/// It is rounded up to the kernel's tick of 10 ms, which is less than rustc takes to load. So a file that was written
/// just before, as by a build script, never counts as changed.
pub(super) fn start_of(process: &Path) -> SystemTime {
    let start = || {
        let status = fs::read_to_string(process.join("stat")).ok()?;
        // The start is field 22. Field 2 is a name in brackets, which may hold anything.
        let ticks: u64 = status.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()?;
        let mut uptime = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it writes one `timespec`.
        let failed = unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut uptime) } != 0;
        // Some sandboxes give every process a start of zero.
        if failed || ticks == 0 {
            return None;
        }
        let uptime = Duration::new(uptime.tv_sec.try_into().ok()?, uptime.tv_nsec.try_into().ok()?);
        SystemTime::now().checked_sub(uptime.checked_sub(Duration::from_millis((ticks + 1) * 10))?)
    };
    start().unwrap_or_else(SystemTime::now)
}
