//! The file of a tuner's choices: a line with its version, and then a line of four fields with tabs between for each.
//!
//! It is not JSON, since merely linking `serde_json` changes type inference in the user's crate.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

const HEADER: &str = "warploom tuning, version ";
const VERSION: u64 = 1;

/// Text with no tab or line break. It is only ever compared, so it stays escaped.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Field(String);

impl Field {
    pub(super) fn of(text: &str) -> Field {
        Field(text.escape_debug().to_string())
    }
}

/// What a choice holds for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Problem {
    pub(super) card: Field,
    /// A hash of all the instances.
    pub(super) code: Field,
    pub(super) key: Field,
}

/// The label of the fastest instance for each.
pub(super) type Choices = BTreeMap<Problem, Field>;

/// It passes over what is damaged or missing, and fails for a later version.
pub(super) fn read(path: &Path) -> io::Result<Choices> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes?,
    };
    let text = String::from_utf8_lossy(&bytes);
    // A last line with no end may have been cut short.
    let mut lines = text.rsplit_once('\n').map_or("", |(whole, _)| whole).lines().map(str::trim_end);
    let choice = |line: &str| {
        let [card, code, key, instance] =
            Vec::from_iter(line.split('\t').map(|text| Field(text.into()))).try_into().ok()?;
        Some((Problem { card, code, key }, instance))
    };
    match lines.next().and_then(|line| line.split_once(HEADER)?.1.parse().ok()) {
        Some(VERSION) => Ok(lines.filter_map(choice).collect()),
        Some(later @ 2..) => {
            Err(io::Error::other(format!("it has version {later}, and this Warploom knows only {VERSION}")))
        }
        _ => Ok(Choices::new()),
    }
}

pub(super) fn merge_into(path: &Path, choices: Choices) -> io::Result<()> {
    // A job's processes may all save at once. The file itself cannot hold the lock, as it is replaced.
    let lock = File::create(path.with_added_extension("lock"))?;
    lock.lock()?;
    let mut all = read(path)?;
    all.extend(choices);
    let line = |(Problem { card, code, key }, instance): (Problem, Field)| {
        [card.0, code.0, key.0, instance.0].join("\t") + "\n"
    };
    let text = format!("{HEADER}{VERSION}\n{}", String::from_iter(all.into_iter().map(line)));
    // Beside it, so that the rename stays on one file system. A lock may hold only within one machine.
    let partial = path.with_added_extension(format!("{}.partial", std::process::id()));
    std::fs::write(&partial, text).and_then(|()| std::fs::rename(&partial, path)).inspect_err(|_| {
        let _ = std::fs::remove_file(&partial);
    })
}
