//! Checks the lines that a simulator's report names.

use warploom::{Result, simulator::FaultKind};

/// A file of tests, some of whose lines end in a comment that marks them.
pub(crate) struct Marks {
    pub(crate) file: &'static str,
    pub(crate) source: &'static str,
}

impl Marks {
    /// The line that ends in `// {mark}`, as a report prints it.
    pub(crate) fn line(&self, mark: &str) -> String {
        let index = self.source.lines().position(|line| line.ends_with(&format!("// {mark}"))).unwrap();
        format!("{}:{}", self.file, index + 1)
    }
}

#[track_caller]
pub(crate) fn assert_told<T>(result: Result<T>, kind: FaultKind, parts: &[&str]) {
    let error = result.err().unwrap_or_else(|| panic!("there was no report of {parts:?}"));
    assert_eq!(error.fault().map(|fault| fault.kind), Some(kind), "{error}");
    for part in parts {
        assert!(error.message().contains(part), "`{part}` is not in:\n{error}");
    }
}
