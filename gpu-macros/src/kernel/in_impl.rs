//! Finds a kernel that is written in an `impl` or a trait, where its type cannot be declared.
//!
//! rustc does not tell a macro where it stands, so this reads the source file.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Ident};

pub(super) const MESSAGE: &str = "a kernel is a free function, and cannot be inside an `impl` or a trait; \
    move it out, and launch it from a method";

/// Whether that is so for the kernel `name`.
pub(super) fn holds(name: &Ident) -> bool {
    let span = name.span().unwrap();
    let Some(text) = span.local_file().and_then(|file| std::fs::read_to_string(file).ok()) else { return false };
    // Parsing the file for every kernel would be slow.
    if !looks_nested(&text, span.line()) {
        return false;
    }
    let mut search = Search { name, is_found: false };
    syn::parse_file(&text).iter_mut().for_each(|file| search.visit_file_mut(file));
    search.is_found
}

/// Whether `line`, or the nearest item above it that is indented less, begins an `impl` or a trait.
fn looks_nested(text: &str, line: usize) -> bool {
    let (mut above, indent) =
        (Vec::from_iter(text.lines().take(line)), |line: &str| line.len() - line.trim_start().len());
    let Some(own) = above.pop() else { return false };
    let is_header = |line: &&str| {
        indent(line) < indent(own) && line.trim_start().starts_with(char::is_alphabetic) && line.trim() != "where"
    };
    let lines = above.into_iter().rfind(is_header).into_iter().chain([own]);
    lines
        .flat_map(|line| line.split([' ', '<']).filter(|word| !word.is_empty()).take(3))
        .any(|word| ["impl", "trait"].contains(&word))
}

struct Search<'a> {
    name: &'a Ident,
    is_found: bool,
}

impl Search<'_> {
    fn note(&mut self, name: &Ident, attributes: &[Attribute]) {
        let is_kernel =
            |attribute: &Attribute| attribute.path().segments.last().is_some_and(|last| last.ident == "kernel");
        self.is_found |= name == self.name && attributes.iter().any(is_kernel);
    }
}

impl VisitMut for Search<'_> {
    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.note(&function.sig.ident, &function.attrs);
        visit_mut::visit_impl_item_fn_mut(self, function);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        self.note(&function.sig.ident, &function.attrs);
        visit_mut::visit_trait_item_fn_mut(self, function);
    }
}
