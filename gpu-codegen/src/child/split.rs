//! Splits the crate's module into one module per instance, with only what that instance reaches.

use crate::instance::Instance;
use crate::ir::{Context, Machine, Module};
use crate::{conventions::ENTRY, link::Libraries, problem::Problem};
use gpu_abi::listing::Identity;
use gpu_model::Arch;
use std::path::Path;

/// One instance's share of the crate.
pub(super) struct Part {
    pub(super) bitcode: Vec<u8>,
    /// Changes only when the instance's own code or lines do.
    pub(super) hash: blake3::Hash,
}

/// The instances, and in the same order their parts and identities.
type Split = (Vec<Instance>, Vec<Part>, Vec<Identity>);

pub(super) fn run(path: &Path, libraries: &Libraries) -> Result<Split, Problem> {
    let context = Context::new();
    let module = context.read(&std::fs::read(path).map_err(Problem::bug)?)?;
    let (mut instances, mut entries, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (instance, entry)) in super::descriptors::find_all(&module)?.into_iter().enumerate() {
        paths.push(super::identity::path(entry));
        let name = format!("{ENTRY}.{index}");
        entry.set_name(&name);
        entries.push(name);
        instances.push(instance);
    }
    // Any machine can drop what is unused.
    let splitter = Splitter { machine: Machine::new(Arch::Sm75, Arch::Sm75.ptx_version())? };
    splitter.machine.adopt(&module);
    let drop_unreachable = || {
        splitter.prune(&module, &entries)?;
        splitter.machine.run(&module, "function(lower-invoke,unreachableblockelim),globaldce")
    };
    drop_unreachable()?;
    let identities = super::identity::of_all(&module, paths);
    super::parameter_types::mark(&module);
    super::assertions::name_types(&module);
    libraries.link_dependencies(&context, &module, drop_unreachable)?;
    splitter.machine.run(&module, "strip-nonlinetable-debuginfo")?;
    // It counts bytes from the top of the file, so any edit above would change the hash.
    module.instructions().into_iter().filter(|call| call.is_asm()).for_each(|call| call.remove_metadata("srcloc"));

    let mut parts = Vec::new();
    splitter.bisect(module, entries, &mut parts)?;
    Ok((instances, parts, identities))
}

struct Splitter {
    machine: Machine,
}

impl Splitter {
    fn prune(&self, module: &Module, entries: &[String]) -> Result<(), Problem> {
        module.export_only(&entries.iter().filter_map(|name| module.function(name)).collect::<Vec<_>>());
        self.machine.run(module, "globaldce")
    }

    /// Copying the whole module for each kernel would take quadratic time.
    fn bisect(&self, module: Module, mut entries: Vec<String>, parts: &mut Vec<Part>) -> Result<(), Problem> {
        if entries.len() <= 1 {
            parts.extend(entries.pop().map(|entry| finish(&module, &entry)));
            return Ok(());
        }
        let later = entries.split_off(entries.len() / 2);
        for (module, entries) in [(module.duplicate()?, entries), (module, later)] {
            self.prune(&module, &entries)?;
            self.bisect(module, entries, parts)?;
        }
        Ok(())
    }
}

fn finish(module: &Module, entry: &str) -> Part {
    if let Some(entry) = module.function(entry) {
        entry.set_name(ENTRY);
    }
    // rustc numbers these across the whole crate.
    let is_numbered = |name: &str| name.starts_with("anon.") || name.starts_with("vtable.");
    module
        .variables()
        .into_iter()
        .filter(|variable| is_numbered(&variable.name()))
        .for_each(|variable| variable.set_name(""));
    Part { bitcode: module.bitcode(), hash: hash(&module.text()) }
}

/// Leaves out what changes with any edit: source files' checksums, and the name of rustc's codegen unit.
fn hash(text: &str) -> blake3::Hash {
    let (mut rest, mut hasher) = (&text[find(text, "\ntarget ").unwrap_or(0)..], blake3::Hasher::new());
    while let Some(start) = find(rest, "= !DIFile(filename: \"") {
        let end = find(&rest[start..], "\n").map_or(rest.len(), |length| start + length);
        let file = &rest[start..end];
        let kept = find(file, "/@/").or_else(|| find(file, ", checksumkind: ")).unwrap_or(file.len());
        hasher.update(&rest.as_bytes()[..start + kept]);
        rest = &rest[end..];
    }
    hasher.update(rest.as_bytes()).finalize()
}

/// `str::find` is generic, and so is as unoptimised as cargo leaves a macro.
fn find(text: &str, wanted: &str) -> Option<usize> {
    // SAFETY: both are valid for their lengths.
    let found = unsafe { libc::memmem(text.as_ptr().cast(), text.len(), wanted.as_ptr().cast(), wanted.len()) };
    (!found.is_null()).then(|| found.addr() - text.as_ptr().addr())
}
