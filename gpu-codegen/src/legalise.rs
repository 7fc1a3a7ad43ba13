//! Step 3: host IR to valid NVPTX IR, or an error at the user's line.
//!
//! This is an allow-list. Each pass lowers one kind of thing that it knows, and `verify` refuses whatever is left.

pub(crate) mod atomics;
pub(crate) mod cpu_code;
pub(crate) mod cpu_features;
pub(crate) mod fma;
pub(crate) mod host;
pub(crate) mod inline;
pub(crate) mod math;
pub(crate) mod operations;
pub(crate) mod overflow;
pub(crate) mod panics;
pub(crate) mod parameters;
pub(crate) mod positions;
pub(crate) mod precise_panics;
pub(crate) mod shims;
pub(crate) mod slots;
pub(crate) mod tables;
pub(crate) mod uneven_barriers;
pub(crate) mod unroll;
pub(crate) mod variables;
pub(crate) mod verify;
pub(crate) mod versions;
pub(crate) mod wide_casts;

/// LLVM passes that are enough to turn a wrapper's arguments into constants. They neither copy nor merge calls. Nor do
/// they turn branches into selects, which in an iterator's `next` would hide how the loop around it counts.
pub(crate) const CLEAN_UP: &str =
    "function(sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg<no-speculate-blocks>)";
