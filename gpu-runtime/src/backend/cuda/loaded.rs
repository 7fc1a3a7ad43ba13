//! Budgets, checked against what the driver says of a kernel that it has loaded.
//!
//! This covers what the build could not measure: a dependency built without ptxas, and a GPU of another architecture.

use gpu_abi::manifest::{Image, Manifest};
use gpu_model::WARP_SIZE;

/// The driver's figures for one loaded function.
#[derive(Clone, Copy, Debug)]
pub(super) struct LoadedResources {
    /// The GPU's compute capability.
    pub(super) gpu: (u32, u32),
    /// Registers per thread.
    pub(super) registers: u32,
    /// Bytes of local memory per thread.
    pub(super) local: u32,
    /// Resident blocks, with launch-sized shared memory at its declared maximum.
    pub(super) blocks_per_sm: u32,
    /// The maximum resident threads per SM.
    pub(super) threads_per_sm: u32,
    /// Whether the code is the image's cubin, rather than what the driver made of its PTX.
    pub(super) from_cubin: bool,
}

/// Checks a loaded `image` against its kernel's budget. The error is a sentence for the user.
pub(super) fn check(manifest: &Manifest, image: &Image, loaded: &LoadedResources) -> Result<(), String> {
    let budget = &manifest.budget;
    let LoadedResources { registers, local, blocks_per_sm, .. } = *loaded;
    let threads: u32 = manifest.block.iter().product();
    let warp_slots = loaded.threads_per_sm / WARP_SIZE;
    let spill = match &image.assembled {
        Some(assembled) if loaded.from_cubin => assembled.resources.spill,
        // The driver does not report spills, but they are the local memory that the PTX does not ask for.
        _ => local.saturating_sub(declared_local(&image.ptx)),
    };

    let mut violations = Vec::new();
    if let Some(allowed) = budget.max_registers.filter(|&allowed| registers > allowed) {
        violations.push(format!("it uses {registers} registers, and `max_registers` allows {allowed}"));
    }
    if let Some(allowed) = budget.allowed_spill().filter(|&allowed| spill > allowed) {
        violations.push(format!(
            "it spills {spill} bytes to stay at {registers} registers, and `max_spill` allows {allowed}"
        ));
    }
    if let Some(allowed) = budget.max_local.filter(|&allowed| local > allowed) {
        violations.push(format!("it uses {local} bytes of local memory, and `max_local` allows {allowed}"));
    }
    if let Some(required) = budget.min_blocks_per_sm.filter(|&required| blocks_per_sm < required) {
        violations
            .push(format!("an SM holds {blocks_per_sm} of its blocks, and `min_blocks_per_sm` asks for {required}"));
    }
    if let Some(required) = budget.min_occupancy
        && budget.blocks_for_occupancy(threads, warp_slots).is_some_and(|needed| blocks_per_sm < needed)
    {
        let reached = f64::from(blocks_per_sm * threads.div_ceil(WARP_SIZE)) / f64::from(warp_slots);
        violations.push(format!("its occupancy is {reached:.3}, and `min_occupancy` asks for {required}"));
    }
    if violations.is_empty() {
        return Ok(());
    }
    let (Manifest { name, at, .. }, (major, minor)) = (manifest, loaded.gpu);
    Err(format!("kernel `{name}` ({at}) exceeds its budget on this GPU (sm_{major}{minor}): {}", violations.join("; ")))
}

/// The bytes of the PTX's `.local` arrays, each rounded up as a stack frame is.
fn declared_local(ptx: &str) -> u32 {
    const FRAME_ALIGNMENT: u32 = 8;
    let size = |line: &str| line.rsplit_once('[')?.1.split_once(']')?.0.parse::<u32>().ok();
    let arrays = ptx.lines().filter(|line| line.trim_start().starts_with(".local")).filter_map(size);
    arrays.fold(0, |sum, bytes| sum.saturating_add(bytes.div_ceil(FRAME_ALIGNMENT).saturating_mul(FRAME_ALIGNMENT)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpu_abi::Budget;
    use gpu_model::Arch;

    /// Checks a kernel of 256 threads that has 40 registers, 20 bytes of arrays, 8 spilled, and 6 blocks on an SM.
    fn verdict(budget: Budget) -> Result<(), String> {
        let ptx = "\t.local .align 4 .b8 \t__local_depot0[20];\n\tld.local.b32 %r1, [%rd1];\n".into();
        let image = Image { ptx, ..Image::new(Arch::Sm75) };
        let manifest = Manifest {
            name: "k".into(),
            module: String::new(),
            at: Default::default(),
            block: [32, 8, 1],
            budget,
            carveout: None,
            cluster: None,
            left_out: None,
            images: Vec::new(),
        };
        let loaded = LoadedResources {
            gpu: (9, 0),
            registers: 40,
            local: 32,
            blocks_per_sm: 6,
            threads_per_sm: 2048,
            from_cubin: false,
        };
        check(&manifest, &image, &loaded)
    }

    #[test]
    fn each_budget_passes_at_its_limit_and_fails_past_it() {
        let exact = Budget {
            max_registers: Some(40),
            max_shared: None,
            max_spill: Some(8),
            max_local: Some(32),
            min_blocks_per_sm: Some(6),
            min_occupancy: Some(0.75),
        };
        assert_eq!(verdict(exact), Ok(()));
        for (budget, expected) in [
            (Budget { max_registers: Some(39), ..exact }, "uses 40 registers, and `max_registers` allows 39"),
            (Budget { max_spill: None, ..exact }, "spills 8 bytes"),
            (Budget { max_local: Some(31), ..exact }, "uses 32 bytes of local memory"),
            (Budget { min_blocks_per_sm: Some(7), ..exact }, "holds 6 of its blocks"),
            (Budget { min_occupancy: Some(0.76), ..exact }, "occupancy is 0.750"),
        ] {
            assert!(verdict(budget).unwrap_err().contains(expected), "{expected}");
        }
    }
}
