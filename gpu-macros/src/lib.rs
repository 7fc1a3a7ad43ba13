//! Warploom's attribute macros. Use them through the `warploom` crate, which documents them: they expand to paths
//! in it.
#![allow(missing_docs)]

mod body;
mod compiled;
mod constant;
mod errors;
mod generics;
mod inputs;
mod kernel;
mod param;
mod passing;
mod pod;
mod ptx;
mod quiet;
mod spans;
mod surroundings;
mod syntax;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn kernel(keys: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(keys.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn device(keys: TokenStream, item: TokenStream) -> TokenStream {
    body::expand_helper(keys.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn constant(keys: TokenStream, item: TokenStream) -> TokenStream {
    constant::expand(keys.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn shared(_: TokenStream, item: TokenStream) -> TokenStream {
    errors::with_item("`#[shared]` goes on a `let` written in a `#[kernel]` or `#[device]` function", item.into())
        .into()
}

#[proc_macro_attribute]
pub fn unroll(_: TokenStream, item: TokenStream) -> TokenStream {
    errors::with_item("`#[unroll]` goes on a loop written in a `#[kernel]` or `#[device]` function", item.into()).into()
}

#[proc_macro]
pub fn instantiate(input: TokenStream) -> TokenStream {
    compiled::instantiate(input.into()).into()
}

#[proc_macro]
pub fn ptx(input: TokenStream) -> TokenStream {
    ptx::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_derive(Param)]
pub fn derive_param(item: TokenStream) -> TokenStream {
    param::derive(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_derive(Pod)]
pub fn derive_pod(item: TokenStream) -> TokenStream {
    pod::derive_pod(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_derive(Zeroable)]
pub fn derive_zeroable(item: TokenStream) -> TokenStream {
    pod::derive_zeroable(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Fails the build if a source file has changed since it began.
#[doc(hidden)]
#[proc_macro]
pub fn check_sources(_: TokenStream) -> TokenStream {
    inputs::check().into()
}

/// Turns the rustc that expands it into the compiler's child process.
#[doc(hidden)]
#[proc_macro]
pub fn serve(_: TokenStream) -> TokenStream {
    gpu_codegen::serve()
}
