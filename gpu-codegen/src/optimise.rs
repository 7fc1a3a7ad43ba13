//! Step 4: our own optimisations. `pipeline/table.rs` places them among LLVM's.

pub(crate) mod address_spaces;
pub(crate) mod addresses;
pub(crate) mod alignment;
pub(crate) mod checks;
mod clause;
mod cursors;
pub(crate) mod drop_assumptions;
pub(crate) mod float_casts;
mod indices;
pub(crate) mod jump_threading;
pub(crate) mod keep_compares_apart;
pub(crate) mod keep_outer_loops_rolled;
pub(crate) mod narrow_counters;
pub(crate) mod narrow_integers;
pub(crate) mod null_checks;
mod polynomial;
pub(crate) mod prevent_sinking;
mod ranges;
pub(crate) mod remove_load_freeze;
pub(crate) mod simplify_latches;
pub(crate) mod sink_extensions;
pub(crate) mod small_launch;
mod speculate;
mod trips;
pub(crate) mod widen_copies;

pub(crate) use checks::Cold;
