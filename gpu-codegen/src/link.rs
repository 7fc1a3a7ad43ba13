//! Step 2: finds bodies for the functions that a kernel calls but its crate only declares.
//!
//! The toolchain's rlibs always hold bitcode. A dependency's rlib does only under LTO.

pub(crate) mod libdevice;
mod rlib;

use crate::analysis::Flow;
use crate::analysis::{host_only::is_host_only, panic_functions::is_plain_panic};
use crate::conventions::{PRECOMPILED, TOOLCHAIN};
use crate::ir::{AttributeIndex, Context, Module, Value};
use crate::{kernel::Kernel, marker, problem::Problem};
use rlib::Rlib;
use std::{collections::HashSet, path::PathBuf};

pub(crate) struct Libraries {
    toolchain: Vec<Rlib>,
    dependencies: Vec<Rlib>,
}

impl Libraries {
    pub(crate) fn new(rlibs: &[PathBuf], dependencies_have_bitcode: bool) -> Libraries {
        let (mut toolchain, mut dependencies): (Vec<_>, Vec<_>) =
            rlibs.iter().cloned().map(Rlib::new).partition(Rlib::is_from_toolchain);
        toolchain.retain(|rlib| ["core", "alloc", "std"].contains(&rlib.name()));
        toolchain.sort_by_key(|rlib| rlib.name() != "core");
        // The markers' bodies are for the host.
        dependencies.retain(|rlib| dependencies_have_bitcode && rlib.name() != "gpu_device");
        Libraries { toolchain, dependencies }
    }

    /// Links from dependencies until they define no symbol that is still missing. `prune` drops what is unreachable.
    pub(crate) fn link_dependencies(
        &self,
        context: &Context,
        module: &Module,
        prune: impl Fn() -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        while let Some(bitcode) = self.next_dependency(module)? {
            let library = context.read(bitcode)?;
            for function in library.functions().into_iter().filter(|&function| marker::name(function).is_some()) {
                let calls = function.users().into_iter().filter(|user| user.is_instruction());
                calls.for_each(|call| call.add_text(AttributeIndex::Function, PRECOMPILED, ""));
            }
            let before: Vec<String> = missing(module).map(Value::name).collect();
            module.link(library)?;
            let after: Vec<String> = missing(module).map(Value::name).collect();
            if before == after {
                return Err(Problem::bug("an rlib's index names a symbol that its bitcode lacks"));
            }
        }
        prune()
    }

    fn next_dependency(&self, module: &Module) -> Result<Option<&[u8]>, Problem> {
        if self.dependencies.is_empty() {
            return Ok(None);
        }
        for symbol in missing(module).map(Value::name) {
            // A symbol usually names its crate, which saves waiting for the other rlibs. But a debug build also
            // shares instances of generics, which any crate may hold.
            let (named, others): (Vec<_>, Vec<_>) =
                self.dependencies.iter().partition(|rlib| symbol.contains(rlib.name()));
            for rlib in named.into_iter().chain(&self.toolchain).chain(others) {
                match rlib.bitcode_of(&symbol)? {
                    Some(_) if rlib.is_from_toolchain() => break,
                    Some(bitcode) => return Ok(Some(bitcode)),
                    None => {}
                }
            }
        }
        Ok(None)
    }

    /// Links one of the toolchain's libraries, if the kernel needs any. Returns whether it did.
    pub(crate) fn link_toolchain(&self, kernel: &Kernel) -> Result<bool, Problem> {
        let wanted: Vec<String> =
            missing(&kernel.module).filter(|&global| !is_host_only(global)).map(Value::name).collect();
        for rlib in &self.toolchain {
            for symbol in wanted.iter().filter(|symbol| symbol.contains("core") || symbol.contains(rlib.name())) {
                if let Some(bitcode) = rlib.bitcode_of(symbol)? {
                    let ours: HashSet<Value> = kernel.module.definitions().into_iter().collect();
                    kernel.module.link(kernel.context.read_lazily(bitcode)?)?;
                    kernel.module.export_only(&[kernel.entry()]);
                    kernel.module.definitions().into_iter().filter(|each| !ours.contains(each)).for_each(keep_small);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// What `core` does not inline is large and seldom hot: formatting, parsing and Unicode. Inlined and unrolled like a
/// kernel's own code, formatting one float would cost ptxas a minute.
fn keep_small(function: Value) {
    function.add_text(AttributeIndex::Function, TOOLCHAIN, "");
    for each in Flow::of(function).loops() {
        Value::keep_rolled(&each.backedges());
    }
}

/// The Rust functions and statics that `module` uses but lacks, leaving out those that a pass will replace.
fn missing(module: &Module) -> impl Iterator<Item = Value> {
    module.globals().into_iter().filter(|&global| {
        let is_rust = || global.name().starts_with("_R") || global.name().starts_with("_ZN");
        let is_replaced = || global.is_function() && (marker::name(global).is_some() || is_plain_panic(global));
        global.is_declaration() && global.is_used() && is_rust() && !is_replaced()
    })
}
