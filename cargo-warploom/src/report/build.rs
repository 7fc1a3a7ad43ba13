//! Runs `cargo build`, and gathers the manifests of the kernels in what it built, dependencies included.
//!
//! The macro leaves them beside rustc's outputs, in `<crate><hash>.kernels`. Such files remain from every earlier
//! build too, so one counts only if cargo reports the output beside it as part of this build.

use anyhow::{Context, Result, ensure};
use gpu_model::manifest::Manifest;
use gpu_model::toolkit;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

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
    fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.arg(subcommand).stderr(Stdio::inherit());
        if let Some(path) = &self.manifest_path {
            cargo.arg("--manifest-path").arg(path);
        }
        cargo
    }

    fn cargo_build(&self) -> Command {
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

pub(super) struct Build {
    pub(super) manifests: Vec<Manifest>,
    pub(super) target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Metadata {
    target_directory: PathBuf,
    build_directory: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

pub(super) fn run(selection: &Selection) -> Result<Build> {
    let metadata = stdout_of(selection.cargo("metadata").args(["--format-version=1", "--no-deps"]))?;
    let Metadata { target_directory, build_directory } = serde_json::from_str(&metadata)?;
    let build_directory = build_directory.as_ref().unwrap_or(&target_directory);

    let mut manifests = build(&mut selection.cargo_build(), build_directory)?;
    // Cargo does not know that ptxas has arrived since a crate was built, but it does notice the variable.
    let unmeasured = manifests.iter().flat_map(|manifest| &manifest.images).filter(|image| image.assembled.is_none());
    let ptxas = unmeasured.map(|image| image.arch).min().and_then(toolkit::find_ptxas);
    if let Some(ptxas) = ptxas {
        manifests = build(selection.cargo_build().env(toolkit::PTXAS_VARIABLE, ptxas), build_directory)?;
    }
    Ok(Build { manifests, target_directory })
}

fn stdout_of(cargo: &mut Command) -> Result<String> {
    let output = cargo.output().context("could not run cargo")?;
    ensure!(output.status.success(), "there is nothing to report, since cargo failed");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn build(cargo: &mut Command, build_directory: &Path) -> Result<Vec<Manifest>> {
    let messages = stdout_of(cargo)?;
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let built: Vec<PathBuf> = artifacts.flat_map(|artifact| artifact.filenames).collect();

    // `--target-dir` moves the outputs without the metadata's knowing.
    let elsewhere = built.iter().filter(|file| !file.starts_with(build_directory)).filter_map(|file| file.parent());
    let mut lists = BTreeSet::new();
    for root in BTreeSet::from_iter(elsewhere.chain([build_directory])) {
        find_lists(root, &mut lists);
    }

    let mut manifests = Vec::new();
    for list in lists.iter().filter(|list| is_current(list, &built)) {
        let bytes = fs::read(list).with_context(|| format!("could not read {}", list.display()))?;
        let decoded = postcard::take_from_bytes::<Vec<Manifest>>(&bytes).ok().filter(|(_, rest)| rest.is_empty());
        let (decoded, _) = decoded.with_context(|| {
            let version = env!("CARGO_PKG_VERSION");
            format!("{} is not from Warploom {version}; install the cargo-warploom of your version", list.display())
        })?;
        manifests.extend(decoded);
    }
    Ok(manifests)
}

fn find_lists(folder: &Path, lists: &mut BTreeSet<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !matches!(entry.file_name().to_str(), Some("incremental" | ".fingerprint" | "doc")) {
                find_lists(&path, lists);
            }
        } else if path.extension().is_some_and(|extension| extension == "kernels") {
            lists.insert(path);
        }
    }
}

/// Whether `list` belongs to one of the `built` files, and its crate still has kernels.
fn is_current(list: &Path, built: &[PathBuf]) -> bool {
    let stem = list.file_stem().unwrap_or_default().to_string_lossy();
    let libraries = ["rlib", "rmeta", "so", "a"].map(|extension| format!("lib{stem}.{extension}"));
    let mut outputs = libraries.into_iter().chain([stem.to_string()]).map(|name| list.with_file_name(name));
    outputs.any(|output| output.exists() && built.iter().any(|file| is_copy(file, &output)))
        && fs::read(list.with_extension("d"))
            .is_ok_and(|inputs| String::from_utf8_lossy(&inputs).contains("env-dep:WARPLOOM_ARCH"))
}

/// Cargo names a final output only by its link or copy, which has no hash in its name.
fn is_copy(file: &Path, original: &Path) -> bool {
    let size = |path: &Path| fs::metadata(path).map(|file| file.len()).ok();
    file == original || size(file) == size(original) && fs::read(file).ok() == fs::read(original).ok()
}
