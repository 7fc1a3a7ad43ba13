//! Takes one instance through the table of passes and ptxas, for all of its architectures and variants.
//!
//! ```text
//! LEGALISE ─┬─────────── SIMPLIFY ──────────────── OPTIMISE ── EMIT ── ptxas      general
//!           └─ ASSUME ── SIMPLIFY ─┬────────────── OPTIMISE ── EMIT ── ptxas      narrow
//!                                  ├─ PROVE_SURE ─ OPTIMISE ── EMIT ── ptxas      partial
//!                                  └─ PROVE ────── OPTIMISE ── EMIT ── ptxas      proved
//! ```
//!
//! `LEGALISE` runs once, or for each architecture if the code depends on that. Architectures with the same legal IR
//! then share every stage before `EMIT`.

mod dump;
mod frugal;
mod llvm_options;
mod machine_code;
pub(crate) mod runner;
mod step;
pub(crate) mod table;
pub(crate) mod timing;
mod variants;

pub(crate) use dump::Dump;
pub(crate) use llvm_options::llvm_options;
pub(crate) use variants::Variant;

use crate::config::Config;
use crate::ir::Context;
use crate::kernel::{Kernel, Snapshot};
use crate::{budget, link::Libraries, parallel, problem::Problem};
use gpu_abi::manifest::Image;
use gpu_model::Arch;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use step::Stage;
use variants::Variants;

pub(crate) struct Compilation<'a> {
    pub(crate) config: &'a Config,
    pub(crate) libraries: &'a Libraries,
    pub(crate) scratch: &'a Path,
    /// Is told each architecture as work on it starts or resumes. The compilation then keeps to one thread.
    pub(crate) tracker: Option<&'a (dyn Fn(Arch) + Sync)>,
}

/// The code for one architecture, with its variants.
#[derive(Serialize, Deserialize)]
pub(crate) struct Built {
    pub(crate) image: Image,
    pub(crate) warnings: Vec<Problem>,
}

pub(crate) type Results = BTreeMap<Arch, Result<Built, Problem>>;

/// Architectures that have the same legal IR, and so share its optimisation.
struct Group {
    archs: Vec<Arch>,
    legal: Snapshot,
}

impl Compilation<'_> {
    /// Compiles `bitcode` for `archs`, which are oldest first. It leaves the rest out once a required one has failed.
    pub(crate) fn compile(&self, bitcode: &[u8], archs: &[Arch]) -> Results {
        Dump::clear(self.config);
        let mut results = BTreeMap::new();
        let groups = self.legalise(&Snapshot::new(bitcode.to_vec()), archs, &mut results);
        let built = parallel::map(&groups, self.tracker.is_some(), |group| self.compile_group(group));
        results.extend(groups.iter().flat_map(|group| &group.archs).copied().zip(built.into_iter().flatten()));
        results
    }

    /// Adds to `failures` the architectures that are in no group.
    fn legalise(&self, host: &Snapshot, archs: &[Arch], failures: &mut Results) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for (index, &arch) in archs.iter().enumerate() {
            let legalised = self.resume(host, arch, None, |kernel, dump| {
                dump.ir("host", kernel);
                runner::run(&table::LEGALISE, kernel, self.libraries, dump)?;
                Ok((kernel.snapshot(), kernel.is_specialised()))
            });
            match legalised {
                Ok((legal, is_specialised)) => {
                    // Whatever an architecture has, the later ones have too.
                    let served = if is_specialised { &archs[index..=index] } else { &archs[index..] };
                    match groups.iter_mut().find(|group| group.legal.is_same(&legal)) {
                        Some(group) => group.archs.extend(served),
                        None => groups.push(Group { archs: served.to_vec(), legal }),
                    }
                    if !is_specialised {
                        break;
                    }
                }
                Err(problem) => {
                    failures.insert(arch, Err(problem));
                    if self.config.instance.archs.required.contains(&arch) {
                        return Vec::new();
                    }
                }
            }
        }
        groups
    }

    /// Compiles one group, with its variants.
    fn compile_group(&self, Group { archs, legal }: &Group) -> Vec<Result<Built, Problem>> {
        let optimised = self.run(&[&table::SIMPLIFY], legal, archs[0], None).and_then(|simplified| {
            Ok((self.optimise(simplified.clone(), archs[0], None)?, Variants::new(self, archs[0], legal, simplified)))
        });
        parallel::map(archs, self.tracker.is_some(), |&arch| {
            let (general, variants) = optimised.as_ref().map_err(Problem::clone)?;
            let mut built = self.build_general(general, legal, arch)?;
            variants.add_to(&mut built)?;
            Ok(built)
        })
    }

    /// `cap` is a limit on registers that is no higher than the budget's.
    fn emit(
        &self,
        optimised: &Snapshot,
        arch: Arch,
        variant: Option<Variant>,
        cap: Option<u32>,
    ) -> Result<Built, Problem> {
        let instance = &self.config.instance;
        self.resume(optimised, arch, variant, |kernel, dump| {
            kernel.register_cap = cap.or(budget::register_cap(arch, instance.threads(), &instance.manifest.budget));
            runner::run(&table::EMIT, kernel, self.libraries, dump)?;
            dump.write("ptx", || &kernel.image.ptx);
            if let Some(proof) = &kernel.notes.proof {
                dump.write("proof", || proof.to_string());
            }
            Ok(Built { image: kernel.image.clone(), warnings: kernel.notes.warnings.clone() })
        })
    }

    fn assemble(&self, mut built: Built, variant: Option<Variant>) -> Result<Built, Problem> {
        let assemble = || machine_code::assemble(&mut built.image, &self.config.instance, self.scratch);
        built.warnings.extend(timing::measure(&self.config.options, "ptxas", assemble)?);
        if let Some(assembled) = &built.image.assembled {
            self.dump(built.image.arch, variant).write("cubin", || &assembled.cubin);
        }
        Ok(built)
    }

    fn run(
        &self,
        stages: &[&Stage],
        from: &Snapshot,
        arch: Arch,
        variant: Option<Variant>,
    ) -> Result<Snapshot, Problem> {
        self.resume(from, arch, variant, |kernel, dump| {
            stages.iter().try_for_each(|stage| runner::run(stage, kernel, self.libraries, dump))?;
            Ok(kernel.snapshot())
        })
    }

    fn resume<T>(
        &self,
        from: &Snapshot,
        arch: Arch,
        variant: Option<Variant>,
        work: impl FnOnce(&mut Kernel, &Dump) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if let Some(track) = self.tracker {
            track(arch);
        }
        let context = Context::new();
        let mut kernel = Kernel::restore(&context, self.config, from, arch)?;
        work(&mut kernel, &self.dump(arch, variant))
    }

    fn dump(&self, arch: Arch, variant: Option<Variant>) -> Dump {
        Dump::new(
            self.config,
            &variant.map_or_else(|| arch.to_string(), |variant| format!("{arch}.{}", variant.name())),
        )
    }
}
