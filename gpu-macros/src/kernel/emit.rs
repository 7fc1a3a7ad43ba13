//! The type that a kernel leaves behind, with its launcher.
//!
//! The host pass and the device pass must expand to the same items, or their `TypeId`s would differ. Only literals vary.

use super::generics::{self, Generics};
use super::keys::{self, Keys};
use super::params;
use crate::{compiled::Share, errors::Errors};
use gpu_codegen::Pass;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Attribute, Expr, Ident, ItemFn, Safety, Visibility, ext::IdentExt, spanned::Spanned};

/// The user's function, for the editor's sake, beside a type that takes the blame for any use.
pub(super) fn unlaunchable(function: &ItemFn, errors: &Errors) -> TokenStream {
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let function = function.sig.receiver().is_none().then(|| quote!(#[allow(unused)] #function));
    // rustc says nothing more about a type that is itself an error.
    quote!(#[allow(non_camel_case_types)] #visibility type #name = ::warploom::__private::errors!(#errors); #function)
}

pub(super) fn launcher(function: &ItemFn, keys: &Keys, generics: &Generics, share: Share) -> TokenStream {
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let on_type = function.attrs.iter().filter(|attribute| describes_type(attribute));
    let (all, bounds) = (generics.all().collect::<Vec<_>>(), &generics.bounds);
    let names: Vec<_> = generics.all().filter_map(generics::name).collect();
    let (launch, instance) = (launch(function, generics), instance(function, keys, generics, share));
    // Allowing it for every kernel would silence ptxas's warnings, which come as deprecations.
    let deprecated = function.attrs.iter().any(|attribute| attribute.path().is_ident("deprecated"));
    let own_deprecation = deprecated.then(|| quote!(#[allow(deprecated)]));
    let shape = block(keys);
    let block = if generics.appear_in(&shape) {
        quote! {
            /// The shape of a block, in threads.
            pub const fn block<#(#all),*>() -> ::warploom::Dim3 where #(#bounds,)* { ::warploom::__private::dim3(#shape) }
        }
    } else {
        quote! {
            /// The shape of a block, in threads.
            pub const BLOCK: ::warploom::Dim3 = ::warploom::__private::dim3(#shape);
        }
    };
    quote! {
        #(#on_type)*
        #[allow(non_camel_case_types, missing_docs, missing_debug_implementations, missing_copy_implementations)]
        #[non_exhaustive]
        #visibility struct #name {}

        #own_deprecation
        #[allow(dead_code, private_bounds, private_interfaces, unreachable_pub)]
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        impl #name {
            #block
            #launch

            /// The PTX built for `arch`, such as `"sm_90"`, if the kernel was built for it.
            pub fn ptx<#(#all),*>(arch: &str) -> ::core::option::Option<&'static str> where #(#bounds,)* {
                Self::__instance::<#(#names),*>().ok()?.ptx(arch)
            }

            /// What the kernel uses on `arch`, such as `"sm_90"`, if the build measured it there.
            pub fn resources<#(#all),*>(arch: &str) -> ::core::option::Option<::warploom::Resources> where #(#bounds,)* {
                Self::__instance::<#(#names),*>().ok()?.resources(arch)
            }

            /// How many of its blocks `device` can run at once.
            pub fn resident_blocks<#(#all),*>(device: &::warploom::Device) -> ::warploom::Result<usize> where #(#bounds,)* {
                Self::__instance::<#(#names),*>()?.resident_blocks(device)
            }

            fn __instance<#(#all),*>() -> ::warploom::Result<&'static ::warploom::__private::Kernel> where #(#bounds,)* {
                #instance
            }
        }
    }
}

fn describes_type(attribute: &Attribute) -> bool {
    ["doc", "deprecated"].iter().any(|name| attribute.path().is_ident(name))
}

fn launch(function: &ItemFn, generics: &Generics) -> TokenStream {
    let params = params::all(&function.sig, generics);
    let [queue, grid, arguments] = ["queue", "grid", "arguments"].map(|name| Ident::new(name, Span::mixed_site()));
    let Generics { named, bounds, .. } = generics;
    let (all, names) = (generics.all(), generics.all().filter_map(generics::name));
    let forwarded = named.iter().filter_map(generics::name).map(|name| quote!(#name));
    let forwarded = forwarded.chain(generics.anonymous.iter().map(|_| quote!(_)));
    let values: Vec<_> = params.iter().map(|param| &param.name).collect();
    let (public, types) = (params.iter().map(|param| &param.public), params.iter().map(|param| &param.named));
    let send = params.iter().map(|param| &param.send);
    let safety = matches!(function.sig.safety, Safety::Unsafe(_)).then(|| {
        quote! {
            ///
            /// # Safety
            ///
            /// The kernel's own contract must hold for every thread.
            pub unsafe
        }
    });
    let safety = safety.unwrap_or_else(|| quote!(pub));
    quote! {
        /// Queues the kernel on a device or stream. A panic or fault in it is the `Err` of the next call that waits.
        #safety fn launch<#(#named),*>(
            #queue: &impl ::warploom::Queue, #grid: ::warploom::Grid, #(#values: #public),*
        ) -> ::warploom::Result<()> where #(#bounds,)* {
            Self::__launch::<#(#forwarded),*>(#queue, #grid, #(#values),*)
        }

        fn __launch<#(#all),*>(
            #queue: &impl ::warploom::Queue, #grid: ::warploom::Grid, #(#values: #types),*
        ) -> ::warploom::Result<()> where #(#bounds,)* {
            #[allow(unused_mut)]
            let mut #arguments = ::warploom::__private::Arguments::new();
            #(#send(&mut #arguments, #values);)*
            ::warploom::__private::launch(#queue, Self::__instance::<#(#names),*>()?, #grid, #arguments)
        }
    }
}

/// The user's function, its entry, its descriptor, and the way to its code.
fn instance(function: &ItemFn, keys: &Keys, generics: &Generics, share: Share) -> TokenStream {
    let name = &function.sig.ident;
    let mut body = ItemFn { vis: Visibility::Inherited, ..function.clone() };
    body.attrs.retain(|attribute| !describes_type(attribute));
    let (all, bounds) = (generics.all(), &generics.bounds);
    let names: Vec<_> = generics.all().filter_map(generics::name).collect();
    let named = generics.named.iter().filter_map(generics::name);
    let receive = params::all(&function.sig, generics).into_iter().map(|param| param.receive);
    let key = Ident::new("__WarploomKey", Span::call_site());
    let key_struct = generics.key_struct(&key);
    let descriptor = descriptor(name, keys, share.ordinal, &names);
    let (manifest, items, text) = (share.manifest, share.items, name.unraw().to_string());
    let find = if generics.is_empty() {
        // Only the device pass needs the kernel's code.
        let wanted = Pass::current() == Pass::Device;
        quote! {
            fn __warploom_root() { #descriptor }
            #[used]
            static __WARPLOOM_ROOT: &[fn()] = if #wanted { &[__warploom_root] } else { &[] };
            static __WARPLOOM_KERNEL: ::warploom::__private::Kernel = ::warploom::__private::Kernel::new(#manifest);
            ::core::result::Result::Ok(&__WARPLOOM_KERNEL)
        }
    } else {
        quote! {
            #descriptor
            ::warploom::__private::find(::core::any::TypeId::of::<#key<#(#names),*>>(), #text)
        }
    };
    quote! {
        #body
        #key_struct
        #[allow(unused_unsafe)]
        unsafe fn __warploom_entry<#(#all),*>() where #(#bounds,)* {
            unsafe { #name::<#(#named),*>(#(#receive),*) }
        }
        #items
        #find
    }
}

fn descriptor(name: &Ident, keys: &Keys, ordinal: u32, generics: &[&Ident]) -> TokenStream {
    let private = quote!(::warploom::__private);
    let (text, span) = (name.unraw().to_string(), name.span().unwrap());
    let (file, line) = (span.file(), span.line() as u32);
    let archs: Vec<_> = keys.archs().unwrap_or_default().iter().map(|name| name.value()).collect();
    let (archs, block) = (archs.join(","), block(keys));
    let cluster = keys.value("cluster").map_or_else(|| quote!([#private::ABSENT; 3]), shape);
    let fma = keys.value("fma").map_or_else(|| quote!(true), |fma| quote!(#fma));
    let integers = keys::INTEGERS.map(|key| {
        let field = Ident::new(key, Span::call_site());
        match keys.value(key) {
            Some(value) => quote_spanned!(value.span()=> #field: ::warploom::__private::integer(#value)),
            None => quote!(#field: #private::ABSENT),
        }
    });
    let has_occupancy = keys.value("min_occupancy").is_some();
    let occupancy = keys.value("min_occupancy").map_or_else(|| quote!(0.0), |share| quote!((#share) as f64));
    quote! {
        #private::instance(const {
            &#private::Descriptor {
                key: ::core::any::TypeId::of::<__WarploomKey<#(#generics),*>>(),
                entry: __warploom_entry::<#(#generics),*>,
                name: #private::Text::new(#text),
                module: #private::Text::new(::core::module_path!()),
                file: #private::Text::new(#file),
                line: #line,
                ordinal: #ordinal,
                archs: #private::Text::new(#archs),
                fma: #fma,
                block: #block,
                cluster: #cluster,
                has_min_occupancy: #has_occupancy,
                min_occupancy: #occupancy,
                #(#integers,)*
            }
        });
    }
}

fn block(keys: &Keys) -> TokenStream {
    keys.value("block").map_or_else(|| quote!([256, 1, 1]), shape)
}

fn shape(value: &Expr) -> TokenStream {
    if let Expr::Array(_) = value {
        // One by one, so that the axes may be of different types.
        let given = keys::list(value).map(|axis| quote_spanned!(axis.span()=> ::warploom::__private::integer(#axis)));
        let axes = given.chain(std::iter::repeat(quote!(1))).take(3);
        return quote!([#(#axes),*]);
    }
    quote_spanned!(value.span()=> ::warploom::__private::shape(#value))
}
