//! The constant that tells the compiler about one instance of a kernel.

use super::keys::{self, Keys};
use crate::quiet;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, ext::IdentExt, spanned::Spanned};

/// A statement that asks for `entry` to be compiled, as the instance that the type `key` stands for.
pub(super) fn request(name: &Ident, keys: &Keys, origin: u64, key: &TokenStream, entry: &TokenStream) -> TokenStream {
    let (text, span) = (name.unraw().to_string(), name.span().unwrap());
    let (file, line) = (span.file(), span.line() as u32);
    let archs: Vec<_> = keys.archs().unwrap_or_default().iter().map(|name| name.value()).collect();
    let archs = archs.join(",");

    let mut fields = Vec::new();
    let mut set_field = |key: &str, wrap: fn(&Expr) -> TokenStream| {
        let field = Ident::new(key, Span::call_site());
        fields.extend(keys.value(key).map(wrap).map(|value| quote!(#field: #value)));
    };
    set_field("block", shape);
    set_field("cluster", shape);
    ["fma", "fast_math", "variants", "tuned"].into_iter().for_each(|key| set_field(key, |flag| quote!(#flag)));
    keys::LEVELS.into_iter().for_each(|key| set_field(key, warning));
    set_field(
        "min_occupancy",
        |fraction| quote_spanned!(quiet::span(fraction.span())=> (#fraction) as f64, has_min_occupancy: true),
    );
    keys::INTEGERS.into_iter().for_each(|key| set_field(key, integer));
    quote! {
        ::warploom::__private::instance(const {
            &::warploom::__private::Descriptor {
                #(#fields,)*
                ..::warploom::__private::Descriptor::new(
                    ::core::any::TypeId::of::<#key>(), #entry, #text, ::core::module_path!(), #file, #line, #origin, #archs,
                )
            }
        });
    }
}

/// The three axes of a block.
pub(super) fn block(keys: &Keys) -> TokenStream {
    keys.value("block").map_or_else(|| quote!(::warploom::__private::Descriptor::BLOCK), shape)
}

/// Anything but a string has had its error.
fn warning(name: &Expr) -> TokenStream {
    let name = keys::string(name).map(syn::LitStr::value).unwrap_or_default();
    quote!(::warploom::__private::Text::new(#name))
}

fn integer(value: &Expr) -> TokenStream {
    quote_spanned!(quiet::span(value.span())=> ::warploom::__private::integer(#value))
}

fn shape(value: &Expr) -> TokenStream {
    if let Expr::Array(_) = value {
        // One by one, so that the axes may be of different types.
        let axes = keys::list(value).map(integer).chain(std::iter::repeat(quote!(1))).take(3);
        return quote!([#(#axes),*]);
    }
    quote_spanned!(quiet::span(value.span())=> ::warploom::__private::shape(#value))
}
