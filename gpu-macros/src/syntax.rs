//! The syntax of a type. An alias can hide anything, so correctness must never depend on this.

use syn::{GenericArgument, Ident, PathArguments, PathSegment, Type};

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

impl Element<'_> {
    fn of(ty: &Type) -> Element<'_> {
        let inside = argument_of(ty, "Slot");
        Element { ty: inside.unwrap_or(ty), slot: inside.is_some() }
    }
}

pub(crate) fn slice_element(ty: &Type) -> Option<Element<'_>> {
    let Type::Reference(reference) = bare(ty) else { return None };
    let Type::Slice(slice) = bare(&reference.elem) else { return None };
    Some(Element::of(&slice.elem))
}

/// Warploom's own parameters that have elements.
pub(crate) const BUFFERS: [&str; 6] = ["Output", "Output2d", "OutputNd", "OutputSegments", "View2d", "ViewNd"];

/// The element of a slice, an output or a view.
pub(crate) fn buffer_element(ty: &Type) -> Option<Element<'_>> {
    slice_element(ty).or_else(|| BUFFERS.iter().find_map(|name| argument_of(ty, name)).map(Element::of))
}

/// The last segment of the path that spells `ty`.
pub(crate) fn last_segment(ty: &Type) -> Option<&PathSegment> {
    if let Type::Path(path) = bare(ty) { path.path.segments.last() } else { None }
}

/// The generic arguments that `ty` ends with.
pub(crate) fn arguments(ty: &Type) -> impl Iterator<Item = &GenericArgument> {
    let list = last_segment(ty).and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(arguments) => Some(&arguments.args),
        _ => None,
    });
    list.into_iter().flatten()
}

/// The `T` of something spelled `name<T>`.
pub(crate) fn argument_of<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    last_segment(ty).filter(|last| last.ident == name)?;
    arguments(ty).find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// What `ty` holds, through any depth of arrays and options.
pub(crate) fn without_wrappers(ty: &Type) -> &Type {
    argument_of(array_element(ty), "Option").map_or(array_element(ty), without_wrappers)
}

/// What `ty` is made of, through any depth of arrays.
pub(crate) fn array_element(ty: &Type) -> &Type {
    if let Type::Array(array) = bare(ty) { array_element(&array.elem) } else { ty }
}

/// What to write in the place of a parameter's type, where rustc would give no advice or much.
pub(crate) fn suggest_type(ty: &Type) -> Option<String> {
    let shown = |element| as_ident(element).map_or("T".into(), Ident::to_string);
    match bare(ty) {
        Type::Reference(reference) if reference.mutability.is_some() => {
            let element = shown(slice_element(ty).map_or(&*reference.elem, |element| element.ty));
            Some(format!(
                "every thread would hold this `&mut` at once; take `Output<{element}>`, which gives each thread its own \
                 elements, or `&[Slot<{element}>]` if threads share them"
            ))
        }
        Type::Slice(slice) => Some(format!("a slice is passed by reference; take `&[{}]`", shown(&slice.elem))),
        _ => None,
    }
}
