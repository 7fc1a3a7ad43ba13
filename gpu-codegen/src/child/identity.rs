//! Computes the identity by which a baseline matches each instance. It needs the names that the full debug information
//! has.

use crate::ir::{Module, Node, Value};
use gpu_abi::listing::Identity;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::{fs, path::PathBuf};

const CLOSURE: &str = "{closure#";

/// The instance's path, which is its entry function's without the names that `#[kernel]` adds.
pub(super) fn path(entry: Value) -> String {
    let path = entry.path();
    match path.split_once(">::__instance::__warploom_entry") {
        Some((kernel, generics)) => format!("{}{generics}", kernel.trim_start_matches('<')),
        None => path,
    }
}

/// For the instances with these `paths`, whose code is in `module`.
pub(super) fn of_all(module: &Module, paths: Vec<String>) -> Vec<Identity> {
    let any_closure = paths.iter().any(|path| path.contains(CLOSURE));
    let closures = if any_closure { closure_lines(module) } else { BTreeMap::new() };
    let mut texts = HashMap::new();
    let identify = |instance: String| {
        let mut own = Vec::from_iter(closures.iter().filter_map(|(path, lines)| Some((instance.find(path)?, lines))));
        own.sort();
        let mut source = String::new();
        for (file, line) in own.into_iter().flat_map(|(_, lines)| lines) {
            let text: &Vec<String> = texts.entry(file).or_insert_with(|| {
                let text = fs::read_to_string(file).unwrap_or_default();
                text.lines().map(|line| line.split_whitespace().collect()).collect()
            });
            source.extend(line.checked_sub(1).and_then(|index| text.get(index as usize)).map(String::as_str));
        }
        let closure_source = (!source.is_empty()).then(|| blake3::hash(source.as_bytes()).to_hex()[..16].into());
        Identity { instance, closure_source }
    };
    paths.into_iter().map(identify).collect()
}

/// The lines that have code, for each closure by its path. Most closures are already inlined.
fn closure_lines(module: &Module) -> BTreeMap<String, BTreeSet<(PathBuf, u32)>> {
    let mut scopes: HashMap<Node, Option<(String, PathBuf)>> = HashMap::new();
    let mut closures: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for frame in module.instructions().into_iter().flat_map(Value::frames) {
        let closure = scopes.entry(frame.scope()).or_insert_with(|| {
            let function = frame.subprogram().filter(|function| function.name().starts_with(CLOSURE))?;
            Some((Some(function.linkage_path()).filter(|path| !path.is_empty())?, frame.file()?.file_path()))
        });
        if let Some((path, file)) = closure {
            closures.entry(path.clone()).or_default().insert((file.clone(), frame.line()));
        }
    }
    closures
}
