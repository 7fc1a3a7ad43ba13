//! Writes the files that `WARPLOOM_DUMP` asks for.

use crate::{
    analysis::listing,
    config::{Config, DUMP_VARIABLE},
    instance::Instance,
    kernel::Kernel,
};
use std::path::{Path, PathBuf};
use std::{cell::Cell, fs, sync::Once};

#[derive(Default)]
pub(crate) struct Dump {
    /// The path of each file, without its ending.
    stem: Option<PathBuf>,
    traced: Cell<u32>,
}

impl Dump {
    /// `form` is the architecture, and then the variant if there is one.
    pub(super) fn new(config: &Config, form: &str) -> Dump {
        let stem = |folder| Path::new(folder).join(format!("{}.{form}", file_name(&config.instance)));
        Dump { stem: config.options.dump.as_ref().map(stem), traced: Cell::new(0) }
    }

    /// Removes what an earlier build dumped for the instance, which could pass for this build's.
    pub(super) fn clear(config: &Config) {
        let prefix = format!("{}.sm_", file_name(&config.instance));
        let entries = config.options.dump.iter().flat_map(fs::read_dir).flatten().flatten();
        for old in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix)) {
            let _ = fs::remove_file(old.path()).or_else(|_| fs::remove_dir_all(old.path()));
        }
    }

    pub(super) fn ir(&self, name: &str, kernel: &Kernel) {
        self.write(&format!("{name}.ll"), || kernel.module.text());
    }

    pub(super) fn analyses(&self, kernel: &Kernel) {
        let annotated = |function| listing::annotated(kernel, function);
        self.write("analysed.ll", || String::from_iter(kernel.module.definitions().into_iter().map(annotated)));
    }

    /// Adds the IR after `pass` to the trace of `stage`, a folder of numbered files.
    pub(super) fn trace(&self, stage: &str, pass: &str, kernel: &Kernel) {
        let number = self.traced.replace(self.traced.get() + 1);
        let name = pass.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).next().unwrap_or(pass);
        if let Some(stem) = &self.stem {
            let path = stem.with_added_extension(stage).join(format!("{number:03}-{name}.ll"));
            write(path, format!("; After {pass}\n{}", kernel.module.text()));
        }
    }

    pub(super) fn write<T: AsRef<[u8]>>(&self, ending: &str, contents: impl FnOnce() -> T) {
        if let Some(stem) = &self.stem {
            write(stem.with_added_extension(ending), contents());
        }
    }
}

fn file_name(Instance { function, manifest, key, .. }: &Instance) -> String {
    // Two instances can have one name, since it leaves out the modules of their types.
    let suffix = if manifest.name == *function { String::new() } else { format!("-{:06x}", key & 0xff_ffff) };
    let path = format!("{}::{}", manifest.module, manifest.name);
    let words = path.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-") + &suffix
}

/// A dump that cannot be written is no reason to fail the build.
fn write(path: PathBuf, contents: impl AsRef<[u8]>) {
    static WARN: Once = Once::new();
    if let Err(error) = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, contents)) {
        WARN.call_once(|| eprintln!("warning: could not write {} for {DUMP_VARIABLE}: {error}", path.display()));
    }
}
