//! Gives each expansion its part of what the compiler made for the crate: code to embed, errors and warnings.

use crate::errors::Errors;
use crate::spans::{Anchors, here, locate};
use gpu_abi::descriptor::FOREIGN;
use gpu_codegen::{Compiled, Failure, Key, Pass, Place, Reply};
use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

static CRATE: LazyLock<Result<Reply, Failure>> = LazyLock::new(gpu_codegen::compile_crate);

/// What one kernel's expansion embeds.
pub(crate) struct KernelOutput {
    /// What the descriptor says, so that the device pass's instances find their way back to this expansion.
    pub(crate) origin: u64,
    /// Whether rustc should generate code for a kernel without generics.
    pub(crate) needs_code: bool,
    /// A byte string: the manifest of a kernel without generics, or nothing.
    pub(crate) manifest: Literal,
    /// Generic instances, errors and warnings.
    pub(crate) items: TokenStream,
}

/// Identifies a kernel within its crate. A counter would give it another's code, should some macro write
/// kernels in a different order in each pass.
pub(crate) fn origin(name: &proc_macro2::Ident, keys: &str, item: &str) -> u64 {
    static TAKEN: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    if Pass::current() == Pass::Check {
        return FOREIGN;
    }
    let span = name.span().unwrap();
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((span.file(), span.line(), keys, item));
    let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
    (hash >> 1..).find(|&origin| taken.insert(origin)).unwrap_or(FOREIGN)
}

/// `instantiate!()`, whose input begins with `$crate`.
pub(crate) fn instantiate(input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let (root, input) = (TokenStream::from_iter(input.next()), TokenStream::from_iter(input));
    if !input.is_empty() {
        let message = "`instantiate!()` takes no arguments: it finds every instance that this crate launches";
        return syn::Error::new_spanned(input, message).into_compile_error();
    }
    let items = Collector::for_crate(root).into_items();
    quote!(const _: () = { #items };)
}

pub(crate) fn of_kernel(origin: u64, anchors: &dyn Anchors, generic: bool) -> KernelOutput {
    let (pass, mut collector) = (Pass::current(), Collector::for_crate(quote!(::warploom)));
    let (mut manifest, mut needs_code) = (&[][..], pass == Pass::Device);
    match (pass == Pass::Host).then(|| &*CRATE) {
        Some(Ok(Reply { kernels: all, .. })) => {
            let mut own = all.iter().filter(|compiled| compiled.origin == origin);
            if generic {
                own.for_each(|compiled| collector.add_instance(compiled, Some(anchors)));
            } else if let Some(compiled) = own.next() {
                manifest = &compiled.manifest;
                collector.add_problems(compiled, Some(anchors));
                collector.check_module(compiled, all);
            } else {
                let help = "= help: `#[kernel]` must come from the version of Warploom that is called `warploom` here";
                collector.errors.at(anchors.key(Key::Kernel), format!("{UNREPEATABLE}\n{help}"));
            }
        }
        // Some errors appear only as code is generated, and the host pass can then report them where they are.
        Some(Err(Failure::Rust(_))) => needs_code = true,
        _ => {}
    }
    let origin = if pass == Pass::Device { origin } else { FOREIGN };
    KernelOutput { origin, needs_code, manifest: Literal::byte_string(manifest), items: collector.into_items() }
}

const UNREPEATABLE: &str = "this kernel came out differently when the crate was compiled again for the GPU\n\
    = help: a macro that writes kernels must give the same output on every run";

#[derive(Default)]
struct Collector {
    /// The path of the `warploom` crate.
    root: TokenStream,
    instances: Vec<TokenStream>,
    errors: Errors,
    /// The places in the source that have an error. A generic kernel's instances would each repeat it.
    reported: Vec<&'static [gpu_codegen::Position]>,
    statements: TokenStream,
}

impl Collector {
    /// What belongs to no kernel of this crate goes to the first expansion that asks.
    fn for_crate(root: TokenStream) -> Collector {
        static ASKED: AtomicBool = AtomicBool::new(false);
        let mut collector = Collector { root, ..Collector::default() };
        if ASKED.swap(true, Relaxed) {
            return collector;
        }
        collector.statements = crate::inputs::declare();
        if Pass::current() != Pass::Host {
            return collector;
        }
        match &*CRATE {
            Ok(Reply { kernels: all, listing_hash, .. }) => {
                let foreign = all.iter().filter(|compiled| compiled.origin == FOREIGN);
                foreign.for_each(|compiled| collector.add_instance(compiled, None));
                collector.statements.extend(listing_hash.as_deref().map(crate::inputs::declare_listing));
                collector.statements.extend(crate::inputs::check_last(&collector.root));
            }
            Err(failure) => collector.fail(failure),
        }
        collector
    }

    fn add_instance(&mut self, compiled: &'static Compiled, anchors: Option<&dyn Anchors>) {
        let (key, manifest) = (compiled.key, Literal::byte_string(&compiled.manifest));
        self.instances.push(quote!((#key, #manifest)));
        self.add_problems(compiled, anchors);
    }

    fn add_problems(&mut self, compiled: &'static Compiled, anchors: Option<&dyn Anchors>) {
        for problem in &compiled.errors {
            match &problem.place {
                Place::Source(places) if self.reported.contains(&&places[..]) => continue,
                Place::Source(places) if !places.is_empty() => self.reported.push(places),
                _ => {}
            }
            let (tokens, message) = locate(problem, compiled, anchors);
            self.errors.at(tokens, message);
        }
        for problem in &compiled.warnings {
            let (tokens, message) = locate(problem, compiled, anchors);
            let span = tokens.into_iter().next().map_or_else(Span::call_site, |token| token.span());
            if problem.is_lint {
                print_warning(span, &message);
                continue;
            }
            // Using something deprecated is the only way for a macro to have rustc warn on stable Rust.
            self.statements.extend(
                quote_spanned!(span=> { #[deprecated = #message] struct KernelWarning; let _ = KernelWarning; }),
            );
        }
    }

    /// Kernels that a macro wrote alike in several modules are told apart only by their order.
    fn check_module(&mut self, compiled: &Compiled, all: &[Compiled]) {
        if all.iter().any(|other| other.origin.abs_diff(compiled.origin) == 1) {
            let module = &compiled.module;
            self.statements.extend(quote! {
                ::core::assert!(::warploom::__private::same_text(::core::module_path!(), #module), #UNREPEATABLE);
            });
        }
    }

    fn fail(&mut self, failure: &Failure) {
        match failure {
            Failure::Setup(message) => self.errors.at(here(), message),
            // A constant failed, which the host pass would report beside the stand-in below, and not before it.
            Failure::Rust(output) if output.contains("error[E0080]") => {}
            // Most likely the host pass is about to report the same error. This fires only if it finds none.
            Failure::Rust(output) => {
                let message = format!("the crate did not compile for the GPU:\n{output}");
                self.statements.extend(quote! {
                    fn fail<T>() { const { ::core::panic!("{}", #message) } }
                    #[used]
                    static FAIL: fn() = fail::<()>;
                });
            }
        }
    }

    fn into_items(self) -> TokenStream {
        let Collector { root, instances, errors, statements, .. } = self;
        let registry = (!instances.is_empty()).then(|| quote!(#root::__private::register!(#(#instances),*);));
        let statements = (!statements.is_empty()).then(|| quote!(const _: () = { #statements };));
        quote!(#registry #statements #errors)
    }
}

/// A warning that no lint level can make an error, as a crate that forbids warnings was written before the check. Cargo
/// shows it, and repeats it when the crate is fresh.
fn print_warning(span: Span, message: &str) {
    // Cargo caps the lints of the dependencies that a user cannot edit.
    if std::env::args_os().any(|argument| argument == "--cap-lints") {
        return;
    }
    let (span, (headline, rest)) = (span.unwrap(), message.split_once('\n').unwrap_or((message, "")));
    let rest = rest.replace('\n', "\n  ");
    eprintln!("warning: {headline}\n  --> {}:{}:{}\n  {rest}\n", span.file(), span.line(), span.column());
}
