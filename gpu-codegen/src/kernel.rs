//! One instance on its way to PTX: what every pass works on.

mod chain;
mod launch_word;

pub(crate) use launch_word::LaunchWord;

use crate::config::{Config, Options};
use crate::conventions::ENTRY;
use crate::instance::Instance;
use crate::ir::{AttributeIndex, Context, Machine, Module, Value};
use crate::problem::Problem;
use crate::source::Sources;
use gpu_abi::manifest::{Image, SmallLaunch, SourceLine};
use gpu_abi::proof::Proof;
use gpu_model::Arch;
use serde::Serialize;
use std::{cell::Cell, collections::BTreeSet, ops::Range};

/// LLVM's IR passes are run for this architecture whatever the target, so that targets can share their result.
const OPTIMISED_FOR: Arch = Arch::Sm90;

pub(crate) struct Kernel<'c> {
    pub(crate) context: &'c Context,
    pub(crate) module: Module<'c>,
    machine: Machine,
    pub(crate) instance: &'c Instance,
    pub(crate) options: &'c Options,
    pub(crate) sources: Sources,
    /// Each pass fills in what it learns. Until emitting, no code may depend on its `arch` other than through
    /// [`specialise_for_arch`](Self::specialise_for_arch).
    pub(crate) image: Image,
    pub(crate) notes: Notes,
    /// The `.maxnreg` that the budget calls for. It is set for emitting.
    pub(crate) register_cap: Option<u32>,
    is_specialised: Cell<bool>,
}

/// What passes have found that is no part of the image.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Notes {
    /// The oldest PTX version, times ten, that has every feature seen so far.
    pub(crate) ptx_version: u32,
    /// The axes of the grid that the kernel tells apart, other than by folding them into one.
    pub(crate) grid_axes: [bool; 3],
    /// What a variant assumes about the sizes of a launch.
    pub(crate) limits: Option<SmallLaunch>,
    /// What must hold for the checks that a variant lacks to pass.
    pub(crate) proof: Option<Proof>,
    /// Whether it asks which features the CPU has.
    pub(crate) detects_features: bool,
    /// Whether it has code that a dependency optimised for a panic that aborts.
    pub(crate) has_aborting_code: bool,
    /// Whether a correct launch can fail that proof.
    pub(crate) is_proof_risky: bool,
    /// Whether to do without the optimisations that spend registers, since with them the code did not fit.
    pub(crate) is_frugal: bool,
    /// The warnings to give for the loops under `#[unroll]` that are not unrolled as asked.
    pub(crate) unroll_warnings: Vec<Problem>,
    /// The indices of those loops whose trip counts are constants.
    pub(crate) constant_unrolls: BTreeSet<u64>,
    pub(crate) warnings: Vec<Problem>,
}

/// A kernel between two stages, from which any number of variants or architectures can go on, on any thread.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) bitcode: Vec<u8>,
    instructions: usize,
    image: Image,
    pub(crate) notes: Notes,
    /// Of the special registers, by the names of their intrinsics. Reading bitcode resets an intrinsic's attributes.
    ranges: Vec<(String, Range<u64>)>,
}

impl Snapshot {
    /// Of IR that no pass has seen.
    pub(crate) fn new(bitcode: Vec<u8>) -> Snapshot {
        Snapshot {
            bitcode,
            instructions: 0,
            image: Image::new(OPTIMISED_FOR),
            notes: Notes::default(),
            ranges: Vec::new(),
        }
    }

    /// Whether simplified code is mostly unrolled arithmetic, and so slow to compile.
    pub(crate) fn is_large(&self) -> bool {
        self.instructions > 1500
    }

    /// Whether going on from either gives the same. The IR does not hold everything: a panic's text is in the image.
    pub(crate) fn is_same(&self, other: &Snapshot) -> bool {
        let rest =
            |Snapshot { image, notes, ranges, .. }: &Snapshot| postcard::to_allocvec(&(image, notes, ranges)).ok();
        self.bitcode == other.bitcode && rest(self).is_some_and(|own| Some(own) == rest(other))
    }
}

impl<'c> Kernel<'c> {
    pub(crate) fn restore(
        context: &'c Context,
        config: &'c Config,
        snapshot: &Snapshot,
        arch: Arch,
    ) -> Result<Self, Problem> {
        let (module, machine) =
            (context.read(&snapshot.bitcode)?, Machine::new(OPTIMISED_FOR, OPTIMISED_FOR.ptx_version())?);
        machine.adopt(&module);
        for (name, range) in &snapshot.ranges {
            if let Some(intrinsic) = module.function(name) {
                intrinsic.add_range(AttributeIndex::Result, 32, range.start, range.end);
            }
        }
        Ok(Kernel {
            context,
            module,
            machine,
            instance: &config.instance,
            options: &config.options,
            sources: Sources::new(&config.instance.manifest.at.file),
            image: Image { arch, ..snapshot.image.clone() },
            notes: snapshot.notes.clone(),
            register_cap: None,
            is_specialised: Cell::new(false),
        })
    }

    /// A copy to try changes on.
    pub(crate) fn duplicate(&self) -> Result<Kernel<'c>, Problem> {
        Ok(Kernel {
            module: self.module.duplicate()?,
            machine: Machine::new(OPTIMISED_FOR, OPTIMISED_FOR.ptx_version())?,
            sources: Sources::new(&self.instance.manifest.at.file),
            image: self.image.clone(),
            notes: self.notes.clone(),
            is_specialised: self.is_specialised.clone(),
            ..*self
        })
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let intrinsics = self.module.functions().into_iter().filter(|function| function.is_intrinsic());
        let ranges = intrinsics.filter_map(|each| Some((each.name(), each.range(AttributeIndex::Result)?))).collect();
        Snapshot {
            bitcode: self.module.bitcode(),
            instructions: self.module.instructions().len(),
            image: Image { arch: OPTIMISED_FOR, ..self.image.clone() },
            notes: self.notes.clone(),
            ranges,
        }
    }

    /// The architecture, for a pass whose result depends on it. Later architectures then do not reuse that result.
    pub(crate) fn specialise_for_arch(&self) -> Arch {
        self.is_specialised.set(true);
        self.image.arch
    }

    pub(crate) fn is_specialised(&self) -> bool {
        self.is_specialised.get()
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
        self.notes.ptx_version = self.notes.ptx_version.max(version);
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
