//! The budgets that depend on registers.
//!
//! ptxas meets any cap by spilling, so it is the spill that shows a budget to be exceeded. To say by how much, the
//! kernel is assembled again under other caps.

use super::violation::{Cause, Violation, count};
use super::{Key, Residency, Subject};
use crate::assemble::Ptxas;
use gpu_abi::Budget;
use gpu_abi::manifest::Image;
use gpu_model::{Arch, Resources, WARP_SIZE};
use std::path::Path;

/// ptxas raises a lower cap to this.
const MIN_CAP: u32 = 24;

/// The `.maxnreg` to emit: the minimum of the budget, the occupancy target and the hardware's limit.
///
/// `None` if the budget does not limit registers. ptxas may use every register up to the cap (one kernel went from 32
/// to 78 under a cap of 255), and `.reqntid` alone keeps it within the hardware's limit.
pub(crate) fn register_cap(arch: Arch, threads: u32, budget: &Budget) -> Option<u32> {
    budget.caps_registers().then(|| Cap::tightest(arch, threads, budget).registers.max(MIN_CAP))
}

/// ptxas cannot spill an instruction's own operands, such as the sums of a `wgmma`. If its `message` says so, this
/// raises the image's cap, so that it assembles and is then found to be over its budget.
pub(crate) fn raise_cap(image: &mut Image, threads: u32, budget: &Budget, message: &str) -> bool {
    let needed = message.split_once("register target of ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    let Some(needed) = needed.filter(|&needed| needed > Cap::tightest(image.arch, threads, budget).registers) else {
        return false;
    };
    let raised = with_cap(&image.ptx, needed);
    std::mem::replace(&mut image.ptx, raised) != image.ptx
}

/// The most that each thread can start with.
pub(super) fn at_entry(kernel: &Subject) -> u32 {
    Cap::tightest(kernel.arch, kernel.resources.threads, kernel.budget).registers
}

/// A limit on registers, and the key that it follows from.
#[derive(Clone, Copy)]
struct Cap {
    key: Key,
    registers: u32,
}

impl Cap {
    fn tightest(arch: Arch, threads: u32, budget: &Budget) -> Cap {
        let fitting = |blocks| Resources::new(arch, threads).most_registers_for(blocks).unwrap_or(MIN_CAP);
        let hardware = Cap { key: Key::Block, registers: fitting(1) };
        let declared = budget.max_registers.map(|registers| Cap { key: Key::MaxRegisters, registers });
        let resident = Residency::requested(arch, threads, budget)
            .map(|requested| Cap { key: requested.key, registers: fitting(requested.blocks.max(1)) });
        [declared, resident].into_iter().flatten().chain([hardware]).min_by_key(|cap| cap.registers).unwrap_or(hardware)
    }
}

/// Whether [`check`] would find nothing, without the runs of ptxas that its advice takes.
pub(super) fn fits(kernel: &Subject) -> bool {
    let Subject { budget, image, arch, resources, .. } = *kernel;
    let is_within_cap = resources.registers <= Cap::tightest(arch, resources.threads, budget).registers;
    image.assembled.is_none() || is_within_cap && is_spill_allowed(kernel)
}

fn is_spill_allowed(kernel: &Subject) -> bool {
    kernel.budget.allowed_spill().is_none_or(|allowed| kernel.resources.spill <= allowed)
}

pub(super) fn check(kernel: &Subject, scratch: &Path) -> Option<Violation> {
    if fits(kernel) {
        return None;
    }
    let Subject { budget, arch, resources, .. } = *kernel;
    let cap = Cap::tightest(arch, resources.threads, budget);
    if is_spill_allowed(kernel) {
        return Some(over_cap(kernel, cap, resources.registers));
    }
    let needed = min_registers_without_spill(kernel, scratch);
    let violation = match needed {
        Some(needed) if budget.max_spill.is_none() && needed > cap.registers => over_cap(kernel, cap, needed),
        _ => over_spill(kernel, cap, needed),
    };
    Some(violation.note(super::pressure::note(&kernel.image.ptx)))
}

/// The kernel needs more registers than `cap` allows.
fn over_cap(kernel: &Subject, cap: Cap, needed: u32) -> Violation {
    let Subject { name, budget, arch, resources, .. } = *kernel;
    let Resources { threads, registers, spill, .. } = resources;
    let allowed = cap.registers;
    let mut unspilled = resources;
    unspilled.registers = needed;
    let fitting = unspilled.occupancy().blocks_per_sm;
    let spills = needed > registers;
    let needs = if spills { format!("needs {needed} registers") } else { format!("uses {needed} registers") };
    let violation = |headline| Violation::new(Cause::Registers, cap.key, arch, headline);

    let violation = match Residency::requested(arch, threads, budget).filter(|requested| requested.key == cap.key) {
        Some(requested) if fitting > 0 => violation(requested.shortfall_headline(kernel, &unspilled)).note(format!(
            "it {needs} to avoid spilling; {} {}, {} {} requested; at most {allowed} registers would fit {2}",
            count(fitting, "block"),
            if fitting == 1 { "fits" } else { "fit" },
            requested.blocks,
            if requested.blocks == 1 { "was" } else { "were" },
        )),
        _ if cap.key == Key::MaxRegisters => {
            let raise = format!("allow it with `max_registers = {needed}`: {}", unspilled.occupancy());
            violation(format!("kernel `{name}` {needs} on {arch}, but `max_registers` allows {allowed}"))
                .help((fitting > 0).then_some(raise))
        }
        _ => violation(format!(
            "kernel `{name}` {needs} on {arch}, but a block of {threads} threads can have at most {} per thread",
            resources.most_registers_for(1).unwrap_or(allowed),
        )),
    };
    let mut sizes = (1..threads.div_ceil(WARP_SIZE)).rev().map(|warps| warps * WARP_SIZE);
    let smaller = sizes.find(|&size| Resources::new(arch, size).most_registers_for(1) >= Some(needed));
    let spill_helps = spills && registers <= allowed;
    violation
        .ranked(needed - allowed, format!("{needed} registers"))
        .note(
            spills.then(|| {
                format!("capped at {registers} registers, it spills {} to local memory", count(spill, "byte"))
            }),
        )
        .note((allowed < MIN_CAP).then(|| format!("ptxas does not try to save registers below {MIN_CAP}")))
        .help(
            smaller
                .filter(|_| fitting == 0)
                .map(|size| format!("a block of {size} threads could have {needed} per thread")),
        )
        .fixed_by_spilling(spill_helps.then_some(spill))
}

/// The kernel spills more than a declared `max_spill`, or spills whatever the cap.
fn over_spill(kernel: &Subject, cap: Cap, needed: Option<u32>) -> Violation {
    let Subject { name, budget, image, arch, resources } = *kernel;
    let Resources { threads, registers, spill, .. } = resources;
    let bytes = count(spill, "byte");
    let (key, allows) = match budget.max_spill {
        Some(allowed) => (Key::MaxSpill, format!("`max_spill` allows {allowed}")),
        None => (cap.key, "a budget on registers or occupancy allows none".to_owned()),
    };
    let capped_by = match cap.key {
        Key::Block => format!("a block of {threads} threads"),
        key => format!("`{key}`"),
    };
    let why = match (needed, &image.recursion) {
        (Some(needed), _) if needed > cap.registers => {
            format!("it needs {needed} registers to avoid spilling, and {capped_by} caps it at {}", cap.registers)
        }
        (Some(needed), _) => format!("ptxas chose {registers} registers; `max_registers = {needed}` avoids the spill"),
        (None, Some(function)) => format!("`{function}` is recursive, and saves registers at each call"),
        (None, None) => format!("it spills even with all {} registers", arch.sm().registers_per_thread),
    };
    // Above any shortfall in registers: no cap fixes this one.
    let severity = u64::from(spill) + u64::from(arch.sm().registers_per_thread);
    Violation::new(Cause::Registers, key, arch, format!("kernel `{name}` spills {bytes} on {arch}, but {allows}"))
        .ranked(severity, bytes)
        .note(why)
        .help(format!("keep fewer values live at once, or allow it with `max_spill = {spill}`"))
}

/// The lowest cap found under which the kernel does not spill. Each answer has been assembled.
fn min_registers_without_spill(kernel: &Subject, scratch: &Path) -> Option<u32> {
    let ptxas = Ptxas::find(kernel.arch)?;
    let used_without_spill = |cap| {
        let image = Image { ptx: with_cap(&kernel.image.ptx, cap), assembled: None, ..kernel.image.clone() };
        let resources = ptxas.assemble(&image, kernel.resources.threads, scratch).ok()?.assembled.resources;
        (resources.spill == 0).then_some(resources.registers)
    };
    let max = kernel.arch.sm().registers_per_thread;
    let mut spilling = kernel.resources.registers;
    // What it uses with no cap is nearly always enough, and halves the search.
    let uncapped = used_without_spill(max)?;
    let mut enough = if uncapped > spilling && used_without_spill(uncapped).is_some() { uncapped } else { max };
    while enough > spilling + 1 {
        let middle = spilling.midpoint(enough);
        if used_without_spill(middle).is_some() { enough = middle } else { spilling = middle }
    }
    Some(enough)
}

fn with_cap(ptx: &str, cap: u32) -> String {
    let is = |line: &str, directive| line.trim_start().starts_with(directive);
    let lines = ptx.split_inclusive('\n').filter(|line| !is(line, ".maxnreg"));
    lines.map(|line| if is(line, ".reqntid") { format!(".maxnreg {cap}\n{line}") } else { line.into() }).collect()
}
