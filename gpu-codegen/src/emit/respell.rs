//! Rewrites the back end's PTX where ptxas would refuse it, or give it a different meaning from LLVM's.
//!
//! These passes work on text because the back end would undo any change to the IR.

mod fusions;
mod initialisers;
mod integer_negations;
mod listing;
mod signs;
mod workarounds;

use listing::Listing;

pub(crate) fn run(kernel: &mut crate::kernel::Kernel) {
    kernel.image.ptx = respell(&kernel.image.ptx);
}

fn respell(ptx: &str) -> String {
    let mut listing = Listing::new(ptx);
    initialisers::respell(&mut listing);
    integer_negations::respell(&mut listing);
    let observed = signs::observed_registers(&listing.instructions);
    signs::respell(&mut listing, &observed);
    fusions::separate(&mut listing, &observed);
    workarounds::insert(&mut listing);
    listing.to_string()
}

#[cfg(test)]
mod tests;
