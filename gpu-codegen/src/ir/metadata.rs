//! The metadata of loops, branches and loads.

use super::{Node, Value};
use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use std::{ops::Range, ptr::null_mut};

const NO_UNROLLING: &str = "llvm.loop.unroll.disable";
const IN_BOUNDS: &str = "warploom.in_bounds";
const KEPT_ROLLED: &str = "warploom.kept_rolled";

/// Each is for an instruction.
impl Value {
    /// Sets the metadata of the loop with these `latches` to `properties`, such as `llvm.loop.unroll.count`.
    pub(crate) fn set_loop_metadata(latches: &[Value], properties: &[(&str, Option<Value>)]) {
        let Some(context) = latches.first().map(|latch| latch.context()) else { return };
        // A loop's node begins with itself.
        let itself = llvm!(LLVMTemporaryMDNode(context, null_mut(), 0));
        let mut operands = vec![itself];
        for (name, argument) in properties {
            let mut entry = vec![llvm!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len()))];
            entry.extend(argument.map(|argument| llvm!(LLVMValueAsMetadata(argument.0))));
            operands.push(llvm!(LLVMMDNodeInContext2(context, entry.as_mut_ptr(), entry.len())));
        }
        let node = llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()));
        llvm!(LLVMMetadataReplaceAllUsesWith(itself, node));
        latches.iter().for_each(|latch| latch.set_metadata("llvm.loop", node));
    }

    /// Forbids unrolling the loop with these latches.
    pub(crate) fn keep_rolled(latches: &[Value]) {
        Value::set_loop_metadata(latches, &[(NO_UNROLLING, None), (KEPT_ROLLED, None)]);
    }

    /// Whether this is a latch of a loop that is not to be unrolled, or not again.
    pub(crate) fn forbids_unrolling(self) -> bool {
        self.has_loop_property(NO_UNROLLING)
    }

    /// Whether this is a latch of a loop that LLVM has unrolled, or has made for the remainder.
    pub(crate) fn is_from_unroller(self) -> bool {
        self.forbids_unrolling() && !self.has_loop_property(KEPT_ROLLED)
    }

    /// The number that a latch gives for its loop's property `name`.
    pub(crate) fn loop_property(self, name: &str) -> Option<u64> {
        self.loop_properties().find(|property| property.string(0) == name)?.raw_operands().get(1).copied()??.as_int()
    }

    /// Whether a latch has a property whose name begins so.
    pub(crate) fn has_loop_property(self, start: &str) -> bool {
        self.loop_properties().any(|property| property.string(0).starts_with(start))
    }

    /// Whether a latch says how its loop is to be unrolled, or that it is not.
    pub(crate) fn has_unroll_hint(self) -> bool {
        self.has_loop_property("llvm.loop.unroll.")
    }

    fn loop_properties(self) -> impl Iterator<Item = Node> {
        let operands = self.metadata("llvm.loop").into_iter().flat_map(|node| node.operands().into_iter().skip(1));
        operands.flatten().filter(|property| property.is_list())
    }

    /// Whether a latch has `llvm.loop` metadata.
    pub(crate) fn has_loop_metadata(self) -> bool {
        self.metadata("llvm.loop").is_some()
    }

    /// Gives this branch's `llvm.loop` metadata, if it has any, to the one that takes its place as a latch.
    pub(crate) fn move_loop_metadata(self, latch: Value) {
        if let Some(node) = self.metadata("llvm.loop") {
            self.remove_metadata("llvm.loop");
            latch.set_metadata("llvm.loop", node.raw);
        }
    }

    /// Makes a load of an integer poison outside `range`.
    pub(crate) fn set_loaded_range(self, range: Range<u64>) {
        let mut ends = [range.start, range.end].map(|end| llvm!(LLVMValueAsMetadata(self.ty().constant(end.into()).0)));
        self.set_metadata("range", llvm!(LLVMMDNodeInContext2(self.context(), ends.as_mut_ptr(), ends.len())));
    }

    /// The range outside which a load is poison, if that is one which does not wrap.
    pub(crate) fn loaded_range(self) -> Option<Range<u64>> {
        let [start, end] = self.metadata("range")?.raw_operands()[..] else { return None };
        Some(start?.as_int()?..end?.as_int()?).filter(|range| !range.is_empty())
    }

    /// Notes that a load is within its slice even where an earlier check fails. LLVM drops the note when it moves or
    /// merges the load.
    pub(crate) fn mark_in_bounds(self) {
        self.set_metadata(IN_BOUNDS, llvm!(LLVMMDNodeInContext2(self.context(), null_mut(), 0)));
    }

    pub(crate) fn is_marked_in_bounds(self) -> bool {
        self.metadata(IN_BOUNDS).is_some()
    }

    /// Weights a conditional branch so that its first successor is the likely one.
    pub(crate) fn mark_likely(self) {
        const KEY: &str = "branch_weights";
        let context = self.context();
        let int = super::Type(llvm!(LLVMInt32TypeInContext(context)));
        let weight = |weight| llvm!(LLVMValueAsMetadata(int.constant(weight).0));
        let mut operands =
            [llvm!(LLVMMDStringInContext2(context, KEY.as_ptr().cast(), KEY.len())), weight(2000), weight(1)];
        self.set_metadata("prof", llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len())));
    }

    pub(crate) fn has_metadata(self, kind: &str) -> bool {
        self.metadata(kind).is_some()
    }

    pub(crate) fn remove_metadata(self, kind: &str) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(kind), std::ptr::null_mut()));
    }

    fn metadata(self, kind: &str) -> Option<Node> {
        let node = Value::new(llvm!(LLVMGetMetadata(self.0, self.metadata_kind(kind))))?;
        Some(Node { raw: llvm!(LLVMValueAsMetadata(node.0)), context: self.context() })
    }

    pub(super) fn set_metadata(self, kind: &str, node: LLVMMetadataRef) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(kind), llvm!(LLVMMetadataAsValue(self.context(), node))));
    }

    pub(super) fn metadata_kind(self, kind: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context(), kind.as_ptr().cast(), kind.len() as u32))
    }
}
