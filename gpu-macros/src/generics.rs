//! The generics of a kernel or a `Param` struct as the host needs them: no lifetimes, no `impl Trait`, and the bounds
//! that passing implies.

use crate::syntax::{Element, array_element, as_ident, bare, buffer_element, without_wrappers};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, GenericParam, Ident, Lifetime, Signature, Type, WherePredicate, parse_quote};

/// Whose types they are: a kernel's, or a `Param` struct's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Parameter,
    Field,
}

pub(crate) struct Generics {
    /// The kernel or the struct.
    pub(crate) owner: Ident,
    /// The types and constants that the user declared.
    pub(crate) named: Vec<GenericParam>,
    /// One more type for each `impl Trait` among the parameters.
    pub(crate) anonymous: Vec<GenericParam>,
    /// The bounds on `named`.
    pub(crate) bounds: Vec<WherePredicate>,
    /// The parameters' types as written, with `'static` for every lifetime.
    pub(crate) spelled: Vec<Type>,
    /// The same, with a name for each `impl Trait`.
    pub(crate) types: Vec<Type>,
}

impl Generics {
    pub(crate) fn of(signature: &Signature) -> Generics {
        let typed = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some((*typed.ty).clone()),
            FnArg::Receiver(_) => None,
        });
        Generics::new(&signature.ident, signature.generics.clone(), typed.collect(), Role::Parameter)
    }

    /// `spelled` has the types of the parameters or fields.
    pub(crate) fn new(owner: &Ident, mut declared: syn::Generics, mut spelled: Vec<Type>, role: Role) -> Generics {
        let mut erase = EraseLifetimes(declared.lifetimes().map(|param| param.lifetime.clone()).collect());
        erase.visit_generics_mut(&mut declared);
        let mut named: Vec<_> =
            declared.params.into_iter().filter(|param| !matches!(param, GenericParam::Lifetime(_))).collect();
        let mut bounds: Vec<_> = declared.where_clause.into_iter().flat_map(|clause| clause.predicates).collect();
        // More will follow, and clippy wants a type's bounds in one place.
        for param in &mut named {
            if let GenericParam::Type(syn::TypeParam { ident, colon_token, bounds: inline, .. }) = param
                && colon_token.take().is_some()
            {
                let inline = std::mem::take(inline);
                bounds.push(parse_quote!(#ident: #inline));
            }
        }

        for ty in &mut spelled {
            erase.visit_type_mut(ty);
            CompleteImpls { may_borrow: matches!(bare(ty), Type::ImplTrait(_)) }.visit_type_mut(ty);
        }
        let (mut types, mut names) = (spelled.clone(), NameImpls(Vec::new()));
        types.iter_mut().for_each(|ty| names.visit_type_mut(ty));

        let mut generics = Generics { owner: owner.clone(), named, anonymous: Vec::new(), bounds, spelled, types };
        generics.bounds.extend(generics.implied_bounds(role));
        Generics { anonymous: names.0, ..generics }
    }

    /// What passing needs of the named types, so that the user need not say it.
    fn implied_bounds(&self, role: Role) -> Vec<WherePredicate> {
        let types = self.named.iter().filter(|param| matches!(param, GenericParam::Type(_)));
        let names: Vec<&Ident> = types.filter_map(name).collect();
        let lasting = names.iter().filter(|name| role == Role::Field || !self.is_only_a_value(name));
        let mut bounds: Vec<WherePredicate> = lasting.map(|name| parse_quote!(#name: 'static)).collect();
        let is_generic = |ty: &&Type| !names.is_empty() && mentions(ty.to_token_stream(), &names);
        let is_nameable = |ty: &&Type| !mentions(ty.to_token_stream(), &[&Ident::new("impl", Span::call_site())]);
        for ty in self.spelled.iter().filter(is_generic).filter(is_nameable).map(without_wrappers) {
            if let Some(Element { ty, slot }) = buffer_element(ty) {
                // Any other element may be an alias of a `Slot`.
                let ty = array_element(ty);
                let bound = if slot { quote!(::warploom::Pod) } else { quote!(::core::marker::Copy) };
                bounds.extend((slot || self.includes(ty)).then(|| parse_quote!(#ty: #bound)));
            } else if self.includes(ty) || role == Role::Field && matches!(bare(ty), Type::Tuple(_)) {
                let send = (role == Role::Parameter).then(|| quote!(+ ::core::marker::Send));
                bounds.push(parse_quote!(#ty: ::core::marker::Copy #send));
            }
        }
        bounds
    }

    /// Whether the type `name` is passed by value, and is part of no other parameter's. Such a type may borrow.
    fn is_only_a_value(&self, name: &Ident) -> bool {
        let mut uses = self.spelled.iter().filter(|ty| mentions(ty.to_token_stream(), &[name])).peekable();
        uses.peek().is_some() && uses.all(|ty| as_ident(ty) == Some(name))
    }

    /// `<T: Bound, const N: usize>`
    pub(crate) fn declaration(&self) -> TokenStream {
        let all = self.all();
        if self.is_empty() { TokenStream::new() } else { quote!(<#(#all),*>) }
    }

    /// `::<T, N>`
    pub(crate) fn arguments(&self) -> TokenStream {
        let names = self.all().filter_map(name);
        if self.is_empty() { TokenStream::new() } else { quote!(::<#(#names),*>) }
    }

    pub(crate) fn where_clause(&self) -> TokenStream {
        let bounds = &self.bounds;
        if bounds.is_empty() { TokenStream::new() } else { quote!(where #(#bounds),*) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &GenericParam> {
        self.named.iter().chain(&self.anonymous)
    }

    /// Whether `ty` is just one of these.
    pub(crate) fn includes(&self, ty: &Type) -> bool {
        as_ident(ty).is_some_and(|ident| self.all().filter_map(name).any(|param| param == ident))
    }

    /// Whether `tokens` may depend on any of these.
    pub(crate) fn appear_in(&self, tokens: impl ToTokens) -> bool {
        !self.is_empty() && mentions(tokens.into_token_stream(), &self.all().filter_map(name).collect::<Vec<_>>())
    }

    /// A struct with a distinct `TypeId` for each instance.
    pub(crate) fn key_struct(&self, key: &Ident) -> TokenStream {
        let params = self.all().map(|param| match param {
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
            other => name(other).map(|name| quote!(#name: ?::core::marker::Sized)).unwrap_or_default(),
        });
        let types = self.all().filter(|param| matches!(param, GenericParam::Type(_))).filter_map(name);
        quote!(struct #key<#(#params),*>(::core::marker::PhantomData<(#(*const #types,)*)>);)
    }
}

pub(crate) fn name(param: &GenericParam) -> Option<&Ident> {
    match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    }
}

fn mentions(tokens: TokenStream, names: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), names),
        TokenTree::Ident(ident) => names.contains(&&ident),
        _ => false,
    })
}

/// The launcher's signature does not depend on how long the kernel borrows.
struct EraseLifetimes(Vec<Lifetime>);

impl VisitMut for EraseLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" || self.0.contains(lifetime) {
            *lifetime = Lifetime::new("'static", lifetime.span());
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Reference(reference) if reference.lifetime.is_none() => {
                reference.lifetime = Some(Lifetime::new("'static", reference.and_token.span));
            }
            Type::FnPtr(_) => return,
            _ => {}
        }
        visit_mut::visit_type_mut(self, ty);
    }

    // In `Fn(&T)`, a missing lifetime means any.
    fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
}

/// Adds what passing by value needs to each `impl Trait`.
struct CompleteImpls {
    /// Whether the parameter is nothing but the `impl Trait`.
    may_borrow: bool,
}

impl VisitMut for CompleteImpls {
    fn visit_type_impl_trait_mut(&mut self, opaque: &mut syn::TypeImplTrait) {
        opaque.bounds.push(parse_quote!(::core::marker::Copy));
        opaque.bounds.push(parse_quote!(::core::marker::Send));
        opaque.bounds.extend((!self.may_borrow).then(|| -> syn::TypeParamBound { parse_quote!('static) }));
    }
}

struct NameImpls(Vec<GenericParam>);

impl VisitMut for NameImpls {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(opaque) = ty {
            let (name, bounds) = (format_ident!("Impl{}", self.0.len(), span = Span::call_site()), &opaque.bounds);
            self.0.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}
