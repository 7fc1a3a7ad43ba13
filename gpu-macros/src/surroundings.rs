//! What stands around an item. rustc does not tell a macro, so this reads the source file, for the few items that need
//! it.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Ident, Item};

/// Whether the kernel `name` is written in an `impl` or a trait.
pub(crate) fn is_in_impl(name: &Ident) -> bool {
    let is_nested = |text: &String| looks_nested(text, name.span().unwrap().line());
    // Parsing the file for every kernel would be slow.
    source_of(name).filter(is_nested).is_some_and(|text| Surroundings::parse(&text).methods.contains(name))
}

fn source_of(name: &Ident) -> Option<String> {
    let file = name.span().unwrap().local_file().filter(|file| file.extension().is_some_and(|end| end == "rs"));
    std::fs::read_to_string(file?).ok()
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

/// The names that a file declares. What its macros would expand to is not among them.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// The kernels in an `impl` or a trait.
    methods: Vec<Ident>,
    /// The functions and structs that are items of a module, and those that are in a block.
    in_modules: Vec<Ident>,
    in_blocks: Vec<Ident>,
    /// The structs that derive `Param`.
    derived: Vec<Ident>,
    macros: Vec<Ident>,
    /// How many blocks are open, during the visit.
    depth: usize,
}

impl Surroundings {
    /// Of the file that has the item `name`.
    pub(crate) fn of(name: &Ident) -> Surroundings {
        source_of(name).map(|text| Surroundings::parse(&text)).unwrap_or_default()
    }

    fn parse(text: &str) -> Surroundings {
        let mut found = Surroundings::default();
        syn::parse_file(text).iter_mut().for_each(|file| found.visit_file_mut(file));
        found
    }

    pub(crate) fn derives_param(&self, name: &Ident) -> bool {
        self.derived.contains(name)
    }

    /// Whether the type `name`, as the function or struct `item` has it, is surely `self::name`, and no macro of the
    /// file's.
    pub(crate) fn is_in_module(&self, name: &Ident, item: &Ident) -> bool {
        let is_from_prelude = ["Box", "Option", "Result", "Vec"].iter().any(|each| name == each);
        self.in_modules.contains(item)
            && !self.in_blocks.contains(item)
            && !is_from_prelude
            && !self.macros.contains(name)
    }

    fn note_method(&mut self, name: &Ident, attributes: &[Attribute]) {
        if attributes
            .iter()
            .any(|attribute| attribute.path().segments.last().is_some_and(|last| last.ident == "kernel"))
        {
            self.methods.push(name.clone());
        }
    }
}

impl VisitMut for Surroundings {
    fn visit_item_mut(&mut self, item: &mut Item) {
        let place = if self.depth == 0 { &mut self.in_modules } else { &mut self.in_blocks };
        match item {
            Item::Fn(function) => place.push(function.sig.ident.clone()),
            Item::Struct(syn::ItemStruct { ident, attrs, .. }) => {
                place.push(ident.clone());
                let text = attrs
                    .iter()
                    .filter(|each| !each.path().is_ident("doc"))
                    .map(|each| each.to_token_stream().to_string());
                if text
                    .collect::<String>()
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .any(|word| word == "Param")
                {
                    self.derived.push(ident.clone());
                }
            }
            Item::Macro(definition) => self.macros.extend(definition.ident.clone()),
            _ => {}
        }
        visit_mut::visit_item_mut(self, item);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.depth += 1;
        visit_mut::visit_block_mut(self, block);
        self.depth -= 1;
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.note_method(&function.sig.ident, &function.attrs);
        visit_mut::visit_impl_item_fn_mut(self, function);
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        self.note_method(&function.sig.ident, &function.attrs);
        visit_mut::visit_trait_item_fn_mut(self, function);
    }
}
