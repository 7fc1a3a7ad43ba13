//! One instance on its way to one architecture: what every pass works on.

mod chain;

use crate::instance::Instance;
use crate::ir::{Context, Machine, Module, Value};
use crate::problem::Problem;
use crate::source::Sources;
use gpu_abi::manifest::{Image, SourceLine};
use gpu_model::Arch;

/// The entry function's name until the PTX is written.
pub(crate) const ENTRY: &str = "warploom.entry";

pub(crate) struct Kernel<'c> {
    pub(crate) context: &'c Context,
    pub(crate) module: Module<'c>,
    pub(crate) machine: Machine,
    pub(crate) instance: &'c Instance,
    pub(crate) sources: Sources,
    /// Each pass fills in what it learns.
    pub(crate) image: Image,
    /// The oldest PTX version, times ten, that holds what has been seen so far.
    pub(crate) ptx_version: u32,
}

impl<'c> Kernel<'c> {
    pub(crate) fn new(
        context: &'c Context,
        module: Module<'c>,
        instance: &'c Instance,
        arch: Arch,
    ) -> Result<Self, Problem> {
        let image = Image::new(arch);
        let (machine, sources) = (Machine::new(arch, arch.ptx_version())?, Sources::new(&instance.manifest.at.file));
        machine.adopt(&module);
        Ok(Kernel { context, module, machine, instance, sources, image, ptx_version: arch.ptx_version() })
    }

    pub(crate) fn name(&self) -> &str {
        &self.instance.manifest.name
    }

    pub(crate) fn entry(&self) -> Value {
        self.module.function(ENTRY).expect("the entry is external, so no pass removes it")
    }

    /// Where a parameter lies in the parameters' bytes, set end to end.
    pub(crate) fn parameter_start(&self, index: usize) -> u32 {
        self.image.parameters[..index].iter().sum()
    }

    /// Runs LLVM's passes, after which no earlier handle is valid.
    pub(crate) fn run(&self, passes: &str) -> Result<(), Problem> {
        self.machine.run(&self.module, passes)
    }

    pub(crate) fn needs_ptx(&mut self, version: u32) {
        self.ptx_version = self.ptx_version.max(version);
    }

    /// The user's line that `instruction` is, or is called from.
    pub(crate) fn line_of(&self, instruction: Value) -> SourceLine {
        let callers = || self.callers(instruction).into_iter().find_map(|call| self.sources.line_of(call));
        self.sources.line_of(instruction).or_else(callers).unwrap_or_else(|| self.instance.manifest.at.clone())
    }

    /// Argument `index` of a marker, which its wrapper gives as a constant.
    pub(crate) fn constant_argument(&self, call: Value, index: usize) -> Result<u64, Problem> {
        call.operand(index).as_int().ok_or_else(|| self.not_constant(call))
    }

    pub(crate) fn not_constant(&self, call: Value) -> Problem {
        self.refuse(call, "chooses a GPU operation at run time, where a constant is needed")
    }
}
