//! Tests that run passes on IR written for them, in this process.

mod cpu_code;
mod divisions;
mod filetests;
mod manual;
mod panics;

use crate::child::Llvm;
use crate::config::{Config, Options};
use crate::instance::Instance;
use crate::ir::{self, Context};
use crate::kernel::{Kernel, Snapshot};
use crate::pipeline::{self, Dump, runner, table};
use crate::{cpu::Cpu, link::Libraries, problem::Problem};
use gpu_abi::manifest::Manifest;
use gpu_model::Arch;
use std::{path::Path, sync::Once};

/// Runs `work` on the kernel that `text` holds, with blocks of 256 threads. The CPU is x86-64 unless `text` names
/// another, and a comment such as `; key: fma = false` sets a key.
fn with_kernel<T>(text: &str, options: Options, work: impl FnOnce(&mut Kernel) -> T) -> Result<T, Problem> {
    load_llvm();
    let context = Context::new();
    let module = context.parse(text)?;
    module.verify()?;
    let manifest = Manifest {
        name: "test".into(),
        module: String::new(),
        at: Default::default(),
        block: [256, 1, 1],
        budget: Default::default(),
        carveout: None,
        cluster: None,
        left_out: None,
        images: Vec::new(),
    };
    let (cpu, (function, archs, key_errors)) =
        (Cpu::of_target(&module.triple()).unwrap_or(Cpu::X86_64), Default::default());
    let has_key = |key| text.lines().any(|line| line.strip_prefix("; key: ") == Some(key));
    let (fma, fast_math) = (!has_key("fma = false"), has_key("fast_math = true"));
    let instance = Instance {
        key: 0,
        origin: 0,
        function,
        manifest,
        cpu,
        archs,
        fma,
        fast_math,
        variants: true,
        is_tuned: false,
        uneven_barriers: crate::instance::LintLevel::Warn,
        key_errors,
    };
    let config = Config { instance, options: Options { verify: true, ..options }, tools: Default::default() };
    let mut kernel = Kernel::restore(&context, &config, &Snapshot::new(module.bitcode()), Arch::Sm90)?;
    Ok(work(&mut kernel))
}

fn legalise(kernel: &mut Kernel) -> Result<(), Problem> {
    runner::run(&table::LEGALISE, kernel, &Libraries::new(&[], false), &Dump::default())
}

/// Sets this process up as a child would be.
fn load_llvm() {
    static LOAD: Once = Once::new();
    LOAD.call_once(|| {
        let rustc = gpu_toolkit::rustc::Rustc::examine(&Path::new(env!("CARGO")).with_file_name("rustc")).unwrap();
        let major = Llvm { path: gpu_toolkit::llvm::find(&rustc).unwrap(), bitcode: rustc.llvm }.load().unwrap();
        ir::set_options(&pipeline::llvm_options(major, ""));
    });
}
