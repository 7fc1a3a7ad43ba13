//! `#[derive(Pod)]`. bytemuck's own derive works only where bytemuck is a direct dependency.

use crate::quiet;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Meta, Token, Type, parse_quote, punctuated::Punctuated, spanned::Spanned};

pub(crate) fn derive_pod(item: TokenStream) -> syn::Result<TokenStream> {
    let mut item: DeriveInput = syn::parse2(item)?;
    // A failed check fails the build, so the traits can stay, and spare the user an error at each use of the type.
    let checks = check(&mut item).unwrap_or_else(Error::into_compile_error);
    let (name, (parameters, arguments, bounds)) = (&item.ident, item.generics.split_for_impl());
    Ok(quote! {
        #checks
        unsafe impl #parameters ::warploom::Zeroable for #name #arguments #bounds {}
        unsafe impl #parameters ::warploom::Pod for #name #arguments #bounds {}
    })
}

/// Returns what rustc must check, or for a generic struct adds it to the bounds.
fn check(item: &mut DeriveInput) -> syn::Result<TokenStream> {
    let name = &item.ident;
    if !item.generics.params.is_empty() {
        item.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Copy + 'static));
    }
    let Data::Struct(data) = &item.data else {
        return Err(Error::new(name.span(), "only a struct can derive `Pod`, since any bits must be a valid value"));
    };
    let mut reprs = Vec::new();
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        reprs.extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    let has = |repr| reprs.iter().any(|meta| meta.path().is_ident(repr));
    if !has("C") && !has("transparent") {
        return Err(Error::new(name.span(), "`Pod` needs `#[repr(C)]` or `#[repr(transparent)]`"));
    }

    let fields: Vec<&Type> = data.fields.iter().map(|field| &field.ty).collect();
    if item.generics.params.is_empty() {
        let message = format!("`{name}` has padding, so it cannot be `Pod`; reorder its fields or fill the gaps");
        let each = fields.iter().map(|ty| quote_spanned!(ty.span()=> ::warploom::__private::assert_pod::<#ty>();));
        return Ok(quote_spanned! {quiet::span(name.span())=>
            const _: () = {
                #(#each)*
                ::core::assert!(::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#fields>())*, #message);
            };
        });
    }
    let spelled = |ty: &Type| ty.to_token_stream().to_string();
    if has("align") || !has("transparent") && !fields.windows(2).all(|pair| spelled(pair[0]) == spelled(pair[1])) {
        let message = "a generic struct can derive `Pod` only if its fields have one type and it has no `align`, \
                       since otherwise it may have padding";
        return Err(Error::new(name.span(), message));
    }
    for ty in fields {
        item.generics.make_where_clause().predicates.push(parse_quote!(#ty: ::warploom::Pod));
    }
    Ok(TokenStream::new())
}

/// `Pod` brings `Zeroable` with it, so the customary `#[derive(Pod, Zeroable)]` has only to check that it did.
pub(crate) fn derive_zeroable(item: TokenStream) -> syn::Result<TokenStream> {
    let DeriveInput { ident, generics, .. } = syn::parse2(item)?;
    let check = quote_spanned!(ident.span()=> const _: () = ::warploom::__private::assert_pod::<#ident>(););
    Ok(if generics.params.is_empty() { check } else { TokenStream::new() })
}
