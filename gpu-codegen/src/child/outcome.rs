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
    InstanceOutcome { manifest, encoded, errors, warnings }
}
