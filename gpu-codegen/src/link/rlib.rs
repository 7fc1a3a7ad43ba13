//! Reads the bitcode that defines a symbol out of an rlib.

use crate::problem::Problem;
use object::read::archive::{ArchiveFile, ArchiveOffset};
use object::{Object, ObjectSection};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{collections::HashMap, fs, io, sync::OnceLock};

/// cargo starts a library as soon as its dependencies have metadata, which is before they have code.
const TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Rlib {
    path: PathBuf,
    contents: OnceLock<Result<Contents, String>>,
}

struct Contents {
    bytes: Vec<u8>,
    members: HashMap<Vec<u8>, ArchiveOffset>,
}

impl Rlib {
    pub(super) fn new(path: PathBuf) -> Rlib {
        Rlib { path, contents: OnceLock::new() }
    }

    /// The crate's name.
    pub(super) fn name(&self) -> &str {
        let stem = self.path.file_stem().and_then(|stem| stem.to_str()?.strip_prefix("lib")).unwrap_or_default();
        stem.split('-').next().unwrap_or(stem)
    }

    /// Whether the mangled `symbol` has this crate in its path.
    pub(super) fn is_named_in(&self, symbol: &str) -> bool {
        symbol.contains(&format!("{}{}", self.name().len(), self.name()))
    }

    pub(super) fn is_from_toolchain(&self) -> bool {
        self.path.components().any(|folder| folder.as_os_str() == "rustlib")
    }

    /// The module that defines `symbol`, if this rlib has it as bitcode.
    pub(super) fn bitcode_of(&self, symbol: &str) -> Result<Option<&[u8]>, Problem> {
        Ok(self.member_with(symbol)?.and_then(bitcode_in))
    }

    /// The file that defines `symbol`, if this rlib has it.
    pub(super) fn member_with(&self, symbol: &str) -> Result<Option<&[u8]>, Problem> {
        let read = || self.read().map_err(|error| format!("could not read {}: {error}", self.path.display()));
        let contents = self
            .contents
            .get_or_init(read)
            .as_ref()
            .map_err(|message| Problem::new(crate::problem::Key::Kernel, message))?;
        let bytes = &contents.bytes[..];
        let member = |&offset| ArchiveFile::parse(bytes).ok()?.member(offset).ok()?.data(bytes).ok();
        Ok(contents.members.get(symbol.as_bytes()).and_then(member))
    }

    fn read(&self) -> io::Result<Contents> {
        self.wait()?;
        let bytes = fs::read(&self.path)?;
        let symbols = ArchiveFile::parse(&bytes[..]).and_then(|archive| archive.symbols()).map_err(io::Error::other)?;
        let members =
            symbols.into_iter().flatten().flatten().map(|symbol| (symbol.name().to_vec(), symbol.offset())).collect();
        Ok(Contents { bytes, members })
    }

    /// rustc renames a finished rlib into place, so one that is no older than its metadata is whole and current.
    fn wait(&self) -> io::Result<()> {
        let modified =
            |extension| fs::metadata(self.path.with_extension(extension)).and_then(|file| file.modified()).ok();
        let start = Instant::now();
        while !self.is_from_toolchain() && (modified("rlib").is_none() || modified("rlib") < modified("rmeta")) {
            if start.elapsed() > TIMEOUT {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "its crate did not finish building"));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}

fn bitcode_in(member: &[u8]) -> Option<&[u8]> {
    if member.starts_with(b"BC\xc0\xde") {
        return Some(member);
    }
    object::File::parse(member).ok()?.section_by_name(".llvmbc")?.data().ok().filter(|bitcode| !bitcode.is_empty())
}
