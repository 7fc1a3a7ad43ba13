//! A kernel with its types fixed, as its descriptor gives it.

use crate::{cpu::Cpu, problem::Problem, targets::Targets};
use gpu_abi::manifest::Manifest;
use serde::Serialize;

/// What is serialised is part of the cache key.
#[derive(Serialize)]
pub(crate) struct Instance {
    /// The bits of the `TypeId` that stands for it.
    #[serde(skip)]
    pub(crate) key: u128,
    #[serde(skip)]
    pub(crate) origin: u64,
    /// The function's name, without generics.
    pub(crate) function: String,
    /// Everything but the images.
    pub(crate) manifest: Manifest,
    /// What its IR was made for.
    pub(crate) cpu: Cpu,
    #[serde(skip)]
    pub(crate) archs: Targets,
    pub(crate) fma: bool,
    pub(crate) fast_math: bool,
    /// Whether an optimised build may add variants.
    pub(crate) variants: bool,
    /// Whether it is left out, and no error, where it is over its budget.
    pub(crate) is_tuned: bool,
    pub(crate) uneven_barriers: LintLevel,
    /// What is wrong with its keys. If anything is, it is not compiled.
    pub(crate) key_errors: Vec<Problem>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(crate) enum LintLevel {
    Allow,
    Warn,
    Deny,
}

impl Instance {
    pub(crate) fn threads(&self) -> u32 {
        self.manifest.block.iter().product()
    }
}
