//! The `.version` of a kernel's PTX. Only NVIDIA's compiler knows which one a user's inline PTX needs.

use crate::faults::Release;

/// The first `.version` in `text`, as its major and minor.
pub fn named_in(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once(".version ")?.1.split_whitespace().next()?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// The first CUDA release whose ptxas and driver read PTX of this version. Any before 7.0 counts as that.
pub fn first_release(version: (u32, u32)) -> Release {
    match version.max((7, 0)) {
        // CUDA 12.6 brought no new version.
        (8, minor @ 6..) => (12, minor.saturating_add(1)),
        (major, minor) => (major.saturating_add(4), minor),
    }
}

/// Gives `ptx` the later version that the compiler's `error_log` asks for, if it asks for one.
pub fn raise(ptx: &mut String, error_log: &str) -> bool {
    let (Some(old), Some(new)) = (named_in(ptx), named_in(error_log)) else { return false };
    let directive = |(major, minor)| format!(".version {major}.{minor}");
    if new > old {
        *ptx = ptx.replacen(&directive(old), &directive(new), 1);
    }
    new > old
}
