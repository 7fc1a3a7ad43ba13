//! LLVM's global options, which configure the passes of the table.

use crate::ir::Machine;

/// The back end has no library calls for conversions between floats and 128-bit integers. And bitcode is always rustc's
/// or our own, so reading it need not verify it.
const FIXED: &str = "-expand-fp-convert-bits=64 -disable-auto-upgrade-debug-info";

/// A GPU wants far more unrolling than a CPU, since it hides latency with independent loads.
const UNROLLING: &str = "-unroll-threshold=2000 -unroll-partial-threshold=300 -unroll-runtime-multi-exit \
    -unroll-max-count=4 -scev-cheap-expansion-budget=24";

/// LLVM would rewrite a bounds check in a loop as a test of the trip count, which no pass of ours can follow.
const CHECKS: &str = "-disable-lftr -indvars-predicate-loops=false";

/// Sinking is left to the back end, and not done on machine code, where a load would lose its
/// line. Strength reduction would give each address in a loop a 64-bit counter of its own, and registers are scarcer
/// than additions.
const REGISTER_PRESSURE: &str = "-instcombine-code-sinking=false -disable-machine-sink -disable-lsr";

/// A division is a sequence with a slow subroutine for unusual operands, which its condition is often there to avoid.
const SPECULATION: &str = "-speculate-one-expensive-inst=false -spec-exec-max-speculation-cost=3";

/// A jump table costs a dependent load and an indirect branch, around which ptxas is loath to reconverge a warp.
const BRANCHES: &str = "-min-jump-table-entries=12";

/// From each load, GVN searches this many blocks for an earlier access. At its default of 200, that is most of the back
/// end's time for a long unrolled loop.
const BUILD_TIME: &str = "-memdep-block-number-limit=32";

/// Ours for an LLVM of this major version, and then the user's `extra` ones.
pub(crate) fn llvm_options(major: u32, extra: &str) -> Vec<String> {
    // Shared addresses have 32 bits.
    let short_pointers = if major < Machine::SHORT_POINTERS_BY_ABI { "-nvptx-short-ptr" } else { "" };
    // From LLVM 22, straight-line strength reduction takes minutes on a few hundred accesses. `addresses` does its job.
    let slow = if major >= 22 { "-opt-disable=slsr" } else { "" };
    // From LLVM 23, that option also logs every pass that runs.
    let quiet = if major >= 23 { "-opt-bisect-verbose=false" } else { "" };
    let all = [
        FIXED,
        UNROLLING,
        CHECKS,
        REGISTER_PRESSURE,
        SPECULATION,
        BRANCHES,
        BUILD_TIME,
        short_pointers,
        slow,
        quiet,
        extra,
    ];
    all.into_iter().flat_map(str::split_whitespace).map(String::from).collect()
}
