//! Rewrites `#[shared]` and `#[unroll]` inside a function, since stable Rust runs no attribute macro on a statement.

use crate::errors::{self, Errors};
use crate::syntax::bare;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ExprForLoop, ExprLoop, ExprWhile, Ident, ItemFn, Local, Meta, Pat, Stmt, Type};
use syn::{parse_quote, parse_quote_spanned, spanned::Spanned};

/// The function `item`, whose text is `text`, with its body rewritten.
///
/// A body with nothing to rewrite is not parsed, which saves most of a macro's time. Nor is one with a syntax error,
/// which is rustc's to report.
pub(crate) fn parse(item: &TokenStream, text: &str, errors: &mut Errors) -> Option<ItemFn> {
    let rewritten = |errors: &mut Errors| {
        let mut function: ItemFn = syn::parse2(item.clone()).ok()?;
        Rewriter { errors }.visit_block_mut(&mut function.block);
        Some(function)
    };
    let has_attributes = text.contains("shared") || text.contains("unroll");
    has_attributes.then(|| rewritten(errors)).flatten().or_else(|| with_opaque_body(item)).or_else(|| rewritten(errors))
}

fn with_opaque_body(item: &TokenStream) -> Option<ItemFn> {
    let mut tokens: Vec<TokenTree> = item.clone().into_iter().collect();
    let body = match tokens.pop()? {
        TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => body,
        _ => return None,
    };
    let mut empty = Group::new(Delimiter::Brace, TokenStream::new());
    empty.set_span(body.span());
    let mut function: ItemFn = syn::parse2(tokens.into_iter().chain([empty.into()]).collect()).ok()?;
    function.block.stmts.push(Stmt::Expr(Expr::Verbatim(body.stream()), None));
    Some(function)
}

/// `#[device]`
pub(crate) fn expand_helper(keys: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !keys.is_empty() {
        errors.at(keys, "`#[device]` takes no keys");
    }
    let Some(mut function) = parse(&item, &item.to_string(), &mut errors) else {
        return errors::with_item("`#[device]` goes on a function", item);
    };
    // Other crates' kernels can reach only the functions that rustc may inline.
    if !function.attrs.iter().any(|attribute| attribute.path().is_ident("inline")) {
        function.attrs.push(parse_quote!(#[inline]));
    }
    quote!(#errors #function)
}

/// The `Declaration` of the variable `name`, for the type `tag`.
pub(crate) fn declaration(tag: &Ident, name: &Ident) -> TokenStream {
    let (text, span) = (syn::ext::IdentExt::unraw(name).to_string(), name.span().unwrap());
    let (file, line) = (span.file(), span.line() as u32);
    quote! {
        impl ::warploom::__private::Declaration for #tag {
            const NAME: &'static str = #text;
            const FILE: &'static str = #file;
            const LINE: u32 = #line;
        }
    }
}

struct Rewriter<'a> {
    errors: &'a mut Errors,
}

impl VisitMut for Rewriter<'_> {
    fn visit_local_mut(&mut self, local: &mut Local) {
        let attribute = take(&mut local.attrs, "shared");
        visit_mut::visit_local_mut(self, local);
        let Some(attribute) = attribute else { return };
        let binding = if let Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
        // rustc says nothing more about a variable whose value is an error.
        let value = shared(&attribute, local).unwrap_or_else(syn::Error::into_compile_error);
        if let Stmt::Local(mut shared) = parse_quote!(let #binding = ();) {
            shared.init.iter_mut().for_each(|init| *init.expr = Expr::Verbatim(quote!({ #value })));
            shared.attrs = std::mem::take(&mut local.attrs);
            *local = shared;
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::ForLoop(ExprForLoop { attrs, body, .. })
        | Expr::While(ExprWhile { attrs, body, .. })
        | Expr::Loop(ExprLoop { attrs, body, .. }) = expr
            && let Some(marker) = take(attrs, "unroll").and_then(|attribute| self.errors.keep(unroll(&attribute)))
        {
            body.stmts.insert(0, marker);
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    /// Those in their right place are gone by now. Of the rest, rustc would say only that it cannot find them.
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        for (name, message) in [
            ("shared", "`#[shared]` goes on a `let`, as in `#[shared] let tile: [f32; 256];`"),
            ("unroll", "`#[unroll]` goes on a `for`, `while` or `loop`"),
        ] {
            for stray in attributes.extract_if(.., |attribute| attribute.path().is_ident(name)) {
                self.errors.at(stray, message);
            }
        }
    }
}

fn take(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let is_it = |attribute: &Attribute| attribute.path().segments.last().is_some_and(|last| last.ident == name);
    attributes.iter().position(is_it).map(|index| attributes.remove(index))
}

/// The statements that give a shared variable its value.
fn shared(attribute: &Attribute, local: &Local) -> syn::Result<TokenStream> {
    let fail = |tokens: &dyn quote::ToTokens, message| Err(syn::Error::new_spanned(tokens, message));
    if let Some(init) = &local.init {
        let message = "shared memory cannot have an initialiser; have threads `set` it, then call `block::sync()`";
        return fail(&init.expr, message);
    }
    let Pat::Type(typed) = &local.pat else {
        return fail(&local.pat, "shared memory needs a type, as in `let tile: [f32; 256];`");
    };
    let name = match &*typed.pat {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => &binding.ident,
        other => return fail(other, "shared memory needs a plain name"),
    };
    let mut max: Option<Expr> = None;
    if !matches!(attribute.meta, Meta::Path(_)) {
        attribute.parse_nested_meta(|key| {
            if !key.path.is_ident("max") {
                return Err(key.error("unknown key; the only one is `max`"));
            }
            max = Some(key.value()?.parse()?);
            Ok(())
        })?;
    }
    let tag = Ident::new("__WarploomShared", Span::call_site());
    let value = match (bare(&typed.ty), max) {
        (Type::Slice(slice), Some(max)) => {
            let element = &slice.elem;
            quote! {
                let slice = const {
                    let max = ::warploom::__private::integer(#max);
                    &::warploom::__private::variable::<#tag, #element>(max, ::core::ptr::null())
                };
                unsafe { ::warploom::__private::shared_slice::<#element>(slice) }
            }
        }
        (Type::Slice(_), None) => {
            return fail(
                &typed.ty,
                "a slice sized at the launch needs a maximum length, as in `#[shared(max = 1024)]`",
            );
        }
        (_, Some(max)) => return fail(&max, "`max` is for a slice that is sized at the launch, such as `[f32]`"),
        (ty, None) => quote_spanned!(ty.span()=> ::warploom::__private::shared::<#tag, #ty>()),
    };
    let declaration = declaration(&tag, name);
    Ok(quote!(struct #tag; #declaration #value))
}

fn unroll(attribute: &Attribute) -> syn::Result<Stmt> {
    let times = match attribute.meta {
        Meta::Path(_) => quote!(0),
        _ => {
            let times: Expr = attribute.parse_args()?;
            quote_spanned!(times.span()=> const { ::warploom::__private::unroll_count(#times) })
        }
    };
    // The compiler's warnings point at this call.
    Ok(parse_quote_spanned!(attribute.span()=> ::warploom::__private::unroll(#times);))
}
