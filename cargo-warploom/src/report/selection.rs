//! What `report` has cargo build.

use std::process::{Command, Stdio};
use std::{env, ffi::OsString, path::PathBuf};

/// The options that go to `cargo build`.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// The package to build
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// Build every package of the workspace
    #[arg(long)]
    workspace: bool,
    /// Build only the library
    #[arg(long)]
    lib: bool,
    /// Build this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Build this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Build all examples
    #[arg(long)]
    examples: bool,
    /// Build this test target
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Build all targets
    #[arg(long)]
    all_targets: bool,
    /// Features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// Build with the release profile
    #[arg(short, long)]
    release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Leave Cargo.lock as it is
    #[arg(long)]
    locked: bool,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Anything else for `cargo build`
    #[arg(last = true, value_name = "CARGO OPTIONS")]
    rest: Vec<OsString>,
}

impl Selection {
    pub(super) fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.arg(subcommand).stderr(Stdio::inherit());
        if let Some(path) = &self.manifest_path {
            cargo.arg("--manifest-path").arg(path);
        }
        cargo
    }

    pub(super) fn cargo_build(&self) -> Command {
        let switches = [
            ("--workspace", self.workspace),
            ("--lib", self.lib),
            ("--examples", self.examples),
            ("--all-targets", self.all_targets),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--release", self.release),
            ("--locked", self.locked),
            ("--offline", self.offline),
        ];
        let lists = [
            ("--package", &self.package[..]),
            ("--bin", &self.bin),
            ("--example", &self.example),
            ("--test", &self.test),
            ("--features", &self.features),
            ("--profile", self.profile.as_slice()),
        ];
        let mut cargo = self.cargo("build");
        cargo.arg("--message-format=json-render-diagnostics");
        cargo.args(switches.into_iter().filter_map(|(flag, given)| given.then_some(flag)));
        cargo.args(
            lists.into_iter().flat_map(|(flag, values)| values.iter().map(move |value| format!("{flag}={value}"))),
        );
        cargo.args(&self.rest);
        cargo
    }
}
