//! Hands each expansion its share of what the compiler made for the crate: code to embed, errors and warnings.

use crate::errors::Errors;
use gpu_codegen::{Compiled, Failure, Key, Pass, Place, Problem};
use gpu_model::descriptor::FOREIGN;
use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// The tokens of a kernel that errors can point at.
pub(crate) trait Anchors {
    fn key(&self, key: Key) -> TokenStream;
    fn source(&self) -> TokenStream;
}

/// What one expansion embeds.
pub(crate) struct Share {
    /// What the descriptor says, so that the device pass's instances find their way back to this expansion.
    pub(crate) ordinal: u32,
    /// A byte string: the manifest of a kernel without generics, or nothing.
    pub(crate) manifest: Literal,
    /// Generic instances, errors and warnings. The same items in both passes, as far as `TypeId`s can tell.
    pub(crate) items: TokenStream,
}

/// `instantiate!()`
pub(crate) fn instantiate(input: TokenStream) -> TokenStream {
    if !input.is_empty() {
        let message = "`instantiate!()` takes no arguments: it finds every instance that this crate launches";
        return syn::Error::new_spanned(input, message).into_compile_error();
    }
    let items = share(None, false).items;
    quote!(const _: () = { #items };)
}

/// The share of the next `kernel`, or of an `instantiate!()`. The first to ask also gets other crates' kernels.
pub(crate) fn share(kernel: Option<&dyn Anchors>, generic: bool) -> Share {
    static EXPANDED: AtomicU32 = AtomicU32::new(0);
    static ASKED: AtomicBool = AtomicBool::new(false);
    static CRATE: OnceLock<Result<Vec<Compiled>, Failure>> = OnceLock::new();

    let pass = Pass::current();
    let (ordinal, first) = (EXPANDED.fetch_add(1, Relaxed), !ASKED.swap(true, Relaxed));
    let mut gathered = Gathered::default();
    match (pass == Pass::Host).then(|| CRATE.get_or_init(gpu_codegen::compile_crate)) {
        Some(Ok(all)) => {
            for compiled in all {
                if compiled.ordinal == ordinal {
                    gathered.add(compiled, kernel, generic);
                } else if compiled.ordinal == FOREIGN && first {
                    gathered.add(compiled, None, true);
                }
            }
        }
        Some(Err(failure)) if first => gathered.fail(failure),
        _ => {}
    }

    let Gathered { manifest, instances, errors, notices } = gathered;
    let registry = (generic || first).then(|| quote!(::warploom::__private::register!(#(#instances),*);));
    // Naming the variables makes cargo rebuild the crate when they change.
    let watched = first.then_some(gpu_codegen::ENVIRONMENT).into_iter().flatten();
    let items = quote! {
        #registry
        const _: () = { #(let _ = ::core::option_env!(#watched);)* };
        const _: () = { #notices };
        #errors
    };
    Share {
        ordinal: if pass == Pass::Device { ordinal } else { FOREIGN },
        manifest: Literal::byte_string(manifest),
        items,
    }
}

#[derive(Default)]
struct Gathered {
    manifest: &'static [u8],
    instances: Vec<TokenStream>,
    errors: Errors,
    notices: TokenStream,
}

impl Gathered {
    fn add(&mut self, compiled: &'static Compiled, anchors: Option<&dyn Anchors>, generic: bool) {
        if generic {
            let (key, manifest) = (compiled.key, Literal::byte_string(&compiled.manifest));
            self.instances.push(quote!((#key, #manifest)));
        } else {
            self.manifest = &compiled.manifest;
        }
        for problem in &compiled.errors {
            let (tokens, message) = locate(problem, compiled, anchors);
            self.errors.at(tokens, message);
        }
        for problem in &compiled.warnings {
            // Using something deprecated is the only way for a macro to warn on stable Rust.
            let (tokens, message) = locate(problem, compiled, anchors);
            let span = tokens.into_iter().next().map_or_else(Span::call_site, |token| token.span());
            self.notices
                .extend(quote_spanned!(span=> { #[deprecated = #message] struct PtxasWarning; let _ = PtxasWarning; }));
        }
    }

    fn fail(&mut self, failure: &Failure) {
        match failure {
            Failure::Setup(message) => self.errors.at(here(), message),
            // Most likely the host pass is about to report the same mistake. This fires only if it finds none.
            Failure::Rust(output) => {
                let message = format!("the crate did not compile for the GPU:\n{output}");
                self.notices.extend(quote! {
                    fn fail<T>() { const { ::core::panic!("{}", #message) } }
                    #[used]
                    static FAIL: fn() = fail::<()>;
                });
            }
        }
    }
}

fn here() -> TokenStream {
    quote!(here)
}

/// The best tokens to blame for `problem`, and its message.
fn locate(problem: &Problem, compiled: &Compiled, anchors: Option<&dyn Anchors>) -> (TokenStream, String) {
    let Some(anchors) = anchors else {
        return (here(), format!("{}\n= note: `{}` is defined at {}", problem.message, compiled.name, compiled.at));
    };
    let tokens = match &problem.place {
        Place::Key(key) => anchors.key(*key),
        Place::Source(places) => {
            let mut leaves = Vec::new();
            flatten(anchors.source(), &mut leaves);
            let find = |place: &gpu_codegen::Position| {
                let on_line = |token: &&TokenTree| {
                    let span = token.span().unwrap();
                    span.line() == place.line as usize && place.file.ends_with(&span.file())
                };
                let from_column = |token: &&TokenTree| token.span().unwrap().column() >= place.column as usize;
                let mut candidates = leaves.iter().filter(on_line);
                candidates.clone().find(from_column).or_else(|| candidates.next()).cloned()
            };
            places.iter().find_map(find).map_or_else(|| anchors.key(Key::Kernel), TokenStream::from)
        }
    };
    (tokens, problem.message.clone())
}

fn flatten(tokens: TokenStream, leaves: &mut Vec<TokenTree>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => flatten(group.stream(), leaves),
            leaf => leaves.push(leaf),
        }
    }
}
