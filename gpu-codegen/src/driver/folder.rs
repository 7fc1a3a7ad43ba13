//! Where a crate's build keeps its files.
//!
//! Under cargo that is `target/<profile>/warploom/<crate>-<hash>`, which cargo's lock gives to one rustc at a time.
//! Without cargo, as for a doctest, it is a temporary folder and nothing is kept.

use super::{Failure, Invocation};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{fs, io, time::SystemTime};

pub(super) struct Folder {
    path: PathBuf,
    lasting: bool,
}

impl Folder {
    pub(super) fn open(invocation: &Invocation) -> Result<Folder, Failure> {
        match lasting_path(invocation).map(Folder::lasting) {
            Some(Ok(folder)) => Ok(folder),
            // A sandbox may let rustc write only its own outputs.
            Some(Err(_)) | None => Folder::temporary().map_err(|error| cannot_write(&std::env::temp_dir(), &error)),
        }
    }

    fn lasting(path: PathBuf) -> io::Result<Folder> {
        let folder = Folder { path, lasting: true };
        // A build that was killed may have left one.
        let _ = fs::remove_dir_all(folder.scratch());
        fs::create_dir_all(folder.scratch()).map(|()| folder)
    }

    fn temporary() -> io::Result<Folder> {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let path = std::path::absolute(std::env::temp_dir().join(format!("warploom-{}-{time}", std::process::id())))?;
        fs::DirBuilder::new().mode(0o700).create(&path)?;
        let folder = Folder { path, lasting: false };
        fs::create_dir(folder.scratch()).map(|()| folder)
    }

    /// Emptied when the build ends.
    pub(super) fn scratch(&self) -> PathBuf {
        self.path.join("scratch")
    }

    pub(super) fn cache(&self) -> Option<PathBuf> {
        self.lasting.then(|| self.path.join("kernels"))
    }

    pub(super) fn incremental(&self) -> Option<PathBuf> {
        self.lasting.then(|| self.path.join("incremental"))
    }

    pub(super) fn reproducers(&self) -> PathBuf {
        let own = (!self.lasting).then(gpu_model::toolkit::cache_dir).flatten();
        own.map_or_else(|| self.path.with_file_name("reproducers"), |cache| cache.join("reproducers"))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(if self.lasting { self.scratch() } else { self.path.clone() });
    }
}

fn lasting_path(invocation: &Invocation) -> Option<PathBuf> {
    std::env::var_os("CARGO_MANIFEST_DIR")?;
    let (name, hash) = (invocation.values("--crate-name").last()?, invocation.codegen("metadata")?);
    let profile = Path::new(invocation.values("--out-dir").last()?).parent()?;
    let hash = invocation.codegen("extra-filename").map_or(hash, |extra| extra.trim_start_matches('-'));
    std::path::absolute(profile.join("warploom").join(format!("{name}-{hash}"))).ok()
}

pub(super) fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::Setup(format!("could not write to {}: {error}", path.display()))
}
