//! A kernel's parameters, as its launcher and its entry have them.

use crate::generics::{Generics, Role};
use crate::{passing::Passing, quiet, syntax::bare};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{FnArg, Ident, Pat, Signature, Type, ext::IdentExt, spanned::Spanned};

pub(super) struct Param {
    pub(super) name: Ident,
    /// The type that `launch` takes.
    pub(super) public: TokenStream,
    /// The same, with a name for `impl Trait`.
    pub(super) named: TokenStream,
    /// The function that adds it to a launch's arguments.
    pub(super) send: TokenStream,
    /// An item for the kernel's type, which the others name.
    pub(super) constant: Option<TokenStream>,
    pub(super) may_be_view: bool,
    /// The expression that gives it to the kernel.
    pub(super) receive: TokenStream,
}

pub(super) fn all(signature: &Signature, generics: &Generics) -> Vec<Param> {
    let (kernel, mut params) = (quiet::name(&signature.ident), Vec::<Param>::new());
    for (index, input) in signature.inputs.iter().enumerate() {
        let pattern = if let FnArg::Typed(typed) = input { Some(&*typed.pat) } else { None };
        let name = match pattern {
            // Hygiene lets two parameters have one name.
            Some(Pat::Ident(binding)) if params.iter().all(|param| param.name != binding.ident) => {
                quiet::name(&binding.ident)
            }
            _ => format_ident!("argument{index}", span = Span::mixed_site()),
        };
        params.push(one(name, pattern.map_or_else(Span::call_site, first_span), index, &kernel, generics));
    }
    params
}

fn one(name: Ident, place: Span, index: usize, kernel: &Ident, generics: &Generics) -> Param {
    let (spelled, ty) = (&generics.spelled[index], &generics.types[index]);
    let passing =
        Passing::new(ty, Role::Parameter, generics, &quote!(#kernel::), &format_ident!("__REFERENCE_{index}"));
    Param {
        receive: passing.receive(&name.unraw().to_string(), place),
        name,
        public: passing.host_type(spelled),
        named: passing.host_type(ty),
        send: passing.send(),
        may_be_view: matches!(bare(ty), Type::Path(_) | Type::Array(_)) && !passing.is_plain(ty),
        constant: passing.constant,
    }
}

/// `Spanned` would print the whole pattern to learn as much.
fn first_span(pattern: &Pat) -> Span {
    if let Pat::Ident(binding) = pattern { binding.ident.span() } else { pattern.span() }
}
