//! The type that a kernel expands to, with its launcher.
//!
//! The host pass and the device pass must give every type the same path, or their `TypeId`s would differ. So they
//! expand to the same items, and only the bodies of the launcher's functions vary.

use super::params::{self, Param};
use super::{descriptor, keys::Keys};
use crate::generics::{self, Generics};
use crate::{compiled::KernelOutput, errors::Errors, quiet};
use gpu_codegen::Pass;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{AttrStyle, Attribute, Ident, ItemFn, Safety, Visibility, ext::IdentExt};

/// The user's function, for the editor's sake, beside a type that suppresses further errors at each use.
pub(super) fn unlaunchable(function: &ItemFn, errors: &Errors) -> TokenStream {
    let (visibility, name) = (&function.vis, quiet::name(&function.sig.ident));
    let function = function.sig.receiver().is_none().then(|| quote!(#[allow(unused)] #function));
    // rustc says nothing more about a type that is itself an error.
    quote!(#visibility type #name = ::warploom::__private::errors!(#errors); #function)
}

pub(super) fn launcher(mut function: ItemFn, keys: &Keys, generics: &Generics, output: KernelOutput) -> TokenStream {
    let name = quiet::name(&function.sig.ident);
    let visibility = std::mem::replace(&mut function.vis, Visibility::Inherited);
    let (on_type, allowed) = (outer(&function, &["doc", "deprecated", "allow"]), outer(&function, &["allow"]));
    let deprecated = (!outer(&function, &["deprecated"]).is_empty()).then(|| quote!(#[allow(deprecated)]));
    function.attrs.retain(|attribute| !is_one_of(attribute, &["doc", "deprecated"]));

    let params = params::all(&function.sig, generics);
    let launch = launch(&function, &params, generics);
    let instance = instance(&function, &params, keys, generics, output);
    let (declare, bounds, arguments) = (generics.declaration(), generics.where_clause(), generics.arguments());
    let (allowed_lints, constants) = (allowed_lints(&params), params.iter().map(|param| &param.constant));
    // Only a crate that uses the kernel then compiles the call that lists it.
    let inline = generics.is_empty().then(|| quote!(#[inline]));
    let shape = descriptor::block(keys);
    let block = if generics.appear_in(&shape) {
        quote!(pub const fn block #declare() -> ::warploom::Dim3 #bounds { ::warploom::__private::dim3(#shape) })
    } else {
        quote!(pub const BLOCK: ::warploom::Dim3 = ::warploom::__private::dim3(#shape);)
    };
    quote! {
        #(#on_type)*
        #[non_exhaustive]
        #visibility struct #name {}

        #(#allowed)*
        #deprecated
        #(#[allow(clippy::#allowed_lints)])*
        impl #name {
            /// The shape of a block, in threads.
            #block
            #launch

            /// The PTX built for `arch`, such as `"sm_90"`, if the kernel was built for it.
            #[inline]
            pub fn ptx #declare(arch: &str) -> ::core::option::Option<&'static str> #bounds {
                ::warploom::__private::ptx(Self::__instance #arguments(), arch)
            }

            /// What the kernel uses on `arch`, such as `"sm_90"`, if the build measured it there.
            #[inline]
            pub fn resources #declare(arch: &str) -> ::core::option::Option<::warploom::Resources> #bounds {
                ::warploom::__private::resources(Self::__instance #arguments(), arch)
            }

            /// How many of its blocks `device` can run at once.
            #[inline]
            pub fn resident_blocks #declare(device: &::warploom::Device) -> ::warploom::Result<usize> #bounds {
                ::warploom::__private::resident_blocks(Self::__instance #arguments(), device)
            }

            /// Loads the kernel now. Its first launch otherwise does, and may then wait for all work on the GPU.
            #[inline]
            pub fn preload #declare(device: &::warploom::Device) -> ::warploom::Result<()> #bounds {
                ::warploom::__private::preload(Self::__instance #arguments(), device)
            }

            #(#constants)*
            #inline
            fn __instance #declare() -> ::warploom::__private::Found #bounds { #instance }
        }
    }
}

/// The lints of clippy's that see through the macro, and that the generated launcher would trigger.
fn allowed_lints(params: &[Param]) -> Vec<TokenStream> {
    // `launch` has two more, and a view cannot be taken by reference.
    let (many, views) = (params.len() + 2 > 7, params.iter().any(|param| param.may_be_view));
    [many.then(|| quote!(too_many_arguments)), views.then(|| quote!(needless_pass_by_value))]
        .into_iter()
        .flatten()
        .collect()
}

fn is_one_of(attribute: &Attribute, names: &[&str]) -> bool {
    names.iter().any(|name| attribute.path().is_ident(name))
}

/// Copies of the function's attributes with these names, to stand before another item.
fn outer(function: &ItemFn, names: &[&str]) -> Vec<Attribute> {
    let chosen = function.attrs.iter().filter(|attribute| is_one_of(attribute, names));
    chosen.map(|attribute| Attribute { style: AttrStyle::Outer, ..attribute.clone() }).collect()
}

fn launch(function: &ItemFn, params: &[Param], generics: &Generics) -> TokenStream {
    let [queue, grid, sent] = ["queue", "grid", "arguments"].map(|name| Ident::new(name, Span::mixed_site()));
    let (named, bounds, arguments) = (&generics.named, generics.where_clause(), generics.arguments());
    let values: Vec<_> = params.iter().map(|param| &param.name).collect();
    let (public, send) = (params.iter().map(|param| &param.public), params.iter().map(|param| &param.send));
    let mut body = match Pass::current() {
        // It is there only to ask for the instance.
        Pass::Device => quote!(::warploom::__private::unsent(Self::__instance #arguments())),
        Pass::Host | Pass::Check => quote! {
            let mut #sent = ::warploom::__private::Arguments::new();
            #(#send(&mut #sent, #values);)*
            ::warploom::__private::launch(#queue, Self::__instance #arguments(), #grid, &#sent)
        },
    };
    // An `impl Trait` gets its name by passing through a second function.
    let mut second = TokenStream::new();
    if !generics.anonymous.is_empty() {
        let (declare, types) = (generics.declaration(), params.iter().map(|param| &param.named));
        second = quote! {
            fn __launch #declare(
                #queue: &impl ::warploom::Queue, #grid: ::warploom::Grid, #(#values: #types),*
            ) -> ::warploom::Result<()> #bounds { #body }
        };
        let forwarded = named.iter().filter_map(generics::name).map(|name| quote!(#name));
        let forwarded = forwarded.chain(generics.anonymous.iter().map(|_| quote!(_)));
        body = quote!(Self::__launch::<#(#forwarded),*>(#queue, #grid, #(#values),*));
    }
    let safety = match function.sig.safety {
        Safety::Unsafe(_) => quote! {
            ///
            /// # Safety
            ///
            /// The kernel's own contract must hold for every thread.
            pub unsafe
        },
        _ => quote!(pub),
    };
    quote! {
        /// Queues the kernel on a device or stream. A panic or fault in it is the `Err` of a later read or sync.
        #safety fn launch<#(#named),*>(
            #queue: &impl ::warploom::Queue, #grid: ::warploom::Grid, #(#values: #public),*
        ) -> ::warploom::Result<()> #bounds { #body }
        #second
    }
}

/// The user's function, its entry, its descriptor, and the expression that finds its code.
fn instance(
    function: &ItemFn,
    params: &[Param],
    keys: &Keys,
    generics: &Generics,
    output: KernelOutput,
) -> TokenStream {
    let name = &function.sig.ident;
    let (declare, bounds, arguments) = (generics.declaration(), generics.where_clause(), generics.arguments());
    let named = generics.named.iter().filter_map(generics::name);
    let receive = params.iter().map(|param| &param.receive);
    let KernelOutput { origin, needs_code, manifest, items } = output;
    let request = |key| descriptor::request(name, keys, origin, key, &quote!(__warploom_entry #arguments));
    let find = if generics.is_empty() {
        let (key, kernel) = (quote!(#name), quote!(::warploom::__private::Kernel));
        let request = request(&key);
        let roots = needs_code.then(|| quote!(__warploom_root));
        let found = match Pass::current() {
            Pass::Device => quote!(::warploom::__private::elsewhere()),
            Pass::Host | Pass::Check => quote! {
                struct __WarploomCode;
                impl ::warploom::__private::Embedded for __WarploomCode {
                    fn kernel() -> &'static #kernel {
                        static __WARPLOOM_KERNEL: #kernel = #kernel::new(#manifest);
                        &__WARPLOOM_KERNEL
                    }
                }
                ::core::result::Result::Ok(::warploom::__private::listed::<__WarploomCode>())
            },
        };
        quote! {
            fn __warploom_root() { #request }
            #[used]
            static __WARPLOOM_ROOT: &[fn()] = { let _ = __warploom_root; &[#roots] };
            #found
        }
    } else {
        let key_name = Ident::new("__WarploomKey", Span::call_site());
        let (key_struct, key) = (generics.key_struct(&key_name), quote!((#name, #key_name #arguments)));
        let (request, text) = (request(&key), name.unraw().to_string());
        // The request makes rustc compile the instance for the CPU too. A library's host pass must keep it, since the
        // device pass of a crate that uses the library reads it from there.
        let is_requested = Pass::current() != Pass::Host || !gpu_codegen::builds_program();
        let require = keys
            .value("library")
            .map(|is_library| quote!(if const { #is_library } { ::warploom::__private::require_instances::<Self>() }));
        quote! {
            #key_struct
            impl #declare ::warploom::__private::Instance for #key_name #arguments #bounds {
                fn find(&self) -> ::warploom::__private::Found where Self: 'static {
                    if #is_requested { #request }
                    #require
                    ::warploom::__private::find(::core::any::TypeId::of::<#key>(), #text)
                }
            }
            ::warploom::__private::code_of(&#key_name #arguments(::core::marker::PhantomData))
        }
    };
    quote! {
        #function
        unsafe fn __warploom_entry #declare() #bounds {
            unsafe { #name::<#(#named),*>(#(#receive),*) }
        }
        #items
        #find
    }
}
