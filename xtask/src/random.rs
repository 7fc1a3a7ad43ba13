//! `cargo xtask random`: a larger batch of the random functions in tests/packages/random than CI builds.

use crate::cargo::{self, cargo, command, run};
use anyhow::{Context, Result, bail};
use std::{env, path::Path};

pub(crate) fn batch(arguments: &[&str]) -> Result<()> {
    let (optimised, arguments): (Vec<&str>, Vec<&str>) = arguments.iter().partition(|&&word| word == "--optimised");
    let (shapes, arguments): (Vec<&str>, Vec<&str>) = arguments.iter().partition(|&&word| word == "--shapes");
    let (range, to) = match arguments[..] {
        [range] => (range, None),
        [range, "--to", file] => (range, Some(file)),
        _ => bail!("usage: cargo xtask random FIRST..END [--optimised] [--shapes] [--to FILE]"),
    };
    let bounds = range.split_once("..").map(|(first, end)| (first.parse::<u32>(), end.parse::<u32>()));
    if !matches!(bounds, Some((Ok(first), Ok(end))) if first < end) {
        bail!("`{range}` is not a range of functions, such as 0..500");
    }
    let mut build = cargo(&["rustc", "--package=random-tests", "--bin=random-tests"]);
    // Only an optimised build gives a kernel its variants.
    let level = if optimised.is_empty() { "opt-level=0" } else { "opt-level=1" };
    for setting in ["incremental=false", "debug=false", level] {
        build.arg(format!("--config=profile.dev.package.random-tests.{setting}"));
    }
    // One architecture, since each one adds the same build time.
    build.env("WARPLOOM_RANDOM", range).env("WARPLOOM_ARCH", env::var_os("WARPLOOM_ARCH").unwrap_or("sm_90".into()));
    if !shapes.is_empty() {
        build.env("WARPLOOM_RANDOM_SHAPES", "1");
    }
    build.env("WARPLOOM_DEBUG", env::var("WARPLOOM_DEBUG").map_or("verify".into(), |words| words + ",verify"));
    // The binary holds the CPU's copy of each function. Unoptimised, it builds sooner and shares no bug of LLVM's
    // passes.
    let built = cargo::executables_with(&mut build, &["-Copt-level=0"])?;
    let program = &built.iter().find(|program| program.kind == "bin").context("cargo built no program")?.path;
    match to {
        Some(file) => run(command("strip").arg("-o").arg(std::path::absolute(Path::new(file))?).arg(program)),
        None => run(&mut command(program)),
    }
}
