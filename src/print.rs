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

/// Prints an expression with its value and returns that, as [`std::dbg!`] does. In a kernel it also names the thread.
///
/// Each call takes one line, so that the threads' lines can be sorted and searched. In a kernel the text goes where
/// [`println!`]'s does, at the same cost. On the host it goes to standard error.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 2)]
/// fn double(mut values: Output<u32>) {
///     for (_, value) in values.iter_mut() {
///         // [src/main.rs:6:18] block (0, 0, 0), thread (1, 0, 0): *value * 2 = 8
///         *value = warploom::dbg!(*value * 2);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut values = gpu.upload(&[3, 4])?;
/// double::launch(&gpu, Grid::cover(2), &mut values)?;
/// assert_eq!(values.to_vec()?, [6, 8]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[macro_export]
macro_rules! dbg {
    (@print $($format:tt)+) => {
        $crate::__private::debug(
            ::core::concat!(::core::file!(), ":", ::core::line!(), ":", ::core::column!()),
            ::core::format_args!($($format)+),
        )
    };
    () => { $crate::dbg!(@print "reached") };
    // Temporaries in a `match`'s operand live until it ends.
    ($value:expr $(,)?) => {
        match $value {
            value => {
                $crate::dbg!(@print "{} = {:?}", ::core::stringify!($value), &value);
                value
            }
        }
    };
    ($($value:expr),+ $(,)?) => { ($($crate::dbg!($value)),+,) };
}

/// Prints a line for [`dbg!`], which is at `place`.
#[inline(always)]
pub fn debug(place: &str, text: core::fmt::Arguments<'_>) {
    if gpu_device::target_sm().is_none() {
        return std::eprintln!("[{place}] {text}");
    }
    let [block, thread] = [crate::block::index(), crate::thread::index()].map(|at| (at.x, at.y, at.z));
    gpu_device::print::print(format_args!("[{place}] block {block:?}, thread {thread:?}: {text}\n"));
}

/// Prints on whichever side it runs.
#[inline(always)]
pub fn print(text: core::fmt::Arguments<'_>) {
    match gpu_device::target_sm() {
        Some(_) => gpu_device::print::print(text),
        None => std::print!("{text}"),
    }
}
