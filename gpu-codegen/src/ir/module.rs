//! Contexts and modules.

use super::{Space, Type, Value, list, owned_text};
use crate::problem::Problem;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef, LLVMMemoryBufferRef, LLVMModuleRef};
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, target::LLVMTargetDataRef};
use std::{cell::RefCell, ffi::c_void, marker::PhantomData, mem::ManuallyDrop, ptr::null_mut};

/// Owns types and constants. Each thread has its own.
pub(crate) struct Context(inkwell::context::Context);

/// The lifetime is held apart because inkwell's is invariant.
pub(crate) struct Module<'c>(pub(super) inkwell::module::Module<'static>, PhantomData<&'c Context>);

thread_local! {
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// LLVM carries on after many errors, and leaves out what it could not do.
extern "C" fn note_error(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(info) as u32) == LLVMDiagnosticSeverity::LLVMDSError as u32 {
        ERRORS.with_borrow_mut(|errors| errors.push(owned_text(llvm!(LLVMGetDiagInfoDescription(info)))));
    }
}

pub(super) fn take_errors() -> Result<(), Problem> {
    ERRORS.take().into_iter().next().map_or(Ok(()), |error| Err(Problem::bug(error)))
}

fn buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"kernel".as_ptr()))
}

impl Context {
    pub(crate) fn new() -> Context {
        let context = inkwell::context::Context::create();
        llvm!(LLVMContextSetDiagnosticHandler(context.raw(), Some(note_error), null_mut()));
        Context(context)
    }

    pub(crate) fn read(&self, bitcode: &[u8]) -> Result<Module<'_>, Problem> {
        let (buffer, mut module) = (buffer(bitcode), null_mut());
        llvm!(LLVMParseBitcodeInContext2(self.0.raw(), buffer, &mut module));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        Module::own(module)
    }

    /// Reads a function's body only when it is linked.
    pub(crate) fn read_lazily(&self, bitcode: &[u8]) -> Result<Module<'_>, Problem> {
        let mut module = null_mut();
        llvm!(LLVMGetBitcodeModuleInContext2(self.0.raw(), buffer(bitcode), &mut module));
        Module::own(module)
    }

    /// Reads LLVM's assembly language.
    pub(crate) fn parse(&self, text: &str) -> Result<Module<'_>, Problem> {
        // inkwell would call this function's successor, which LLVM 21 lacks.
        let (mut module, mut message) = (null_mut(), null_mut());
        #[allow(deprecated)]
        let failed = llvm!(LLVMParseIRInContext(self.0.raw(), buffer(text.as_bytes()), &mut module, &mut message));
        if failed != 0 { Err(Problem::bug(owned_text(message))) } else { Module::own(module) }
    }
}

impl<'c> Module<'c> {
    fn own(raw: LLVMModuleRef) -> Result<Module<'c>, Problem> {
        take_errors()?;
        // SAFETY: LLVM has just made the module, so nothing else owns it.
        let module = (!raw.is_null()).then(|| unsafe { inkwell::module::Module::new(raw) });
        module.map(|module| Module(module, PhantomData)).ok_or_else(|| Problem::bug("LLVM could not read a module"))
    }

    pub(super) fn raw(&self) -> LLVMModuleRef {
        self.0.as_mut_ptr()
    }

    pub(super) fn context(&self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.raw()))
    }

    pub(super) fn layout(&self) -> LLVMTargetDataRef {
        llvm!(LLVMGetModuleDataLayout(self.raw()))
    }

    pub(crate) fn duplicate(&self) -> Result<Module<'c>, Problem> {
        Module::own(llvm!(LLVMCloneModule(self.raw())))
    }

    pub(crate) fn bitcode(&self) -> Vec<u8> {
        let buffer = self.0.write_bitcode_to_memory();
        let raw = buffer.as_mut_ptr();
        super::bytes(llvm!(LLVMGetBufferStart(raw)), llvm!(LLVMGetBufferSize(raw))).to_vec()
    }

    pub(crate) fn text(&self) -> String {
        owned_text(llvm!(LLVMPrintModuleToString(self.raw())))
    }

    /// The name of its target.
    pub(crate) fn triple(&self) -> String {
        // SAFETY: the module owns the name, which ends in a zero byte and is copied at once.
        unsafe { std::ffi::CStr::from_ptr(llvm!(LLVMGetTarget(self.raw()))) }.to_string_lossy().into_owned()
    }

    /// Runs LLVM's own verifier.
    pub(crate) fn verify(&self) -> Result<(), Problem> {
        self.0.verify().map_err(Problem::bug)
    }

    /// Fails if LLVM's passes have made an instruction or a type that ours do not know, as a newer LLVM's may.
    pub(crate) fn check_known(&self) -> Result<(), Problem> {
        let is_unknown = |each: &Value| each.op().is_none() || each.ty().scalar().kind().is_none();
        let Some(unknown) = self.instructions().into_iter().find(is_unknown) else { return Ok(()) };
        let text = unknown.to_string();
        let operation = text.split_once(" = ").map_or(&*text, |(_, operation)| operation);
        let start = Vec::from_iter(operation.split_whitespace().take(2)).join(" ");
        Err(super::unusable(&format!("makes an instruction that Warploom does not know (`{start}`)")))
    }

    /// Copies in the definitions of `library` that this module refers to, without their debug information.
    pub(crate) fn link(&self, library: Module<'c>) -> Result<(), Problem> {
        library.0.strip_debug_info();
        self.link_with_debug_info(library)
    }

    pub(crate) fn link_with_debug_info(&self, library: Module<'c>) -> Result<(), Problem> {
        library.delete_symbol_lists();
        library.0.set_inline_assembly("");
        library.0.set_triple(&self.0.get_triple());
        llvm!(LLVMSetModuleDataLayout(library.raw(), self.layout()));
        library.globals().into_iter().chain(library.aliases()).for_each(Value::make_link_once);
        llvm!(LLVMLinkModules2(self.raw(), ManuallyDrop::new(library).raw()));
        take_errors()
    }

    /// Leaves every definition but `roots` for `globaldce` to drop.
    ///
    /// What the host writes stays too. It finds such a variable by name, and LLVM would split or drop an internal one.
    pub(crate) fn export_only(&self, roots: &[Value]) {
        self.delete_symbol_lists();
        for alias in self.aliases() {
            alias.replace_uses(Value(llvm!(LLVMAliasGetAliasee(alias.0))));
            llvm!(LLVMSetLinkage(alias.0, inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage));
        }
        let is_private = |global: &Value| !global.is_declaration() && !global.is_externally_initialised();
        self.globals().into_iter().filter(is_private).for_each(Value::make_internal);
        roots.iter().for_each(|root| root.make_external());
    }

    /// `llvm.used` and similar lists, which would keep the host's statics and constructors.
    fn delete_symbol_lists(&self) {
        self.variables().into_iter().filter(|variable| variable.name().starts_with("llvm.")).for_each(Value::delete);
    }

    fn aliases(&self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstGlobalAlias(self.raw())), |raw| llvm!(LLVMGetNextGlobalAlias(raw)), Value)
    }

    pub(crate) fn functions(&self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstFunction(self.raw())), |raw| llvm!(LLVMGetNextFunction(raw)), Value)
    }

    pub(crate) fn variables(&self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstGlobal(self.raw())), |raw| llvm!(LLVMGetNextGlobal(raw)), Value)
    }

    pub(crate) fn globals(&self) -> Vec<Value> {
        [self.functions(), self.variables()].concat()
    }

    /// The functions that have bodies.
    pub(crate) fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    pub(crate) fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    pub(crate) fn function(&self, name: &str) -> Option<Value> {
        Value::new(llvm!(LLVMGetNamedFunctionWithLength(self.raw(), name.as_ptr().cast(), name.len())))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<Value> {
        Value::new(llvm!(LLVMGetNamedGlobalWithLength(self.raw(), name.as_ptr().cast(), name.len())))
    }

    /// The function `name`, declared now if need be.
    pub(crate) fn declare(&self, name: &str, ty: Type) -> Value {
        self.function(name).unwrap_or_else(|| {
            // LLVM gives an intrinsic its attributes only if it is made under its name.
            let name = std::ffi::CString::new(name).unwrap_or_default();
            Value(llvm!(LLVMAddFunction(self.raw(), name.as_ptr(), ty.0)))
        })
    }

    pub(crate) fn add_function(&self, ty: Type) -> Value {
        Value(llvm!(LLVMAddFunction(self.raw(), c"".as_ptr(), ty.0)))
    }

    /// The intrinsic `name`, for these types where it is overloaded.
    pub(crate) fn intrinsic(&self, name: &str, types: &[Type]) -> Result<Value, Problem> {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        if id == 0 {
            return Err(Problem::bug(format!("this LLVM has no `{name}`")));
        }
        let count = if llvm!(LLVMIntrinsicIsOverloaded(id)) != 0 { types.len() } else { 0 };
        Ok(Value(llvm!(LLVMGetIntrinsicDeclaration(self.raw(), id, types.as_ptr().cast_mut().cast(), count))))
    }

    pub(crate) fn add_variable(&self, name: &str, ty: Type, space: Space) -> Value {
        let variable = Value(llvm!(LLVMAddGlobalInAddressSpace(self.raw(), ty.0, c"".as_ptr(), space as u32)));
        variable.set_name(name);
        variable
    }

    pub(crate) fn byte_string(&self, bytes: &[u8]) -> Value {
        Value(llvm!(LLVMConstStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len(), 1)))
    }

    /// The constant address `base + bytes`, for a global `base`.
    pub(crate) fn constant_offset(&self, base: Value, bytes: u64) -> Value {
        let mut bytes = self.int(32).constant(bytes.into());
        Value(llvm!(LLVMConstGEP2(self.int(8).0, base.0, &mut bytes.0, 1)))
    }

    pub(crate) fn size_of(&self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(self.layout(), ty.0))
    }

    /// The bytes that a load or a store covers. An `i24` has three, though its size is four.
    pub(crate) fn stored_size_of(&self, ty: Type) -> u64 {
        llvm!(LLVMStoreSizeOfType(self.layout(), ty.0))
    }

    pub(crate) fn void(&self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.context())))
    }

    pub(crate) fn int(&self, bits: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.context(), bits)))
    }

    /// An IEEE type of 16, 32 or 64 bits.
    pub(crate) fn float(&self, bits: u32) -> Type {
        Type(match bits {
            16 => llvm!(LLVMHalfTypeInContext(self.context())),
            32 => llvm!(LLVMFloatTypeInContext(self.context())),
            _ => llvm!(LLVMDoubleTypeInContext(self.context())),
        })
    }

    pub(crate) fn bfloat(&self) -> Type {
        Type(llvm!(LLVMBFloatTypeInContext(self.context())))
    }

    pub(crate) fn pointer(&self, space: Space) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context(), space as u32)))
    }

    pub(crate) fn tuple(&self, fields: &[Type]) -> Type {
        Type(llvm!(LLVMStructTypeInContext(self.context(), fields.as_ptr().cast_mut().cast(), fields.len() as u32, 0)))
    }
}
