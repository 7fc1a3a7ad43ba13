//! The limits on memory that apply even with no budget.

use super::violation::{Cause, Violation, count, list};
use super::{Key, Subject};
use gpu_abi::manifest::{Image, Variable};
use gpu_model::{Arch, Resources};

/// The mailbox's address and tag, which follow the user's parameters.
const HIDDEN_PARAMETER_BYTES: u64 = 16;

/// Whether `image` could never launch, so that there is no point in assembling it.
pub(crate) fn exceeds_hardware(image: &Image, threads: u32) -> bool {
    let sm = image.arch.sm();
    let mut resources = Resources::new(image.arch, threads);
    resources.shared = image.shared.total;
    resources.occupancy().blocks_per_sm == 0
        || constant_bytes(image) > sm.constant_per_kernel.into()
        || parameter_bytes(image) > sm.parameters_per_kernel.into()
}

pub(super) fn shared(kernel: &Subject) -> Option<Violation> {
    let (Subject { name, image, arch, .. }, used) = (kernel, kernel.resources.shared);
    let allowed = arch.sm().shared_per_block;
    let over = used.checked_sub(allowed).filter(|&over| over > 0)?;
    let headline = format!("kernel `{name}` uses {used} bytes of shared memory, but {arch} allows {allowed} per block");
    let large_enough: Vec<_> =
        Arch::ALL.iter().filter(|other| other.is_target() && other.sm().shared_per_block >= used).collect();
    let help = match large_enough[..] {
        [] => format!("no architecture has that much; use at least {} less", count(over, "byte")),
        _ => format!(
            "use {} less, or name in `arch` only those that have room: {}",
            count(over, "byte"),
            list(large_enough)
        ),
    };
    let violation =
        Violation::new(Cause::Shared, Key::Kernel, *arch, headline).ranked(over, format!("allows {allowed}"));
    Some(violation.itemised(&image.shared.variables, used.into(), "padding").help(help))
}

pub(super) fn local(kernel: &Subject) -> Option<Violation> {
    let Subject { name, image, arch, .. } = kernel;
    let used = if image.assembled.is_some() { kernel.resources.local.into() } else { total(&image.locals) };
    let allowed = arch.sm().local_per_thread;
    (used > allowed.into()).then(|| {
        let headline =
            format!("kernel `{name}` uses {used} bytes of local memory, but {arch} allows {allowed} per thread");
        Violation::new(Cause::Local, Key::Kernel, *arch, headline)
            .ranked(used, count(used, "byte"))
            .itemised(&image.locals, used, "spills and temporaries")
            .help("keep large arrays in a buffer, and pass it as `&[Slot<T>]`".to_owned())
    })
}

pub(super) fn constants(kernel: &Subject) -> Option<Violation> {
    let Subject { name, image, arch, .. } = kernel;
    let (used, allowed) = (constant_bytes(image), arch.sm().constant_per_kernel);
    (used > allowed.into()).then(|| {
        let headline = format!("kernel `{name}` reads {used} bytes of constant memory, but {arch} allows {allowed}");
        Violation::new(Cause::Constants, Key::Kernel, *arch, headline)
            .ranked(used, count(used, "byte"))
            .itemised(constants_of(image), used, "padding")
            .help("pass a large table as `&[T]`, or make it a plain `static` if it never changes".to_owned())
    })
}

pub(super) fn parameters(kernel: &Subject) -> Option<Violation> {
    let Subject { name, image, arch, .. } = kernel;
    let used = parameter_bytes(image).saturating_sub(HIDDEN_PARAMETER_BYTES);
    let hardware = u64::from(arch.sm().parameters_per_kernel);
    let allowed = (hardware - HIDDEN_PARAMETER_BYTES) / 8 * 8;
    (used > allowed).then(|| {
        let headline = format!("kernel `{name}` takes {used} bytes of parameters, but {arch} allows {allowed}");
        let largest = image.parameters.iter().copied().max().unwrap_or_default();
        Violation::new(Cause::Parameters, Key::Kernel, *arch, headline)
            .note(format!("the largest takes {}, and the sum is padded to a multiple of 8", count(largest, "byte")))
            .note(format!("the hardware has {hardware} bytes, and the launch keeps the rest for reporting panics"))
            .help("upload a large value to a buffer, and pass it as `&[T]`".to_owned())
    })
}

fn constants_of(image: &Image) -> impl Iterator<Item = &Variable> {
    image.constants.iter().map(|constant| &constant.variable)
}

fn total<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> u64 {
    variables.into_iter().map(|variable| u64::from(variable.bytes)).sum()
}

/// The size of the parameters with their padding, for which the entry's declaration gives the alignments.
fn parameter_bytes(image: &Image) -> u64 {
    let list = image.ptx.split_once(".entry ").and_then(|(_, entry)| entry.split_once(')'));
    let mut declarations = list.into_iter().flat_map(|(list, _)| list.split(','));
    image.parameters.iter().fold(0, |offset, &size| {
        // On a scalar, `.align` describes what it points to.
        let array = declarations.next().filter(|declaration| declaration.contains('['));
        end_of(size, array.unwrap_or_default(), offset)
    })
}

/// The size of the constants with their padding. ptxas lays them out in the order of their declarations.
fn constant_bytes(image: &Image) -> u64 {
    let declarations = image.ptx.lines().filter(|line| line.contains(".const .align "));
    declarations.fold(0, |offset, declaration| {
        let words = || declaration.split([' ', '\t', '[', ';']).take_while(|&word| word != "=");
        let declared = image.constants.iter().find(|constant| words().any(|word| word == constant.symbol));
        declared.map_or(offset, |constant| end_of(constant.variable.bytes, declaration, offset))
    })
}

/// Where `size` bytes end when placed after `offset`, aligned as their `declaration` says or else naturally.
fn end_of(size: u32, declaration: &str, offset: u64) -> u64 {
    let stated = declaration.split_once(".align ").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    offset.next_multiple_of(stated.unwrap_or(u64::from(size).min(16)).max(1)) + u64::from(size)
}
