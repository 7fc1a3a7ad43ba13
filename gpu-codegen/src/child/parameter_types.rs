//! Finds references, pointers and function pointers inside by-value parameters and the elements of spans, and elements that
//! are plain numbers.
//!
//! `Copy` admits pointers, but the GPU cannot dereference a host address. Only debug information shows them, so this runs
//! while the types are still there, and leaves attributes on the call that receives the parameter.

use crate::conventions::{HOST_POINTER, NUMBERS};
use crate::ir::{AttributeIndex, Module, Node};
use crate::marker;

// DWARF's tags.
const ARRAY: u16 = 0x01;
const MEMBER: u16 = 0x0d;
const POINTER: u16 = 0x0f;
const STRUCT: u16 = 0x13;
const BASE_TYPE: u16 = 0x24;
const VALUE_PARAMETER: u16 = 0x30;

pub(super) fn mark(module: &Module) {
    for (call, _) in marker::calls_to_any(module, &["value_parameter", "pointer_parameter"]) {
        let receiver = call.frames().next().and_then(|frame| frame.subprogram());
        let parameter =
            receiver.and_then(|receiver| receiver.parts().find(|part| part.tag() == Some(Node::TYPE_PARAMETER)));
        let found = match parameter {
            Some(parameter) => parameter.parts().find_map(|ty| search(ty, "")),
            None => Some("a type that the compiler could not inspect".into()),
        };
        if let Some(found) = found {
            call.add_text(AttributeIndex::Function, HOST_POINTER, &found);
        } else if parameter.and_then(|parameter| parameter.parts().next()).is_some_and(is_numbers) {
            call.add_text(AttributeIndex::Function, NUMBERS, "");
        }
    }
}

/// Whether `ty` is an integer, a float, or an array of those.
fn is_numbers(ty: Node) -> bool {
    match ty.tag() {
        Some(BASE_TYPE) => ty.name().starts_with(['u', 'i', 'f']),
        Some(ARRAY) => ty.parts().next().is_some_and(is_numbers),
        _ => false,
    }
}

/// Describes the first pointer of non-zero size in `node`, which is the field `field` or part of it.
fn search(node: Node, field: &str) -> Option<String> {
    let describe = || match field.trim_start_matches("_ref__") {
        unnamed if unnamed.is_empty() || unnamed.starts_with("__") => format!("a `{}`", node.name()),
        field => format!("`{field}: {}`", node.name()),
    };
    match node.tag()? {
        Node::SUBPROGRAM | Node::TYPE_PARAMETER | VALUE_PARAMETER => None,
        // A function item is described as a pointer of no size.
        POINTER => (node.size_in_bits() != 0).then(describe),
        STRUCT if node.name().starts_with(['&', '*']) => Some(describe()),
        MEMBER if node.size_in_bits() == 0 => None,
        MEMBER => node.parts().find_map(|part| search(part, &node.name())),
        _ => node.parts().find_map(|part| search(part, field)),
    }
}
