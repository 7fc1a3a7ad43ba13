//! The workspaces that keep their dependencies' IR, which the main one does not: published crates, and the tracer.

use crate::cargo::{cargo, root, run};
use anyhow::Result;
use std::process::Command;

const PUBLISHED: &str = "tests/packages/published";
const TRACER: &str = "examples/tracer";

/// Cargo reads the configuration of the folder that it runs in, unless the environment has flags.
fn cargo_in(folder: &str, arguments: &[&str]) -> Command {
    let mut command = cargo(arguments);
    command.current_dir(root().join(folder)).env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    command
}

pub(crate) fn lint() -> Result<()> {
    run(&mut cargo_in(PUBLISHED, &["fmt", "--check"]))?;
    run(&mut cargo_in(TRACER, &["fmt", "--check", "--package=scene", "--package=render"]))?;
    run(&mut cargo_in(PUBLISHED, &["clippy", "--", "-Dwarnings"]))
}

/// Each program checks itself. They test what reaches the compiler, so one architecture and one variant will do.
pub(crate) fn test(profile: &str) -> Result<()> {
    for program in ["published", "render"] {
        let mut command = cargo_in(PUBLISHED, &["run", "--profile", profile, "--bin", program]);
        run(command.env("WARPLOOM_ARCH", "sm_90").env("WARPLOOM_DISABLE", "narrow,proved"))?;
    }
    Ok(())
}
