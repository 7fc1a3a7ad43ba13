//! Throw-away crates that depend on this checkout's `warploom`, for tests that run cargo as a user would.
//!
//! They build in trybuild's target folder with trybuild's settings, so that all of them and the UI tests together
//! compile Warploom once. Should trybuild change its settings, they only get slower.

pub mod mock;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A package named as its folder, which is emptied on creation and left for inspection afterwards.
pub struct Project {
    root: PathBuf,
    target: PathBuf,
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit code, or `None` after a signal.
    pub code: Option<i32>,
    /// What it printed.
    pub stdout: String,
    /// What it printed as diagnostics.
    pub stderr: String,
}

impl Project {
    /// A package without source files. `scratch` is `env!("CARGO_TARGET_TMPDIR")`; `name` is unique among all tests.
    pub fn new(scratch: &str, name: &str) -> Project {
        let scratch = Path::new(scratch);
        let project = Project { root: scratch.join(name), target: scratch.with_file_name("tests").join("trybuild") };
        let _ = fs::remove_dir_all(&project.root);
        let workspace = fs::read_to_string(checkout().join("Cargo.toml")).unwrap();
        let profiles = workspace.split("\n[").filter(|table| table.starts_with("profile."));
        let profiles: String = profiles.map(|table| format!("\n[{table}")).collect();
        project.write("Cargo.toml", &format!("[workspace]\n{profiles}\n{}", manifest(name)));
        project.write("Cargo.lock", &fs::read_to_string(checkout().join("Cargo.lock")).unwrap());
        project
    }

    /// Adds a library that the package depends on. It is outside the workspace, as one from a registry would be.
    pub fn add_dependency(&self, name: &str, source: &str) {
        self.write(&format!("{name}/Cargo.toml"), &manifest(name));
        self.write(&format!("{name}/src/lib.rs"), source);
        let own = self.read("Cargo.toml").replacen("[workspace]\n", &format!("[workspace]\nexclude = [{name:?}]\n"), 1);
        self.write("Cargo.toml", &format!("{own}{name} = {{ path = {name:?} }}\n"));
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Reads a file.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Replaces the first `old` in a file, which must have one.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.write(path, &text.replacen(old, new, 1));
    }

    /// Where a file of the package is.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// Cargo, to be run in the package.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.command(env!("CARGO"));
        cargo.arg(subcommand);
        cargo
    }

    /// A program that runs cargo, to be run in the package.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let rustflags = ["--cfg", "trybuild", "--verbose", "--diagnostic-width=140", "-A", "dead_code"];
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_BUILD_TARGET", "host-tuple")
            .env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"))
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TERM_COLOR", "never")
            .env_remove("WARPLOOM_ARCH");
        command
    }
}

impl Outcome {
    /// Runs `command` to its end.
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Asserts success, and returns the standard output.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Asserts a failure that is no panic and whose diagnostics contain `told`, and returns them.
    #[track_caller]
    pub fn failure(self, told: &str) -> String {
        let failed = self.code.is_some_and(|code| code != 0) && !self.stderr.contains("panicked at");
        assert!(failed && self.stderr.contains(told), "expected {told:?}; got {:?}:\n{}", self.code, self.stderr);
        self.stderr
    }
}

/// Every file and folder under `folder`, for a test that must not depend on how cargo lays out its outputs.
pub fn contents(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| contents(&path).into_iter().chain([path])).collect()
}

/// Where the projects' outputs for this machine go. `scratch` is as for [`Project::new`].
pub fn outputs(scratch: &str) -> PathBuf {
    Path::new(scratch).with_file_name(format!("tests/trybuild/{}-unknown-linux-gnu", std::env::consts::ARCH))
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap()
}

/// It ends within `[dependencies]`.
fn manifest(name: &str) -> String {
    let warploom = checkout();
    format!("[package]\nname = {name:?}\nedition = \"2024\"\n\n[dependencies]\nwarploom = {{ path = {warploom:?} }}\n")
}
