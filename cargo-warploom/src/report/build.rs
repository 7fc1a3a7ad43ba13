//! Runs `cargo build`, and gathers the manifests of the kernels in what it built, dependencies included.
//!
//! The macro leaves them beside rustc's outputs, in `<crate><hash>.kernels`. Such files remain from every earlier
//! build too, so one counts only if cargo reports the output beside it as part of this build.

use super::selection::Selection;
use anyhow::{Context, Result, ensure};
use gpu_model::manifest::Manifest;
use gpu_model::toolkit;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

const VERSION: &str = env!("CARGO_PKG_VERSION");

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
        manifests.extend(decode(&bytes).with_context(|| format!("could not read {}", list.display()))?);
    }
    Ok(manifests)
}

/// A list opens with the version of Warploom that wrote it, since another's manifests might decode to wrong figures.
fn decode(list: &[u8]) -> Result<Vec<Manifest>> {
    const DAMAGED: &str = "it is damaged; run `cargo clean`";
    let (version, rest) = postcard::take_from_bytes::<&str>(list).ok().context(DAMAGED)?;
    ensure!(
        version == VERSION,
        "it is from Warploom {version}, and this is cargo-warploom {VERSION}; install the tool of that version"
    );
    let (manifests, _) = postcard::take_from_bytes(rest).ok().filter(|(_, rest)| rest.is_empty()).context(DAMAGED)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_list_of_this_version_is_read() {
        let list = |version: &str| postcard::to_allocvec(&(version, Vec::<Manifest>::new())).unwrap();
        let refusal = |bytes: &[u8]| decode(bytes).unwrap_err().to_string();
        assert!(decode(&list(VERSION)).unwrap().is_empty());
        assert!(refusal(&list("99.0.0")).contains("from Warploom 99.0.0"));
        assert!(refusal(&list(VERSION)[..=VERSION.len()]).contains("damaged"));
        assert!(refusal(&[]).contains("damaged"));
    }
}
