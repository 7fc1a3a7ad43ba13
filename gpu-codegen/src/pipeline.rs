//! Takes one instance through the table of passes and ptxas, for all of its architectures and variants.
//!
//! ```text
//!           once for all architectures with the same legal IR       once for each
//! LEGALISE ─┬─────────── SIMPLIFY ─────────── OPTIMISE              EMIT, ptxas        general
//!           └─ ASSUME ── SIMPLIFY ─┬───────── OPTIMISE              EMIT, ptxas        narrow
//!                                  └─ PROVE ─ OPTIMISE              EMIT, ptxas        proved
//! ```
//!
//! A [large](LARGE) kernel takes two short cuts.

mod dump;
mod llvm_options;
mod machine_code;
pub(crate) mod runner;
mod step;
pub(crate) mod table;
pub(crate) mod timing;

pub(crate) use dump::Dump;
pub(crate) use llvm_options::llvm_options;

use crate::assemble::Ptxas;
use crate::config::Config;
use crate::ir::Context;
use crate::kernel::{Kernel, Snapshot};
use crate::{budget, link::Libraries, parallel, problem::Problem};
use gpu_abi::manifest::{self, Image};
use gpu_model::{Arch, Resources};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::{path::Path, sync::OnceLock};
use step::Stage;

/// A kernel with more instructions than this after simplifying is mostly unrolled arithmetic, and is slow to compile.
///
/// Its variants start from the general code's simplified IR, with `ASSUME` and `REFINE`. And beside a proved variant it gets no
/// narrow one, which would serve only the launches whose proof fails.
const LARGE: usize = 1500;

/// Faster code for the launches that meet an assumption.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Variant {
    /// The launch's sizes fit in 31 bits.
    Narrow,
    /// They do, and a proof holds.
    Proved,
}

impl Variant {
    pub(crate) const ALL: [Variant; 2] = [Variant::Narrow, Variant::Proved];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Variant::Narrow => "narrow",
            Variant::Proved => "proved",
        }
    }
}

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

/// A group's IR, ready to emit. Each variant is optimised when an architecture first wants it.
struct Optimised {
    /// The architecture that names its dumps.
    arch: Arch,
    general: Snapshot,
    is_large: bool,
    /// What both variants start from, if any is wanted.
    assumed: Option<Snapshot>,
    narrow: OnceLock<Option<Snapshot>>,
    proved: OnceLock<Option<Snapshot>>,
}

impl Compilation<'_> {
    /// Compiles `bitcode` for `archs`, which are oldest first. It leaves the rest out once a required one has failed.
    pub(crate) fn compile(&self, bitcode: &[u8], archs: &[Arch]) -> Results {
        let mut results = BTreeMap::new();
        for Group { archs, legal } in self.legalise(&Snapshot::new(bitcode.to_vec()), archs, &mut results) {
            let optimised = self.optimise(&legal, archs[0]);
            let build = |&arch: &Arch| self.build(optimised.as_ref().map_err(Problem::clone)?, arch);
            results.extend(archs.iter().copied().zip(parallel::map(&archs, self.tracker.is_some(), build)));
        }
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
                    match groups.iter_mut().find(|group| group.legal.bitcode == legal.bitcode) {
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

    fn optimise(&self, legal: &Snapshot, arch: Arch) -> Result<Optimised, Problem> {
        let simplified = self.run(&[&table::SIMPLIFY], legal, arch, None)?;
        let (general, is_large) =
            (self.run(&[&table::OPTIMISE], &simplified, arch, None)?, simplified.instructions > LARGE);
        // Only ptxas can tell whether a variant is within the budget.
        let is_wanted = Variant::ALL.into_iter().any(|variant| self.is_enabled(variant)) && Ptxas::find(arch).is_some();
        let (start, simplify) = if is_large { (&simplified, &table::REFINE) } else { (legal, &table::SIMPLIFY) };
        let assume = || self.run(&[&table::ASSUME, simplify], start, arch, Some(Variant::Narrow));
        let assumed = is_wanted.then(assume).and_then(|result| self.or_leave_out(arch, Variant::Narrow, result));
        Ok(Optimised { arch, general, is_large, assumed, narrow: OnceLock::new(), proved: OnceLock::new() })
    }

    /// `None` for one that is disabled, does not compile, or has nothing to prove.
    fn optimise_variant<'o>(&self, optimised: &'o Optimised, variant: Variant) -> Option<&'o Snapshot> {
        let (arch, assumed) = (optimised.arch, optimised.assumed.as_ref().filter(|_| self.is_enabled(variant))?);
        let run = |stage, from| self.or_leave_out(arch, variant, self.run(&[stage], from, arch, Some(variant)));
        let snapshot = match variant {
            Variant::Narrow => optimised.narrow.get_or_init(|| run(&table::OPTIMISE, assumed)),
            Variant::Proved => optimised.proved.get_or_init(|| {
                let proved = run(&table::PROVE, assumed).filter(|proved| proved.notes.proof.is_some())?;
                self.or_leave_out(arch, variant, self.run(&[&table::OPTIMISE], &proved, arch, Some(variant)))
            }),
        };
        snapshot.as_ref()
    }

    fn is_enabled(&self, variant: Variant) -> bool {
        self.config.options.optimised && !self.config.options.disabled.contains(variant.name())
    }

    fn build(&self, optimised: &Optimised, arch: Arch) -> Result<Built, Problem> {
        let mut built = self.emit(&optimised.general, arch, None)?;
        let proved = self.build_variant(optimised, Variant::Proved, &built);
        let wants_narrow = proved.is_none() || !optimised.is_large;
        let narrow = wants_narrow.then(|| self.build_variant(optimised, Variant::Narrow, &built)).flatten();
        let fastest = proved.as_ref().or(narrow.as_ref()).and_then(|fastest| fastest.image.assembled.as_ref());
        if let Some(general) = &mut built.image.assembled {
            general.resources.fastest_registers = fastest.map(|fastest| fastest.resources.registers);
        }
        (built.image.narrow, built.image.proved) = (narrow, proved);
        Ok(built)
    }

    /// Keeps a variant only if it is within the budget, and no worse than `general`, whose figures are the ones reported.
    fn build_variant(
        &self,
        optimised: &Optimised,
        variant: Variant,
        general: &Built,
    ) -> Option<Box<manifest::Variant>> {
        let (arch, reported) = (general.image.arch, &general.image.assembled.as_ref()?.resources);
        let snapshot = self.optimise_variant(optimised, variant)?;
        let Built { image, warnings } = self.or_leave_out(arch, variant, self.emit(snapshot, arch, Some(variant)))?;
        let is_kept = warnings.len() <= general.warnings.len()
            && is_no_worse(&image.assembled.as_ref()?.resources, reported)
            && budget::admits(&self.config.instance.manifest, &image, self.scratch);
        let (limits, proof) = (snapshot.notes.limits.clone()?, snapshot.notes.proof.clone());
        is_kept.then(|| Box::new(manifest::Variant { limits, proof, image }))
    }

    fn emit(&self, optimised: &Snapshot, arch: Arch, variant: Option<Variant>) -> Result<Built, Problem> {
        let Config { instance, options, .. } = self.config;
        self.resume(optimised, arch, variant, |kernel, dump| {
            kernel.register_cap = budget::register_cap(arch, instance.threads(), &instance.manifest.budget);
            runner::run(&table::EMIT, kernel, self.libraries, dump)?;
            let (mut image, mut warnings) = (kernel.image.clone(), kernel.notes.warnings.clone());
            dump.write("ptx", || &image.ptx);
            if let Some(proof) = &kernel.notes.proof {
                dump.write("proof", || proof.to_string());
            }
            let assemble = || machine_code::assemble(&mut image, instance, self.scratch);
            warnings.extend(timing::measure(options, "ptxas", assemble)?);
            if let Some(assembled) = &image.assembled {
                dump.write("cubin", || &assembled.cubin);
            }
            Ok(Built { image, warnings })
        })
    }

    /// A kernel is complete without its variants, so one that does not compile is left out.
    fn or_leave_out<T>(&self, arch: Arch, variant: Variant, result: Result<T, Problem>) -> Option<T> {
        result.inspect_err(|problem| self.dump(arch, Some(variant)).write("error", || &problem.message)).ok()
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
            if stages.last().is_some_and(|last| last.result == table::OPTIMISE.result) {
                dump.analyses(kernel);
            }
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

/// Whether `variant` needs no more memory than `general`, and lets as many blocks be resident.
fn is_no_worse(variant: &Resources, general: &Resources) -> bool {
    variant.spill <= general.spill
        && variant.local <= general.local
        && variant.shared <= general.shared
        && variant.occupancy().blocks_per_sm >= general.occupancy().blocks_per_sm
}
