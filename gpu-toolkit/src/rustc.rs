//! Which Rust toolchains Warploom can drive, and how well it knows each.

use crate::{Finding, llvm};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The line of cargo's configuration that lets a kernel call any function of a dependency.
pub const EMBED_BITCODE: &str = r#"rustflags = ["-Cembed-bitcode=yes"]"#;

/// The minor versions of Rust that Warploom's tests have run on.
const TESTED: RangeInclusive<u32> = 91..=96;

/// The newest whose release notes and sources Warploom has been adapted to.
const NEWEST_KNOWN: u32 = 101;

/// What a rustc says about itself.
#[derive(Clone, Debug)]
pub struct Rustc {
    /// Such as `1.95.0` or `1.97.0-nightly`.
    pub release: String,
    /// The target that it runs on.
    pub host: String,
    /// The major version of the LLVM whose bitcode it writes.
    pub llvm: u32,
    pub(crate) program: PathBuf,
    pub(crate) sysroot: PathBuf,
    minor: u32,
}

/// How well Warploom knows a rustc together with an LLVM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Familiarity {
    /// The tests have run on it.
    Tested,
    /// It is expected to work. The build checks that on a trial kernel.
    Untested,
    /// It is newer than this Warploom. The build tries it in the same way, and gives this warning.
    Newer(Finding),
}

impl Rustc {
    /// Asks `program`, and refuses a toolchain that cannot build kernels with any LLVM.
    pub fn examine(program: &Path) -> Result<Rustc, Finding> {
        let ask = |flag| {
            let failed = |why| Finding::new(format!("{} does not run: {why}", program.display()), USE_RUSTUP);
            let output = Command::new(program).arg(flag).stdin(Stdio::null()).output();
            let output = output.map_err(|error| failed(error.to_string()))?;
            if !output.status.success() {
                return Err(failed(String::from_utf8_lossy(&output.stderr).trim().into()));
            }
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        Rustc::parse(&ask("-vV")?, program.into(), ask("--print=sysroot")?.trim_end().into())
    }

    /// `about` is the output of `rustc -vV`.
    fn parse(about: &str, program: PathBuf, sysroot: PathBuf) -> Result<Rustc, Finding> {
        let field = |name| about.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("unknown");
        let number = |version: &str, index| version.split('.').nth(index)?.parse::<u32>().ok();
        let (release, host) = (field("release: "), field("host: "));
        if !host.contains("-linux-") {
            return Err(foreign_host(host));
        }
        let oldest = TESTED.start();
        let minor = number(release, 1).filter(|minor| minor >= oldest).ok_or_else(|| {
            Finding::new(
                format!("Warploom needs Rust 1.{oldest} or later, and this is {release}"),
                "update Rust, as with `rustup update`",
            )
        })?;
        let llvm = number(field("LLVM version: "), 0).ok_or_else(|| {
            Finding::new(format!("rustc {release} has no LLVM, whose IR kernels are made from"), USE_RUSTUP)
        })?;
        Ok(Rustc { release: release.into(), host: host.into(), llvm, program, sysroot, minor })
    }

    /// How far to trust it with an LLVM of this major version.
    pub fn familiarity(&self, llvm: u32) -> Familiarity {
        let newer = if self.minor > NEWEST_KNOWN {
            format!("Rust {} is newer than this Warploom, which knows up to 1.{NEWEST_KNOWN}", self.release)
        } else if llvm > *llvm::KNOWN.end() {
            format!("LLVM {llvm} is newer than this Warploom, which knows up to {}", llvm::KNOWN.end())
        } else if TESTED.contains(&self.minor) && !self.release.contains('-') && llvm == self.llvm {
            return Familiarity::Tested;
        } else {
            return Familiarity::Untested;
        };
        Familiarity::Newer(Finding::new(newer, "test your kernels' results, or update Warploom"))
    }

    /// That it fails a check of what Warploom relies on, because of `reason`.
    pub fn cannot_build(&self, reason: &str) -> Finding {
        let (oldest, newest) = TESTED.into_inner();
        let unset = if llvm::overridden().is_some() { format!("unset {}, or ", llvm::VARIABLE) } else { String::new() };
        Finding::new(
            format!("rustc {} cannot build correct kernels: {reason}", self.release),
            format!("{unset}update Warploom, or use Rust 1.{oldest} to 1.{newest}"),
        )
    }
}

const USE_RUSTUP: &str = "install Rust with rustup";

/// Why kernels cannot be built on `host`, which is not Linux.
pub fn foreign_host(host: &str) -> Finding {
    Finding::new(
        format!("Warploom builds kernels only on Linux, and this toolchain runs on {host}"),
        "build in WSL 2, or in a Linux container or virtual machine; `cargo check`, `clippy` and `doc` work here",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINUX: &str = "aarch64-unknown-linux-gnu";

    fn parse(release: &str, host: &str, llvm: &str) -> Result<Rustc, Finding> {
        Rustc::parse(
            &format!("rustc {release}\nhost: {host}\nrelease: {release}\n{llvm}\n"),
            PathBuf::new(),
            PathBuf::new(),
        )
    }

    #[test]
    fn a_toolchain_that_cannot_work_is_refused_with_its_reason() {
        for (release, host, llvm, reason) in [
            ("1.95.0", "aarch64-apple-darwin", "LLVM version: 22.1.2", "runs on aarch64-apple-darwin"),
            ("1.90.0", LINUX, "LLVM version: 20.1.8", "Rust 1.91 or later"),
            ("1.95.0", LINUX, "Cranelift version: 0.130.0", "has no LLVM"),
        ] {
            let said = parse(release, host, llvm).unwrap_err().what;
            assert!(said.contains(reason), "{said}");
        }
    }

    #[test]
    fn only_what_is_newer_than_we_know_gets_a_warning() {
        let familiarity = |release, llvm| parse(release, LINUX, "LLVM version: 22.1.2").unwrap().familiarity(llvm);
        assert_eq!(familiarity("1.96.1", 22), Familiarity::Tested);
        for (release, llvm) in [("1.96.0", 23), ("1.96.0-nightly", 22), ("1.100.0", 22)] {
            assert_eq!(familiarity(release, llvm), Familiarity::Untested, "{release}, {llvm}");
        }
        for (release, llvm, named) in [("1.200.0", 22, "Rust 1.200.0"), ("1.96.0", 50, "LLVM 50")] {
            assert!(matches!(familiarity(release, llvm), Familiarity::Newer(why) if why.what.starts_with(named)));
        }
    }
}
