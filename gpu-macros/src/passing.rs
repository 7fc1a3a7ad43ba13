//! The host side and the kernel side of one parameter, or of one field of a `Param` struct.
//!
//! The `Param` trait decides how it is passed. Its syntax only chooses a plainer way to write the host's type, which
//! rustdoc shows and inference needs; a wrong guess there is a type error.

use crate::generics::{Generics, Role};
use crate::syntax::{
    BUFFERS, Element, argument_of, arguments, bare, buffer_element, is_number, is_primitive, last_segment,
    slice_element, without_wrappers,
};
use crate::{quiet, surroundings::Surroundings};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{GenericArgument, Ident, PathArguments, Type, spanned::Spanned};

pub(crate) struct Passing<'a> {
    ty: &'a Type,
    role: Role,
    generics: &'a Generics,
    /// The `REFERENCE` with which `ty` is a `Param`, as a const argument.
    reference: TokenStream,
    /// The definition of the constant that `reference` names, unless that is a literal.
    pub(crate) constant: Option<TokenStream>,
}

impl<'a> Passing<'a> {
    /// If a constant is needed, it is called `name`, and is reached through `prefix`.
    pub(crate) fn new(ty: &'a Type, role: Role, generics: &'a Generics, prefix: &TokenStream, name: &Ident) -> Self {
        let (reference, constant) = match Reference::of(ty, generics) {
            Reference::Known(value) => (value.into_token_stream(), None),
            Reference::Asked(value) => (quote!({ #prefix #name }), Some(quote!(const #name: bool = #value;))),
        };
        Passing { ty, role, generics, reference, constant }
    }

    /// Whether `ty` is surely passed by value.
    pub(crate) fn is_plain(&self, ty: &Type) -> bool {
        let ty = if self.role == Role::Field { without_wrappers(ty) } else { ty };
        is_primitive(ty) || self.generics.includes(ty) || matches!(bare(ty), Type::ImplTrait(_) | Type::Tuple(_))
    }

    /// What the host gives for `ty`, which is one way to spell the parameter's type.
    pub(crate) fn host_type(&self, ty: &Type) -> TokenStream {
        let (reference, lifetime) = (&self.reference, if self.role == Role::Field { quote!('a) } else { quote!('_) });
        let by_trait = || quote_spanned!(ty.span()=> ::warploom::__private::Argument<#lifetime, #ty, #reference>);
        if self.is_plain(ty) { quote!(#ty) } else { self.borrowed_type(ty).unwrap_or_else(by_trait) }
    }

    /// Behind the trait, rustc could not infer a generic element, which might as well be a `Slot`. And a struct would
    /// be invariant in its lifetime.
    fn borrowed_type(&self, ty: &Type) -> Option<TokenStream> {
        if let Type::Array(syn::TypeArray { elem, len, .. }) = bare(ty) {
            return self.borrowed_type(elem).map(|each| quote!([#each; #len]));
        }
        if let Some(some) = argument_of(ty, "Option") {
            return self.borrowed_type(some).map(|some| quote!(::core::option::Option<#some>));
        }
        let (Element { ty: element, slot }, is_field) = (buffer_element(ty)?, self.role == Role::Field);
        let name = last_segment(ty).map(|last| last.ident.to_string()).unwrap_or_default();
        // A parameter's element may be an alias of a `Slot`, and its type may be a user's own with one of our names.
        let is_sure = match &*name {
            "" => slot || self.is_plain(element),
            "View2d" | "ViewNd" => {
                !slot && (name == "View2d" || is_strided_view(ty)) && self.generics.includes(element)
            }
            _ => false,
        };
        if !is_sure && !is_field {
            return None;
        }
        let lifetime = is_field.then(|| quote!('a));
        let mutable = (slot || name.starts_with("Output")).then(|| quote!(mut));
        let (span, rank) = (quote!(&#lifetime #mutable ::warploom::Span<#element>), arguments(ty).last());
        match &*name {
            "" | "Output" => Some(span),
            "View2d" | "Output2d" => Some(quote!(::warploom::Rows<#span>)),
            "ViewNd" | "OutputNd" => Some(quote!(::warploom::Strided<#span, #rank>)),
            _ => None,
        }
    }

    /// The type that is sent and received in place of `ty`. A field's own type need not be `Send`, so that a kernel
    /// need not repeat that bound.
    fn carrier(&self) -> TokenStream {
        let ty = self.ty;
        if self.is_wrapped() { quote!(::warploom::__private::Field<#ty>) } else { quote!(#ty) }
    }

    fn is_wrapped(&self) -> bool {
        self.role == Role::Field && self.is_plain(self.ty) && self.generics.appear_in(self.ty)
    }

    /// The type that implements `Pass` for it.
    pub(crate) fn host_half(&self) -> TokenStream {
        let (ty, reference) = (self.carrier(), &self.reference);
        quote_spanned!(quiet::span(self.ty.span())=> ::warploom::__private::Passing<#ty, #reference>)
    }

    /// The function that adds it to a launch's arguments.
    pub(crate) fn send(&self) -> TokenStream {
        let (ty, reference) = (self.carrier(), &self.reference);
        quote_spanned!(self.ty.span()=> ::warploom::__private::send::<#ty, #reference>)
    }

    /// The expression that gives it to the kernel. The compiler reports a host pointer at `place`.
    pub(crate) fn receive(&self, name: &str, place: Span) -> TokenStream {
        let (ty, reference, passing) = (self.carrier(), &self.reference, self.host_half());
        let field = self.is_wrapped().then(|| quote!(.0));
        let is_pod = quote_spanned!(quiet::span(self.ty.span())=> {
            use ::warploom::__private::ProbeDefaults as _;
            ::warploom::__private::Probe::<#passing>::POD
        });
        quote_spanned!(place=> ::warploom::__private::receive::<#ty, #reference>(#name, #is_pod) #field)
    }

    /// For what may be a generic `Param` struct, the bound that stands for those of its derive.
    pub(crate) fn bound(&self) -> Option<syn::WherePredicate> {
        let (Passing { ty, reference, .. }, private) = (self, quote!(::warploom::__private));
        let is_needed = self.constant.is_some() && self.generics.appear_in(without_wrappers(ty));
        is_needed.then(|| syn::parse_quote!(#ty: #private::Param<#reference, Passing: #private::Pass>))
    }
}

enum Reference {
    Known(bool),
    /// A constant expression, which cannot depend on generics.
    Asked(TokenStream),
}

impl Reference {
    fn of(ty: &Type, generics: &Generics) -> Reference {
        let inner = without_wrappers(ty);
        let is_named =
            |names: &[&str]| last_segment(inner).is_some_and(|last| names.iter().any(|name| last.ident == name));
        if is_primitive(ty) || slice_element(ty).is_some_and(|element| is_number(element.ty)) {
            Reference::Known(!is_primitive(ty))
        } else if !generics.appear_in(ty) {
            Reference::by_trait(ty)
        } else if !generics.appear_in(inner) {
            Reference::by_trait(inner)
        } else if matches!(bare(inner), Type::Reference(_)) || is_strided_view(inner) {
            Reference::Known(true)
        } else if is_named(&BUFFERS) || is_named(&["TextureView"]) {
            // Alone, these are parameters either way, and a user's own type may have one of their names.
            Reference::Known(!std::ptr::eq(inner, ty))
        } else {
            Reference::by_name(inner, generics)
        }
    }

    /// It does not compile if `ty` is no `Param`.
    ///
    /// As a constant, it is the one place that reports the error: rustc says nothing more about a type that holds a
    /// constant in error, whether in the launcher, in the entry or at a launch.
    fn by_trait(ty: &Type) -> Reference {
        // A newer rustc points at more than the type, so the whole expression gets the type's span.
        let place = quiet::span(ty.span());
        let reference = quote_spanned!(place=> {
            use ::warploom::__private::ProbeDefaults as _;
            ::warploom::__private::Probe::<#ty>::REFERENCE
        });
        Reference::Asked(quote_spanned!(place=> {
            let _ = <#ty as ::warploom::__private::Param<#reference>>::receive;
            #reference
        }))
    }

    /// A constant cannot name a generic type, but it can import the type's name. That brings along the macro which
    /// `#[derive(Param)]` gives the same name, if there is one.
    fn by_name(ty: &Type, generics: &Generics) -> Reference {
        let Type::Path(syn::TypePath { qself: None, path, .. }) = bare(ty) else { return Reference::Known(false) };
        let mut path = path.clone();
        path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
        let has_lifetime = arguments(ty).any(|argument| matches!(argument, GenericArgument::Lifetime(_)));
        if generics.appear_in(&path) {
            return Reference::Known(false);
        }
        // A bare name in an import is ambiguous if it shadows a glob's, which would break a kernel that takes a value.
        if let Some(name) = path.get_ident().filter(|_| !has_lifetime) {
            let file = Surroundings::of(&generics.owner);
            path = match (file.is_in_module(name, &generics.owner), file.derives_param(name)) {
                (true, _) => syn::parse_quote!(self::#name),
                (false, true) => path,
                (false, false) => return Reference::Known(false),
            };
        }
        Reference::Asked(quote!({
            use ::warploom::__private::by_value as __warploom_probe;
            {
                use #path as __warploom_probe;
                __warploom_probe!()
            }
        }))
    }
}

/// A user's own type may have this name, but hardly an element and a rank too.
fn is_strided_view(ty: &Type) -> bool {
    let others = arguments(ty).filter(|argument| !matches!(argument, GenericArgument::Lifetime(_)));
    argument_of(ty, "ViewNd").is_some() && others.count() == 2
}
