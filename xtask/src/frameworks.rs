//! The workspaces in `frameworks`: the Python binding with its PyTorch example, and the candle example.

use crate::cargo::{cargo, command, root, run};
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;

const PACKAGE: &str = "frameworks/pytorch";

fn cargo_in(folder: &str, arguments: &[&str]) -> Command {
    let mut command = cargo(arguments);
    command.current_dir(root().join(folder)).env("WARPLOOM_ARCH", "sm_90");
    command
}

fn environment() -> PathBuf {
    root().join("target/python")
}

/// A program of the virtual environment, to be run in the package.
fn python(program: &str, arguments: &[&str]) -> Command {
    let mut command = command(environment().join("bin").join(program));
    command.args(arguments).current_dir(root().join(PACKAGE));
    command.env("VIRTUAL_ENV", environment()).env("WARPLOOM_ARCH", "sm_90");
    command
}

pub(crate) fn install() -> Result<()> {
    run(command("python3").args(["-m", "venv"]).arg(environment()))
        .context("the tests need Python 3.10 or later, with `venv`")?;
    run(&mut python("pip", &["install", "--quiet", "--requirement", "requirements-dev.txt"]))
}

pub(crate) fn lint() -> Result<()> {
    run(&mut cargo_in("frameworks", &["fmt", "--check"]))?;
    run(&mut cargo_in("frameworks/candle", &["fmt", "--check"]))?;
    run(&mut cargo_in("frameworks", &["clippy", "--", "-Dwarnings"]))?;
    for package in [PACKAGE, "frameworks/attention"] {
        for (program, arguments) in [("ruff", &["check"][..]), ("ruff", &["format", "--check"]), ("mypy", &[])] {
            run(python(program, arguments).current_dir(root().join(package)))?;
        }
    }
    Ok(())
}

pub(crate) fn test_python() -> Result<()> {
    run(&mut python("maturin", &["develop"]))?;
    run(&mut python("pytest", &["--quiet"]))
}

/// Its GPU half needs the CUDA toolkit, so this is the half that runs on the simulator.
pub(crate) fn test_candle() -> Result<()> {
    run(&mut cargo_in("frameworks/candle", &["clippy", "--", "-Dwarnings"]))?;
    run(&mut cargo_in("frameworks/candle", &["run"]))
}
