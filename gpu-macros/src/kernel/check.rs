//! The errors that can be found from the tokens alone. Types are left to rustc, and numbers to the compiler.

use super::keys::{self, Keys};
use crate::errors::Errors;
use crate::syntax::{bare, suggest_type};
use quote::ToTokens;
use syn::{Expr, FnArg, Ident, ReturnType, Signature, Type};

pub(super) fn keys(keys: &Keys, name: &Ident, errors: &mut Errors) {
    match keys.archs() {
        Ok(names) => {
            for name in names {
                if let Err(message) = gpu_codegen::parse_arch(&name.value()) {
                    errors.at(name, message);
                }
            }
        }
        Err(other) => errors.at(other, r#"`arch` is a string or a list of strings, as in `["sm_80", "sm_90"]`"#),
    }
    let named = keys::LEVELS.map(|key| keys.value(key));
    for name in named
        .into_iter()
        .flatten()
        .filter(|name| !keys::string(name).is_ok_and(|name| name.value() == "uneven_barriers"))
    {
        errors.at(name, r#"expected the name of a warning, and the only one is `"uneven_barriers"`"#);
    }
    if let [Some(_), Some(denied)] = named {
        errors.at(denied, "a warning cannot be both allowed and denied");
    }
    if let Some(axes @ Expr::Array(array)) = keys.value("block")
        && !(1..=3).contains(&array.elems.len())
    {
        errors.at(axes, "a block has one to three axes");
    } else if let Some(block) = keys.value("block").and_then(literal_shape)
        && let Some(message) = gpu_codegen::check_block(&name.to_string(), block)
    {
        // The compiler would say the same, but `cargo check` and the editor never run it.
        errors.at(keys.tokens(gpu_codegen::Key::Block), message);
    }
}

fn literal_shape(value: &Expr) -> Option<[u64; 3]> {
    let mut shape = [1; 3];
    for (axis, size) in shape.iter_mut().zip(keys::list(value)) {
        let Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(size), .. }) = size else { return None };
        *axis = size.base10_parse().ok()?;
    }
    Some(shape)
}

/// Whether a launcher can be made for `signature`.
pub(super) fn signature(signature: &Signature, errors: &mut Errors) -> bool {
    let mut launchable = true;
    let mut reject = |tokens: &dyn ToTokens, message: &str| {
        errors.at(tokens, message);
        launchable = false;
    };
    if let Some(keyword) = &signature.asyncness {
        reject(keyword, "a kernel cannot be `async`; its launch already is asynchronous");
    }
    if let Some(abi) = &signature.abi {
        reject(abi, "a kernel cannot be `extern`");
    }
    if let Some(dots) = &signature.variadic {
        reject(dots, "a kernel cannot be variadic");
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(bare(ty), Type::Tuple(unit) if unit.elems.is_empty())
    {
        reject(ty, "a kernel returns nothing; write results to an `Output<T>` parameter");
    }
    for input in &signature.inputs {
        let FnArg::Typed(typed) = input else {
            reject(input, "a kernel is a free function, and cannot take `self`");
            continue;
        };
        if let Some(cfg) = typed.attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
            reject(cfg, "a kernel's parameter cannot have `#[cfg]`; put it on the whole kernel");
        }
        if let Some(message) = suggest_type(&typed.ty) {
            reject(&typed.ty, &message);
        }
    }
    launchable
}
