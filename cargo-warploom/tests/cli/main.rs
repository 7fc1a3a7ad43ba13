//! `cargo warploom`, run as a user runs it.

mod machine;
mod occupancy;

const TOOL: &str = env!("CARGO_BIN_EXE_cargo-warploom");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
