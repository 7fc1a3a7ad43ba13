//! The variants of a kernel that are valid only for some launches, and the guard of each.

use std::collections::BTreeSet;
use std::sync::Mutex;

use gpu_abi::manifest::{Image, Manifest, SmallLaunch, Variant};
use gpu_abi::proof::{Evaluator, Launch, Proof};

use super::DecodedKernel;
use crate::grid::Grid;
use crate::sync::lock;

/// What a kernel's code assumes about a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariantKind {
    /// Nothing.
    General,
    /// That its sizes fit in 31 bits.
    Narrow,
    /// That they do, and that the surer part of a proof holds.
    Partial,
    /// That they do, and that a proof holds.
    Proved,
}

impl VariantKind {
    /// `chosen` is `general` or one of its variants.
    pub(crate) fn of(general: &DecodedKernel, chosen: &DecodedKernel) -> Self {
        general
            .variants
            .iter()
            .find(|variant| variant.kernel.id == chosen.id)
            .map_or(Self::General, |variant| variant.kind)
    }
}

/// A variant for every architecture, which devices load as a kernel of its own.
pub(super) struct GuardedVariant {
    pub(super) kernel: DecodedKernel,
    kind: VariantKind,
    limits: SmallLaunch,
    proofs: Option<Mutex<Vec<Evaluator>>>,
}

impl GuardedVariant {
    /// The fastest first.
    pub(super) fn take_from(manifest: &mut Manifest) -> Vec<GuardedVariant> {
        type Field = fn(&mut Image) -> &mut Option<Box<Variant>>;
        let fields: [(VariantKind, Field); 3] = [
            (VariantKind::Narrow, |image| &mut image.narrow),
            (VariantKind::Partial, |image| &mut image.partial),
            (VariantKind::Proved, |image| &mut image.proved),
        ];
        let (mut best, mut tiers) = (vec![None; manifest.images.len()], Vec::new());
        for (kind, field) in fields {
            let own = Vec::from_iter(manifest.images.iter_mut().map(|image| field(image).take()));
            if own.iter().any(Option::is_some) {
                // An architecture that lacks this kind runs the next slower one.
                best = own.into_iter().zip(best).map(|(own, slower)| own.or(slower)).collect();
                tiers.push((kind, best.clone()));
            }
        }
        tiers.into_iter().rev().filter_map(|(kind, variants)| GuardedVariant::new(manifest, kind, variants)).collect()
    }

    /// The device chooses among the architectures later, so a launch must pass the guards of them all.
    fn new(general: &Manifest, kind: VariantKind, variants: Vec<Option<Box<Variant>>>) -> Option<GuardedVariant> {
        let present = || variants.iter().flatten();
        let max_blocks = present().map(|variant| variant.limits.max_blocks).min()?;
        let flat = [0, 1].map(|axis| present().any(|variant| variant.limits.flat[axis]));
        let words: BTreeSet<u32> = present().flat_map(|variant| variant.limits.words.iter().copied()).collect();
        let mut proofs: Vec<&Proof> = present().filter_map(|variant| variant.proof.as_ref()).collect();
        proofs.dedup();
        let proofs = (!proofs.is_empty()).then(|| Mutex::new(proofs.into_iter().map(Evaluator::new).collect()));
        let images = variants.into_iter().zip(&general.images);
        let images = images.map(|(variant, image)| variant.map_or_else(|| image.clone(), |variant| variant.image));
        let kernel = DecodedKernel::new(Manifest { images: images.collect(), ..general.clone() });
        Some(GuardedVariant {
            kernel,
            kind,
            limits: SmallLaunch { max_blocks, flat, words: Vec::from_iter(words) },
            proofs,
        })
    }

    #[inline]
    pub(super) fn for_launch(&self, grid: &Grid, parameters: &[u8]) -> Option<&DecodedKernel> {
        let is_small = self.limits.admits(grid.max_blocks(&self.kernel.manifest), parameters);
        (is_small && self.is_proved(grid, parameters)).then_some(&self.kernel)
    }

    fn is_proved(&self, grid: &Grid, parameters: &[u8]) -> bool {
        let Some(proofs) = &self.proofs else { return true };
        let Ok(blocks) = grid.count_blocks(&self.kernel.manifest) else { return false };
        lock(proofs).iter_mut().all(|proof| proof.holds(Launch { blocks, parameters }))
    }
}
