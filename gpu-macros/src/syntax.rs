//! The syntax of a type. An alias can hide anything, so correctness must never depend on this.

use syn::{GenericArgument, Ident, PathArguments, Type};

const NUMBERS: [&str; 14] =
    ["f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];

/// `ty` without the parentheses and invisible groups that `macro_rules` may have put around it.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// The single identifier that spells `ty`, if that is all there is to it.
pub(crate) fn as_ident(ty: &Type) -> Option<&Ident> {
    match bare(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

pub(crate) fn is_number(ty: &Type) -> bool {
    as_ident(ty).is_some_and(|ident| NUMBERS.contains(&&*ident.to_string()))
}

pub(crate) fn is_primitive(ty: &Type) -> bool {
    is_number(ty) || as_ident(ty).is_some_and(|ident| ident == "bool" || ident == "char")
}

/// The `T` of something spelled `&[T]` or `&[Slot<T>]`.
pub(crate) struct Element<'a> {
    pub(crate) ty: &'a Type,
    pub(crate) slot: bool,
}

pub(crate) fn slice_element(ty: &Type) -> Option<Element<'_>> {
    let Type::Reference(reference) = bare(ty) else { return None };
    let Type::Slice(slice) = bare(&reference.elem) else { return None };
    let inside = argument_of(&slice.elem, "Slot");
    Some(Element { ty: inside.unwrap_or(&slice.elem), slot: inside.is_some() })
}

/// The `T` of something spelled `name<T>`.
pub(crate) fn argument_of<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    arguments.args.iter().find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// What `ty` is made of, through any depth of arrays.
pub(crate) fn array_element(ty: &Type) -> &Type {
    if let Type::Array(array) = bare(ty) { array_element(&array.elem) } else { ty }
}
