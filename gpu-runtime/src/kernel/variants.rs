//! The variants of a kernel that are valid only for some launches, and the guard of each.

use std::sync::{Mutex, PoisonError};

use gpu_abi::manifest::{Manifest, SmallLaunch, Variant};
use gpu_abi::proof::{self, Launch, Proof, Step, StridedInterval};

use super::DecodedKernel;
use crate::grid::Grid;

/// What a kernel's code assumes about a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariantKind {
    /// Nothing.
    General,
    /// That its sizes fit in 31 bits.
    Narrow,
    /// That they do, and that a proof holds.
    Proved,
}

impl VariantKind {
    /// `chosen` is `general` or one of its variants.
    pub(crate) fn of(general: &DecodedKernel, chosen: &DecodedKernel) -> Self {
        match general.variants.iter().find(|variant| variant.kernel.id == chosen.id) {
            None => Self::General,
            Some(variant) if variant.proofs.is_empty() => Self::Narrow,
            Some(_) => Self::Proved,
        }
    }
}

/// A variant for every architecture, which devices load as a kernel of its own.
pub(super) struct GuardedVariant {
    pub(super) kernel: DecodedKernel,
    limits: SmallLaunch,
    proofs: Vec<Proof>,
    /// Sizes seldom change between launches, and a long proof takes as long as the launch itself.
    last: Mutex<ProofCache>,
}

/// The latest evaluation of the proofs. The next one reuses its memory.
#[derive(Default)]
struct ProofCache {
    grid: Option<Grid>,
    /// Where each parameter that the proofs read lies, its size, and the value that it had.
    read: Vec<(u32, u8, Option<u64>)>,
    sets: Vec<Option<StridedInterval>>,
    holds: bool,
}

impl GuardedVariant {
    /// The fastest first.
    pub(super) fn take_from(manifest: &mut Manifest) -> Vec<GuardedVariant> {
        let (proved, narrow): (Vec<_>, Vec<_>) =
            manifest.images.iter_mut().map(|image| (image.proved.take(), image.narrow.take())).unzip();
        let proved = proved.iter().any(Option::is_some).then(|| {
            proved.into_iter().zip(&narrow).map(|(proved, narrow)| proved.or_else(|| narrow.clone())).collect()
        });
        proved.into_iter().chain([narrow]).filter_map(|variants| GuardedVariant::new(manifest, variants)).collect()
    }

    /// The device chooses among the architectures later, so a launch must pass the guards of them all.
    fn new(general: &Manifest, variants: Vec<Option<Box<Variant>>>) -> Option<GuardedVariant> {
        let present = || variants.iter().flatten();
        let max_blocks = present().map(|variant| variant.limits.max_blocks).min()?;
        let flat = [0, 1].map(|axis| present().any(|variant| variant.limits.flat[axis]));
        let words = distinct(present().flat_map(|variant| variant.limits.words.iter().copied()));
        let mut proofs: Vec<Proof> = present().filter_map(|variant| variant.proof.clone()).collect();
        proofs.dedup();
        let read = distinct(proofs.iter().flat_map(|proof| &proof.steps).filter_map(|&step| match step {
            Step::Parameter { at, size } => Some((at, size, None)),
            _ => None,
        }));
        let last = Mutex::new(ProofCache { read, ..ProofCache::default() });
        let images = variants.into_iter().zip(&general.images);
        let images = images.map(|(variant, image)| variant.map_or_else(|| image.clone(), |variant| variant.image));
        let kernel = DecodedKernel::new(Manifest { images: images.collect(), ..general.clone() });
        Some(GuardedVariant { kernel, limits: SmallLaunch { max_blocks, flat, words }, proofs, last })
    }

    #[inline]
    pub(super) fn for_launch(&self, grid: &Grid, parameters: &[u8]) -> Option<&DecodedKernel> {
        let is_small = self.limits.admits(grid.max_blocks(&self.kernel.manifest), parameters);
        (is_small && (self.proofs.is_empty() || self.is_proved(grid, parameters))).then_some(&self.kernel)
    }

    fn is_proved(&self, grid: &Grid, parameters: &[u8]) -> bool {
        let last = &mut *self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let mut is_same = last.grid.as_ref() == Some(grid);
        for (at, size, seen) in &mut last.read {
            let value = proof::read_parameter(parameters, *at, *size);
            is_same &= std::mem::replace(seen, value) == value;
        }
        if !is_same {
            // Should a proof panic, the cached result must not be used for the new values.
            last.grid = None;
            last.holds = grid.count_blocks(&self.kernel.manifest).is_ok_and(|blocks| {
                self.proofs.iter().all(|proof| proof.holds(Launch { blocks, parameters }, &mut last.sets))
            });
            last.grid = Some(*grid);
        }
        last.holds
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<T>>().into_iter().collect()
}
