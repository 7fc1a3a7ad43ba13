//! Binds to LLVM at run time, so that a process that compiles no kernel needs none.
//!
//! Nothing here links against LLVM. The `llvm!` macro looks each function up when it is first called. inkwell calls
//! LLVM by name, so the few functions that it needs are defined here, and forward in the same way.

use gpu_toolkit::llvm::Library;
use inkwell::llvm_sys::error::LLVMErrorRef;
use inkwell::llvm_sys::execution_engine::LLVMExecutionEngineRef;
use inkwell::llvm_sys::transforms::pass_builder::LLVMPassBuilderOptionsRef;
use inkwell::llvm_sys::{
    analysis::LLVMVerifierFailureAction, prelude::*, target::LLVMTargetDataRef, target_machine::*,
};
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// How the process ends when LLVM lacks a function. Its standard error then says which.
pub(crate) const MISSING_FUNCTION_STATUS: i32 = 86;

static LIBRARY: OnceLock<Library> = OnceLock::new();

/// Makes `library` the LLVM of this process.
pub(crate) fn bind(library: Library) {
    LIBRARY.get_or_init(|| library);
}

fn library() -> &'static Library {
    LIBRARY.get().expect("the child process binds LLVM before it compiles")
}

pub(crate) fn llvm_major() -> u32 {
    library().major
}

pub(super) fn has_function(name: &CStr) -> bool {
    library().symbol(name).is_some()
}

/// Sets LLVM's global options. It silently ignores those that it does not know.
pub(crate) fn set_options(options: &[String]) {
    let words = ["warploom"].into_iter().chain(options.iter().map(String::as_str));
    let words: Vec<CString> = words.map(|word| CString::new(word).unwrap_or_default()).collect();
    // Some options keep pointers to their text.
    let pointers = Vec::from_iter(words.into_iter().map(|word| word.into_raw().cast_const()));
    llvm!(LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"".as_ptr()));
}

/// A function of LLVM's C interface.
pub(super) struct Symbol {
    /// Ends in a zero byte.
    name: &'static str,
    address: AtomicPtr<c_void>,
}

impl Symbol {
    pub(super) const fn new(name: &'static str) -> Symbol {
        Symbol { name, address: AtomicPtr::new(std::ptr::null_mut()) }
    }

    /// The function, with the type of the pointer that `_declared` returns. That is never called, so the program holds
    /// no reference to what it names.
    ///
    /// # Safety
    ///
    /// `F` is a function pointer with the symbol's signature.
    pub(super) unsafe fn function<F>(&self, _declared: impl FnOnce() -> F) -> F {
        // SAFETY: by the caller's guarantee, `F` is a pointer.
        unsafe { std::mem::transmute_copy(&self.address()) }
    }

    /// The same for a function that returns a C enum, as a number: a newer LLVM has values that llvm-sys's enum lacks.
    ///
    /// # Safety
    ///
    /// The symbol takes an `A`, and returns an enum.
    pub(super) unsafe fn returning_number<A, E>(
        &self,
        _declared: impl FnOnce() -> unsafe extern "C" fn(A) -> E,
    ) -> unsafe extern "C" fn(A) -> u32 {
        // SAFETY: a C enum is returned as an `unsigned`.
        unsafe { std::mem::transmute_copy(&self.address()) }
    }

    fn address(&self) -> *mut c_void {
        let known = self.address.load(Relaxed);
        if !known.is_null() {
            return known;
        }
        let name = CStr::from_bytes_with_nul(self.name.as_bytes()).unwrap_or_default();
        let found = library().symbol(name).unwrap_or_else(|| exit_for_missing(name)).as_ptr();
        self.address.store(found, Relaxed);
        found
    }
}

fn exit_for_missing(name: &CStr) -> ! {
    let (Library { major, path, .. }, name) = (library(), name.to_string_lossy());
    eprintln!("LLVM {major} ({}) lacks the function `{name}`, which Warploom calls", path.display());
    // SAFETY: it runs no code of this process, so other threads may be in any state.
    unsafe { libc::_exit(MISSING_FUNCTION_STATUS) }
}

/// Defines functions of LLVM's under their own names. The compiler checks each signature against llvm-sys's, and a
/// macro library exports none of them.
macro_rules! forward {
    ($($function:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $function($($argument: $type),*) $(-> $result)? {
            llvm!($function($($argument),*))
        }
    )*};
}

type Text = *const c_char;
type OwnedText = *mut c_char;

// All that the parts of inkwell that we use can reach. With one missing, the unit tests do not link.
forward! {
    LLVMContextCreate() -> LLVMContextRef;
    LLVMContextDispose(context: LLVMContextRef);
    LLVMCreateMessage(text: Text) -> OwnedText;
    LLVMDisposeMessage(message: OwnedText);
    LLVMGetErrorMessage(error: LLVMErrorRef) -> OwnedText;
    LLVMGetBufferStart(buffer: LLVMMemoryBufferRef) -> Text;
    LLVMGetBufferSize(buffer: LLVMMemoryBufferRef) -> usize;
    LLVMDisposeMemoryBuffer(buffer: LLVMMemoryBufferRef);

    LLVMDisposeModule(module: LLVMModuleRef);
    LLVMDisposeExecutionEngine(engine: LLVMExecutionEngineRef);
    LLVMGetTarget(module: LLVMModuleRef) -> Text;
    LLVMSetTarget(module: LLVMModuleRef, triple: Text);
    LLVMGetDataLayoutStr(module: LLVMModuleRef) -> Text;
    LLVMSetDataLayout(module: LLVMModuleRef, layout: Text);
    LLVMSetModuleInlineAsm2(module: LLVMModuleRef, text: Text, length: usize);
    LLVMStripModuleDebugInfo(module: LLVMModuleRef) -> LLVMBool;
    LLVMVerifyModule(module: LLVMModuleRef, action: LLVMVerifierFailureAction, error: *mut OwnedText) -> LLVMBool;
    LLVMWriteBitcodeToMemoryBuffer(module: LLVMModuleRef) -> LLVMMemoryBufferRef;

    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMGetTargetFromTriple(triple: Text, target: *mut LLVMTargetRef, error: *mut OwnedText) -> LLVMBool;
    LLVMCreateTargetMachineOptions() -> LLVMTargetMachineOptionsRef;
    LLVMDisposeTargetMachineOptions(options: LLVMTargetMachineOptionsRef);
    LLVMTargetMachineOptionsSetCPU(options: LLVMTargetMachineOptionsRef, processor: Text);
    LLVMTargetMachineOptionsSetFeatures(options: LLVMTargetMachineOptionsRef, features: Text);
    LLVMTargetMachineOptionsSetABI(options: LLVMTargetMachineOptionsRef, abi: Text);
    LLVMTargetMachineOptionsSetCodeGenOptLevel(options: LLVMTargetMachineOptionsRef, level: LLVMCodeGenOptLevel);
    LLVMCreateTargetMachineWithOptions(target: LLVMTargetRef, triple: Text, options: LLVMTargetMachineOptionsRef)
        -> LLVMTargetMachineRef;
    LLVMDisposeTargetMachine(machine: LLVMTargetMachineRef);
    LLVMGetTargetMachineTriple(machine: LLVMTargetMachineRef) -> OwnedText;
    LLVMCreateTargetDataLayout(machine: LLVMTargetMachineRef) -> LLVMTargetDataRef;
    LLVMCopyStringRepOfTargetData(layout: LLVMTargetDataRef) -> OwnedText;
    LLVMDisposeTargetData(layout: LLVMTargetDataRef);
    LLVMTargetMachineEmitToMemoryBuffer(
        machine: LLVMTargetMachineRef,
        module: LLVMModuleRef,
        kind: LLVMCodeGenFileType,
        error: *mut OwnedText,
        buffer: *mut LLVMMemoryBufferRef
    ) -> LLVMBool;

    LLVMCreatePassBuilderOptions() -> LLVMPassBuilderOptionsRef;
    LLVMDisposePassBuilderOptions(options: LLVMPassBuilderOptionsRef);
    LLVMPassBuilderOptionsSetLoopInterleaving(options: LLVMPassBuilderOptionsRef, on: LLVMBool);
    LLVMPassBuilderOptionsSetLoopUnrolling(options: LLVMPassBuilderOptionsRef, on: LLVMBool);
    LLVMPassBuilderOptionsSetLoopVectorization(options: LLVMPassBuilderOptionsRef, on: LLVMBool);
    LLVMPassBuilderOptionsSetSLPVectorization(options: LLVMPassBuilderOptionsRef, on: LLVMBool);
    LLVMRunPasses(module: LLVMModuleRef, passes: Text, machine: LLVMTargetMachineRef, options: LLVMPassBuilderOptionsRef)
        -> LLVMErrorRef;
}
