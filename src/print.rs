//! Printing that works in a kernel.

/// Prints a line from a kernel, with the syntax of [`std::println!`]: CUDA's `printf`.
///
/// The text reaches standard output at the next call that waits for the launch. Each call's text arrives in one piece,
/// a thread's in order, and different threads' in any order. Between two waits there is room for 1 MiB; standard error
/// says how much was dropped beyond that. On the host it is `std`'s macro, so helpers can use it on both sides.
///
/// The kernel does the formatting, which takes registers, local memory, spills and build time, most of all for floats,
/// so a kernel with tight budgets must loosen them while it prints. Text of more than 256 bytes is formatted twice.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 2)]
/// fn greet(values: &[u32]) {
///     let t = thread::index().x;
///     warploom::println!("thread {t} sees {:#06x}", values[t]);
/// }
///
/// let gpu = Device::open()?;
/// greet::launch(&gpu, Grid::blocks(1), &gpu.upload(&[10, 255])?)?;
/// gpu.sync()?;
/// # Ok::<(), warploom::Error>(())
/// ```
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($format:tt)+) => { $crate::print!("{}\n", ::core::format_args!($($format)+)) };
}

/// As [`println!`], with no line break at the end.
#[macro_export]
macro_rules! print {
    ($($format:tt)+) => { $crate::__private::print(::core::format_args!($($format)+)) };
}

/// Prints on whichever side it runs.
#[inline(always)]
pub fn print(text: core::fmt::Arguments<'_>) {
    match gpu_device::target_sm() {
        Some(_) => gpu_device::print::print(text),
        None => std::print!("{text}"),
    }
}
