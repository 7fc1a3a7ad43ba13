//! LLVM's disassembler for x86-64.

use super::library::has_function;
use inkwell::llvm_sys::disassembler::{LLVMDisasmContextRef, LLVMDisassembler_Option_AsmPrinterVariant};
use std::ffi::CStr;
use std::ptr::null_mut;

pub(crate) struct Disassembler(LLVMDisasmContextRef);

impl Disassembler {
    /// `None` if this LLVM lacks that target.
    pub(crate) fn x86() -> Option<Disassembler> {
        if !has_function(c"LLVMInitializeX86Disassembler") {
            return None;
        }
        llvm!(LLVMInitializeX86TargetInfo());
        llvm!(LLVMInitializeX86TargetMC());
        llvm!(LLVMInitializeX86Disassembler());
        let raw = llvm!(LLVMCreateDisasm(c"x86_64-unknown-linux-gnu".as_ptr(), null_mut(), 0, None, None));
        let disassembler = (!raw.is_null()).then(|| Disassembler(raw))?;
        (llvm!(LLVMSetDisasmOptions(raw, LLVMDisassembler_Option_AsmPrinterVariant)) != 0).then_some(disassembler)
    }

    /// The instruction that `code` begins with in Intel's syntax, and its length in bytes.
    pub(crate) fn decode(&self, code: &[u8]) -> Option<(String, usize)> {
        let (mut text, start) = ([0u8; 128], code.as_ptr().cast_mut());
        let length =
            llvm!(LLVMDisasmInstruction(self.0, start, code.len() as u64, 0, text.as_mut_ptr().cast(), text.len()));
        Some((CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?.into(), length)).filter(|_| length > 0)
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        llvm!(LLVMDisasmDispose(self.0));
    }
}
