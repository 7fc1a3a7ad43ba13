//! Step 1: rustc again, with the same arguments, for the crate's unoptimised LLVM IR.
//!
//! Both passes see the same `cfg`, so they agree on every layout.

use super::incremental::Incremental;
use super::{BuildFolder, Failure, doctest, flags, folder::cannot_write};
use crate::invocation::{Argument, Invocation, split_setting};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// In bytes. Longer ones go in a file, as cargo's may have.
const MAX_COMMAND_LENGTH: usize = 100_000;

/// The host's options that say where its output goes, or that would optimise or instrument the IR.
const DROPPED: &str = "-o --emit --out-dir --json --error-format --color --diagnostic-width --cap-lints";
const DROPPED_SETTINGS: &str = "codegen-units debug-assertions debuginfo embed-bitcode extra-filename incremental \
    instrument-coverage linker-plugin-lto llvm-args lto opt-level overflow-checks passes profile-generate profile-use \
    profile-sample-use save-temps split-debuginfo strip symbol-mangling-version codegen-backend coverage-options \
    sanitizer stack-protector";

pub(super) struct Output {
    pub(super) bitcode: Result<PathBuf, Failure>,
    /// The crate's own files. Even a pass that fails lists them, unless it could not parse them.
    pub(super) sources: Vec<PathBuf>,
    /// Of every crate that this one depends on, the toolchain's included. Some may not be written yet.
    pub(super) rlibs: Vec<PathBuf>,
}

pub(super) fn run(invocation: &Invocation, folder: &BuildFolder) -> Result<Output, Failure> {
    let scratch = folder.scratch();
    let mut arguments = Vec::new();
    for argument in &invocation.arguments {
        match argument {
            Argument::Option { flag, value } if is_dropped(flag, value) => {}
            Argument::Option { flag, value } => arguments.extend([(*flag).to_owned(), value.clone()]),
            Argument::Other(word) => arguments.push(word.clone()),
        }
    }
    arguments.extend(flags::for_device(invocation.has_debug_assertions()));
    let incremental = invocation.codegen("incremental").and_then(|_| Incremental::take(folder));
    arguments.extend(incremental.iter().map(|cache| format!("-Cincremental={}", cache.path().display())));
    arguments.extend([
        "--emit=llvm-bc,dep-info".into(),
        "--color=never".into(),
        format!("--out-dir={}", scratch.display()),
    ]);

    let mut rustc = Command::new(&invocation.program);
    if arguments.iter().map(String::len).sum::<usize>() > MAX_COMMAND_LENGTH {
        let file = scratch.join("arguments");
        std::fs::write(&file, arguments.join("\n")).map_err(|error| cannot_write(&file, &error))?;
        arguments = vec![format!("@{}", file.display())];
    }
    let source = if invocation.reads_stdin() { doctest::source(scratch)?.into() } else { Stdio::null() };
    // The `-Z` flags need this on a stable toolchain. Only this child gets it.
    rustc.args(arguments).env("RUSTC_BOOTSTRAP", "1").env(crate::invocation::DEVICE_VARIABLE, "1").stdin(source);
    super::spawn::adopt(&mut rustc);

    let output = rustc.output().map_err(|error| Failure::Setup(format!("could not run rustc again: {error}")))?;
    // After a crash, the cache is the first suspect.
    if let Some(cache) = incremental.filter(|_| matches!(output.status.code(), Some(0 | 1))) {
        cache.put_back();
    }
    let inputs = find(scratch, "d").and_then(|path| std::fs::read_to_string(path).ok());
    let bitcode = if output.status.success() {
        let missing = || Failure::Setup("rustc wrote no LLVM bitcode, so this toolchain cannot build kernels".into());
        find(scratch, "bc").filter(|_| inputs.is_some()).ok_or_else(missing)
    } else {
        Err(Failure::Rust(format!("{}rustc ended with {}", String::from_utf8_lossy(&output.stderr), output.status)))
    };
    let (rlibs, sources) = rlibs_and_sources(&inputs.unwrap_or_default());
    Ok(Output { bitcode, sources, rlibs })
}

fn is_dropped(flag: &str, value: &str) -> bool {
    match flag {
        "-C" | "-Z" => DROPPED_SETTINGS.split_whitespace().any(|name| name == split_setting(value).0),
        _ => DROPPED.split(' ').any(|dropped| dropped == flag),
    }
}

fn find(folder: &Path, extension: &str) -> Option<PathBuf> {
    let mut paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    paths.find(|path| path.extension().is_some_and(|found| found == extension))
}

/// rustc's dependency file names each input once on a line of its own, before a colon.
fn rlibs_and_sources(inputs: &str) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut rlibs, mut sources) = (BTreeSet::new(), Vec::new());
    for path in inputs.lines().filter_map(|line| line.strip_suffix(':')) {
        let path = PathBuf::from(path.replace("\\ ", " "));
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("rlib" | "rmeta") => drop(rlibs.insert(path.with_extension("rlib"))),
            Some("so") => {}
            _ => sources.push(path),
        }
    }
    (Vec::from_iter(rlibs), sources)
}
