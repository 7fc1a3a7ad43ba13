//! The keys of `#[kernel(…)]`.

use crate::errors::Errors;
use gpu_codegen::Key;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, MetaNameValue, Token, parse::Parser, punctuated::Punctuated};

/// The keys that hold one integer. Each is a field of the descriptor too.
pub(super) const INTEGERS: [&str; 6] =
    ["max_registers", "max_shared", "max_spill", "max_local", "min_blocks_per_sm", "carveout"];
const OTHERS: [&str; 11] =
    ["block", "arch", "fma", "fast_math", "variants", "library", "tuned", "allow", "deny", "cluster", "min_occupancy"];
/// The keys that name a warning.
pub(super) const LEVELS: [&str; 2] = ["allow", "deny"];

pub(super) struct Keys(Vec<MetaNameValue>);

impl Keys {
    pub(super) fn parse(tokens: TokenStream, errors: &mut Errors) -> Keys {
        let parsed = Punctuated::<MetaNameValue, Token![,]>::parse_terminated.parse2(tokens).map_err(|error| {
            syn::Error::new(
                error.span(),
                "expected keys with values, as in `#[kernel(block = 256, max_registers = 32)]`",
            )
        });
        let mut keys = Keys(Vec::new());
        for entry in errors.keep(parsed).unwrap_or_default() {
            let name = entry.path.to_token_stream().to_string();
            if !OTHERS.iter().chain(&INTEGERS).any(|known| *known == name) {
                let known = [&OTHERS[..], &INTEGERS].concat().join("`, `");
                errors.at(&entry.path, format!("unknown key `{name}`; the keys are `{known}`"));
            } else if keys.entry(&name).is_some() {
                errors.at(&entry, format!("`{name}` is given twice"));
            } else {
                keys.0.push(entry);
            }
        }
        keys
    }

    pub(super) fn value(&self, name: &str) -> Option<&Expr> {
        self.entry(name).map(|entry| bare(&entry.value))
    }

    /// `key = value`, for an error to point at.
    pub(super) fn tokens(&self, key: Key) -> Option<TokenStream> {
        self.entry(&key.to_string()).map(ToTokens::to_token_stream)
    }

    /// The strings of `arch`, or the first thing there that is not one.
    pub(super) fn archs(&self) -> Result<Vec<&syn::LitStr>, &Expr> {
        let Some(value) = self.value("arch") else { return Ok(Vec::new()) };
        let names: Result<Vec<_>, _> = list(value).map(string).collect();
        names.and_then(|names| if names.is_empty() { Err(value) } else { Ok(names) })
    }

    fn entry(&self, name: &str) -> Option<&MetaNameValue> {
        self.0.iter().find(|entry| entry.path.is_ident(name))
    }
}

/// The elements of an array, or the one thing that is not an array.
pub(super) fn list(value: &Expr) -> impl Iterator<Item = &Expr> {
    match value {
        Expr::Array(array) => array.elems.iter().map(bare).collect(),
        single => vec![single],
    }
    .into_iter()
}

/// The string that `value` is, or else `value`.
pub(super) fn string(value: &Expr) -> Result<&syn::LitStr, &Expr> {
    match value {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Ok(text),
        other => Err(other),
    }
}

fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        _ => expr,
    }
}
