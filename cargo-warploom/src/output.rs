//! Where results go: standard output, or a file that is never left half written.

use anyhow::{Context, Result};
use serde::Serialize;
use std::io::{self, Write};
use std::{fs, path::Path};

/// Prints `text`. A reader that closes the pipe, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("could not write the output"),
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Replaces the file at `path`, or leaves it as it was.
pub(crate) fn save(path: &Path, text: &str) -> Result<()> {
    let write = || {
        if path.exists() && !path.is_file() {
            return fs::write(path, text);
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let temporary = path.with_added_extension(format!("{}.draft", std::process::id()));
        fs::write(&temporary, text).and_then(|()| fs::rename(&temporary, &path)).inspect_err(|_| {
            let _ = fs::remove_file(&temporary);
        })
    };
    write().with_context(|| format!("could not write {}", path.display()))
}

/// An occupancy as people say it: `75%`, `66.7%`.
pub(crate) fn percent(fraction: f64) -> String {
    format!("{}%", (fraction * 1000.0).round() / 10.0)
}
