//! Gives a static that caches what the CPU has the value that it would settle on, on a CPU that has nothing.
//!
//! ```text
//! if KNOWN.load() == 0 { KNOWN.store(1 + has_avx() as u8) }       =>       portable()
//! if KNOWN.load() == 2 { avx() } else { portable() }
//! ```
//!
//! Any other mutable static must stay an error, since the host may have changed it. [`trial`] tells them apart. The
//! kernel then behaves as every call after the first does on that CPU, and the host's static is never touched.

use super::statics::{Access, Contents, Stored, Stores, accesses, is_mutable};
use super::trial;
use crate::conventions::HAS_FEATURES;
use crate::ir::{Module, Op};
use crate::{kernel::Kernel, legalise::inline, problem::Problem};
use std::collections::BTreeSet;

pub(super) fn settle(kernel: &Kernel) -> Result<(), Problem> {
    // Kept between rounds: a load can become direct only once the branch that filled its cache has gone.
    let mut caches = Stores::new();
    // A first use that ends in a panic, since the loads after it are stale, hides the caches that come later.
    while may_have_cache(kernel) {
        caches.extend(trial::find_caches(kernel)?);
        let changed = caches.iter().filter(|(name, stores)| apply(&kernel.module, name, stores)).count();
        if changed == 0 {
            break;
        }
        inline::run(kernel)?;
    }
    Ok(())
}

fn may_have_cache(Kernel { module, notes, .. }: &Kernel) -> bool {
    let chooses = notes.detects_features || module.definitions().iter().any(|function| function.has(HAS_FEATURES));
    chooses && module.variables().into_iter().any(|variable| is_mutable(variable) && variable.is_used())
}

/// Returns whether it replaced any load. The static stays mutable, so that any use which is left is refused.
fn apply(module: &Module, name: &str, stores: &BTreeSet<(u64, Stored)>) -> bool {
    let (Some(contents), mut is_changed) = (Contents::of(stores), false) else { return false };
    for Access { instruction, offset, .. } in accesses(module).into_iter().filter(|each| each.variable.name() == name) {
        if instruction.is(Op::Load)
            && let Some(value) = contents.load(module, offset, instruction.ty())
        {
            instruction.replace(value);
            is_changed = true;
        }
    }
    is_changed
}
