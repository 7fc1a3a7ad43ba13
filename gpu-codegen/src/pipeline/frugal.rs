//! Optimises code for speed, and falls back on a *frugal* form, without the optimisations that spend registers, where that
//! does not fit its budget.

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

impl Compilation<'_> {
    /// The fastest form that fits the budget without needless spills. If none fits, the one that needs least.
    pub(super) fn build_general(&self, general: &Optimised, legal: &Snapshot, arch: Arch) -> Result<Built, Problem> {
        let build = |optimised: &Snapshot| self.assemble(self.emit(optimised, arch, None, None)?, None);
        let fits = |built: &Built| budget::admits(&self.config.instance.manifest, &built.image, self.scratch);
        let spill = |built: &Built| built.image.assembled.as_ref().map(|own| own.resources.spill);
        let needs = |built: &Built| (spill(built), built.image.assembled.as_ref().map(|own| own.resources.registers));
        let mut best = build(&general.fastest)?;
        let mut best_fits = spill(&best).is_none() || fits(&best);
        let consider = |frugal: &Snapshot, best: &mut Built, best_fits: &mut bool| {
            let mut frugal = build(frugal)?;
            let frugal_fits = fits(&frugal);
            let is_better = if *best_fits {
                frugal_fits && spill(&frugal) < spill(best) && frugal.warnings.len() <= best.warnings.len()
            } else {
                frugal_fits || needs(&frugal) < needs(best)
            };
            if is_better {
                // A debug build cannot tell whether the variants would have room for a hint.
                let is_new = |new: &Problem| {
                    let headline = new.message.lines().next();
                    self.config.options.optimised
                        && best.warnings.iter().all(|old| old.message.lines().next() != headline)
                };
                frugal.warnings =
                    best.warnings.iter().cloned().chain(frugal.warnings.into_iter().filter(is_new)).collect();
                (*best, *best_fits) = (frugal, frugal_fits);
            }
            Ok::<_, Problem>(())
        };
        let falls_short = |best: &Built, best_fits: bool| !best_fits || spill(best) > Some(0);
        let rolled = |from: &Snapshot| self.run_frugally(&table::ROLL, from, general.arch, None);
        if falls_short(&best, best_fits) {
            let frugal = self.frugal(general)?;
            frugal.into_iter().try_for_each(|frugal| consider(frugal, &mut best, &mut best_fits))?;
            let from = frugal.unwrap_or(&general.fastest);
            if falls_short(&best, best_fits)
                && let Some(rolled) = Some(rolled(from)?).filter(|rolled| rolled.bitcode != from.bitcode)
            {
                consider(&rolled, &mut best, &mut best_fits)?;
            }
        }
        // The arrays that simplifying moves to registers are worth more, so they are given up last.
        if !best_fits {
            let simplified = self.run_frugally(&table::SIMPLIFY, legal, general.arch, None)?;
            if simplified.bitcode != general.source.bitcode {
                consider(
                    &self.run_frugally(&table::OPTIMISE, &simplified, general.arch, None)?,
                    &mut best,
                    &mut best_fits,
                )?;
            }
        }
        Ok(best)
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
