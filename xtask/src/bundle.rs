//! `cargo xtask bundle`: the programs that can use a GPU, packed for a machine that has no Rust.

use crate::cargo::{self, cargo, command, run, tool};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Cargo's kinds of target, and the folder of each in the bundle.
const KINDS: [(&str, &str); 3] = [("test", "tests"), ("example", "examples"), ("bench", "benches")];

/// The packages whose programs can run kernels.
const PACKAGES: [&str; 7] =
    ["warploom", "warploom-algorithms", "benchmarks", "crate-tests", "proof-tests", "gpu-runtime", "gpu-sim"];

struct Target<'a> {
    package: &'a str,
    manifest: &'a str,
    kind: &'static str,
    folder: &'static str,
    name: &'a str,
}

pub(crate) fn make(arguments: &[&str]) -> Result<()> {
    let profile = if arguments.contains(&"--debug") { "dev" } else { "release" };
    let parts: Vec<&str> = arguments.iter().copied().filter(|&word| word != "--debug").collect();
    let metadata = cargo::metadata()?;
    let mut targets = targets(&metadata);
    let is = |target: &Target, part: &str| part == target.folder || part == target.name;
    for part in &parts {
        let names = || targets.iter().map(|target| target.name).collect::<Vec<_>>().join(", ");
        ensure!(targets.iter().any(|target| is(target, part)), "nothing is called `{part}`; there are: {}", names());
    }
    targets.retain(|target| parts.is_empty() || parts.iter().any(|part| is(target, part)));
    ensure!(!targets.is_empty(), "there is nothing to bundle");

    run(tool()?.arg("setup"))?;
    let mut build = cargo(&["build", "--workspace", "--all-features", "--profile", profile]);
    build.args(targets.iter().map(|target| format!("--{}={}", target.kind, target.name)));
    let built = cargo::executables(&mut build)?;

    let bundle =
        Path::new(metadata["target_directory"].as_str().context("cargo named no target folder")?).join("bundle");
    if bundle.exists() {
        fs::remove_dir_all(&bundle)?;
    }
    let mut bytes = 0;
    for Target { package, manifest, kind, folder, name } in &targets {
        let program = built
            .iter()
            .find(|program| program.manifest == *manifest && program.kind == *kind && program.name == *name);
        let program = program.with_context(|| format!("cargo did not build the {kind} `{name}`"))?;
        let is_ambiguous =
            targets.iter().any(|other| other.name == *name && other.kind == *kind && other.package != *package);
        let copy = bundle.join(folder).join(if is_ambiguous { format!("{package}-{name}") } else { name.to_string() });
        fs::create_dir_all(bundle.join(folder))?;
        run(command("strip").arg("-o").arg(&copy).arg(&program.path))?;
        bytes += fs::metadata(copy)?.len();
    }
    let script = bundle.join("run.sh");
    fs::write(&script, include_str!("run.sh"))?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    println!("{} programs, {:.1} MB, in {}", targets.len(), bytes as f64 / 1e6, bundle.display());
    println!("Copy that folder to the GPU machine and run its run.sh; `run.sh --help` lists the options.");
    Ok(())
}

/// Every target to bundle. A package lists those that run cargo under `package.metadata.bundle.needs-cargo`.
fn targets(metadata: &Value) -> Vec<Target<'_>> {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    let mut targets = Vec::new();
    for about in items(&metadata["packages"]) {
        let Some(package) = about["name"].as_str().filter(|name| PACKAGES.contains(name)) else { continue };
        let needs_cargo = |name| items(&about["metadata"]["bundle"]["needs-cargo"]).any(|listed| listed == name);
        targets.extend(items(&about["targets"]).filter_map(|target| {
            let (kind, folder) = KINDS.into_iter().find(|&(kind, _)| target["kind"][0] == kind)?;
            let name = target["name"].as_str().filter(|&name| !needs_cargo(name))?;
            Some(Target { package, manifest: about["manifest_path"].as_str()?, kind, folder, name })
        }));
    }
    targets
}
