//! Debug information.

use super::{Module, Value, text};
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};
use std::ptr::null_mut;

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(super) raw: LLVMMetadataRef,
    pub(super) context: LLVMContextRef,
}

impl Node {
    pub(crate) const SUBPROGRAM: u16 = 0x2e;
    pub(crate) const TYPE_PARAMETER: u16 = 0x2f;
    const VARIABLE: u16 = 0x34;

    fn kind(self) -> u32 {
        llvm!(LLVMGetMetadataKind(self.raw) as u32)
    }

    pub(super) fn is_list(self) -> bool {
        self.kind() == 4
    }

    /// The DWARF tag of a node that describes something.
    pub(crate) fn tag(self) -> Option<u16> {
        (self.kind() > 7).then(|| llvm!(LLVMGetDINodeTag(self.raw)))
    }

    pub(super) fn raw_operands(self) -> Vec<Option<Value>> {
        let value = llvm!(LLVMMetadataAsValue(self.context, self.raw));
        let mut operands = vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(value)) as usize];
        llvm!(LLVMGetMDNodeOperands(value, operands.as_mut_ptr()));
        operands.into_iter().map(Value::new).collect()
    }

    /// Its operands, with `None` for those that are not nodes.
    pub(crate) fn operands(self) -> Vec<Option<Node>> {
        let node = |value: Value| Node { raw: llvm!(LLVMValueAsMetadata(value.0)), ..self };
        self.raw_operands().into_iter().map(|value| value.map(node).filter(|node| node.kind() >= 4)).collect()
    }

    /// The nodes that it refers to, but not the scope that holds it.
    pub(crate) fn parts(self) -> impl Iterator<Item = Node> {
        let scope = if self.tag() == Some(Node::TYPE_PARAMETER) { usize::MAX } else { 1 };
        let operands = self.operands().into_iter().enumerate().filter(move |&(index, _)| index != scope);
        operands
            .filter_map(|(_, operand)| operand)
            .flat_map(|part| if part.is_list() { part.operands() } else { vec![Some(part)] })
            .flatten()
    }

    /// For a type, a member, a variable or a subprogram.
    pub(crate) fn name(self) -> String {
        self.string(if self.tag() == Some(Node::VARIABLE) { 1 } else { 2 })
    }

    /// For a subprogram: its symbol, demangled.
    pub(crate) fn linkage_path(self) -> String {
        format!("{:#}", rustc_demangle::demangle(&self.string(3)))
    }

    pub(super) fn string(self, at: usize) -> String {
        let (Some(Some(name)), mut length) = (self.raw_operands().get(at).copied(), 0) else { return String::new() };
        text(llvm!(LLVMGetMDString(name.0, &mut length)), length as usize)
    }

    /// For a type or a member.
    pub(crate) fn size_in_bits(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.raw))
    }

    /// For a type or a member. A basic type has none.
    pub(crate) fn align_in_bits(self) -> Option<u64> {
        Some(llvm!(LLVMDITypeGetAlignInBits(self.raw)).into()).filter(|&bits| bits != 0)
    }

    /// For a member.
    pub(crate) fn offset_in_bits(self) -> u64 {
        llvm!(LLVMDITypeGetOffsetInBits(self.raw))
    }

    /// For a type: its namespaces, innermost first.
    pub(crate) fn scopes(self) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(self), |node| *node.operands().get(1)?).skip(1)
    }

    /// For a file: its folder and its name.
    pub(crate) fn file_path(self) -> std::path::PathBuf {
        let (mut folder_length, mut name_length) = (0, 0);
        let folder = text(llvm!(LLVMDIFileGetDirectory(self.raw, &mut folder_length)), folder_length as usize);
        let name = text(llvm!(LLVMDIFileGetFilename(self.raw, &mut name_length)), name_length as usize);
        std::path::Path::new(&folder).join(name)
    }
}

/// A place in the source, in one frame of the calls that were inlined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Location(Node);

impl Location {
    pub(crate) fn line(self) -> u32 {
        llvm!(LLVMDILocationGetLine(self.0.raw))
    }

    pub(crate) fn column(self) -> u32 {
        llvm!(LLVMDILocationGetColumn(self.0.raw))
    }

    pub(crate) fn file(self) -> Option<Node> {
        let raw = llvm!(LLVMDIScopeGetFile(self.scope().raw));
        (!raw.is_null()).then_some(Node { raw, ..self.0 })
    }

    /// The innermost block or function that it lies in.
    pub(crate) fn scope(self) -> Node {
        Node { raw: llvm!(LLVMDILocationGetScope(self.0.raw)), ..self.0 }
    }

    /// The function that it lies in.
    pub(crate) fn subprogram(self) -> Option<Node> {
        let mut scopes = std::iter::successors(Some(self.scope()), |scope| *scope.operands().get(1)?);
        scopes.find(|scope| scope.tag() == Some(Node::SUBPROGRAM))
    }

    /// The type of the variables called `name` that its function declares on this line, if they all have the same.
    pub(crate) fn type_of_variable(self, name: &str) -> Option<Node> {
        const TYPE: usize = 3;
        let locals = self.subprogram()?.parts().filter(|part| part.tag() == Some(Node::VARIABLE));
        let mut types = locals
            .filter(|local| llvm!(LLVMDIVariableGetLine(local.raw)) == self.line() && local.name() == name)
            .map(|local| local.operands()[TYPE]);
        let first = types.next()?;
        first.filter(|_| types.all(|other| other == first))
    }
}

/// Each is for an instruction.
impl Value {
    /// Where it comes from, then where that function was called, and so on outwards.
    pub(crate) fn frames(self) -> impl Iterator<Item = Location> {
        let context = self.context();
        let location = move |raw: LLVMMetadataRef| (!raw.is_null()).then_some(Location(Node { raw, context }));
        let first = location(llvm!(LLVMInstructionGetDebugLoc(self.0)));
        std::iter::successors(first, move |inner| location(llvm!(LLVMDILocationGetInlinedAt(inner.0.raw))))
    }
}

impl Module<'_> {
    /// Says that the kernel `entry` only reads these by-value `parameters`, in place.
    pub(crate) fn mark_grid_constants(&self, entry: Value, parameters: &[usize]) {
        if super::llvm_major() >= 22 || parameters.is_empty() {
            return parameters
                .iter()
                .for_each(|&at| entry.add_text(super::AttributeIndex::Parameter(at), "nvvm.grid_constant", ""));
        }
        // LLVM 21 reads only a function's first such annotation, so one must list them all.
        const KEY: &str = "grid_constant";
        let context = self.context();
        let number = |&at: &usize| llvm!(LLVMValueAsMetadata(self.int(32).constant(at as u128 + 1).0));
        let mut numbers: Vec<_> = parameters.iter().map(number).collect();
        let list = llvm!(LLVMMDNodeInContext2(context, numbers.as_mut_ptr(), numbers.len()));
        let key = llvm!(LLVMMDStringInContext2(context, KEY.as_ptr().cast(), KEY.len()));
        let mut annotation = [llvm!(LLVMValueAsMetadata(entry.0)), key, list];
        let annotation =
            llvm!(LLVMMetadataAsValue(context, llvm!(LLVMMDNodeInContext2(context, annotation.as_mut_ptr(), 3))));
        llvm!(LLVMAddNamedMetadataOperand(self.raw(), c"nvvm.annotations".as_ptr(), annotation));
    }
}
