//! Writes debug information that has only functions and lines.

use super::{Module, Value, library::Symbol};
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
        llvm!(LLVMStripModuleDebugInfo(module.raw()));
        LineTable::add(module, file)
    }

    /// Adds an empty table beside what `module` has.
    pub(crate) fn add(module: &Module, file: &str) -> LineTable {
        const DIRECTIVES_ONLY: u32 = 3;
        const VERSION: &str = "Debug Info Version";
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
        self.describe(function, &function.name());
    }

    /// Gives a function that has no debug information a frame, so that its symbol is still known once it is inlined.
    /// The frame has no other name, and no line.
    pub(crate) fn add_frame(&self, function: Value) {
        if llvm!(LLVMGetSubprogram(function.0)).is_null() {
            let location =
                llvm!(LLVMDIBuilderCreateDebugLocation(self.context, 0, 0, self.describe(function, ""), null_mut()));
            function.instructions().into_iter().for_each(|each| llvm!(LLVMInstructionSetDebugLoc(each.0, location)));
        }
    }

    fn describe(&self, function: Value, name: &str) -> LLVMMetadataRef {
        let (builder, file, symbol) = (self.builder, self.unit_file, function.name());
        let ty = llvm!(LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), 0, 0));
        let (name, length) = (name.as_ptr().cast(), name.len());
        let subprogram = llvm!(LLVMDIBuilderCreateFunction(
            builder,
            file,
            name,
            length,
            symbol.as_ptr().cast(),
            symbol.len(),
            file,
            0,
            ty,
            1,
            1,
            0,
            0,
            1
        ));
        llvm!(LLVMSetSubprogram(function.0, subprogram));
        subprogram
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
