//! What is wrong with `#[kernel(…)]` whatever the kernel's body.

use super::violation::{self, Cause, Violation, count, fraction};
use super::{Key, Residency};
use crate::problem::Problem;
use gpu_abi::Budget;
use gpu_model::{Arch, Resources, WARP_SIZE};

/// Checks the block's shape, the ranges of the keys, and that an empty kernel would pass.
pub(crate) fn check_declaration(name: &str, block: [u64; 3], budget: &Budget, archs: &[Arch]) -> Vec<Problem> {
    let errors = [
        (Key::Block, check_block(name, block)),
        (Key::MaxRegisters, budget.max_registers.and_then(register_range)),
        (Key::MinOccupancy, budget.min_occupancy.and_then(occupancy_range)),
    ];
    let problems: Vec<_> = errors.into_iter().filter_map(|(key, message)| Some(Problem::new(key, message?))).collect();
    if !problems.is_empty() {
        return problems;
    }
    let threads = block.iter().product::<u64>() as u32;
    violation::merge(archs.iter().filter_map(|&arch| unreachable_occupancy(name, threads, budget, arch)).collect())
}

/// Every target agrees with this one on the limits of a block and on registers per thread.
const ANY_TARGET: Arch = Arch::Sm75;

/// What is wrong with the kernel `name` having a block of this shape, on any target.
pub fn check_block(name: &str, block: [u64; 3]) -> Option<String> {
    let sm = ANY_TARGET.sm();
    let threads = block.iter().fold(1u128, |threads, &side| threads.saturating_mul(side.into()));
    if threads == 0 {
        return Some(format!("kernel `{name}` has a block of 0 threads\n= help: each side must be at least 1"));
    }
    if threads > sm.threads_per_block.into() {
        return Some(format!(
            "kernel `{name}` has a block of {threads} threads, but the hardware allows {}\n\
             = help: use a smaller block; `Grid::cover` then launches more of them",
            sm.threads_per_block
        ));
    }
    let mut sides = block.into_iter().zip(sm.block_shape).zip(["x", "y", "z"]);
    let ((side, max), axis) = sides.find(|&((side, max), _)| side > max.into())?;
    Some(format!("kernel `{name}` has a block of {side} threads along {axis}, but the hardware allows {max}"))
}

pub(crate) fn check_cluster(name: &str, cluster: [u32; 3], archs: &[Arch]) -> Option<Problem> {
    const PORTABLE: u128 = 8;
    let blocks: u128 = cluster.iter().map(|&side| u128::from(side)).product();
    if !(1..=PORTABLE).contains(&blocks) {
        let message =
            format!("kernel `{name}` has a cluster of {blocks} blocks, but the hardware allows 1 to {PORTABLE}");
        return Some(Problem::new(Key::Cluster, message));
    }
    let old = archs.iter().find(|&&arch| arch < Arch::Sm90)?;
    let message = format!("kernel `{name}` uses clusters, which {old} lacks; sm_90 is the first that has them");
    Some(Problem::new(Key::Cluster, message).help(r#"add `arch = "sm_90"` to the kernel's attribute"#))
}

fn register_range(declared: u32) -> Option<String> {
    let max = ANY_TARGET.sm().registers_per_thread;
    (declared > max).then(|| {
        format!("`max_registers` is {declared}, but the hardware allows {max}\n= note: it counts the registers of one thread")
    })
}

fn occupancy_range(declared: f64) -> Option<String> {
    let headline = format!("`min_occupancy` is {declared}, but must be from 0 to 1");
    match declared {
        0.0..=1.0 => None,
        2.0..=100.0 => Some(format!("{headline}\n= help: for {declared}%, write {}", fraction(declared / 100.0))),
        _ => Some(headline),
    }
}

/// An occupancy target that the block's size alone rules out.
pub(super) fn unreachable_occupancy(name: &str, threads: u32, budget: &Budget, arch: Arch) -> Option<Violation> {
    let best = |threads| Resources::new(arch, threads).occupancy();
    let missed = |threads| {
        Residency::requested(arch, threads, budget).filter(|requested| requested.blocks > best(threads).blocks_per_sm)
    };
    let (requested, reached, sm) = (missed(threads)?, best(threads), arch.sm());
    let blocks = count(reached.blocks_per_sm, "block");
    let headline = match budget.min_occupancy.filter(|_| requested.key == Key::MinOccupancy) {
        Some(target) => format!(
            "kernel `{name}` can reach an occupancy of at most {} on {arch}, but `min_occupancy` asks for {}",
            fraction(reached.fraction),
            fraction(target),
        ),
        None => format!(
            "kernel `{name}` can fit at most {blocks} per SM on {arch}, but `min_blocks_per_sm` asks for {}",
            requested.blocks
        ),
    };
    let sizes = (WARP_SIZE..=sm.threads_per_block).step_by(WARP_SIZE as usize);
    let nearest = sizes.filter(|&size| missed(size).is_none()).min_by_key(|size| size.abs_diff(threads));
    let violation = Violation::new(Cause::BlockSize, requested.key, arch, headline)
        .ranked(requested.blocks - reached.blocks_per_sm, requested.brief(&reached))
        .note(format!(
            "an SM holds at most {} blocks and {} warps, and a block of {} is {}",
            sm.blocks,
            sm.warps,
            count(threads, "thread"),
            count(threads.div_ceil(WARP_SIZE), "warp"),
        ))
        .help(nearest.map(|size| format!("a block of {size} threads could meet it on {arch}")));
    Some(violation)
}
