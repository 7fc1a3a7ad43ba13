//! Running cargo and `cargo warploom` at the root of the checkout.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the checkout.
pub(crate) fn root() -> PathBuf {
    let xtask = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&xtask).join("..")
}

/// `program`, to be run at the root of the checkout.
pub(crate) fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(root());
    // `cargo run` describes xtask in these. Build scripts that watch them would run again, and rebuild their crates.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

pub(crate) fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(arguments);
    cargo
}

/// The compiler that cargo runs.
pub(crate) fn rustc() -> PathBuf {
    env::var_os("RUSTC").unwrap_or("rustc".into()).into()
}

/// This checkout's `cargo warploom`. With `--workspace` its dependencies get the features that later steps need.
pub(crate) fn tool() -> Result<Command> {
    let built = executables(&mut cargo(&["build", "--workspace", "--bin", "cargo-warploom"]))?;
    Ok(command(&built.first().context("cargo built no cargo-warploom")?.path))
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("could not run `{}`", shown(command)))?;
    ensure!(status.success(), "`{}` failed", shown(command));
    Ok(())
}

/// A program that cargo built.
pub(crate) struct Executable {
    /// The Cargo.toml of its package.
    pub(crate) manifest: String,
    pub(crate) name: String,
    /// `bin`, `test`, `example` or `bench`.
    pub(crate) kind: String,
    pub(crate) path: PathBuf,
}

/// Runs a build, and returns its programs.
pub(crate) fn executables(build: &mut Command) -> Result<Vec<Executable>> {
    executables_with(build, &[])
}

/// The same, with the `flags` that `cargo rustc` gives to rustc.
pub(crate) fn executables_with(build: &mut Command, flags: &[&str]) -> Result<Vec<Executable>> {
    let executable = |message: Value| {
        Some(Executable {
            manifest: message["manifest_path"].as_str()?.into(),
            name: message["target"]["name"].as_str()?.into(),
            kind: message["target"]["kind"][0].as_str()?.into(),
            path: message["executable"].as_str()?.into(),
        })
    };
    let messages = stdout(build.arg("--message-format=json-render-diagnostics").arg("--").args(flags))?;
    Ok(messages.lines().filter_map(|line| executable(serde_json::from_str(line).ok()?)).collect())
}

/// What `cargo metadata` says of the workspace's own packages.
pub(crate) fn metadata() -> Result<Value> {
    Ok(serde_json::from_str(&stdout(&mut cargo(&["metadata", "--format-version=1", "--no-deps"]))?)?)
}

pub(crate) fn stdout(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("could not run `{}`", shown(command)))?;
    ensure!(output.status.success(), "`{}` failed", shown(command));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn shown(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> = [program].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()).collect();
    words.join(" ")
}
