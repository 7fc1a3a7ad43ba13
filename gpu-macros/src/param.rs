//! `#[derive(Param)]`: passes a struct field by field, and writes the struct of the host's arguments.

use crate::generics::{self, Generics, Role};
use crate::{passing::Passing, quiet, syntax::suggest_type};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, GenericParam, Ident, ext::IdentExt, spanned::Spanned};

pub(crate) fn derive(item: TokenStream) -> syn::Result<TokenStream> {
    let item: DeriveInput = syn::parse2(item)?;
    let Data::Struct(syn::DataStruct { fields, .. }) = &item.data else {
        let message = "only a struct can derive `Param`; a `Copy` value that holds no buffer needs no derive";
        return Err(Error::new(item.ident.span(), message));
    };
    if let Some((field, message)) = fields.iter().find_map(|field| Some((field, suggest_type(&field.ty)?))) {
        return Err(Error::new_spanned(&field.ty, message));
    }
    let generics = Generics::new(
        &item.ident,
        item.generics.clone(),
        fields.iter().map(|field| field.ty.clone()).collect(),
        Role::Field,
    );
    let passing = |(index, ty)| {
        let constant = format_ident!("__WARPLOOM_{}_{index}", item.ident.unraw(), span = Span::call_site());
        Passing::new(ty, Role::Field, &generics, &TokenStream::new(), &constant)
    };
    let passings = Vec::from_iter(generics.types.iter().enumerate().map(passing));
    let bounds = generics.bounds.iter().cloned().chain(passings.iter().filter_map(Passing::bound));
    let name = format_ident!("{}Args", item.ident.unraw(), span = quiet::span(item.ident.span()));
    let derive = Derive { item: &item, fields, generics: &generics, bounds: quote!(#(#bounds,)*), passings, name };
    let (host, kernel) = (derive.host_side(), derive.kernel_side());
    let (constants, visibility) = (derive.passings.iter().map(|passing| &passing.constant), &item.vis);
    let name = quiet::name(&item.ident);
    Ok(quote! {
        #(#constants)*
        #[doc(hidden)]
        #visibility use ::warploom::__private::derived as #name;
        #host
        #kernel
    })
}

struct Derive<'a> {
    item: &'a DeriveInput,
    fields: &'a Fields,
    generics: &'a Generics,
    /// Each is followed by a comma.
    bounds: TokenStream,
    /// One for each field.
    passings: Vec<Passing<'a>>,
    /// Of the struct of arguments.
    name: Ident,
}

impl Derive<'_> {
    /// The struct of arguments, with `lifetime` if it borrows anything.
    fn arguments(&self, lifetime: &TokenStream) -> TokenStream {
        let (name, lifetime) = (&self.name, self.borrows().then_some(lifetime).into_iter());
        let names = self.generics.all().filter_map(generics::name);
        quote!(#name<#(#lifetime,)* #(#names),*>)
    }

    fn borrows(&self) -> bool {
        !self.passings.iter().zip(&self.generics.types).all(|(passing, ty)| passing.is_plain(ty))
    }

    /// The types and constants, without defaults, and each followed by a comma.
    fn parameters(&self) -> TokenStream {
        let declare = |param: &GenericParam| match param {
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty,),
            other => generics::name(other).map(|name| quote!(#name,)).unwrap_or_default(),
        };
        self.generics.all().map(declare).collect()
    }

    fn host_side(&self) -> TokenStream {
        let Derive { item, fields, bounds, passings, name, .. } = self;
        let (a, parameters) = (quote!('a), self.parameters());
        let lifetime = self.borrows().then(|| quote!('a,));
        let types =
            Vec::from_iter(passings.iter().zip(&self.generics.types).map(|(passing, ty)| passing.host_type(ty)));
        let declared = fields.iter().zip(&types).map(|(syn::Field { attrs, vis, ident, .. }, ty)| {
            let (docs, name) =
                (attrs.iter().filter(|attribute| attribute.path().is_ident("doc")), ident.iter().map(quiet::name));
            quote!(#(#docs)* #vis #(#name:)* #ty)
        });
        let body = match fields {
            Fields::Unnamed(_) => quote!((#(#declared),*) where #bounds;),
            Fields::Named(_) => quote!(where #bounds { #(#declared),* }),
            Fields::Unit => quote!(where #bounds;),
        };
        let (visibility, doc) = (&item.vis, format!("What a launch passes for a [`{}`].", item.ident.unraw()));
        let (arguments, passing) = (self.arguments(&a), self.arguments(&quote!('static)));
        let (members, sends, halves) =
            (fields.members(), passings.iter().map(Passing::send), passings.iter().map(Passing::host_half));
        let private = quote!(::warploom::__private);
        // Under `for`, a bound that does not hold only leaves the implementation out.
        let is_copy = quote!(#bounds #(for<'any> #types: ::core::marker::Copy,)*);
        quote! {
            #[doc = #doc]
            #visibility struct #name<#lifetime #parameters> #body

            #[automatically_derived]
            impl<#lifetime #parameters> ::core::marker::Copy for #arguments where #is_copy {}

            #[automatically_derived]
            impl<#lifetime #parameters> ::core::clone::Clone for #arguments where #is_copy {
                fn clone(&self) -> Self { *self }
            }

            #[automatically_derived]
            impl<#parameters> #private::Pass for #passing where #bounds {
                type Argument<'a> = #arguments;

                #[inline]
                fn send<'a: 'launch, 'launch>(__all: &mut #private::Arguments<'launch>, __own: Self::Argument<'a>) {
                    #(#sends(__all, __own.#members);)*
                }

                #[inline]
                fn send_none(__all: &mut #private::Arguments<'_>) {
                    #(<#halves as #private::Pass>::send_none(__all);)*
                }
            }
        }
    }

    fn kernel_side(&self) -> TokenStream {
        let Derive { item, fields, bounds, passings, .. } = self;
        let (name, (parameters, arguments, own_bounds)) = (&item.ident, item.generics.split_for_impl());
        let (passing, members) = (self.arguments(&quote!('static)), fields.members());
        let predicates = own_bounds.iter().flat_map(|clause| &clause.predicates);
        let receive = passings.iter().zip(*fields).enumerate().map(|(index, (passing, field))| {
            let name = field.ident.as_ref().map_or_else(|| index.to_string(), |name| name.unraw().to_string());
            passing.receive(&name, quiet::span(field.ty.span()))
        });
        quote! {
            #[automatically_derived]
            impl #parameters ::warploom::__private::Borrowed for #name #arguments #own_bounds {}

            // `Pass` sends the same fields in the same order.
            #[automatically_derived]
            unsafe impl #parameters ::warploom::__private::Param<true> for #name #arguments
            where #bounds #(#predicates,)* {
                type Passing = #passing;

                #[inline(always)]
                unsafe fn receive() -> Self {
                    unsafe { Self { #(#members: #receive),* } }
                }
            }
        }
    }
}
