//! Gathers an instance's images into its manifest, with the errors and warnings that its author must see.

use super::Request;
use crate::budget;
use crate::instance::Instance;
use crate::pipeline::Built;
use crate::problem::Problem;
use crate::protocol::Compiled;
use gpu_abi::manifest::Manifest;

/// Step 7, over all of an instance's architectures. `built` has the required ones first.
pub(super) fn judge(
    instance: &Instance,
    mut built: Vec<Result<Built, Problem>>,
    request: &Request,
) -> (Compiled, Manifest) {
    let (mut manifest, mut errors, mut warnings) = (instance.manifest.clone(), instance.faults.clone(), Vec::new());
    let optional = built.split_off(instance.archs.required.len().min(built.len()));
    for outcome in built {
        match outcome {
            Ok(built) => {
                manifest.images.push(built.image);
                warnings.extend(built.warnings.into_iter().map(|warning| Problem::new(crate::Key::Kernel, warning)));
            }
            // The other architectures would mostly say the same.
            Err(problem) if errors.is_empty() => errors.push(problem),
            Err(_) => {}
        }
    }
    if errors.is_empty() {
        errors = budget::check(&manifest, request.primary_package, &request.scratch);
    }
    // Without an optional image, that GPU's driver compiles an older one's PTX.
    for Built { image, warnings } in optional.into_iter().flatten() {
        if warnings.is_empty() && image.assembled.is_some() && budget::admits(&manifest, &image, &request.scratch) {
            manifest.images.push(image);
        }
    }
    warnings.dedup_by(|a, b| a.message == b.message);
    let Manifest { name, module, at, .. } = instance.manifest.clone();
    let bytes = if errors.is_empty() { manifest.encode() } else { Vec::new() };
    let (key, origin) = (instance.key, instance.origin);
    (Compiled { key, origin, module, name, at, manifest: bytes, errors, warnings }, manifest)
}
