//! The known bugs of NVIDIA's PTX compiler, which is both ptxas and a part of the driver, and which releases have them.

mod imad_wide;

pub use imad_wide::{has_imad_wide_hazard, patch_imad_wide_hazard};

use std::borrow::Cow;

/// A CUDA release, such as 13.0.
pub type Release = (u32, u32);

/// Ends each line of PTX that changes no value, and is there only to hide a pattern from a compiler that
/// [miscompiles] it.
pub const WORKAROUND: &str = "// for ptxas before 13.4";

/// Whether the compiler of `release` is known to turn some correct PTX into wrong code.
///
/// Before 13.4 it can drop a negation that feeds a three-way minimum or maximum, and take a comparison for an earlier
/// one of another type. NVIDIA's notes for 13.3 add nested divergence, and `wgmma` with operands in registers.
pub fn miscompiles(release: Release) -> bool {
    release < (13, 4)
}

/// What to give the compiler of `release`: `ptx` without the workarounds that it does not need. Lines keep their
/// numbers.
pub fn ptx_for(release: Release, ptx: &str) -> Cow<'_, str> {
    if miscompiles(release) || !ptx.contains(WORKAROUND) {
        return ptx.into();
    }
    ptx.lines().flat_map(|line| [if line.ends_with(WORKAROUND) { "" } else { line }, "\n"]).collect()
}

#[test]
fn a_sound_compiler_gets_no_workarounds() {
    let ptx = format!("min.s32 a, b, c;\nprmt.b32 a, a, 0, 0x3210; {WORKAROUND}\nret;\n");
    assert_eq!(ptx_for((13, 3), &ptx), ptx);
    assert_eq!(ptx_for((13, 4), &ptx), "min.s32 a, b, c;\n\nret;\n");
}
