//! Finds the tokens that one of the compiler's diagnostics should point at.

use gpu_codegen::{Compiled, Key, Place, Problem};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// The tokens of a kernel that errors can point at.
pub(crate) trait Anchors {
    fn key(&self, key: Key) -> TokenStream;
    fn source(&self) -> TokenStream;
}

/// A token at the macro's call.
pub(crate) fn here() -> TokenStream {
    quote!(here)
}

/// The best tokens to point at for `problem`, and its message.
pub(crate) fn locate(problem: &Problem, compiled: &Compiled, anchors: Option<&dyn Anchors>) -> (TokenStream, String) {
    let Some(anchors) = anchors else {
        return (here(), format!("{}\n= note: `{}` is defined at {}", problem.message, compiled.name, compiled.at));
    };
    let tokens = match &problem.place {
        Place::Key(key) => anchors.key(*key),
        Place::Source(places) => {
            let mut leaves = Vec::new();
            flatten(anchors.source(), &mut leaves);
            let find = |place: &gpu_codegen::Position| {
                let on_line = |token: &&TokenTree| {
                    let span = token.span().unwrap();
                    span.line() == place.line as usize && place.file.ends_with(&span.file())
                };
                let from_column = |token: &&TokenTree| token.span().unwrap().column() >= place.column as usize;
                let mut candidates = leaves.iter().filter(on_line);
                candidates.clone().find(from_column).or_else(|| candidates.next()).cloned()
            };
            places.iter().find_map(find).map_or_else(|| anchors.key(Key::Kernel), TokenStream::from)
        }
    };
    (tokens, problem.message.clone())
}

fn flatten(tokens: TokenStream, leaves: &mut Vec<TokenTree>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => flatten(group.stream(), leaves),
            leaf => leaves.push(leaf),
        }
    }
}
