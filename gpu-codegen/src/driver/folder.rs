//! Where a crate's build keeps its files.
//!
//! Under cargo that is `target/<profile>/warploom/<crate>-<hash>`. Cargo's lock does not make it ours alone, since a
//! rustc can outlive a cargo that was killed. So each process works in a scratch folder of its own, and whatever
//! persists enters and leaves it by a rename. Without cargo, as for a doctest, nothing persists.

use super::{Failure, Invocation};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{fs, io, time::SystemTime};

pub(super) struct BuildFolder {
    scratch: PathBuf,
    persistent: Option<PathBuf>,
}

impl BuildFolder {
    pub(super) fn open(invocation: &Invocation) -> Result<BuildFolder, Failure> {
        match persistent_path(invocation).map(BuildFolder::persistent) {
            Some(Ok(folder)) => Ok(folder),
            // A sandbox may let rustc write only its own outputs.
            Some(Err(_)) | None => {
                BuildFolder::temporary().map_err(|error| cannot_write(&std::env::temp_dir(), &error))
            }
        }
    }

    fn persistent(path: PathBuf) -> io::Result<BuildFolder> {
        let parent = path.join("scratch");
        let entries = fs::read_dir(&parent).into_iter().flatten().flatten();
        entries.filter(|entry| !is_in_use(&entry.file_name().to_string_lossy())).for_each(|dead| remove(&dead.path()));
        let scratch = parent.join(unique_name());
        // A build that is just ending may remove the parent between the two steps.
        fs::create_dir_all(&scratch)
            .or_else(|_| fs::create_dir_all(&scratch))
            .map(|()| BuildFolder { scratch, persistent: Some(path) })
    }

    fn temporary() -> io::Result<BuildFolder> {
        let scratch = std::path::absolute(std::env::temp_dir().join(format!("warploom-{}", unique_name())))?;
        fs::DirBuilder::new().mode(0o700).create(&scratch).map(|()| BuildFolder { scratch, persistent: None })
    }

    /// For another compilation that is a part of this build, and of which nothing persists.
    pub(super) fn within(&self, name: &str) -> Result<BuildFolder, Failure> {
        let scratch = self.scratch.join(name);
        fs::create_dir(&scratch).map_err(|error| cannot_write(&scratch, &error))?;
        Ok(BuildFolder { scratch, persistent: None })
    }

    pub(super) fn is_under_cargo(&self) -> bool {
        self.persistent.is_some()
    }

    /// Removed when the build ends, or by the next build if this one is killed.
    pub(super) fn scratch(&self) -> &Path {
        &self.scratch
    }

    pub(super) fn cache(&self) -> Option<PathBuf> {
        Some(self.persistent.as_ref()?.join("kernels"))
    }

    pub(super) fn incremental(&self) -> Option<PathBuf> {
        Some(self.persistent.as_ref()?.join("incremental"))
    }

    pub(super) fn reproducers(&self) -> PathBuf {
        match &self.persistent {
            Some(path) => path.with_file_name("reproducers"),
            None => gpu_toolkit::nvidia::cache_dir().unwrap_or_else(std::env::temp_dir).join("reproducers"),
        }
    }
}

impl Drop for BuildFolder {
    fn drop(&mut self) {
        remove(&self.scratch);
        if let Some(path) = &self.persistent {
            // It stays if another process has a folder in it.
            let _ = fs::remove_dir(path.join("scratch"));
        }
    }
}

fn persistent_path(invocation: &Invocation) -> Option<PathBuf> {
    std::env::var_os("CARGO_MANIFEST_DIR")?;
    let (name, hash) = (invocation.values("--crate-name").last()?, invocation.codegen("metadata")?);
    let outputs = Path::new(invocation.values("--out-dir").last()?);
    let profile = profile_of(outputs).or(outputs.parent())?;
    let hash = invocation.codegen("extra-filename").map_or(hash, |extra| extra.trim_start_matches('-'));
    std::path::absolute(profile.join("warploom").join(format!("{name}-{hash}"))).ok()
}

/// The folder `target/<profile>`, if `outputs` is where cargo has rustc write: `deps`, or from Rust 1.100
/// `build/<package>/<hash>/out`.
pub(super) fn profile_of(outputs: &Path) -> Option<&Path> {
    if outputs.ends_with("deps") {
        return outputs.parent();
    }
    outputs.ancestors().nth(3).filter(|build| outputs.ends_with("out") && build.ends_with("build"))?.parent()
}

fn unique_name() -> String {
    format!("{}-{}", std::process::id(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos())
}

/// Whether the process that made a [`unique_name`] may still be running.
fn is_in_use(name: &str) -> bool {
    let Some(process) = name.split_once('-').and_then(|(id, _)| id.parse::<libc::pid_t>().ok()) else { return false };
    // SAFETY: signal 0 is never delivered; the call only asks whether the process exists.
    process > 0 && unsafe { libc::kill(process, 0) } == 0
}

/// Removes a file or a folder, if it can.
pub(super) fn remove(path: &Path) {
    let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
}

pub(super) fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::Setup(format!("could not write to {}: {error}", path.display()))
}

#[test]
fn the_profiles_folder_is_found_in_both_of_cargos_layouts() {
    let profile = |outputs| profile_of(Path::new(outputs)).and_then(Path::to_str);
    assert_eq!(profile("/build/target/debug/deps"), Some("/build/target/debug"));
    assert_eq!(profile("/build/target/debug/build/app/0123/out"), Some("/build/target/debug"));
    assert_eq!(profile("/build/target/debug/examples"), None);
}
