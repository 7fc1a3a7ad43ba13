//! Tells the user's own lines from those of the libraries that were inlined into them.

use crate::ir::{Location, Node, Value};
use crate::problem::Position;
use gpu_abi::manifest::SourceLine;
use std::{cell::RefCell, collections::HashMap, path::PathBuf, rc::Rc};

pub(crate) struct Sources {
    /// Where rustc runs, which the paths that it prints are relative to.
    root: PathBuf,
    /// The file that defines the kernel.
    kernel_file: String,
    files: RefCell<HashMap<Node, Rc<File>>>,
}

struct File {
    name: String,
    is_user_code: bool,
}

impl Sources {
    pub(crate) fn new(kernel_file: &str) -> Sources {
        Sources {
            root: std::env::current_dir().unwrap_or_default(),
            kernel_file: kernel_file.into(),
            files: RefCell::default(),
        }
    }

    /// The innermost line of the user's that `instruction` belongs to.
    pub(crate) fn line_of(&self, instruction: Value) -> Option<SourceLine> {
        let Position { file, line, .. } = instruction.frames().find_map(|frame| self.user_position(frame))?;
        Some(SourceLine { file, line })
    }

    /// `frame`'s position, if it is in the user's code.
    pub(crate) fn user_position(&self, frame: Location) -> Option<Position> {
        let file = self.file(frame.file()?);
        let (line, column) = (frame.line(), frame.column());
        (file.is_user_code && line != 0).then(|| Position { file: file.name.clone(), line, column })
    }

    /// The crate that `frame` is in, unless it is the user's.
    pub(crate) fn library_of(&self, frame: Location) -> Option<String> {
        let file = Some(self.file(frame.file()?)).filter(|file| !file.is_user_code)?;
        if device_library(&file.name).is_some() {
            return Some("warploom".into());
        }
        let folder = match downloaded_package(&file.name) {
            Some(package) => package.trim_end_matches('/').rsplit('/').next()?,
            None => file.name.split_once("library/")?.1.split('/').next()?,
        };
        Some(without_version(folder).into())
    }

    /// Whether `path` is in a package that the user works on, or in the one that defines the kernel.
    pub(crate) fn is_user_code(&self, path: &str) -> bool {
        // A user's own folder may have one of these names too.
        let is_toolchain = ["/rustc/", "/rust/deps/"].iter().any(|start| path.starts_with(start))
            || path.contains("/lib/rustlib/src/")
            || is_distribution_library(path)
            || path.starts_with("library/") && !self.root.join(path).exists();
        let package = downloaded_package(path).or_else(|| device_library(path));
        !is_toolchain && package.is_none_or(|package| self.kernel_file.starts_with(package))
    }

    fn file(&self, node: Node) -> Rc<File> {
        let describe = || {
            let path = node.file_path();
            let name = path.strip_prefix(&self.root).unwrap_or(&path).to_string_lossy().into_owned();
            Rc::new(File { is_user_code: self.is_user_code(&name), name })
        };
        self.files.borrow_mut().entry(node).or_insert_with(describe).clone()
    }
}

/// A distribution builds the standard library in a folder named for the release: `/usr/src/rustc-1.96.0/library/`.
fn is_distribution_library(path: &str) -> bool {
    path.rsplit_once("/library/").is_some_and(|(sources, _)| {
        sources.starts_with('/') && sources.rsplit('/').next().is_some_and(|folder| folder.starts_with("rustc-1."))
    })
}

/// The folder of one of Warploom's own libraries for kernels, if `path` is in it.
fn device_library(path: &str) -> Option<&str> {
    let (package, _) = path.rsplit_once("/src/")?;
    ["gpu-device", "gpu-abi"].contains(&without_version(package.rsplit('/').next()?)).then_some(package)
}

fn without_version(folder: &str) -> &str {
    let is_version =
        |&(at, _): &(usize, &str)| folder[at + 1..].split('.').next().is_some_and(|major| major.parse::<u32>().is_ok());
    folder.match_indices('-').find(is_version).map_or(folder, |(at, _)| &folder[..at])
}

/// A type as a person would write it: `a::B<c::D>` becomes `B<D>`.
pub(crate) fn without_modules(name: &str) -> String {
    let is_path = |c: char| c.is_alphanumeric() || "_:{}#".contains(c);
    name.split_inclusive(|c| !is_path(c)).map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

/// A function's path without the generic arguments at its end, and those.
pub(crate) fn split_generics(path: &str) -> (&str, &str) {
    path.strip_suffix('>').and_then(|open| open.split_once("::<")).unwrap_or((path, ""))
}

/// The folder of the package, if cargo fetched `path` from a registry or a repository.
fn downloaded_package(path: &str) -> Option<&str> {
    let start = ["/registry/src/", "/git/checkouts/"].iter().find_map(|store| Some(path.find(store)? + store.len()))?;
    let (end, _) = path[start..].match_indices('/').nth(1)?;
    Some(&path[..=start + end])
}

#[test]
fn a_distributions_standard_library_is_not_the_users() {
    let sources = Sources::new("src/main.rs");
    assert!(!sources.is_user_code("/usr/src/rustc-1.96.0/library/core/src/num/f32.rs"));
    assert!(sources.is_user_code("/home/me/rustc-notes/library/core/src/lib.rs"));
}
