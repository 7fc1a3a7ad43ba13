//! Has ptxas assemble an image, and blames the user's line for inline PTX that it rejects.

use crate::assemble::{self, Ptxas};
use crate::budget::{exceeds_hardware, raise_cap};
use crate::problem::{Key, Place, Problem};
use crate::{emit, instance::Instance};
use gpu_abi::manifest::Image;
use gpu_toolkit::ptx_version;
use std::path::Path;

/// Returns ptxas's warnings.
pub(super) fn assemble(image: &mut Image, instance: &Instance, scratch: &Path) -> Result<Vec<Problem>, Problem> {
    // The budgets have better words than ptxas for both cases.
    let Some(ptxas) = Ptxas::find(image.arch).filter(|_| !exceeds_hardware(image, instance.threads())) else {
        return Ok(Vec::new());
    };
    loop {
        match ptxas.assemble(image, instance.threads(), scratch) {
            Ok(assemble::PtxasOutput { mut assembled, warnings }) => {
                assembled.resources.carveout = instance.manifest.carveout;
                image.assembled = Some(assembled);
                return Ok(warnings.into_iter().map(|warning| Problem::new(Key::Kernel, warning)).collect());
            }
            // Only ptxas knows which version the user's inline PTX needs.
            Err(assemble::PtxasError::Rejected { message, .. }) if ptx_version::raise(&mut image.ptx, &message) => {}
            Err(assemble::PtxasError::Rejected { message, .. })
                if raise_cap(image, instance.threads(), &instance.manifest.budget, &message) => {}
            Err(failure) => return Err(blame(&failure, image, instance)),
        }
    }
}

fn blame(failure: &assemble::PtxasError, image: &Image, instance: &Instance) -> Problem {
    let assemble::PtxasError::Rejected { line, message } = failure else { return Problem::new(Key::Kernel, failure) };
    let Some(at) = line.and_then(|line| emit::inline_ptx_at(&image.ptx, line)) else { return Problem::bug(failure) };
    let headline =
        format!("kernel `{}` has PTX that ptxas rejects for {}: {message}", instance.manifest.name, image.arch);
    let problem = Problem::new(Key::Kernel, headline).note(format!("it comes from {}:{}", at.file, at.line));
    Problem { place: Place::Source(vec![at]), ..problem }
}
