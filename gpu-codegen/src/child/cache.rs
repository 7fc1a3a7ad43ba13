//! Keeps each compiled instance under the hash of its IR and its configuration. It holds only what the last build used.

use super::Request;
use super::outcome::InstanceOutcome;
use crate::{config::Config, record};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, sync::Mutex};

pub(super) struct Cache<'a> {
    folder: Option<&'a Path>,
    scratch: &'a Path,
    used: Mutex<HashSet<PathBuf>>,
}

impl<'a> Cache<'a> {
    pub(super) fn open(request: &'a Request) -> Cache<'a> {
        let is_usable = |folder: &&Path| !request.options.is_observed() && fs::create_dir_all(folder).is_ok();
        Cache { folder: request.cache.as_deref().filter(is_usable), scratch: &request.scratch, used: Mutex::default() }
    }

    pub(super) fn get_or_build(
        &self,
        ir: &blake3::Hash,
        config: &Config,
        build: impl FnOnce() -> InstanceOutcome,
    ) -> InstanceOutcome {
        let (Some(folder), Ok(config)) = (self.folder, postcard::to_allocvec(config)) else { return build() };
        let key = blake3::keyed_hash(ir.as_bytes(), &config);
        let name = &key.to_hex()[..32];
        let path = folder.join(name);
        self.used.lock().into_iter().for_each(|mut used| _ = used.insert(path.clone()));
        record::read(&path, &key).unwrap_or_else(|| {
            let (outcome, temporary) = (build(), self.scratch.join(name));
            // One that cannot be written is built again next time.
            if outcome.errors.is_empty() && record::write(&temporary, &key, &outcome) {
                let _ = fs::rename(&temporary, &path);
            }
            outcome
        })
    }

    pub(super) fn evict_unused(self) {
        let Ok(used) = self.used.into_inner() else { return };
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        for path in entries.filter(|path| !used.contains(path)) {
            let _ = fs::remove_file(path);
        }
    }
}
