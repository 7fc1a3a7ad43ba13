//! What the kernels were built from: declared to cargo and compiler caches, and checked for changes during the build.

use gpu_codegen::{Failure, Pass, environment};
use proc_macro2::TokenStream;
use quote::quote;

/// Statements that put the variables and tools in rustc's dependency file.
pub(crate) fn declare() -> TokenStream {
    let variables = environment::variables();
    let variables = quote!(#(let _ = ::core::option_env!(#variables);)*);
    if Pass::current() == Pass::Host {
        variables
    } else if gpu_codegen::only_lists_inputs() {
        // `cargo clean` does not reach a wrapper's cache, so its key must cover the tools too. A pass that makes code
        // would copy them into the crate's metadata.
        let tools = environment::tools();
        let tools = tools.iter().filter_map(|tool| tool.to_str());
        quote!(#variables #(let _ = ::core::include_bytes!(#tools);)*)
    } else {
        TokenStream::new()
    }
}

/// A statement that records in rustc's dependency file which listing belongs to this build.
pub(crate) fn declare_listing(hash: &str) -> TokenStream {
    let variable = format!("{}{hash}", gpu_abi::listing::VARIABLE_PREFIX);
    quote!(let _ = ::core::option_env!(#variable);)
}

/// A statement that runs [`check`] after the crate's other macros, any of which may have rustc read another file.
pub(crate) fn check_last(root: &TokenStream) -> TokenStream {
    quote!(#root::__private::defer! { #root::__private::check_sources!(); })
}

/// An error, if a file of the crate has changed during the build.
pub(crate) fn check() -> TokenStream {
    match gpu_codegen::check_sources() {
        Err(Failure::Setup(message) | Failure::Rust(message)) => quote!(::core::compile_error!(#message);),
        Ok(()) => TokenStream::new(),
    }
}
