//! The bodies of a launcher's functions. What is here is not compiled again for each kernel.

use crate::{Device, Grid, Queue, Resources, Result};
use gpu_runtime::launch::{self, Arguments, Kernel};

/// A kernel's code, which only an instance that no crate compiled can lack.
pub type Found = Result<&'static Kernel>;

/// `name::launch`, once the arguments are gathered.
#[inline]
pub fn launch(queue: &impl Queue, kernel: Found, grid: Grid, arguments: &Arguments<'_>) -> Result<()> {
    launch::launch(queue, kernel?, grid, arguments)
}

/// `name::ptx`
pub fn ptx(kernel: Found, arch: &str) -> Option<&'static str> {
    kernel.ok()?.ptx(arch)
}

/// `name::resources`
pub fn resources(kernel: Found, arch: &str) -> Option<Resources> {
    kernel.ok()?.resources(arch)
}

/// `name::resident_blocks`
pub fn resident_blocks(kernel: Found, device: &Device) -> Result<usize> {
    kernel?.resident_blocks(device)
}

/// `name::preload`
pub fn preload(kernel: Found, device: &Device) -> Result<()> {
    kernel?.preload(device)
}

/// A stub for a kernel's code in the device pass, whose host code never runs. rustc must not see that it fails, or it
/// would drop the launches that follow, and their instances with them.
#[inline(never)]
pub fn elsewhere() -> Found {
    Err(launch::not_instantiated(""))
}

/// A stub for a launch in the device pass.
#[inline(never)]
pub fn unsent(kernel: Found) -> Result<()> {
    kernel.map(drop)
}

/// `a == b`, for constant expressions.
pub const fn same_text(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}
