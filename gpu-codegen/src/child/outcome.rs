//! Gathers an instance's images into its manifest, with the errors and warnings that its author must see.

use crate::pipeline::{Built, Results, timing};
use crate::{budget, config::Config, problem::Problem};
use gpu_abi::manifest::Manifest;
use std::{collections::HashSet, path::Path};

pub(super) struct InstanceOutcome {
    pub(super) manifest: Manifest,
    /// The manifest as the program embeds it, or nothing if there are errors.
    pub(super) encoded: Vec<u8>,
    pub(super) errors: Vec<Problem>,
    pub(super) warnings: Vec<Problem>,
    /// The instance as it was built, if it is tuned and over its budget everywhere.
    pub(super) excess: Option<Manifest>,
}

/// Step 7, over all of an instance's architectures.
pub(super) fn collect(config: &Config, mut built: Results, scratch: &Path) -> InstanceOutcome {
    let Config { instance, options, .. } = config;
    let (mut manifest, mut errors, mut warnings) = (instance.manifest.clone(), instance.key_errors.clone(), Vec::new());
    for outcome in instance.archs.required.iter().filter_map(|arch| built.remove(arch)) {
        match outcome {
            Ok(built) => {
                manifest.images.push(built.image);
                warnings.extend(built.warnings);
            }
            // The other architectures would mostly say the same.
            Err(problem) if errors.is_empty() => errors.push(problem),
            Err(_) => {}
        }
    }
    if options.verify {
        errors
            .extend(built.values().filter_map(|result| result.as_ref().err()).find(|problem| problem.is_bug).cloned());
    }
    let mut excess = None;
    if errors.is_empty() && instance.is_tuned {
        excess = leave_out_excess(&mut manifest);
        if manifest.images.is_empty() {
            warnings.clear();
        }
    }
    if errors.is_empty() {
        errors = budget::check(&manifest, options.primary_package, scratch);
    }
    let mut seen = HashSet::new();
    warnings.retain(|warning| seen.insert(warning.message.clone()));
    // Without an optional image, that GPU's driver compiles an older one's PTX.
    for Built { image, warnings } in built.into_values().flatten() {
        let has_new_warning = warnings.iter().any(|warning| !seen.contains(&warning.message));
        if !has_new_warning && image.assembled.is_some() && budget::admits(&manifest, &image) {
            manifest.images.push(image);
        }
    }
    let encoded =
        if errors.is_empty() { timing::measure(options, "compress", || manifest.encode()) } else { Vec::new() };
    InstanceOutcome { manifest, encoded, errors, warnings, excess }
}

/// Removes the images that are over the budget, and says so in the manifest. Returns the instance with all of them, if
/// none is left.
fn leave_out_excess(manifest: &mut Manifest) -> Option<Manifest> {
    let whole = manifest.clone();
    let excess = manifest.images.extract_if(.., |image| !budget::admits(&whole, image));
    let archs = Vec::from_iter(excess.map(|image| image.arch.name()));
    manifest.left_out = (!archs.is_empty()).then(|| archs.join(", "));
    manifest.images.is_empty().then_some(whole)
}

/// A tuned kernel with no instance left gets the errors of its first.
pub(super) fn refuse_if_all_left_out(outcomes: &mut [InstanceOutcome], primary_package: bool, scratch: &Path) {
    let mut usable = HashSet::<_>::from_iter(
        outcomes.iter().filter(|each| each.excess.is_none()).map(|each| kernel_of(&each.manifest)),
    );
    for outcome in outcomes {
        if let Some(whole) = outcome.excess.take().filter(|whole| usable.insert(kernel_of(whole))) {
            let errors = budget::check(&whole, primary_package, scratch).into_iter();
            outcome
                .errors
                .extend(errors.map(|error| error.note("every instance of this tuned kernel is over its budget")));
        }
    }
}

fn kernel_of(Manifest { name, module, at, .. }: &Manifest) -> (String, String, u32) {
    (module.clone(), name.split("::<").next().unwrap_or(name).into(), at.line)
}
