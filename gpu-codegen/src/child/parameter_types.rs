//! Finds references, pointers and function pointers inside by-value parameters and the elements of spans; the spans
//! that a value has captured; elements that are plain numbers; and the shapes of shared variables.
//!
//! `Copy` admits pointers, but the GPU cannot dereference a host address. Only debug information shows them, so this
//! runs while the types are still there, and leaves attributes on the call that receives the parameter.

use crate::conventions::{CAPTURES, Captured, HOST_POINTER, HostPointer, NUMBERS, PointerKind, STRIDES};
use crate::ir::{AttributeIndex, Module, Node};
use crate::marker;

// DWARF's tags.
const ARRAY: u16 = 0x01;
const MEMBER: u16 = 0x0d;
const POINTER: u16 = 0x0f;
const STRUCT: u16 = 0x13;
const BASE_TYPE: u16 = 0x24;
const VALUE_PARAMETER: u16 = 0x30;

/// Each costs the kernel two parameters.
const MAX_CAPTURES: usize = 64;

pub(super) fn mark(module: &Module) {
    for call in marker::calls(module, "shared") {
        let declarer = call.frames().next().and_then(|frame| frame.subprogram());
        let ty = declarer.and_then(|generic| type_arguments(generic).last());
        let elements = std::iter::successors(ty, |ty| ty.parts().next().filter(|_| ty.tag() == Some(ARRAY))).skip(1);
        let strides = Vec::from_iter(elements.map(|element| element.size_in_bits() / 8));
        call.add_text(AttributeIndex::Function, STRIDES, &serde_json::json!(strides).to_string());
    }
    for (call, name) in marker::calls_to_any(module, &["value_parameter", "pointer_parameter"]) {
        let receiver = call.frames().next().and_then(|frame| frame.subprogram());
        let mut captures = Vec::new();
        let ty = receiver.and_then(first_type_argument);
        let found = match ty {
            Some(ty) if name == "value_parameter" => find_captures(ty, "", 0, &mut captures),
            Some(ty) => search(ty, ""),
            None => Some(data_pointer("a type that the compiler could not inspect".into())),
        };
        if let Some(found) = found {
            call.add_text(AttributeIndex::Function, HOST_POINTER, &serde_json::json!(found).to_string());
        } else if !captures.is_empty() {
            call.add_text(AttributeIndex::Function, CAPTURES, &serde_json::json!(captures).to_string());
        } else if ty.is_some_and(is_numbers) {
            call.add_text(AttributeIndex::Function, NUMBERS, "");
        }
    }
}

fn data_pointer(description: String) -> HostPointer {
    HostPointer { kind: PointerKind::Data, description }
}

fn type_arguments(generic: Node) -> impl Iterator<Item = Node> {
    generic.parts().filter(|part| part.tag() == Some(Node::TYPE_PARAMETER)).filter_map(|part| part.parts().next())
}

fn first_type_argument(generic: Node) -> Option<Node> {
    type_arguments(generic).next()
}

/// For a `GpuSlice`, false, and for a `GpuSlots`, true.
fn captures_for_writing(ty: Node) -> Option<bool> {
    let name = (ty.tag()? == STRUCT).then(|| ty.name())?;
    let is_written = name.starts_with("GpuSlots<");
    let is_ours = || ty.scopes().map(Node::name).eq(["gpu_slice", "warploom"]);
    ((is_written || name.starts_with("GpuSlice<")) && is_ours()).then_some(is_written)
}

/// As [`search`], but adds to `captures` the spans that have a fixed place in the value. `node` lies at `offset`.
fn find_captures(node: Node, field: &str, offset: u64, captures: &mut Vec<Captured>) -> Option<HostPointer> {
    let pointer = search(node, field)?;
    if let Some(is_written) = captures_for_writing(node) {
        let Some(element) = first_type_argument(node) else { return Some(pointer) };
        let element_size = element.size_in_bits() / 8;
        let element_align = element.align_in_bits().map_or(element_size.max(1), |bits| bits / 8);
        captures.push(Captured { offset, element_size, element_align, is_written, name: None });
        if captures.len() > MAX_CAPTURES {
            return Some(data_pointer(format!("more than {MAX_CAPTURES} of `GpuSlice` and `GpuSlots`")));
        }
        return search(element, "").map(|HostPointer { kind, description }| HostPointer {
            kind,
            description: format!("a `{}`, each of whose elements holds {description}", node.name()),
        });
    }
    if node.tag() == Some(STRUCT) && node.name().starts_with("{closure_env") {
        let is_borrowed = |part: &Node| part.tag() == Some(MEMBER) && part.name().starts_with("_ref__");
        if let Some(borrowed) = node.parts().filter(is_borrowed).find_map(|part| search(part, "")) {
            let function = node.scopes().map(Node::name).find(|name| !name.starts_with('{')).unwrap_or_default();
            let description = format!("{}, borrowed by a closure in `{function}`", borrowed.description);
            return Some(HostPointer { kind: PointerKind::Borrowed, description });
        }
    }
    match node.tag()? {
        STRUCT if !node.name().starts_with(['&', '*']) => {
            node.parts().find_map(|part| find_captures(part, field, offset, captures))
        }
        MEMBER => {
            let offset = offset + node.offset_in_bits() / 8;
            let (name, earlier) = (node.name(), captures.len());
            let pointer = node.parts().find_map(|part| find_captures(part, &name, offset, captures));
            for capture in captures[earlier..].iter_mut().filter(|_| !name.starts_with("__")) {
                capture.name.get_or_insert_with(|| name.clone());
            }
            pointer
        }
        ARRAY => {
            let element = node.parts().next()?;
            let mut starts = (0..node.size_in_bits() / 8).step_by((element.size_in_bits() as usize / 8).max(1));
            starts.find_map(|start| find_captures(element, field, offset + start, captures))
        }
        _ => Some(pointer),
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
fn search(node: Node, field: &str) -> Option<HostPointer> {
    let describe = || match field.trim_start_matches("_ref__") {
        unnamed if unnamed.is_empty() || unnamed.starts_with("__") => format!("a `{}`", node.name()),
        field => format!("`{field}: {}`", node.name()),
    };
    let pointer = || HostPointer {
        kind: if node.name().contains("fn(") { PointerKind::Function } else { PointerKind::Data },
        description: describe(),
    };
    match node.tag()? {
        Node::SUBPROGRAM | Node::TYPE_PARAMETER | VALUE_PARAMETER => None,
        // A function item is described as a pointer of no size.
        POINTER => (node.size_in_bits() != 0).then(pointer),
        STRUCT if node.name().starts_with(['&', '*']) => Some(pointer()),
        STRUCT if captures_for_writing(node).is_some() => {
            Some(data_pointer(format!("{}, which cannot be inside an enum, a union or an element", describe())))
        }
        MEMBER if node.size_in_bits() == 0 => None,
        MEMBER => node.parts().find_map(|part| search(part, &node.name())),
        _ => node.parts().find_map(|part| search(part, field)),
    }
}
