//! Keeps each image under the hash of everything that it was made from. It holds only what the last build used.

use super::{Part, Request};
use crate::assemble::Ptxas;
use crate::pipeline::{self, Built};
use crate::problem::Problem;
use gpu_model::{Arch, toolkit};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, sync::Mutex};

pub(super) struct Cache {
    folder: Option<PathBuf>,
    /// Tells one compiler, libdevice and set of LLVM options from another.
    tools: String,
    assemblers: Mutex<BTreeMap<Arch, Option<String>>>,
    used: Mutex<HashSet<PathBuf>>,
}

impl Cache {
    pub(super) fn open(request: &Request) -> Cache {
        let dumping = std::env::var_os(pipeline::DUMP_VARIABLE).is_some();
        let folder = request.cache.clone().filter(|folder| !dumping && fs::create_dir_all(folder).is_ok());
        let libdevice = toolkit::find_libdevice().map(|path| stamp(&path));
        let tools = format!("{} {libdevice:?} {}", stamp(&request.compiler), pipeline::llvm_options());
        Cache { folder, tools, assemblers: Mutex::default(), used: Mutex::default() }
    }

    pub(super) fn get_or_build(
        &self,
        part: &Part,
        arch: Arch,
        build: impl FnOnce() -> Result<Built, Problem>,
    ) -> Result<Built, Problem> {
        let Some(path) = self.path(part, arch) else { return build() };
        if let Some(built) = fs::read(&path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            return Ok(built);
        }
        let built = build()?;
        // Renaming keeps a half-written entry from being read. One that cannot be written is built again next time.
        let unfinished = path.with_extension("new");
        if postcard::to_allocvec(&built).is_ok_and(|bytes| fs::write(&unfinished, bytes).is_ok()) {
            let _ = fs::rename(&unfinished, &path);
        }
        Ok(built)
    }

    fn path(&self, part: &Part, arch: Arch) -> Option<PathBuf> {
        let find = || Ptxas::find(arch).map(|ptxas| ptxas.identity());
        let ptxas = self.assemblers.lock().ok()?.entry(arch).or_insert_with(find).clone();
        let (instance, tools) = (&part.instance, &self.tools);
        let inputs = format!(
            "{} {:?} {:?} {arch} {ptxas:?} {tools}",
            part.hash,
            instance.manifest,
            [instance.fma, instance.wants_variants]
        );
        let path = self.folder.as_ref()?.join(&blake3::hash(inputs.as_bytes()).to_hex()[..32]);
        self.used.lock().ok()?.insert(path.clone());
        Some(path)
    }

    pub(super) fn evict_unused(self) {
        let Ok(used) = self.used.into_inner() else { return };
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        for path in entries.filter(|path| !used.contains(path)) {
            let _ = fs::remove_file(path);
        }
    }
}

fn stamp(path: &Path) -> String {
    format!("{} {:?}", path.display(), fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok())))
}
