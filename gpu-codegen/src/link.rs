//! Step 2: finds bodies for the functions that a kernel calls but its crate only declares.
//!
//! The toolchain's rlibs always hold bitcode. A dependency's rlib does under `-Cembed-bitcode=yes` or LTO.

mod assembly;
pub(crate) mod libdevice;
pub(crate) mod precompiled;
mod rlib;
mod tables;

use crate::analysis::Flow;
use crate::analysis::{host_only::is_host_only, panic_functions::is_plain_panic};
use crate::conventions::{NEEDS_FEATURE, TOOLCHAIN};
use crate::ir::{AttributeIndex, Context, Module, Value};
use crate::{kernel::Kernel, marker, problem::Problem};
use assembly::Refusal;
use rlib::Rlib;
use std::{collections::HashSet, path::PathBuf};

pub(crate) struct Libraries {
    /// Those that nearly every symbol is in come first.
    toolchain: Vec<Rlib>,
    dependencies: Vec<Rlib>,
    /// Whether rustc's flags say that the dependencies have bitcode. A doctest's do not, even where they have.
    expects_bitcode: bool,
}

/// The module in which a dependency defines a symbol.
struct Definition<'a> {
    symbol: String,
    rlib: &'a Rlib,
    bitcode: &'a [u8],
}

impl Libraries {
    pub(crate) fn new(rlibs: &[PathBuf], expects_bitcode: bool) -> Libraries {
        let (mut toolchain, dependencies): (Vec<_>, Vec<_>) =
            rlibs.iter().cloned().map(Rlib::new).partition(Rlib::is_from_toolchain);
        toolchain.sort_by_key(|rlib| ["core", "alloc", "std"].iter().take_while(|&&name| name != rlib.name()).count());
        Libraries { toolchain, dependencies, expects_bitcode }
    }

    /// Links from dependencies until they define no symbol that is still missing. `prune` drops what is unreachable.
    pub(crate) fn link_dependencies(
        &self,
        context: &Context,
        module: &Module,
        prune: impl Fn() -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let own: HashSet<String> = module.definitions().into_iter().map(Value::name).collect();
        // A symbol that stays missing once its bitcode is linked is a naked function's.
        let mut tried = HashSet::new();
        while let Some(Definition { symbol, rlib, bitcode }) = self.next_dependency(module, &tried)? {
            let library = if rlib.name() == "gpu_device" {
                marker::without_bodies(context.read(bitcode)?)
            } else {
                context.read_lazily(bitcode)?
            };
            module.link_with_debug_info(library)?;
            tried.insert(symbol);
        }
        for variable in missing(module).filter(|global| !global.is_function()) {
            let symbol = variable.name();
            let mut owners = self.dependencies.iter().filter(|rlib| rlib.is_named_in(&symbol));
            if let Some(object) = owners.find_map(|rlib| rlib.member_with(&symbol).transpose()).transpose()? {
                tables::define(module, variable, object);
            }
        }
        if tried.is_empty() && !self.expects_bitcode {
            return Ok(());
        }
        prune()?;
        for function in module.functions().into_iter().filter(|each| each.is_declaration() && !each.is_intrinsic()) {
            if !is_rust(function) && !function.calls().is_empty() || tried.contains(&function.name()) {
                self.translate_assembly(module, function)?;
            }
        }
        precompiled::note(
            module,
            &Vec::from_iter(module.definitions().into_iter().filter(|each| !own.contains(&each.name()))),
        );
        Ok(())
    }

    /// Defines `function`, if a dependency has it in machine code that can be translated.
    fn translate_assembly(&self, module: &Module, function: Value) -> Result<(), Problem> {
        let name = function.name();
        let object = self.dependencies.iter().find_map(|rlib| rlib.member_with(&name).transpose()).transpose()?;
        if let Some(Err(Refusal::NeedsFeature)) = object.map(|object| assembly::define(module, function, object)) {
            function.add_text(AttributeIndex::Function, NEEDS_FEATURE, "");
        }
        Ok(())
    }

    /// A symbol usually names its crate, which saves waiting for the other rlibs. But an unoptimised build also shares
    /// instances of generics, which any crate may hold.
    fn next_dependency(&self, module: &Module, tried: &HashSet<String>) -> Result<Option<Definition<'_>>, Problem> {
        let in_any_crate = self.expects_bitcode || !tried.is_empty();
        for symbol in missing(module).map(Value::name).filter(|symbol| !tried.contains(symbol)) {
            let (named, others): (Vec<_>, Vec<_>) =
                self.dependencies.iter().partition(|rlib| rlib.is_named_in(&symbol));
            for rlib in named.into_iter().chain(self.toolchain.iter().chain(others).filter(|_| in_any_crate)) {
                match rlib.bitcode_of(&symbol)? {
                    Some(_) if rlib.is_from_toolchain() => break,
                    Some(bitcode) => return Ok(Some(Definition { symbol, rlib, bitcode })),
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
        let is_replaced = || global.is_function() && (marker::name(global).is_some() || is_plain_panic(global));
        global.is_declaration() && global.is_used() && is_rust(global) && !is_replaced()
    })
}

fn is_rust(global: Value) -> bool {
    global.name().starts_with("_R") || global.name().starts_with("_ZN")
}
