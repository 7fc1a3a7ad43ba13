//! The host side and the kernel side of one parameter.
//!
//! The `Param` trait decides how it is passed. Its syntax only chooses a plainer way to write the launcher's
//! signature, which rustdoc shows and inference needs; a wrong guess there is a type error.

use super::generics::Generics;
use crate::quiet;
use crate::syntax::{Element, argument_of, bare, is_number, is_primitive, slice_element};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{FnArg, Ident, Pat, Signature, Type, spanned::Spanned};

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
    let plain = |ty: &Type| is_primitive(ty) || generics.includes(ty) || matches!(bare(ty), Type::ImplTrait(_));
    let is_known_param = is_primitive(ty) || slice_element(ty).is_some_and(|element| is_number(element.ty));
    // A constant in a type cannot depend on generics.
    let (reference, constant) = if is_known_param || generics.appear_in(ty) {
        (matches!(bare(ty), Type::Reference(_)).into_token_stream(), None)
    } else {
        let (constant, reference_flag) = (format_ident!("__REFERENCE_{index}"), reference_flag(ty));
        (quote!({ #kernel::#constant }), Some(quote!(const #constant: bool = #reference_flag;)))
    };
    let host = |ty: &Type| match slice_element(ty) {
        Some(Element { ty, slot: true }) => quote!(&mut ::warploom::Span<#ty>),
        Some(Element { ty, slot: false }) if plain(ty) => quote!(&::warploom::Span<#ty>),
        None if plain(ty) => quote!(#ty),
        // Behind the trait, rustc could not infer the element, which might as well be a `Slot`.
        None if argument_of(ty, "View2d").is_some_and(|element| generics.includes(element)) => {
            let element = argument_of(ty, "View2d");
            quote!(::warploom::Rows<&::warploom::Span<#element>>)
        }
        _ => quote_spanned!(ty.span()=> ::warploom::__private::Argument<'_, #ty, #reference>),
    };
    // The span puts the call on the parameter's line, where the compiler reports a host pointer.
    let receive = quote_spanned!(place=> <#ty as ::warploom::__private::Param<#reference>>::receive());
    let send = quote_spanned!(ty.span()=> ::warploom::__private::send::<#ty, #reference>);
    let may_be_view = matches!(bare(ty), Type::Path(_)) && !plain(ty);
    Param { public: host(spelled), named: host(ty), name, send, constant, may_be_view, receive }
}

/// An expression for the `REFERENCE` with which `ty` is a `Param`, and which does not compile if it is none.
///
/// As a constant, it is the one place that reports the error: rustc says nothing more about a type that holds a
/// constant in error, whether in the launcher, in the entry or at a launch.
fn reference_flag(ty: &Type) -> TokenStream {
    // A newer rustc points at more than the type, so the whole expression gets the type's span.
    let place = quiet::span(ty.span());
    let reference = quote_spanned!(place=> {
        use ::warploom::__private::NotReference as _;
        ::warploom::__private::Probe::<#ty>::REFERENCE
    });
    quote_spanned!(place=> {
        let _ = <#ty as ::warploom::__private::Param<#reference>>::receive;
        #reference
    })
}

/// `Spanned` would print the whole pattern to learn as much.
fn first_span(pattern: &Pat) -> Span {
    if let Pat::Ident(binding) = pattern { binding.ident.span() } else { pattern.span() }
}
