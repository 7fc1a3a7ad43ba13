//! Spans for generated code that point at the user's tokens without triggering lints.
//!
//! rustc and clippy do not lint what another crate's macro wrote. An `#[allow]` would not do: it is an error under
//! `#![forbid]`, and would silence the user's own code, which the expansion encloses.

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;

/// The macro's own span, at the place of `span`.
pub(crate) fn span(span: Span) -> Span {
    Span::call_site().located_at(span)
}

/// `name`, as the macro's own. It takes on this crate's edition, in which it may be a keyword.
pub(crate) fn name(name: &Ident) -> Ident {
    let mut quiet = if name == "gen" { Ident::new_raw(&name.unraw().to_string(), name.span()) } else { name.clone() };
    quiet.set_span(span(name.span()));
    quiet
}
