//! The declared budgets for shared and local memory.

use super::violation::{Cause, Violation, count};
use super::{Key, Residency, Subject};
use gpu_model::Limiter;

/// A declared budget is reported before the limits that follow from it, since fixing it may fix them too.
const DECLARED_SEVERITY: u64 = 1 << 40;

pub(super) fn shared_budget(kernel: &Subject) -> Option<Violation> {
    let (Subject { name, image, arch, .. }, used) = (kernel, kernel.resources.shared);
    let allowed = kernel.budget.max_shared.filter(|&allowed| used > allowed)?;
    let bytes = count(used, "byte");
    let headline =
        format!("kernel `{name}` uses {bytes} of shared memory on {arch}, but `max_shared` allows {allowed}");
    let less = format!("use {} less", count(used - allowed, "byte"));
    let help = match arch.sm().shared_per_block {
        max if used > max => format!("{less}; {arch} itself allows only {max} per block"),
        _ => format!("{less}, or allow it with `max_shared = {used}`"),
    };
    let violation = Violation::new(Cause::Shared, Key::MaxShared, *arch, headline)
        .ranked(DECLARED_SEVERITY + u64::from(used), bytes);
    Some(violation.itemised(&image.shared.variables, used.into(), "padding").help(help))
}

/// An occupancy target that shared memory rules out.
pub(super) fn shared_occupancy(kernel: &Subject) -> Option<Violation> {
    let Subject { image, arch, resources, .. } = kernel;
    let requested = Residency::requested(*arch, resources.threads, kernel.budget)?;
    resources.occupancy().blocks_by(Limiter::Shared).filter(|&blocks| blocks < requested.blocks)?;
    let (sm, used) = (arch.sm(), resources.shared);
    let reserve = match sm.shared_reserved {
        0 => String::new(),
        bytes => format!(" and the driver {bytes} more"),
    };
    let available = match (sm.carved_out(used, resources.carveout), resources.carveout) {
        (bytes, Some(percent)) if bytes < sm.shared() => format!("{bytes} that a carve-out of {percent}% leaves"),
        (bytes, _) => format!("{bytes} that an SM has"),
    };
    let blocks = count(requested.blocks, "block");
    let max = resources.most_shared_for(requested.blocks);
    let violation =
        Violation::new(Cause::Shared, requested.key, *arch, requested.shortfall_headline(kernel, resources))
            .ranked(used.saturating_sub(max.unwrap_or(0)), requested.brief(&resources.occupancy()))
            .note(format!("a block uses {used} bytes of shared memory{reserve}, of the {available}"))
            .itemised(&image.shared.variables, used.into(), "padding")
            .help(match max {
                Some(max) => format!("at most {max} bytes would fit {blocks}"),
                None => format!("only a larger carve-out would fit {blocks}"),
            });
    Some(violation)
}

/// When `spills_reported`, local memory that only spills push over the budget is not a second error.
pub(super) fn local_budget(kernel: &Subject, spills_reported: bool) -> Option<Violation> {
    let (Subject { name, image, arch, resources, .. }, allowed) = (kernel, kernel.budget.max_local?);
    if let Some(function) = &image.recursion {
        let headline =
            format!("kernel `{name}` has no bound on its local memory on {arch}, but `max_local` allows {allowed}");
        let violation = Violation::new(Cause::Local, Key::MaxLocal, *arch, headline)
            .ranked(u64::MAX, "recursion".into())
            .note(format!("`{function}` is recursive, and each call takes more of the stack"))
            .help("write it as a loop, or remove `max_local`".to_owned());
        return Some(violation);
    }
    let used = resources.local;
    let variables: u64 = image.locals.iter().map(|variable| u64::from(variable.bytes)).sum();
    if used <= allowed || spills_reported && resources.spill > 0 && variables <= allowed.into() {
        return None;
    }
    let bytes = count(used, "byte");
    let headline = format!("kernel `{name}` uses {bytes} of local memory on {arch}, but `max_local` allows {allowed}");
    let rest = if resources.spill > 0 { "spilled registers and temporaries" } else { "temporaries and padding" };
    let why = "an array stays in registers only if every index is known at build time, as in an unrolled loop";
    let library = "NVIDIA's libdevice keeps an array for the large arguments of `sin`, `cos`, `tan` and their like";
    let fast =
        "for `f32`, `fast::sin`, `fast::cos` and `fast::tan` need none, nor does a kernel with `fast_math = true`";
    let uses_library = image.libdevice_locals > 0;
    let violation = Violation::new(Cause::Local, Key::MaxLocal, *arch, headline)
        .ranked(DECLARED_SEVERITY + u64::from(used), bytes)
        .itemised(&image.locals, used.into(), rest)
        .note(uses_library.then(|| library.to_owned()))
        .help(uses_library.then(|| fast.to_owned()))
        .help((variables > image.libdevice_locals.into()).then(|| why.to_owned()))
        .help(format!("use {} less, or allow it with `max_local = {used}`", count(used - allowed, "byte")));
    Some(violation)
}
