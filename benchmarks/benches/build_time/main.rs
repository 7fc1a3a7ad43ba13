//! How long crates of kernels take to build. It needs no GPU, and fails if a goal is missed.

mod builder;
mod edits;
mod forms;
mod release;

use anyhow::{Context, Result, ensure};
use builder::Builder;
use clap::Parser;
use std::num::NonZero;
use std::path::{Path, PathBuf};

/// Times debug rebuilds after an edit, and release builds of whole crates.
#[derive(Parser)]
struct Options {
    /// `edits`, `release`, or some of the release builds: `forms`, `attention`, `gather`, `gather256` [default: all]
    parts: Vec<String>,
    /// The checkout of Warploom to measure [default: this one]
    #[arg(long, value_name = "FOLDER")]
    warploom: Option<PathBuf>,
    /// WARPLOOM_ARCH for the timed builds, such as sm_75,sm_80,sm_90. The attention kernels are always for sm_90
    #[arg(long, value_name = "LIST")]
    arch: Option<String>,
    /// Release builds of each crate, whose median is shown
    #[arg(long, default_value = "1")]
    rounds: NonZero<usize>,
    /// Only writes the crates of the release builds into this folder, to build or profile by hand
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A figure and its limit.
struct Goal {
    what: &'static str,
    found: f64,
    limit: f64,
}

impl Goal {
    fn new(what: &'static str, found: f64, limit: f64) -> Goal {
        Goal { what, found, limit }
    }
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if !std::env::args().any(|word| word == "--bench") {
        return Ok(());
    }
    let Options { parts, warploom, arch, rounds, write, .. } = Options::parse();
    let mut crates = release::crates();
    let selects = |part: &str, name: &str| part == "release" || name.starts_with(part);
    for part in &parts {
        let exists = part == "edits" || crates.iter().any(|(name, _)| selects(part, name));
        ensure!(exists, "no part is called `{part}`; `--help` lists them");
    }
    crates.retain(|(name, _)| parts.is_empty() || parts.iter().any(|part| selects(part, name)));

    let warploom = warploom.unwrap_or(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let warploom = warploom.canonicalize().with_context(|| format!("could not find {}", warploom.display()))?;
    let folder = write.clone().unwrap_or(Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("build-time"));
    let builder = Builder { warploom, arch, folder };
    if write.is_some() {
        return crates.iter().try_for_each(|(name, source)| builder.create(name, source));
    }

    let archs = builder.arch.as_deref().unwrap_or("the default architectures");
    println!("Seconds (CPU seconds) with {}, for {archs}", builder.warploom.display());
    let mut goals = Vec::new();
    if parts.is_empty() || parts.iter().any(|part| part == "edits") {
        goals.extend(edits::run(&builder)?);
    }
    if !crates.is_empty() {
        goals.extend(release::run(&builder, &crates, rounds.get())?);
    }
    println!();
    for Goal { what, found, limit } in &goals {
        println!("{}: {what}: {found:.2}, of at most {limit}", if found <= limit { "met" } else { "MISSED" });
    }
    ensure!(goals.iter().all(|goal| goal.found <= goal.limit), "a goal was missed");
    Ok(())
}
