//! Checks that the imports among a crate's top-level modules point one way.
//!
//! A module may import only from layers below its own, which also rules out every cycle. Test code may import anything.

use crate::cargo::root;
use anyhow::{Context, Result, ensure};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeSet, HashMap};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, UseTree};

/// Each crate's layers, lowest first, with `<` between them. Modules of one layer do not import each other.
const CRATES: [(&str, &str); 2] = [
    (
        "gpu-codegen",
        "conventions cpu invocation parallel problem record targets < instance protocol < config < environment
         < ir < marker source x86 < kernel < analysis < link legalise optimise emit
         < assemble < budget < pipeline < child < driver < foreign_host pass",
    ),
    (
        "gpu-runtime",
        // By line: plain data, the back end, the engine, allocations, and the public API.
        "sync < error < bytes properties < grid < texture_format < tensor_layout < kernel
         < backend
         < engine
         < allocation
         < span < rows strided < buffer < capture trial < queue < stream < device < copies < offsets pinned < texture < graph < foreign
         < interop
         < launch simulator tuner",
    ),
];

pub(crate) fn check() -> Result<()> {
    let mut errors = Vec::new();
    for (name, layers) in CRATES {
        let source = root().join(name).join("src");
        let found = violations(layers, &|file| std::fs::read_to_string(source.join(file)).ok());
        errors.extend(found.context(name)?.into_iter().map(|error| format!("{name}/src/{error}")));
    }
    ensure!(errors.is_empty(), "imports do not follow the layers in {}\n{}", file!(), errors.join("\n"));
    Ok(())
}

/// Gives the text of a file, by its path within the crate's `src`.
type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

fn violations(layers: &str, read: Reader) -> Result<BTreeSet<String>> {
    let layer_of = |module: &str| layers.split('<').position(|layer| layer.split_whitespace().any(|it| it == module));
    let mut scan = Scan { read, file: String::new(), module: Vec::new(), found: Found::default() };
    scan.visit_source("lib.rs".into());
    let Found { modules, reexports, imports, unreadable } = scan.found;
    ensure!(unreadable.is_empty(), "{}", unreadable.join("\n"));

    let unlisted = modules.iter().filter(|module| layer_of(module).is_none());
    let mut errors = BTreeSet::from_iter(unlisted.map(|module| format!("lib.rs: `{module}` is in no layer")));
    for Import { file, from, name } in &imports {
        let to = if modules.contains(name) { name } else { reexports.get(name).unwrap_or(name) };
        if to == "*" {
            errors.insert(format!("{file}: a glob import of the crate's root hides what `{from}` uses"));
        } else if let (Some(own), Some(other)) = (layer_of(from), layer_of(to))
            && from != to
            && other >= own
        {
            errors.insert(format!("{file}: `{from}` imports `{to}`, which is not in a lower layer"));
        }
    }
    Ok(errors)
}

#[derive(Default)]
struct Found {
    /// The top-level modules.
    modules: BTreeSet<String>,
    /// The module behind each name that the crate's root imports.
    reexports: HashMap<String, String>,
    imports: Vec<Import>,
    unreadable: Vec<String>,
}

/// A use of `name` in the crate's root, from within the top-level module `from`.
struct Import {
    file: String,
    from: String,
    name: String,
}

/// Walks a crate by its `mod` items.
struct Scan<'a> {
    read: Reader<'a>,
    file: String,
    /// The path of the current module.
    module: Vec<String>,
    found: Found,
}

impl Scan<'_> {
    fn visit_source(&mut self, file: String) {
        let text = (self.read)(&file).context("could not read it");
        match text.and_then(|text| Ok(syn::parse_file(&text)?)) {
            Ok(syntax) => {
                let outer = std::mem::replace(&mut self.file, file);
                self.visit_file(&syntax);
                self.file = outer;
            }
            Err(error) => self.found.unreadable.push(format!("{file}: {error}")),
        }
    }

    /// Records `path` if it goes through the crate's root.
    fn record(&mut self, path: &[String]) {
        let path = if path.first().is_some_and(|first| first == "self") { &path[1..] } else { path };
        let supers = path.iter().take_while(|segment| *segment == "super").count();
        let name = match path {
            [first, name, ..] if first == "crate" => Some(name),
            _ if supers == self.module.len() => path.get(supers),
            _ => None,
        };
        if let (Some(from), Some(name)) = (self.module.first(), name) {
            self.found.imports.push(Import { file: self.file.clone(), from: from.clone(), name: name.clone() });
        }
    }

    fn visit_use(&mut self, tree: &UseTree, prefix: &[String]) {
        let extended = |segment: String| [prefix, &[segment]].concat();
        let (path, alias) = match tree {
            UseTree::Path(path) => return self.visit_use(&path.tree, &extended(path.ident.to_string())),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.visit_use(tree, prefix)),
            UseTree::Name(name) => (extended(name.ident.to_string()), Some(&name.ident)),
            UseTree::Rename(rename) => (extended(rename.ident.to_string()), Some(&rename.rename)),
            UseTree::Glob(_) => (extended("*".into()), None),
        };
        self.record(&path);
        if self.module.is_empty() {
            let module = path.into_iter().find(|segment| segment != "crate" && segment != "self");
            self.found.reexports.extend(alias.map(ToString::to_string).zip(module));
        }
    }

    /// `syn` does not parse a macro's input, so this finds the paths among its tokens.
    fn visit_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => colons += 1,
                token => {
                    if std::mem::take(&mut colons) != 2 {
                        self.record(&std::mem::take(&mut path));
                    }
                    match token {
                        TokenTree::Ident(segment) => path.push(segment.to_string()),
                        TokenTree::Group(group) => self.visit_tokens(group.stream()),
                        _ => {}
                    }
                }
            }
        }
        self.record(&path);
    }
}

impl<'ast> Visit<'ast> for Scan<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        match item {
            Item::Mod(module) if module.attrs.iter().any(is_test) => {}
            Item::Fn(function) if function.attrs.iter().any(is_test) => {}
            Item::Use(import) if import.attrs.iter().any(is_test) => {}
            Item::Use(import) => self.visit_use(&import.tree, &[]),
            Item::Mod(module) => {
                self.module.push(module.ident.to_string());
                self.found.modules.insert(self.module[0].clone());
                match &module.content {
                    Some((_, items)) => items.iter().for_each(|item| self.visit_item(item)),
                    None => {
                        let path = self.module.join("/");
                        let nested = format!("{path}/mod.rs");
                        self.visit_source(if (self.read)(&nested).is_some() { nested } else { format!("{path}.rs") });
                    }
                }
                self.module.pop();
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.record(&Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string())));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.visit_path(&call.path);
        self.visit_tokens(call.tokens.clone());
    }
}

/// Whether this is `#[test]`, `#[cfg(test)]` or `#[cfg(all(test, …))]`.
fn is_test(attribute: &Attribute) -> bool {
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => {
            let condition = list.tokens.to_string().replace(' ', "");
            condition == "test" || condition.starts_with("all(test,")
        }
        meta => meta.path().is_ident("test"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The errors in a crate whose module `middle` has the text `middle`.
    fn errors(layers: &str, middle: &str) -> Vec<String> {
        let read = |file: &str| match file {
            "lib.rs" => Some("mod low; mod middle; mod peer; mod high; pub use high::Public;".into()),
            "middle.rs" => Some(middle.into()),
            "middle/inner.rs" => Some("use super::super::high::Thing;".into()),
            "high.rs" => Some("use crate::middle::Thing;".into()),
            "low/mod.rs" | "peer.rs" => Some(String::new()),
            _ => None,
        };
        Vec::from_iter(violations(layers, &read).unwrap())
    }

    const LAYERS: &str = "low < middle peer < high";

    #[test]
    fn an_import_from_a_higher_layer_fails_however_it_is_written() {
        for text in [
            "use crate::high::Thing;",
            "use crate::{low, high::{self as other}};",
            "use crate::Public;",
            "use super::high::*;",
            "fn f() -> Vec<crate::high::Thing> {}",
            "fn f() { println!(\"{}\", (super::high::f())); }",
            "macro_rules! m { () => { $crate::high::f() } }",
            "#[cfg(not(test))] mod inline { use crate::high; }",
        ] {
            let expected = "middle.rs: `middle` imports `high`, which is not in a lower layer";
            assert_eq!(errors(LAYERS, text), [expected], "{text}");
        }
        assert!(errors(LAYERS, "mod inner;")[0].starts_with("middle/inner.rs: `middle` imports `high`"));
        assert!(errors(LAYERS, "use crate::*;")[0].contains("glob"));
    }

    #[test]
    fn peers_cycles_and_unlisted_modules_fail() {
        assert!(errors(LAYERS, "use crate::peer;")[0].contains("`middle` imports `peer`"));
        assert_eq!(errors("low < middle peer high", "use crate::high;").len(), 2);
        assert_eq!(errors("low < middle < high", ""), ["lib.rs: `peer` is in no layer"]);
    }

    #[test]
    fn lower_layers_comments_and_tests_pass() {
        let text = "use crate::{low::Thing, middle::Own};
            /// See [`crate::high`].
            fn f() { println!(\"crate::high\"); } // crate::high
            mod inline { use super::high; }
            #[cfg(test)] mod tests { use crate::high; }
            #[test] fn test() { crate::high::f() }";
        assert_eq!(errors(LAYERS, text), [""; 0]);
    }

    #[test]
    fn the_checkout_follows_its_layers() {
        check().unwrap();
    }
}
