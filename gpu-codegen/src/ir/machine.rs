//! LLVM's NVPTX back end.

use super::{Module, Value};
use crate::problem::Problem;
use gpu_model::Arch;
use inkwell::OptimizationLevel;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, InitializationConfig, Target, TargetMachine, TargetMachineOptions, TargetTriple};
use std::ffi::CStr;

/// LLVM's machine, and the target that its PTX is to declare.
pub(crate) struct Machine(TargetMachine, Header);

/// The `.target` and `.version` of some PTX.
#[derive(Clone, Copy)]
struct Header {
    arch: Arch,
    ptx_version: u32,
}

impl Header {
    /// The nearest that every supported LLVM knows. LLVM 21 has neither PTX 9 nor `sm_110`, which runs all of
    /// `sm_100`'s PTX.
    fn for_llvm(self) -> Header {
        let arch = if self.arch == Arch::Sm110 { Arch::Sm100 } else { self.arch };
        Header { arch, ptx_version: self.ptx_version.min(88) }
    }

    /// Puts this header on the `ptx` that LLVM wrote under [`for_llvm`](Self::for_llvm).
    fn restore(self, ptx: &str) -> String {
        let text = |Header { arch, ptx_version }| {
            format!(".version {}.{}\n.target {arch}", ptx_version / 10, ptx_version % 10)
        };
        ptx.replacen(&text(self.for_llvm()), &text(self), 1)
    }
}

impl Machine {
    /// The first LLVM in which 32-bit shared pointers are an ABI, and not a global option.
    pub(crate) const SHORT_POINTERS_BY_ABI: u32 = 24;

    pub(crate) fn new(arch: Arch, ptx_version: u32) -> Result<Machine, Problem> {
        static INITIALISE: std::sync::Once = std::sync::Once::new();
        INITIALISE.call_once(|| Target::initialize_nvptx(&InitializationConfig::default()));
        let header = Header { arch, ptx_version };
        let Header { arch, ptx_version } = header.for_llvm();
        let triple = TargetTriple::create("nvptx64-nvidia-cuda");
        let mut options = TargetMachineOptions::new()
            .set_cpu(arch.name())
            .set_features(&format!("+ptx{ptx_version}"))
            .set_level(OptimizationLevel::Aggressive);
        if super::llvm_major() >= Machine::SHORT_POINTERS_BY_ABI {
            options = options.set_abi("shortptr");
        }
        let machine =
            Target::from_triple(&triple).map_err(Problem::bug)?.create_target_machine_from_options(&triple, options);
        let machine = machine.ok_or_else(|| Problem::bug(format!("LLVM has no machine for {arch}")))?;
        if !machine.get_target_data().get_data_layout().as_str().to_string_lossy().contains("-p3:32:32") {
            return Err(super::unusable("does not give shared pointers 32 bits"));
        }
        Ok(Machine(machine, header))
    }

    /// Gives `module` this target. Rust's layouts are spelled out in bytes, so they do not change.
    pub(crate) fn adopt(&self, module: &Module) {
        module.0.set_triple(&self.0.get_triple());
        module.0.set_data_layout(&self.0.get_target_data().get_data_layout());
        module.0.set_inline_assembly("");
    }

    /// Runs a pipeline written as for `opt -passes`.
    pub(crate) fn run(&self, module: &Module, passes: &str) -> Result<(), Problem> {
        let options = PassBuilderOptions::create();
        options.set_loop_unrolling(true);
        // A GPU's lanes are its threads.
        options.set_loop_vectorization(false);
        options.set_loop_interleaving(false);
        options.set_loop_slp_vectorization(false);
        module.0.run_passes(passes, &self.0, options).map_err(Problem::bug)?;
        super::module::take_errors()
    }

    /// Runs `passes` on one function as if for no particular machine.
    pub(crate) fn run_without_target(function: Value, passes: &CStr) -> Result<(), Problem> {
        let options = llvm!(LLVMCreatePassBuilderOptions());
        let error = llvm!(LLVMRunPassesOnFunction(function.0, passes.as_ptr(), std::ptr::null_mut(), options));
        llvm!(LLVMDisposePassBuilderOptions(options));
        if error.is_null() { Ok(()) } else { Err(Problem::bug(format!("LLVM could not run {passes:?}"))) }
    }

    pub(crate) fn emit(&self, module: &Module) -> Result<String, Problem> {
        let buffer = self.0.write_to_memory_buffer(&module.0, FileType::Assembly).map_err(Problem::bug)?;
        super::module::take_errors()?;
        Ok(self.1.restore(String::from_utf8_lossy(buffer.as_slice()).trim_end_matches('\0')))
    }
}
