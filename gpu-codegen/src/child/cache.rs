//! Keeps an instance's code for each architecture under the hash of its IR and its configuration. It holds only what
//! the last build used.

use super::Request;
use crate::pipeline::{Built, Results};
use crate::{config::Config, record};
use gpu_model::Arch;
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

    /// Has `build` compile the architectures that are missing, if there are any.
    pub(super) fn get_or_build(
        &self,
        ir: &blake3::Hash,
        config: &Config,
        build: impl FnOnce(&[Arch]) -> Results,
    ) -> Results {
        let entry = |arch| {
            let key = config.key(ir, arch)?;
            Some((self.folder?.join(&key.to_hex()[..32]), key))
        };
        let (mut results, mut missing) = (Results::new(), Vec::new());
        for &arch in config.tools.keys() {
            let entry = entry(arch);
            if let (Ok(mut used), Some((path, _))) = (self.used.lock(), &entry) {
                used.insert(path.clone());
            }
            match entry.and_then(|(path, key)| record::read::<Built>(&path, &key)) {
                Some(built) => _ = results.insert(arch, Ok(built)),
                None => missing.push(arch),
            }
        }
        for (arch, result) in if missing.is_empty() { Results::new() } else { build(&missing) } {
            if let (Ok(built), Some((path, key))) = (&result, entry(arch)) {
                // One that cannot be written is built again next time.
                let draft = self.scratch.join(key.to_string());
                if record::write(&draft, &key, built) {
                    let _ = fs::rename(&draft, &path);
                }
            }
            results.insert(arch, result);
        }
        results
    }

    pub(super) fn evict_unused(self) {
        let Ok(used) = self.used.into_inner() else { return };
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        for path in entries.filter(|path| !used.contains(path)) {
            let _ = fs::remove_file(path);
        }
    }
}
