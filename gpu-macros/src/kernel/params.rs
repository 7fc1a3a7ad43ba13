//! Both ends of one parameter.
//!
//! The `Param` trait decides how it is passed. Its spelling only chooses a plainer way to write the launcher's
//! signature, which rustdoc shows and inference needs; a wrong guess there is a type error.

use super::generics::Generics;
use crate::{body::bare, quiet};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{FnArg, GenericArgument, Ident, Pat, PathArguments, Signature, Type, spanned::Spanned};

pub(super) struct Param {
    pub(super) name: Ident,
    /// The type that `launch` takes.
    pub(super) public: TokenStream,
    /// The same, with a name for `impl Trait`.
    pub(super) named: TokenStream,
    /// The function that adds it to a launch's arguments.
    pub(super) send: TokenStream,
    /// Lets `launch` assume that the type can be passed, so that only `receive` reports it if not.
    pub(super) assumption: Option<TokenStream>,
    pub(super) may_be_view: bool,
    /// The expression that gives it to the kernel.
    pub(super) receive: TokenStream,
}

pub(super) fn all(signature: &Signature, generics: &Generics) -> Vec<Param> {
    let inputs = signature.inputs.iter().zip(generics.spelled.iter().zip(&generics.types));
    let mut params: Vec<Param> = Vec::new();
    for (input, (spelled, ty)) in inputs {
        let pattern = if let FnArg::Typed(typed) = input { Some(&*typed.pat) } else { None };
        let name = match pattern {
            // Hygiene lets two parameters have one name.
            Some(Pat::Ident(binding)) if params.iter().all(|param| param.name != binding.ident) => {
                quiet::name(&binding.ident)
            }
            _ => format_ident!("argument{}", params.len(), span = Span::mixed_site()),
        };
        params.push(one(name, pattern.map_or_else(Span::call_site, first_span), spelled, ty, generics));
    }
    params
}

fn one(name: Ident, place: Span, spelled: &Type, ty: &Type, generics: &Generics) -> Param {
    let reference = match bare(ty) {
        Type::Reference(_) => quote_spanned!(place=> true),
        _ if is_primitive(ty) || generics.appear_in(ty) => quote!(false),
        _ => quote!({
            use ::warploom::__private::NotReference as _;
            ::warploom::__private::Probe::<#ty>::REFERENCE
        }),
    };
    let plain = |ty: &Type| is_primitive(ty) || generics.includes(ty) || matches!(bare(ty), Type::ImplTrait(_));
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
    // With `for`, rustc takes a bound on a concrete type on trust, until the function is called.
    let assumption = match slice_element(ty) {
        _ if plain(ty) || generics.appear_in(ty) || may_hide_lifetime(ty) => None,
        Some(Element { ty, .. }) if is_primitive(ty) && !is_spelled(ty, "bool char") => None,
        Some(Element { ty, slot }) if slot || is_primitive(ty) => Some(quote!(for<'any> #ty: ::warploom::Pod)),
        _ => Some(quote! {
            for<'any> #ty: ::warploom::__private::Param<#reference, Passing: ::warploom::__private::Pass>
        }),
    };
    let may_be_view = matches!(bare(ty), Type::Path(_)) && !plain(ty);
    Param { public: host(spelled), named: host(ty), name, send, assumption, may_be_view, receive }
}

/// A view or an alias may leave its lifetime out, which a bound cannot. The heap's types have none to leave out.
fn may_hide_lifetime(ty: &Type) -> bool {
    let Type::Path(path) = bare(ty) else { return false };
    path.path
        .segments
        .last()
        .is_none_or(|last| !["Vec", "String", "Box", "Rc", "Arc"].iter().any(|name| last.ident == name))
}

/// `Spanned` would print the whole pattern to learn as much.
fn first_span(pattern: &Pat) -> Span {
    if let Pat::Ident(binding) = pattern { binding.ident.span() } else { pattern.span() }
}

/// The `T` of something spelled `&[T]` or `&[Slot<T>]`.
pub(super) struct Element<'a> {
    pub(super) ty: &'a Type,
    pub(super) slot: bool,
}

pub(super) fn slice_element(ty: &Type) -> Option<Element<'_>> {
    let Type::Reference(reference) = bare(ty) else { return None };
    let Type::Slice(slice) = bare(&reference.elem) else { return None };
    let inside = argument_of(&slice.elem, "Slot");
    Some(Element { ty: inside.unwrap_or(&slice.elem), slot: inside.is_some() })
}

/// The `T` of something spelled `name<T>`.
fn argument_of<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    arguments.args.iter().find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

fn is_primitive(ty: &Type) -> bool {
    is_spelled(ty, "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize")
}

fn is_spelled(ty: &Type, names: &str) -> bool {
    let Type::Path(path) = bare(ty) else { return false };
    path.path.get_ident().map(Ident::to_string).is_some_and(|spelled| names.split(' ').any(|name| name == spelled))
}
