//! Writes crates that depend on a checkout of Warploom, and times their builds.

use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::{fmt, fs, process::Command, time::Instant};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Profile {
    Debug,
    Release,
}

/// In seconds.
#[derive(Clone, Copy)]
pub(crate) struct Time {
    pub(crate) wall: f64,
    pub(crate) cpu: f64,
}

impl Time {
    pub(crate) fn median(times: &[Time]) -> Time {
        let of = |part: fn(&Time) -> f64| {
            let mut parts: Vec<f64> = times.iter().map(part).collect();
            parts.sort_by(f64::total_cmp);
            parts[parts.len() / 2]
        };
        Time { wall: of(|time| time.wall), cpu: of(|time| time.cpu) }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.2} ({:.2})", self.wall, self.cpu))
    }
}

pub(crate) struct Builder {
    /// The checkout that the crates depend on.
    pub(crate) warploom: PathBuf,
    /// The value of `WARPLOOM_ARCH`, if the architectures are not the default ones.
    pub(crate) arch: Option<String>,
    /// Holds a folder for each crate, and the target folder that they share.
    pub(crate) folder: PathBuf,
}

impl Builder {
    /// Starts the crate `name` afresh, with cargo's default profiles and the checkout's versions of dependencies.
    pub(crate) fn create(&self, name: &str, source: &str) -> Result<()> {
        let (root, warploom) = (self.folder.join(name), &self.warploom);
        fs::create_dir_all(root.join("src")).with_context(|| format!("could not create {}", root.display()))?;
        let package = format!("[package]\nname = {name:?}\nedition = \"2024\"\n");
        let dependencies = format!("[dependencies]\nwarploom = {{ path = {warploom:?} }}\n");
        fs::write(root.join("Cargo.toml"), format!("[workspace]\n\n{package}\n{dependencies}"))?;
        let locked = fs::copy(warploom.join("Cargo.lock"), root.join("Cargo.lock"));
        locked.with_context(|| format!("{} is not a checkout of Warploom", warploom.display()))?;
        Ok(fs::write(root.join("src/main.rs"), source)?)
    }

    /// Builds Warploom itself, so that no later time includes it.
    pub(crate) fn warm_up(&self, profile: Profile, source: &str) -> Result<()> {
        self.create("warm_up", source)?;
        run(&mut self.cargo("warm_up", profile))
    }

    /// Times a build of the crate `name`, after `source` is saved as its program.
    pub(crate) fn build(&self, name: &str, source: &str, profile: Profile) -> Result<Time> {
        fs::write(self.folder.join(name).join("src/main.rs"), source)?;
        let (start, cpu) = (Instant::now(), children_cpu());
        run(self.cargo(name, profile).arg("--offline")).with_context(|| format!("`{name}` does not build"))?;
        Ok(Time { wall: start.elapsed().as_secs_f64(), cpu: children_cpu() - cpu })
    }

    /// Makes the next release build of the crate `name` compile every kernel.
    pub(crate) fn clear_release_cache(&self, name: &str) -> Result<()> {
        let caches = self.folder.join("target/release/warploom");
        for entry in fs::read_dir(&caches).with_context(|| format!("no kernels are cached in {}", caches.display()))? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(&format!("{name}-")) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    }

    fn cargo(&self, name: &str, profile: Profile) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.arg("build").args((profile == Profile::Release).then_some("--release"));
        cargo.current_dir(self.folder.join(name)).env("CARGO_TARGET_DIR", self.folder.join("target"));
        cargo.env_remove("CARGO_INCREMENTAL").env_remove("WARPLOOM_ARCH");
        cargo.envs(self.arch.as_ref().map(|arch| ("WARPLOOM_ARCH", arch)));
        cargo
    }
}

fn run(cargo: &mut Command) -> Result<()> {
    let output = cargo.output().context("could not run cargo")?;
    ensure!(output.status.success(), "cargo failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn children_cpu() -> f64 {
    // SAFETY: zeros are a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}
