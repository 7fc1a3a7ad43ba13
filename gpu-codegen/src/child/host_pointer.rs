//! Finds references, pointers and function pointers inside by-value parameters.
//!
//! `Copy + Send + 'static` admits them, but the GPU cannot dereference a host address. Only debug information shows
//! them, so this runs while the types are still there, and leaves an attribute on the call that receives the value.

use crate::ir::{AttributeIndex, Module, Node};
use crate::{conventions::HOST_POINTER, marker};

// DWARF's tags.
const MEMBER: u16 = 0x0d;
const POINTER: u16 = 0x0f;
const STRUCT: u16 = 0x13;
const VALUE_PARAMETER: u16 = 0x30;

pub(super) fn mark(module: &Module) {
    for call in marker::calls(module, "value_parameter") {
        let receiver = call.frames().next().and_then(|frame| frame.subprogram());
        let parameter =
            receiver.and_then(|receiver| receiver.parts().find(|part| part.tag() == Some(Node::TYPE_PARAMETER)));
        let found = match parameter {
            Some(parameter) => parameter.parts().find_map(|ty| search(ty, "")),
            None => Some("a type that the compiler could not inspect".into()),
        };
        if let Some(found) = found {
            call.add_text(AttributeIndex::Function, HOST_POINTER, &found);
        }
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
