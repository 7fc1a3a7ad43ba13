//! Reads the compiler's options from rustc's arguments and the environment.

use crate::config::{DEBUG_VARIABLE, DISABLE_VARIABLE, DUMP_VARIABLE, LLVM_ARGS_VARIABLE, Options};
use crate::invocation::Invocation;
use crate::pipeline::{Variant, table};
use gpu_toolkit::Finding;
use std::collections::BTreeSet;
use std::env;

/// The self-check has yet to say whether panics' layouts are known.
pub(super) fn read(invocation: &Invocation) -> Result<Options, Finding> {
    let text = |variable| env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    let mut options = Options {
        optimised: invocation.codegen("opt-level").is_some_and(|level| level != "0"),
        primary_package: env::var_os("CARGO_PRIMARY_PACKAGE").is_some(),
        disabled: disabled(&text(DISABLE_VARIABLE))?,
        dump: env::var_os(DUMP_VARIABLE).filter(|folder| !folder.is_empty()),
        llvm_args: text(LLVM_ARGS_VARIABLE),
        ..Options::default()
    };
    for word in words(&text(DEBUG_VARIABLE)) {
        match word {
            "verify" => options.verify = true,
            "time" => options.time = true,
            "trace" if options.dump.is_some() => options.trace = true,
            "trace" => {
                let what = format!("{DEBUG_VARIABLE} has `trace`, but there is no folder to write the IR to");
                return Err(Finding::new(what, format!("set {DUMP_VARIABLE} to one")));
            }
            _ => {
                let what = format!("{DEBUG_VARIABLE} has the unknown word `{word}`");
                return Err(Finding::new(what, "list any of `verify`, `time` and `trace`, with commas"));
            }
        }
    }
    Ok(options)
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|word| !word.is_empty())
}

fn disabled(list: &str) -> Result<BTreeSet<String>, Finding> {
    let passes = table::passes();
    let optional = passes.iter().filter(|pass| pass.is_optional).map(|pass| pass.name);
    let known = Vec::from_iter(Variant::ALL.map(Variant::name).into_iter().chain(optional));
    let mut disabled = BTreeSet::new();
    for word in words(list) {
        if word != "all" && !known.contains(&word) {
            let is_required = passes.iter().any(|pass| pass.name == word);
            let why = if is_required { "a pass that is not optional by itself" } else { "which is no pass or variant" };
            let fix = format!("name `all`, or any of these, with commas: {}", known.join(", "));
            return Err(Finding::new(format!("{DISABLE_VARIABLE} names `{word}`, {why}"), fix));
        }
        disabled.extend(known.iter().filter(|&&name| word == "all" || word == name).map(|&name| name.to_owned()));
    }
    Ok(disabled)
}
