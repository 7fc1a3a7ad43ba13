//! Optimises code for speed, and falls back on a *frugal* form, without the optimisations that spend registers, where
//! that does not fit its budget.

use super::{Built, Compilation, Variant, runner, step::Stage, table};
use crate::{budget, kernel::Snapshot, problem::Problem};
use gpu_model::Arch;
use std::sync::OnceLock;

/// The general code or a variant, after `OPTIMISE`.
pub(super) struct Optimised {
    /// The IR before that.
    pub(super) source: Snapshot,
    /// The architecture that names the dumps.
    arch: Arch,
    variant: Option<Variant>,
    pub(super) fastest: Snapshot,
    frugal: OnceLock<Result<Snapshot, Problem>>,
}

/// One form of the general code.
struct Candidate {
    built: Built,
    /// Whether it is within the budget, as far as can be known.
    fits: bool,
}

impl Candidate {
    /// `None` without ptxas.
    fn spill(&self) -> Option<u32> {
        self.built.image.assembled.as_ref().map(|own| own.resources.spill)
    }

    fn registers(&self) -> Option<u32> {
        self.built.image.assembled.as_ref().map(|own| own.resources.registers)
    }

    fn is_better_than(&self, other: &Candidate) -> bool {
        if other.fits {
            self.fits && self.spill() < other.spill() && self.built.warnings.len() <= other.built.warnings.len()
        } else {
            self.fits || (self.spill(), self.registers()) < (other.spill(), other.registers())
        }
    }
}

impl Compilation<'_> {
    /// The fastest form that fits the budget without needless spills. If none fits, the one that needs least.
    pub(super) fn build_general(&self, general: &Optimised, legal: &Snapshot, arch: Arch) -> Result<Built, Problem> {
        // What a large kernel spills comes from its own code, and each try would double the time that it takes.
        let falls_short = |best: &Candidate| !best.fits || best.spill() > Some(0) && !general.source.is_large();
        let frugally = |stage, from: &Snapshot| self.run_frugally(stage, from, general.arch, None);
        let (mut best, mut last) = (self.candidate(&general.fastest, arch)?, &general.fastest);
        if falls_short(&best)
            && let Some(frugal) = self.frugal(general)?
        {
            (best, last) = (self.better_of(best, frugal, arch)?, frugal);
        }
        if falls_short(&best) {
            let rolled = frugally(&table::ROLL, last)?;
            if rolled.bitcode != last.bitcode {
                best = self.better_of(best, &rolled, arch)?;
            }
        }
        // The arrays that simplifying moves to registers are worth more, so they are given up last.
        if !best.fits {
            let simplified = frugally(&table::SIMPLIFY, legal)?;
            if simplified.bitcode != general.source.bitcode {
                best = self.better_of(best, &frugally(&table::OPTIMISE, &simplified)?, arch)?;
            }
        }
        Ok(best.built)
    }

    fn candidate(&self, optimised: &Snapshot, arch: Arch) -> Result<Candidate, Problem> {
        let built = self.assemble(self.emit(optimised, arch, None, None)?, None)?;
        let fits = built.image.assembled.is_none() || budget::admits(&self.config.instance.manifest, &built.image);
        Ok(Candidate { built, fits })
    }

    fn better_of(&self, best: Candidate, frugal: &Snapshot, arch: Arch) -> Result<Candidate, Problem> {
        let mut frugal = self.candidate(frugal, arch)?;
        if !frugal.is_better_than(&best) {
            return Ok(best);
        }
        let earlier = best.built.warnings;
        // A debug build cannot tell whether the variants would have room for a hint.
        frugal.built.warnings.retain(|new| {
            let headline = new.message.lines().next();
            self.config.options.optimised && earlier.iter().all(|old| old.message.lines().next() != headline)
        });
        frugal.built.warnings.splice(..0, earlier);
        Ok(frugal)
    }

    pub(super) fn optimise(
        &self,
        source: Snapshot,
        arch: Arch,
        variant: Option<Variant>,
    ) -> Result<Optimised, Problem> {
        let fastest = self.resume(&source, arch, variant, |kernel, dump| {
            runner::run(&table::OPTIMISE, kernel, self.libraries, dump)?;
            dump.analyses(kernel);
            Ok(kernel.snapshot())
        })?;
        Ok(Optimised { source, arch, variant, fastest, frugal: OnceLock::new() })
    }

    /// `None` if being frugal changes nothing.
    pub(super) fn frugal<'a>(&self, optimised: &'a Optimised) -> Result<Option<&'a Snapshot>, Problem> {
        let Optimised { source, arch, variant, fastest, frugal } = optimised;
        let frugal = frugal.get_or_init(|| self.run_frugally(&table::OPTIMISE, source, *arch, *variant));
        Ok(Some(frugal.as_ref().map_err(Problem::clone)?).filter(|frugal| frugal.bitcode != fastest.bitcode))
    }

    fn run_frugally(
        &self,
        stage: &Stage,
        from: &Snapshot,
        arch: Arch,
        variant: Option<Variant>,
    ) -> Result<Snapshot, Problem> {
        self.resume(from, arch, variant, |kernel, dump| {
            kernel.notes.is_frugal = true;
            runner::run(stage, kernel, self.libraries, dump)?;
            Ok(kernel.snapshot())
        })
    }
}
