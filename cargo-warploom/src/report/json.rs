//! The report for programs. A figure that was not measured is `null`.
//!
//! Fields may be added. Renaming or removing one takes a new `version`.

use super::kernel::{self, Kernel, Row};
use anyhow::Result;
use serde_json::{Value, json};

pub(super) fn render(kernels: &[Kernel]) -> Result<String> {
    crate::output::json(&json!({ "version": 1, "kernels": kernel::rows(kernels).map(entry).collect::<Vec<_>>() }))
}

fn entry(row: Row) -> Value {
    let (Row { image, resources, .. }, manifest) = (row, &row.kernel.manifest);
    let occupancy = resources.map(|resources| resources.occupancy());
    json!({
        "name": manifest.name,
        "path": row.kernel.path,
        "file": manifest.at.file,
        "line": manifest.at.line,
        "arch": image.arch.name(),
        "block": manifest.block,
        "budget": manifest.budget,
        "registers": resources.map(|resources| resources.registers),
        "spill": resources.map(|resources| resources.spill),
        "local": resources.map(|resources| resources.local),
        "recursive": image.recursion.is_some(),
        "shared": row.shared(),
        "constant": row.constant(),
        "blocks_per_sm": occupancy.map(|occupancy| occupancy.blocks_per_sm),
        "warps_per_sm": occupancy.map(|occupancy| occupancy.warps_per_sm),
        "occupancy": occupancy.map(|occupancy| occupancy.fraction),
        "limiter": occupancy.map(|occupancy| occupancy.limiter),
        "headroom": row.headroom(),
    })
}
