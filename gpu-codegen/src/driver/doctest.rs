//! Recovers the source of a doctest that rustdoc piped to rustc, which has read it all before any macro runs.
//!
//! rustdoc wraps a doctest in ways that change between releases, and a closure's `TypeId` depends on the wrapping. So
//! rustdoc is run again, with a script in the place of rustc that keeps what it is given and builds nothing.

use super::{Failure, folder::cannot_write, sources};
use crate::invocation::expand_file;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// How rustdoc tells rustc where a doctest is.
const LOCATION_VARIABLES: [&str; 2] = ["UNSTABLE_RUSTDOC_TEST_PATH", "UNSTABLE_RUSTDOC_TEST_LINE"];

/// It reads every doctest to the end, since rustdoc is killed by a closed pipe.
const SCRIPT: &str = r#"
if [ "$UNSTABLE_RUSTDOC_TEST_PATH:$UNSTABLE_RUSTDOC_TEST_LINE" = "$WARPLOOM_DOCTEST" ]; then cat > "$0.$$.rs"; fi
cat > /dev/null
exit 1
"#;

pub(super) fn source(scratch: &Path) -> Result<File, Failure> {
    let refuse = |message: &str| Failure::Setup(message.into());
    let location: Option<Vec<String>> = LOCATION_VARIABLES.iter().map(|name| std::env::var(name).ok()).collect();
    let (Some(location), Some((mut rustdoc, process))) = (location, rustdoc()) else {
        return Err(refuse("a crate with kernels is compiled twice, so its source cannot come from standard input"));
    };
    let script = scratch.join("keep");
    fs::write(&script, SCRIPT).map_err(|error| cannot_write(&script, &error))?;
    rustdoc.args(["-Zunstable-options", "--test-builder-wrapper=/bin/sh", "--test-builder"]).arg(&script);
    rustdoc.env("RUSTC_BOOTSTRAP", "1").env("WARPLOOM_DOCTEST", location.join(":")).env("TMPDIR", scratch);
    for name in LOCATION_VARIABLES {
        rustdoc.env_remove(name);
    }
    let output = rustdoc.stdin(Stdio::null()).output();
    let output = output.map_err(|error| Failure::Setup(format!("could not run rustdoc again: {error}")))?;
    let documented = rustdoc.get_current_dir().unwrap_or(Path::new("")).join(&location[0]);
    sources::check_unchanged(&documented, sources::start_of(&process))?;

    let files = fs::read_dir(scratch).into_iter().flatten().flatten().map(|entry| entry.path());
    let kept: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|found| found == "rs")).collect();
    let sources: BTreeSet<Vec<u8>> = kept.iter().flat_map(fs::read).collect();
    match (sources.len(), kept.first().map(File::open)) {
        (1, Some(Ok(file))) => Ok(file),
        (2.., _) => Err(refuse(
            "this doctest has kernels, and another begins on the same line, so their sources cannot be told apart\n\
             = help: in edition 2024, rustdoc gives doctests to rustc in a file",
        )),
        _ => Err(Failure::Setup(format!(
            "could not get this doctest's source from rustdoc\n{}",
            String::from_utf8_lossy(&output.stderr)
        ))),
    }
}

/// The rustdoc that started this process, perhaps through wrappers: a command that runs it again with no builder named,
/// and its folder in `/proc`.
fn rustdoc() -> Option<(Command, PathBuf)> {
    let parent = |process: &PathBuf| {
        let status = fs::read_to_string(process.join("status")).ok()?;
        Some(Path::new("/proc").join(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim()))
    };
    let (program, process) = std::iter::successors(Some(PathBuf::from("/proc/self")), parent).find_map(|process| {
        let program = fs::read_link(process.join("exe")).ok()?;
        program.file_name()?.to_str()?.contains("rustdoc").then_some((program, process))
    })?;
    let mut rustdoc = Command::new(program);
    rustdoc.current_dir(fs::read_link(process.join("cwd")).ok()?);
    let line = fs::read_to_string(process.join("cmdline")).ok()?;
    let mut words = line.split_terminator('\0').skip(1).map(str::to_owned).flat_map(expand_file);
    while let Some(word) = words.next() {
        if !word.starts_with("--test-builder") {
            rustdoc.arg(word);
        } else if !word.contains('=') {
            words.next();
        }
    }
    Some((rustdoc, process))
}
