//! `cargo warploom occupancy`: the model's answer for a kernel that need not exist.

use crate::output::{self, percent};
use anyhow::Result;
use gpu_model::{Arch, Limiter, Resources, WARP_SIZE};
use serde_json::json;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The architecture, such as sm_90
    #[arg(long, value_parser = crate::parse_arch)]
    arch: Arch,
    /// Threads per block: 256, or a shape such as 32x8
    #[arg(long, value_name = "THREADS", default_value = "256", value_parser = parse_block)]
    block: Block,
    /// Registers per thread
    #[arg(long, value_name = "COUNT", default_value = "0")]
    registers: u32,
    /// Shared memory per block: 4096, or 48K
    #[arg(long, value_name = "BYTES", default_value = "0", value_parser = parse_bytes)]
    shared: u32,
    /// The preferred share of the SM's maximum shared memory
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(0..=100))]
    carveout: Option<u32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A block's threads. Occupancy does not depend on its shape.
#[derive(Clone, Copy)]
struct Block(u32);

fn parse_block(text: &str) -> Result<Block, String> {
    let sides: Option<Vec<u32>> = text.split(['x', 'X']).map(|side| side.trim().parse().ok()).collect();
    let sides = sides.filter(|sides| sides.len() <= 3).ok_or("write a number of threads, or a shape such as 32x8")?;
    let max = Arch::Sm90.sm().block_shape[2];
    match sides.iter().try_fold(1u32, |threads, &side| threads.checked_mul(side)) {
        Some(0) => Err("a block has at least one thread".into()),
        Some(_) if sides.get(2).is_some_and(|&z| z > max) => Err(format!("a block has at most {max} threads along z")),
        threads => threads.map(Block).ok_or("that is too many threads to count".into()),
    }
}

fn parse_bytes(text: &str) -> Result<u32, String> {
    let lower = text.to_ascii_lowercase();
    let kilobytes = ["kib", "kb", "k"].into_iter().find_map(|suffix| lower.strip_suffix(suffix));
    let (number, unit) = kilobytes.map_or((&*lower, 1), |number| (number, 1024));
    let bytes = number.trim().parse::<u32>().ok().and_then(|number| number.checked_mul(unit));
    bytes.ok_or("write a whole number of bytes under 4 GB, such as 4096 or 48K".into())
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut kernel = Resources::new(options.arch, options.block.0);
    (kernel.registers, kernel.shared, kernel.carveout) = (options.registers, options.shared, options.carveout);
    if !options.json {
        return output::print(&describe(&kernel));
    }
    let occupancy = kernel.occupancy();
    output::print(&output::json(&json!({
        "version": 1,
        "arch": kernel.arch.name(),
        "threads": kernel.threads,
        "registers": kernel.registers,
        "shared": kernel.shared,
        "blocks_per_sm": occupancy.blocks_per_sm,
        "warps_per_sm": occupancy.warps_per_sm,
        "occupancy": occupancy.fraction,
        "limiter": occupancy.limiter,
    }))?)
}

fn describe(kernel: &Resources) -> String {
    let Resources { arch, threads, registers, shared, carveout, .. } = *kernel;
    let (sm, occupancy) = (arch.sm(), kernel.occupancy());
    let warps = u64::from(threads.div_ceil(WARP_SIZE));
    let mut text = format!(
        "{arch}, {threads} threads per block, {registers} registers per thread, \
         {shared} bytes of shared memory per block\n\n\
         blocks per SM  {}\n\
         occupancy      {} ({} of {} warps)\n\
         limiter        {}\n\n\
         {:<14} {:>13} {:>10} {:>11}\n",
        occupancy.blocks_per_sm,
        percent(occupancy.fraction),
        occupancy.warps_per_sm,
        sm.warps,
        occupancy.limiter,
        "",
        "a block takes",
        "an SM has",
        "blocks fit",
    );
    for (limiter, takes, has) in [
        (Limiter::Warps, warps, sm.warps),
        (Limiter::Blocks, 1, sm.blocks),
        (Limiter::Registers, warps.saturating_mul(sm.warp_registers(registers)), sm.registers),
        (Limiter::Shared, sm.block_shared(shared), sm.carved_out(shared, carveout)),
    ] {
        let fit = occupancy.blocks_by(limiter).map_or("any".into(), |blocks| blocks.to_string());
        text += &format!("{limiter:<14} {takes:>13} {has:>10} {fit:>11}\n");
    }
    text + &next_step(kernel).map_or(String::new(), |step| format!("\n{step}\n"))
}

/// What it would take for one more block to fit.
fn next_step(kernel: &Resources) -> Option<String> {
    let (sm, occupancy) = (kernel.arch.sm(), kernel.occupancy());
    if kernel.threads > sm.threads_per_block {
        return Some(format!("The block cannot run: it may have at most {} threads.", sm.threads_per_block));
    }
    if matches!(occupancy.limiter, Limiter::Warps | Limiter::Blocks) {
        return None;
    }
    let blocks = occupancy.blocks_per_sm + 1;
    let (registers, shared) = (kernel.most_registers_for(blocks)?, kernel.most_shared_for(blocks)?);
    let registers = (registers < kernel.registers).then(|| format!("{registers} registers"));
    let shared = (shared < kernel.shared).then(|| format!("{shared} bytes of shared memory"));
    let limits = [registers, shared].into_iter().flatten().collect::<Vec<_>>().join(" and ");
    match blocks {
        _ if limits.is_empty() => None,
        1 => Some(format!("The block cannot run: it may have at most {limits}.")),
        _ => Some(format!("At most {limits} would fit {blocks} blocks.")),
    }
}
