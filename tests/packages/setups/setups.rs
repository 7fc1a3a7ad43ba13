//! Builds throw-away packages from `sources/` as a user would.
//!
//! Flags go to the last crate alone, through `cargo rustc`, since any others would compile all of Warploom again.

mod accidents;
mod assemblers;
mod cudarc;
mod errors;
mod flags;
mod packages;
mod places;
mod rebuilds;
mod switches;
mod toolchain;
mod uneven_barriers;
mod versions;

use std::path::PathBuf;
use std::{fs, process::Command};
use test_project::{Outcome, Project};

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// A program that depends on `sources/library.rs` by the name `library`. Its folder's path has spaces.
fn with_library(name: &str, main: &str) -> Project {
    let project = Project::new(&format!("{SCRATCH} with spaces"), name);
    // Packages of one name would share their place in the target folder.
    let library = format!("{name}-library");
    project.add_dependency(&library, include_str!("sources/library.rs"));
    project.edit(&format!("{library}/Cargo.toml"), "\"2024\"", "\"2021\"\n\n[lib]\nname = \"library\"");
    project.write("src/main.rs", main);
    project
}

/// Cargo for one architecture, which is all that the simulator needs.
fn cargo(project: &Project, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut cargo = project.cargo(words.next().unwrap());
    cargo.args(words).env("WARPLOOM_ARCH", "sm_75").env("WARPLOOM_DEVICE", "sim");
    cargo
}

fn run(project: &Project, line: &str) -> Outcome {
    Outcome::of(&mut cargo(project, line))
}

/// Where the last build of the package `name` keeps its caches.
fn kept_folder(name: &str) -> PathBuf {
    let all = test_project::outputs(SCRATCH).join("debug/warploom");
    let prefix = format!("{}-", name.replace('-', "_"));
    let folders = fs::read_dir(all).unwrap().map(Result::unwrap);
    let own = folders.filter(|folder| folder.file_name().to_string_lossy().starts_with(&prefix));
    own.max_by_key(|folder| folder.metadata().unwrap().modified().unwrap()).unwrap().path()
}

/// Makes the builds of the package `name` alone incremental, unless `CARGO_INCREMENTAL` is set.
fn make_incremental(project: &Project, name: &str) {
    project.edit("Cargo.toml", "[profile.dev]\n", "[profile.dev]\nincremental = false\n");
    project.edit("Cargo.toml", "[package]", &format!("[profile.dev.package.{name}]\nincremental = true\n\n[package]"));
}

fn ptxas() -> PathBuf {
    gpu_toolkit::nvidia::find_ptxas(gpu_model::Arch::Sm75).expect("`cargo warploom setup` has been run")
}

/// Writes a shell script into the package, and returns its path.
fn script(project: &Project, name: &str, text: &str) -> PathBuf {
    // A file that this process wrote could still be open in another test's fork, and then would not run.
    project.write(&format!("{name}.sh"), &format!("#!/bin/sh\n{text}\n"));
    Outcome::of(project.command("install").args([&format!("{name}.sh"), name])).success();
    project.path(name)
}
