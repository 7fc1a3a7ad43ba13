//! `#[constant]`

use crate::body::declaration;
use crate::errors::{self, Errors};
use crate::quiet;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{ItemStatic, StaticMutability, spanned::Spanned};

pub(crate) fn expand(keys: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(ItemStatic { attrs, vis, mutability, ident, ty, expr, .. }) = syn::parse2(item.clone()) else {
        return errors::with_item("`#[constant]` goes on a `static`", item);
    };
    let mut errors = Errors::default();
    if !keys.is_empty() {
        errors.at(keys, "`#[constant]` takes no keys");
    }
    if let StaticMutability::Mut(keyword) = mutability {
        errors
            .at(keyword, format!("a constant is not `mut`; the host changes it with `{ident}.write(&device, &value)`"));
    }
    // A braced struct lives only among types, so it can share the static's name.
    let tag = quiet::name(&ident);
    let value = quote_spanned!(quiet::span(ty.span())=> ::warploom::Constant::__new());
    let declaration = declaration(&tag, &ident);
    quote! {
        #errors
        #(#attrs)*
        #vis static #ident: ::warploom::Constant<#ty, #tag> = #value;
        #[doc(hidden)]
        #vis struct #tag {}
        #declaration
        impl ::warploom::__private::Initial<#ty> for #tag {
            const VALUE: &'static #ty = &{ #expr };
        }
    }
}
