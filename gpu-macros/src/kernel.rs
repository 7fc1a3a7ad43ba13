//! `#[kernel]`: parse, check, then expand.

mod check;
mod emit;
mod generics;
mod keys;
mod params;

use crate::compiled::{self, Anchors};
use crate::errors::{self, Errors};
use gpu_codegen::Key;
use keys::Keys;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ItemFn;

pub(crate) fn expand(keys: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        return errors::with_item("`#[kernel]` goes on a function", item);
    };
    let mut errors = Errors::default();
    let keys = Keys::parse(keys, &mut errors);
    check::keys(&keys, &function.sig.ident, &mut errors);
    crate::body::rewrite(&mut function.block, &mut errors);
    let launchable = check::signature(&function.sig, &mut errors);
    if !launchable {
        return emit::unlaunchable(&function, &errors);
    }
    let generics = generics::Generics::of(&function.sig);
    let source = Source { keys: &keys, name: function.sig.ident.to_token_stream(), item };
    let share = compiled::share(Some(&source), !generics.is_empty());
    let launcher = emit::launcher(&function, &keys, &generics, share);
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
