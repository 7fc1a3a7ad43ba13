//! Step 5: optimised IR to PTX.
//!
//! The passes here lower what the optimiser is better off not seeing, and record what the runtime must know.

pub(crate) mod atomics;
pub(crate) mod cache_hints;
pub(crate) mod calls;
pub(crate) mod copies;
pub(crate) mod dependency;
pub(crate) mod extended_indices;
pub(crate) mod immediates;
pub(crate) mod launch_bounds;
pub(crate) mod launch_words;
pub(crate) mod lines;
pub(crate) mod names;
pub(crate) mod polls;
pub(crate) mod ptx;
pub(crate) mod report;
pub(crate) mod respell;
pub(crate) mod shared;
pub(crate) mod shifts;
pub(crate) mod simulator_notes;
pub(crate) mod skippable_exits;
pub(crate) mod stack;
mod text;
pub(crate) mod undefined;

pub(crate) use text::inline_ptx_at;
