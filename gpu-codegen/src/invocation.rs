//! The command line of the rustc that loaded the macro.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Set for the device pass, so that its macros do not start another.
pub(crate) const DEVICE_VARIABLE: &str = "WARPLOOM_DEVICE_PASS";

pub(crate) static INVOCATION: LazyLock<Invocation> = LazyLock::new(Invocation::current);

/// The options that we read or change, which all take a value.
#[rustfmt::skip]
const WITH_VALUE: [&str; 18] = [
    "-C", "-Z", "-L", "-o", "--codegen", "--emit", "--out-dir", "--crate-name", "--json", "--error-format", "--color",
    "--diagnostic-width", "--cap-lints", "--cfg", "--extern", "--target", "--sysroot", "--crate-type",
];

pub(crate) struct Invocation {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<Argument>,
}

#[derive(Clone)]
pub(crate) enum Argument {
    Option { flag: &'static str, value: String },
    Other(String),
}

impl Invocation {
    fn current() -> Invocation {
        let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        Invocation::parse(std::env::current_exe().unwrap_or_default(), words)
    }

    pub(crate) fn parse(program: PathBuf, words: impl Iterator<Item = String>) -> Invocation {
        let (mut words, mut arguments) = (words.flat_map(expand_file), Vec::new());
        while let Some(word) = words.next() {
            let option = WITH_VALUE.into_iter().find_map(|flag| match word.strip_prefix(flag)? {
                "" => Some((flag, words.next()?)),
                joined if flag.len() == 2 => Some((flag, joined.to_owned())),
                joined => Some((flag, joined.strip_prefix('=')?.to_owned())),
            });
            arguments.push(match option {
                Some(("--codegen", value)) => Argument::Option { flag: "-C", value },
                Some((flag, value)) => Argument::Option { flag, value },
                None if word == "-O" => Argument::Option { flag: "-C", value: "opt-level=3".into() },
                None if word == "-g" => Argument::Option { flag: "-C", value: "debuginfo=2".into() },
                None => Argument::Other(word),
            });
        }
        Invocation { program, arguments }
    }

    pub(crate) fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.arguments.iter().filter_map(move |argument| match argument {
            Argument::Option { flag, value } if *flag == wanted => Some(value.as_str()),
            _ => None,
        })
    }

    /// The value of a `-C` option; empty if it was given with none.
    pub(crate) fn codegen(&self, wanted: &str) -> Option<&str> {
        self.values("-C").map(split_setting).filter(|(name, _)| name == wanted).last().map(|(_, value)| value)
    }

    /// Whether this is a compiler, and not rustdoc or an editor, and it will make machine code.
    pub(crate) fn makes_code(&self) -> bool {
        let is_compiler = self.is_rustc() || self.program.ends_with("clippy-driver");
        is_compiler && !self.emits_only(&["metadata", "dep-info"])
    }

    pub(crate) fn only_lists_inputs(&self) -> bool {
        self.emits_only(&["dep-info"])
    }

    fn emits_only(&self, allowed: &[&str]) -> bool {
        let mut kinds = self.values("--emit").flat_map(|list| list.split(',')).peekable();
        kinds.peek().is_some() && kinds.all(|kind| allowed.contains(&&*split_setting(kind).0))
    }

    /// Distributions rename it, to `rustc-1.91` or `.rustc-wrapped`.
    fn is_rustc(&self) -> bool {
        self.program.file_name().is_some_and(|name| name.to_string_lossy().contains("rustc"))
    }

    /// This toolchain's rustc, which clippy only stands in for.
    pub(crate) fn rustc(&self) -> PathBuf {
        if self.is_rustc() { self.program.clone() } else { self.program.with_file_name("rustc") }
    }

    pub(crate) fn reads_stdin(&self) -> bool {
        self.arguments.iter().any(|argument| matches!(argument, Argument::Other(word) if word == "-"))
    }

    pub(crate) fn has_debug_assertions(&self) -> bool {
        match self.codegen("debug-assertions") {
            Some(value) => !["n", "no", "off", "false"].contains(&value),
            None => matches!(self.codegen("opt-level"), None | Some("0")),
        }
    }

    /// What cargo has rustc's outputs begin with: `target/debug/deps/name-hash`.
    pub(crate) fn output_stem(&self) -> Option<PathBuf> {
        let (folder, name) = (self.values("--out-dir").last()?, self.values("--crate-name").last()?);
        Some(Path::new(folder).join(format!("{name}{}", self.codegen("extra-filename").unwrap_or_default())))
    }
}

/// The name and the value of `name=value`. rustc takes `_` for `-` in names.
pub(crate) fn split_setting(setting: &str) -> (String, &str) {
    let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
    (name.replace('_', "-"), value)
}

/// `@file` stands for the file's lines.
pub(crate) fn expand_file(word: String) -> Vec<String> {
    match word.strip_prefix('@').and_then(|path| std::fs::read_to_string(path).ok()) {
        Some(text) => text.lines().map(str::to_owned).collect(),
        None => vec![word],
    }
}
