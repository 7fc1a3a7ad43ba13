//! `#[kernel]`: parse, check, then expand.

mod check;
mod descriptor;
mod emit;
mod keys;
mod params;

use crate::errors::{self, Errors};
use crate::{compiled, generics::Generics, spans::Anchors};
use gpu_codegen::Key;
use keys::Keys;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

pub(crate) fn expand(keys: TokenStream, item: TokenStream) -> TokenStream {
    let (mut errors, text) = (Errors::default(), item.to_string());
    let Some(function) = crate::body::parse(&item, &text, &mut errors) else {
        return errors::with_item("`#[kernel]` goes on a function", item);
    };
    let name = &function.sig.ident;
    if crate::surroundings::is_in_impl(name) {
        let message = "a kernel is a free function, and cannot be inside an `impl` or a trait; \
                       move it out, and launch it from a method";
        return errors::with_item(message, function.into_token_stream());
    }
    let origin = compiled::origin(name, &keys.to_string(), &text);
    let keys = Keys::parse(keys, &mut errors);
    check::keys(&keys, name, &mut errors);
    let launchable = check::signature(&function.sig, &mut errors);
    if !launchable {
        return emit::unlaunchable(&function, &errors);
    }
    let generics = Generics::of(&function.sig);
    let source = Source { keys: &keys, name: name.to_token_stream(), item };
    let output = compiled::of_kernel(origin, &source, !generics.is_empty());
    let launcher = emit::launcher(function, &keys, &generics, output);
    quote!(#errors #launcher)
}

struct Source<'a> {
    keys: &'a Keys,
    name: TokenStream,
    item: TokenStream,
}

impl Anchors for Source<'_> {
    fn key(&self, key: Key) -> TokenStream {
        self.keys.tokens(key).unwrap_or_else(|| self.name.clone())
    }

    fn source(&self) -> TokenStream {
        self.item.clone()
    }
}
