//! Step 7: what a kernel uses, against what it declared and what the hardware has.
//!
//! Takes a manifest, and leaves one [`Problem`] for each cause. A cause that holds on several architectures is reported
//! for the worst of them, so that following its advice fixes them all.

mod declaration;
mod hardware;
mod memory;
mod pressure;
mod registers;
mod roles;
mod violation;

pub use declaration::check_block;
pub(crate) use declaration::{check_cluster, check_declaration};
pub(crate) use hardware::exceeds_hardware;
pub(crate) use registers::{raise_cap, register_cap};

use crate::assemble::Ptxas;
use crate::problem::{Key, Problem};
use gpu_abi::Budget;
use gpu_abi::manifest::{Image, Manifest};
use gpu_model::{Arch, Occupancy, Resources};
use gpu_toolkit::nvidia;
use std::path::Path;
use violation::{Cause, Violation};

/// Checks every image of a kernel. A budget that cannot be measured fails only in a `primary_package`; elsewhere the
/// runtime checks it at load.
pub(crate) fn check(manifest: &Manifest, primary_package: bool, scratch: &Path) -> Vec<Problem> {
    let mut violations = Vec::new();
    for image in &manifest.images {
        let kernel = Subject::new(manifest, image);
        violations.extend(violations_with(&kernel, registers::check(&kernel, scratch)));
        violations.extend(primary_package.then(|| unmeasured(&kernel)).flatten());
    }
    violation::merge(violations)
}

/// Whether `image`, which need not be one of the manifest's, is within the kernel's budget and the hardware's limits.
pub(crate) fn admits(manifest: &Manifest, image: &Image) -> bool {
    let kernel = Subject::new(manifest, image);
    declaration::unreachable_occupancy(kernel.name, kernel.resources.threads, kernel.budget, kernel.arch).is_none()
        && registers::fits(&kernel)
        && violations_with(&kernel, None).is_empty()
}

/// `registers` is the violation of the budgets on registers, if any.
fn violations_with(kernel: &Subject, registers: Option<Violation>) -> Vec<Violation> {
    let shared =
        memory::shared_budget(kernel).or_else(|| hardware::shared(kernel)).or_else(|| memory::shared_occupancy(kernel));
    let local = memory::local_budget(kernel, registers.is_some()).or_else(|| hardware::local(kernel));
    [
        shared,
        registers.or_else(|| roles::check(kernel)),
        local,
        hardware::constants(kernel),
        hardware::parameters(kernel),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The image that is being checked.
struct Subject<'a> {
    name: &'a str,
    budget: &'a Budget,
    image: &'a Image,
    arch: Arch,
    /// Without a cubin, only what the compiler knows without ptxas.
    resources: Resources,
}

impl<'a> Subject<'a> {
    fn new(manifest: &'a Manifest, image: &'a Image) -> Subject<'a> {
        let mut known = Resources::new(image.arch, manifest.block.iter().product());
        known.shared = image.shared.total;
        let mut resources = image.assembled.as_ref().map_or(known, |assembled| assembled.resources);
        resources.carveout = manifest.carveout;
        Subject { name: &manifest.name, budget: &manifest.budget, image, arch: image.arch, resources }
    }
}

/// The blocks that must fit on an SM, and the key that asks for them.
#[derive(Clone, Copy)]
struct Residency {
    key: Key,
    blocks: u32,
}

impl Residency {
    /// The stricter of `min_blocks_per_sm` and `min_occupancy`.
    fn requested(arch: Arch, threads: u32, budget: &Budget) -> Option<Residency> {
        let by_occupancy = budget.blocks_for_occupancy(threads, arch.sm().warps);
        [(Key::MinOccupancy, by_occupancy), (Key::MinBlocksPerSm, budget.min_blocks_per_sm)]
            .into_iter()
            .filter_map(|(key, blocks)| Some(Residency { key, blocks: blocks? }))
            .max_by_key(|requested| requested.blocks)
    }

    /// What a kernel reaches, in the terms of the key.
    fn brief(self, reached: &Occupancy) -> String {
        match self.key {
            Key::MinOccupancy => format!("reaches {}", violation::fraction(reached.fraction)),
            _ => format!("fits {}", reached.blocks_per_sm),
        }
    }

    /// The headline for a kernel that misses it.
    fn shortfall_headline(self, kernel: &Subject, resources: &Resources) -> String {
        let (Subject { name, arch, .. }, occupancy) = (kernel, resources.occupancy());
        match kernel.budget.min_occupancy.filter(|_| self.key == Key::MinOccupancy) {
            Some(requested) => format!(
                "kernel `{name}` reaches an occupancy of {} on {arch}, but `min_occupancy` asks for {}",
                violation::fraction(occupancy.fraction),
                violation::fraction(requested),
            ),
            None => format!(
                "kernel `{name}` fits {} per SM on {arch}, but `min_blocks_per_sm` asks for {}",
                violation::count(occupancy.blocks_per_sm, "block"),
                self.blocks,
            ),
        }
    }
}

fn unmeasured(kernel: &Subject) -> Option<Violation> {
    let Subject { name, budget, image, arch, .. } = *kernel;
    if image.assembled.is_some() || Ptxas::find(arch).is_some() {
        return None;
    }
    let declared = [
        (Key::MaxRegisters, budget.max_registers.is_some()),
        (Key::MinBlocksPerSm, budget.min_blocks_per_sm.is_some()),
        (Key::MinOccupancy, budget.min_occupancy.is_some()),
        (Key::MaxSpill, budget.max_spill.is_some()),
        (Key::MaxLocal, budget.max_local.is_some()),
    ];
    let (key, _) = declared.into_iter().find(|&(_, declared)| declared)?;
    let which = if arch == Arch::Sm70 { "a ptxas from CUDA 12" } else { "ptxas" };
    let headline =
        format!("`{key}` of kernel `{name}` cannot be checked on {arch} without {which}, and none was found");
    let help = format!("run `{}`, which fetches it once for all your builds", nvidia::setup_command(arch));
    let install = "if cargo has no such command, `cargo install cargo-warploom` adds it".to_owned();
    Some(Violation::new(Cause::Unmeasured, key, arch, headline).help(help).help(install))
}
