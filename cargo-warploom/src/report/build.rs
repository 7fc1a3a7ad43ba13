//! Runs `cargo build`, and gathers the kernels in what it built, dependencies included.
//!
//! The macro leaves a listing of them beside rustc's outputs. Such files remain from every earlier build too, so one
//! counts only if cargo reports the output beside it as part of this build, and rustc's dependency file has its hash.

use super::selection::Selection;
use anyhow::{Context, Result, bail, ensure};
use gpu_abi::listing::{self, Listed, Unreadable};
use gpu_toolkit::nvidia;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

pub(super) struct Build {
    pub(super) kernels: Vec<Listed>,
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

    let mut kernels = build(&mut selection.cargo_build(), build_directory)?;
    // Cargo does not know that ptxas has arrived since a crate was built, but it does notice the variable.
    let unmeasured =
        kernels.iter().flat_map(|kernel| &kernel.manifest.images).filter(|image| image.assembled.is_none());
    let ptxas = unmeasured.map(|image| image.arch).min().and_then(nvidia::find_ptxas);
    if let Some(ptxas) = ptxas {
        kernels = build(selection.cargo_build().env(nvidia::PTXAS_VARIABLE, ptxas), build_directory)?;
    }
    Ok(Build { kernels, target_directory })
}

fn stdout_of(cargo: &mut Command) -> Result<String> {
    let output = cargo.output().context("could not run cargo")?;
    ensure!(output.status.success(), "there is nothing to report, since cargo failed");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn build(cargo: &mut Command, build_directory: &Path) -> Result<Vec<Listed>> {
    let mut crates = crates_with_kernels(cargo, build_directory)?;
    let stale = Vec::from_iter(crates.iter().filter(|built| built.is_stale()).flat_map(|built| &built.variables));
    if !stale.is_empty() {
        // A compiler cache supplied these crates, or their listings were damaged. Cargo builds them again, and no
        // others, when their variables change.
        cargo.envs(stale.into_iter().map(|variable| (variable, "1"))).env("RUSTC_WRAPPER", "");
        crates = crates_with_kernels(cargo, build_directory)?;
    }

    let (mut kernels, mut foreign) = (Vec::new(), Vec::new());
    for Crate { listing: path, .. } in &crates {
        let bytes = fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
        match listing::decode(&bytes) {
            Ok(listed) => kernels.extend(listed),
            Err(Unreadable::Damaged) => bail!("could not read {}: it is damaged; run `cargo clean`", path.display()),
            Err(Unreadable::Version(theirs)) => foreign.push(format!(
                "{} is from Warploom {theirs}, and this is cargo-warploom {}",
                path.display(),
                listing::version()
            )),
        }
    }
    if let Some(first) = foreign.first().filter(|_| kernels.is_empty()) {
        bail!("{first}; install the tool of that version");
    }
    foreign.iter().for_each(|mismatch| eprintln!("warning: {mismatch}; its kernels are left out"));
    Ok(kernels)
}

/// A crate of this build that has kernels.
struct Crate {
    listing: PathBuf,
    /// For each version of Warploom that wrote a listing, the variable that has its hash. 0.1.0 has none.
    variables: Vec<String>,
}

impl Crate {
    /// From rustc's dependency file, if the crate has kernels.
    fn read(inputs: &Path) -> Option<Crate> {
        let text = fs::read_to_string(inputs).ok()?;
        let names = text.lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
        let variables = names.clone().filter(|name| name.starts_with(listing::VARIABLE_PREFIX)).map(String::from);
        let built = Crate { listing: inputs.with_extension("kernels"), variables: variables.collect() };
        let is_first_release = || built.listing.exists() && names.clone().any(|name| name == "WARPLOOM_ARCH");
        (!built.variables.is_empty() || is_first_release()).then_some(built)
    }

    fn is_stale(&self) -> bool {
        let variable = |bytes: Vec<u8>| format!("{}{}", listing::VARIABLE_PREFIX, blake3::hash(&bytes));
        !fs::read(&self.listing).is_ok_and(|bytes| self.variables.contains(&variable(bytes)))
    }

    fn is_among(&self, built: &[PathBuf]) -> bool {
        let stem = self.listing.file_stem().unwrap_or_default().to_string_lossy();
        let libraries = ["rlib", "rmeta", "so", "a"].map(|extension| format!("lib{stem}.{extension}"));
        let mut outputs = libraries.into_iter().chain([stem.to_string()]).map(|name| self.listing.with_file_name(name));
        outputs.any(|output| output.exists() && built.iter().any(|file| is_copy(file, &output)))
    }
}

fn crates_with_kernels(cargo: &mut Command, build_directory: &Path) -> Result<Vec<Crate>> {
    let messages = stdout_of(cargo)?;
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let built: Vec<PathBuf> = artifacts.flat_map(|artifact| artifact.filenames).collect();

    // `--target-dir` moves the outputs without the metadata's knowing.
    let elsewhere = built.iter().filter(|file| !file.starts_with(build_directory)).filter_map(|file| file.parent());
    let mut found = BTreeSet::new();
    for root in BTreeSet::from_iter(elsewhere.chain([build_directory])) {
        find_dependency_files(root, &mut found);
    }
    Ok(found.iter().filter_map(|inputs| Crate::read(inputs)).filter(|each| each.is_among(&built)).collect())
}

fn find_dependency_files(folder: &Path, found: &mut BTreeSet<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !matches!(entry.file_name().to_str(), Some("incremental" | ".fingerprint" | "doc")) {
                find_dependency_files(&path, found);
            }
        } else if path.extension().is_some_and(|extension| extension == "d") {
            found.insert(path);
        }
    }
}

/// Cargo names a final output only by its link or copy, which has no hash in its name.
fn is_copy(file: &Path, original: &Path) -> bool {
    let size = |path: &Path| fs::metadata(path).map(|file| file.len()).ok();
    file == original || size(file) == size(original) && fs::read(file).ok() == fs::read(original).ok()
}
