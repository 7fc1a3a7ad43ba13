//! Debug information and other metadata.

use super::{Module, Value, library::Symbol, text};
use inkwell::llvm_sys::LLVMModuleFlagBehavior;
use inkwell::llvm_sys::debuginfo::LLVMDWARFSourceLanguage;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMDIBuilderRef, LLVMMetadataRef};
use std::collections::HashMap;
use std::ffi::c_char;
use std::ptr::null_mut;

/// llvm-sys's enum lacks the kind of emission that we ask for, so here it is a number.
type CreateCompileUnit = unsafe extern "C" fn(
    builder: LLVMDIBuilderRef,
    language: LLVMDWARFSourceLanguage,
    file: LLVMMetadataRef,
    producer: *const c_char,
    _: usize,
    optimised: i32,
    flags: *const c_char,
    _: usize,
    runtime: u32,
    split_name: *const c_char,
    _: usize,
    emission: u32,
    dwo: u32,
    split_inlining: i32,
    for_profiling: i32,
    sysroot: *const c_char,
    _: usize,
    sdk: *const c_char,
    _: usize,
) -> LLVMMetadataRef;

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    raw: LLVMMetadataRef,
    context: LLVMContextRef,
}

impl Node {
    pub(crate) const SUBPROGRAM: u16 = 0x2e;
    pub(crate) const TYPE_PARAMETER: u16 = 0x2f;
    const VARIABLE: u16 = 0x34;

    fn kind(self) -> u32 {
        llvm!(LLVMGetMetadataKind(self.raw) as u32)
    }

    fn is_list(self) -> bool {
        self.kind() == 4
    }

    /// The DWARF tag of a node that describes something.
    pub(crate) fn tag(self) -> Option<u16> {
        (self.kind() > 7).then(|| llvm!(LLVMGetDINodeTag(self.raw)))
    }

    fn raw_operands(self) -> Vec<Option<Value>> {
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

    fn string(self, at: usize) -> String {
        let (Some(Some(name)), mut length) = (self.raw_operands().get(at).copied(), 0) else { return String::new() };
        text(llvm!(LLVMGetMDString(name.0, &mut length)), length as usize)
    }

    /// For a type or a member.
    pub(crate) fn size_in_bits(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.raw))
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
        Value::set_loop_metadata(latches, &[("llvm.loop.unroll.disable", None)]);
    }

    /// The number that a latch gives for its loop's property `name`.
    pub(crate) fn loop_property(self, name: &str) -> Option<u64> {
        let node = Value::new(llvm!(LLVMGetMetadata(self.0, self.metadata_kind("llvm.loop"))))?;
        let node = Node { raw: llvm!(LLVMValueAsMetadata(node.0)), context: self.context() };
        let mut properties = node.operands().into_iter().skip(1).flatten().filter(|property| property.is_list());
        properties.find(|property| property.string(0) == name)?.raw_operands().get(1).copied()??.as_int()
    }

    /// Whether a latch has `llvm.loop` metadata.
    pub(crate) fn has_loop_metadata(self) -> bool {
        !llvm!(LLVMGetMetadata(self.0, self.metadata_kind("llvm.loop"))).is_null()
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

    pub(crate) fn remove_metadata(self, kind: &str) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(kind), std::ptr::null_mut()));
    }

    pub(super) fn set_metadata(self, kind: &str, node: LLVMMetadataRef) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(kind), llvm!(LLVMMetadataAsValue(self.context(), node))));
    }

    pub(super) fn metadata_kind(self, kind: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context(), kind.as_ptr().cast(), kind.len() as u32))
    }
}

/// Debug information that comes out as `.file` and `.loc` directives alone. ptxas refuses LLVM's fuller kinds.
pub(crate) struct LineTable {
    builder: LLVMDIBuilderRef,
    context: LLVMContextRef,
    unit_file: LLVMMetadataRef,
    scopes: HashMap<(LLVMMetadataRef, String), LLVMMetadataRef>,
}

impl LineTable {
    /// Replaces all of `module`'s debug information with an empty table.
    pub(crate) fn replace(module: &Module, file: &str) -> LineTable {
        const DIRECTIVES_ONLY: u32 = 3;
        const VERSION: &str = "Debug Info Version";
        llvm!(LLVMStripModuleDebugInfo(module.raw()));
        if llvm!(LLVMGetModuleFlag(module.raw(), VERSION.as_ptr().cast(), VERSION.len())).is_null() {
            let version =
                llvm!(LLVMValueAsMetadata(module.int(32).constant(llvm!(LLVMDebugMetadataVersion()).into()).0));
            let behaviour = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
            llvm!(LLVMAddModuleFlag(module.raw(), behaviour, VERSION.as_ptr().cast(), VERSION.len(), version));
        }
        let (builder, none) = (llvm!(LLVMCreateDIBuilder(module.raw())), c"".as_ptr());
        let unit_file = llvm!(LLVMDIBuilderCreateFile(builder, file.as_ptr().cast(), file.len(), none, 0));
        let rust = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageRust;
        static CREATE: Symbol = Symbol::new("LLVMDIBuilderCreateCompileUnit\0");
        // SAFETY: the signature is that of llvm-c/DebugInfo.h, the builder and the file are alive, and every string is
        // empty.
        unsafe {
            let create = CREATE.function(|| -> CreateCompileUnit { unreachable!() });
            create(
                builder,
                rust,
                unit_file,
                none,
                0,
                1,
                none,
                0,
                0,
                none,
                0,
                DIRECTIVES_ONLY,
                0,
                0,
                0,
                none,
                0,
                none,
                0,
            )
        };
        LineTable { builder, context: module.context(), unit_file, scopes: HashMap::new() }
    }

    /// Lets the instructions of `function` have lines.
    pub(crate) fn add_function(&self, function: Value) {
        let (builder, file, name) = (self.builder, self.unit_file, function.name());
        let ty = llvm!(LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), 0, 0));
        let (name, length) = (name.as_ptr().cast(), name.len());
        let subprogram =
            llvm!(LLVMDIBuilderCreateFunction(builder, file, name, length, name, length, file, 0, ty, 1, 1, 0, 0, 1));
        llvm!(LLVMSetSubprogram(function.0, subprogram));
    }

    pub(crate) fn place(&mut self, instruction: Value, file: &str, line: u32) {
        let (builder, subprogram) = (self.builder, llvm!(LLVMGetSubprogram(instruction.block().function().0)));
        let scope = *self.scopes.entry((subprogram, file.to_owned())).or_insert_with(|| {
            let file = llvm!(LLVMDIBuilderCreateFile(builder, file.as_ptr().cast(), file.len(), c"".as_ptr(), 0));
            llvm!(LLVMDIBuilderCreateLexicalBlockFile(builder, subprogram, file, 0))
        });
        let location = llvm!(LLVMDIBuilderCreateDebugLocation(self.context, line, 0, scope, null_mut()));
        llvm!(LLVMInstructionSetDebugLoc(instruction.0, location));
    }
}

impl Drop for LineTable {
    fn drop(&mut self) {
        llvm!(LLVMDIBuilderFinalize(self.builder));
        llvm!(LLVMDisposeDIBuilder(self.builder));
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
