//! Step 4: our own optimisations. `pipeline/table.rs` places them among LLVM's.

pub(crate) mod address_spaces;
pub(crate) mod addresses;
pub(crate) mod alignment;
pub(crate) mod check_unrolling;
mod conditions;
mod control_flow;
pub(crate) mod drop_assumptions;
pub(crate) mod flatten_loops;
pub(crate) mod float_casts;
pub(crate) mod hoist_checks;
pub(crate) mod index_pointers;
pub(crate) mod jump_threading;
pub(crate) mod keep_compares_apart;
pub(crate) mod keep_outer_loops_rolled;
pub(crate) mod merge_checks;
pub(crate) mod narrow_integers;
pub(crate) mod null_checks;
pub(crate) mod peel_first_step;
pub(crate) mod prove_checks;
pub(crate) mod remove_load_freeze;
pub(crate) mod simplify_latches;
pub(crate) mod single_latch;
mod slow_path;
pub(crate) mod small_launch;
mod speculator;
pub(crate) mod widen_copies;
