//! The device pass's incremental cache, which rustc would trust however damaged it was.
//!
//! A build moves it into its scratch folder, uses it only if it matches its checksum, and moves it back with a new one.
//! A build that is killed in between loses it.

use super::folder::{BuildFolder, remove};
use std::path::{Path, PathBuf};
use std::{fs, io};

const CHECKSUM: &str = "checksum";

pub(super) struct Incremental {
    stored_path: PathBuf,
    working_path: PathBuf,
}

impl Incremental {
    pub(super) fn take(folder: &BuildFolder) -> Option<Incremental> {
        let (stored_path, working_path) = (folder.incremental()?, folder.scratch().join("incremental"));
        let is_intact = || -> io::Result<bool> {
            fs::rename(&stored_path, &working_path)?;
            let expected = fs::read(working_path.join(CHECKSUM))?;
            fs::remove_file(working_path.join(CHECKSUM))?;
            Ok(checksum(&working_path)? == expected[..])
        };
        if !is_intact().unwrap_or(false) {
            remove(&working_path);
        }
        Some(Incremental { stored_path, working_path })
    }

    /// For `-Cincremental`.
    pub(super) fn path(&self) -> &Path {
        &self.working_path
    }

    /// If this fails, the next build starts afresh.
    pub(super) fn put_back(self) {
        let _ = checksum(&self.working_path)
            .and_then(|checksum| fs::write(self.working_path.join(CHECKSUM), checksum.as_bytes()))
            .and_then(|()| fs::rename(&self.working_path, &self.stored_path));
    }
}

/// Of the names and contents of everything in `folder`.
fn checksum(folder: &Path) -> io::Result<blake3::Hash> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut hasher = blake3::Hasher::new();
    for entry in entries {
        let path = entry.path();
        let contents = if entry.file_type()?.is_dir() { checksum(&path)? } else { blake3::hash(&fs::read(path)?) };
        hasher.update(entry.file_name().as_encoded_bytes()).update(contents.as_bytes());
    }
    Ok(hasher.finalize())
}
