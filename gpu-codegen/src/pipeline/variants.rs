//! Decides which variants of a kernel are compiled, and which of those are kept.

use super::{Built, Compilation, frugal::Optimised, table};
use crate::{budget, kernel::Snapshot, problem::Problem};
use gpu_abi::manifest;
use gpu_model::{Arch, Resources};
use std::sync::OnceLock;

/// Faster code for the launches that meet an assumption.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Variant {
    /// The launch's sizes fit in 31 bits.
    Narrow,
    /// They do, and the claims of a proof hold that no correct launch is likely to fail.
    Partial,
    /// They do, and all of its claims hold.
    Proved,
}

impl Variant {
    pub(crate) const ALL: [Variant; 3] = [Variant::Narrow, Variant::Partial, Variant::Proved];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Variant::Narrow => "narrow",
            Variant::Partial => "partial",
            Variant::Proved => "proved",
        }
    }
}

/// `Ok(None)` for a variant that has nothing to offer.
type Lazy = OnceLock<Result<Option<Optimised>, Problem>>;

/// A variant that is kept.
struct Kept {
    variant: manifest::Variant,
    warnings: Vec<Problem>,
}

/// The variants of one group of architectures. Each is optimised when an architecture first wants it.
pub(super) struct Variants<'a> {
    compilation: &'a Compilation<'a>,
    /// The architecture that names the dumps of shared stages.
    arch: Arch,
    legal: &'a Snapshot,
    /// The general code's.
    simplified: Snapshot,
    /// What both variants start from.
    assumed: OnceLock<Result<Snapshot, Problem>>,
    narrow: Lazy,
    partial: Lazy,
    proved: Lazy,
}

impl<'a> Variants<'a> {
    pub(super) fn new(compilation: &'a Compilation, arch: Arch, legal: &'a Snapshot, simplified: Snapshot) -> Self {
        let (assumed, narrow, partial, proved) = Default::default();
        Variants { compilation, arch, legal, simplified, assumed, narrow, partial, proved }
    }

    pub(super) fn add_to(&self, general: &mut Built) -> Result<(), Problem> {
        let proved = self.or_leave_out(Variant::Proved, general)?;
        let unless_large =
            |variant| if proved.is_some() && self.is_large() { Ok(None) } else { self.or_leave_out(variant, general) };
        let (partial, narrow) = (unless_large(Variant::Partial)?, unless_large(Variant::Narrow)?);
        if let Some(fastest) = [&proved, &partial, &narrow].into_iter().flatten().next() {
            let registers = fastest.variant.image.assembled.as_ref().map(|own| own.resources.registers);
            general.image.assembled.iter_mut().for_each(|assembled| assembled.resources.fastest_registers = registers);
            // A hint counts as honoured if it is in the code that most launches run.
            if fastest.warnings.len() < general.warnings.len() {
                general.warnings = fastest.warnings.clone();
            }
        }
        [general.image.proved, general.image.partial, general.image.narrow] =
            [proved, partial, narrow].map(|each| each.map(|kept| Box::new(kept.variant)));
        Ok(())
    }

    /// The variants of such a kernel start from the general code's simplified IR, with `ASSUME` and `REFINE`. And
    /// beside a proved variant it gets no other, which would serve only the launches whose proof fails.
    fn is_large(&self) -> bool {
        self.simplified.is_large()
    }

    /// A kernel is complete without its variants, so one that does not compile is left out, unless the user is
    /// verifying.
    fn or_leave_out(&self, variant: Variant, general: &Built) -> Result<Option<Kept>, Problem> {
        self.build(variant, general).or_else(|problem| {
            self.compilation.dump(general.image.arch, Some(variant)).write("error", || &problem.message);
            if problem.is_bug && self.compilation.config.options.verify { Err(problem) } else { Ok(None) }
        })
    }

    /// Keeps a variant only if it is within the budget, and no worse than `general`, whose figures are the ones
    /// reported.
    fn build(&self, variant: Variant, general: &Built) -> Result<Option<Kept>, Problem> {
        let config = self.compilation.config;
        let is_disabled = |variant: Variant| config.options.disabled.contains(variant.name());
        let is_wanted = config.options.optimised
            && config.instance.variants
            && !is_disabled(variant)
            && (variant != Variant::Partial || !is_disabled(Variant::Proved));
        // Only ptxas can tell whether a variant is within the budget.
        if !is_wanted || general.image.assembled.is_none() {
            return Ok(None);
        }
        let Some(optimised) = self.optimised(variant)? else { return Ok(None) };
        let emit = |snapshot| self.compilation.emit(snapshot, general.image.arch, Some(variant), None);
        let emitted = emit(&optimised.fastest)?;
        if emitted.image.ptx == general.image.ptx {
            return Ok(None);
        }
        let kept = self.keep(emitted, &optimised.fastest, variant, general)?;
        match if kept.is_none() { self.compilation.frugal(optimised)? } else { None } {
            Some(frugal) => self.keep(emit(frugal)?, frugal, variant, general),
            None => Ok(kept),
        }
    }

    fn keep(
        &self,
        emitted: Built,
        optimised: &Snapshot,
        variant: Variant,
        general: &Built,
    ) -> Result<Option<Kept>, Problem> {
        let config = self.compilation.config;
        let Some(reported) = &general.image.assembled else { return Ok(None) };
        let mut built = self.compilation.assemble(emitted, Some(variant))?;
        // Unasked, ptxas may give faster code more registers, though it would do with the same.
        let cap = reported.resources.most_registers_for(reported.resources.occupancy().blocks_per_sm);
        if cap.zip(built.image.assembled.as_ref()).is_some_and(|(cap, own)| own.resources.registers > cap) {
            let capped = self.compilation.emit(optimised, general.image.arch, Some(variant), cap)?;
            built = self.compilation.assemble(capped, Some(variant))?;
        }
        let Built { image, warnings } = built;
        let is_kept = warnings.len() <= general.warnings.len()
            && image.assembled.as_ref().is_some_and(|own| is_no_worse(&own.resources, &reported.resources))
            && budget::admits(&config.instance.manifest, &image);
        let (limits, proof) = (optimised.notes.limits.clone().filter(|_| is_kept), optimised.notes.proof.clone());
        Ok(limits.map(|limits| Kept { variant: manifest::Variant { limits, proof, image }, warnings }))
    }

    fn optimised(&self, variant: Variant) -> Result<Option<&Optimised>, Problem> {
        let (compilation, assumed) = (self.compilation, self.assumed()?);
        let optimise = |from: Snapshot| compilation.optimise(from, self.arch, Some(variant)).map(Some);
        let prove = |stage| {
            let proved = compilation.run(&[stage], assumed, self.arch, Some(variant))?;
            if proved.notes.proof.is_some() { optimise(proved) } else { Ok(None) }
        };
        let result = match variant {
            Variant::Narrow => self.narrow.get_or_init(|| optimise(assumed.clone())),
            Variant::Partial => self.partial.get_or_init(|| match self.optimised(Variant::Proved)? {
                Some(proved) if proved.source.notes.is_proof_risky => prove(&table::PROVE_SURE),
                _ => Ok(None),
            }),
            Variant::Proved => self.proved.get_or_init(|| prove(&table::PROVE)),
        };
        result.as_ref().map(Option::as_ref).map_err(Problem::clone)
    }

    fn assumed(&self) -> Result<&Snapshot, Problem> {
        let (start, simplify) =
            if self.is_large() { (&self.simplified, &table::REFINE) } else { (self.legal, &table::SIMPLIFY) };
        let assume = || self.compilation.run(&[&table::ASSUME, simplify], start, self.arch, Some(Variant::Narrow));
        self.assumed.get_or_init(assume).as_ref().map_err(Problem::clone)
    }
}

/// Whether `variant` needs no more memory than `general`, and lets as many blocks be resident.
fn is_no_worse(variant: &Resources, general: &Resources) -> bool {
    variant.spill <= general.spill
        && variant.local <= general.local
        && variant.shared <= general.shared
        && variant.occupancy().blocks_per_sm >= general.occupancy().blocks_per_sm
}
