//! Where ptxas and libdevice are on this machine.
//!
//! The order is: the override in the environment, the cache that `cargo warploom setup` fills, installed toolkits,
//! installed wheels. This runs in every build, so the search stops at the first good find.

use crate::faults::{self, Release};
use crate::ptx_version;
use crate::variable;
use gpu_model::Arch;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

/// Names the ptxas to use, or is `none` to use none.
pub const PTXAS_VARIABLE: &str = "WARPLOOM_PTXAS";
/// Names the libdevice to use, or is `none` to use none.
pub const LIBDEVICE_VARIABLE: &str = "WARPLOOM_LIBDEVICE";
/// Names the per-user cache.
pub const CACHE_VARIABLE: &str = "WARPLOOM_CACHE_DIR";

/// The oldest ptxas that a build uses.
pub const OLDEST_PTXAS: Release = (12, 0);

/// One file of one of NVIDIA's wheels, which `cargo warploom setup` puts in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pinned {
    /// The wheel's name on PyPI.
    pub package: &'static str,
    /// The wheel's version.
    pub version: &'static str,
    /// The file's name.
    pub file: &'static str,
}

/// The ptxas for every target but `sm_70`.
pub const PTXAS: Pinned = Pinned { package: "nvidia-cuda-nvcc", version: "13.5.37", file: "ptxas" };
/// What an earlier `setup` fetched. A cache that has no later one keeps builds going, with a warning.
const EARLIER_PTXAS: Pinned = Pinned { version: "13.0.88", ..PTXAS };
/// The last ptxas that knows `sm_70`.
pub const PTXAS_12: Pinned = Pinned { package: "nvidia-cuda-nvcc-cu12", version: "12.9.86", file: "ptxas" };
/// NVIDIA's maths library.
pub const LIBDEVICE: Pinned = Pinned { package: "nvidia-nvvm", version: "13.0.88", file: "libdevice.10.bc" };

impl Pinned {
    /// The pinned ptxas that knows `arch`.
    pub fn ptxas_for(arch: Arch) -> Pinned {
        if arch == Arch::Sm70 { PTXAS_12 } else { PTXAS }
    }

    /// Its folder in the cache, which is either whole or absent.
    pub fn folder(&self) -> Option<PathBuf> {
        // A cluster's x86-64 and Arm nodes often share a home, and each needs its own ptxas.
        let cpu = if cfg!(target_arch = "aarch64") { "-aarch64" } else { "" };
        Some(cache_dir()?.join(format!("{}-{}{cpu}", self.package, self.version)))
    }

    /// The file, if the cache has it.
    pub fn cached(&self) -> Option<PathBuf> {
        Some(self.folder()?.join(self.file)).filter(|path| path.is_file())
    }
}

/// The per-user cache. `None` for a user without a home.
pub fn cache_dir() -> Option<PathBuf> {
    let base =
        || variable("XDG_CACHE_HOME").filter(|path| path.is_absolute()).or(Some(env::home_dir()?.join(".cache")));
    variable(CACHE_VARIABLE).or_else(|| Some(base()?.join("warploom")))
}

/// The command that fetches a ptxas for `arch`.
pub fn setup_command(arch: Arch) -> &'static str {
    if arch == Arch::Sm70 { "cargo warploom setup --arch sm_70" } else { "cargo warploom setup" }
}

/// A ptxas that knows `arch`, and has no known bug if there is such a one. An override is returned unchecked, so
/// that a wrong one is reported and not passed over.
pub fn find_ptxas(arch: Arch) -> Option<PathBuf> {
    overridden(PTXAS_VARIABLE).unwrap_or_else(|| {
        Pinned::ptxas_for(arch).cached().or_else(|| {
            let files = EARLIER_PTXAS.cached().into_iter().chain(installed(&["bin/ptxas"]));
            let mut usable = files.filter(|ptxas| ptxas_release(ptxas).is_some_and(|release| knows(release, arch)));
            let first = usable.next()?;
            let has_no_known_bugs = |ptxas: &PathBuf| avoidable_faults(ptxas, arch).is_none();
            Some(if has_no_known_bugs(&first) { first } else { usable.find(has_no_known_bugs).unwrap_or(first) })
        })
    })
}

/// The release of `ptxas`, if it is known to miscompile and the pinned ptxas for `arch` is not.
pub fn avoidable_faults(ptxas: &Path, arch: Arch) -> Option<Release> {
    ptxas_release(ptxas).filter(|&release| faults::miscompiles(release) && Pinned::ptxas_for(arch) == PTXAS)
}

/// The bitcode of libdevice. An override is returned unchecked.
pub fn find_libdevice() -> Option<PathBuf> {
    const PLACES: &[&str] = &["nvvm/libdevice/libdevice.10.bc", "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"];
    overridden(LIBDEVICE_VARIABLE).unwrap_or_else(|| LIBDEVICE.cached().or_else(|| installed(PLACES).next()))
}

/// The release that `ptxas` says it is from. `None` if it does not run.
pub fn ptxas_release(ptxas: &Path) -> Option<Release> {
    static CACHE: Mutex<Vec<(PathBuf, Release)>> = Mutex::new(Vec::new());
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, release)) = cache.iter().find(|(path, _)| path == ptxas) {
        return Some(*release);
    }
    let output = Command::new(ptxas).arg("--version").stdin(Stdio::null()).output().ok();
    let release = output.and_then(|output| {
        let (number, _) = str::from_utf8(&output.stdout).ok()?.split_once("release ")?.1.split_once(',')?;
        let (major, minor) = number.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    });
    cache.extend(release.map(|release| (ptxas.into(), release)));
    release
}

/// Whether the ptxas of `release` can assemble our PTX for `arch`.
pub fn knows(release: Release, arch: Arch) -> bool {
    match arch {
        Arch::Sm20 | Arch::Sm50 => false,
        Arch::Sm70 => release.0 == 12,
        _ => {
            release >= OLDEST_PTXAS.max(ptx_version::first_release((arch.ptx_version() / 10, arch.ptx_version() % 10)))
        }
    }
}

fn overridden(name: &str) -> Option<Option<PathBuf>> {
    variable(name).map(|path| (path != Path::new("none")).then_some(path))
}

fn path_list(name: &str) -> Vec<PathBuf> {
    env::var_os(name).map_or_else(Vec::new, |list| env::split_paths(&list).filter(|path| path.is_absolute()).collect())
}

/// The files at any of `places` within an installed toolkit or wheel.
fn installed(places: &'static [&str]) -> impl Iterator<Item = PathBuf> {
    let roots = toolkits().chain(std::iter::once_with(wheels).flatten());
    roots.flat_map(move |root| places.iter().map(move |place| root.join(place))).filter(|path| path.is_file())
}

fn toolkits() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(variable);
    // A link on the PATH leads to the toolkit that holds libdevice too.
    let on_path = path_list("PATH").into_iter().filter_map(|folder| {
        let ptxas = fs::canonicalize(folder.join("ptxas")).ok()?;
        Some(ptxas.parent()?.parent()?.to_path_buf())
    });
    named.chain(on_path).chain(variable("CONDA_PREFIX")).chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from))
}

fn wheels() -> impl Iterator<Item = PathBuf> {
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
    let user = variable("PYTHONUSERBASE").or_else(|| Some(env::home_dir()?.join(".local")));
    let on_path = path_list("PATH").into_iter().filter_map(|folder| Some(folder.parent()?.to_path_buf()));
    let pyenv = variable("PYENV_ROOT").or_else(|| Some(env::home_dir()?.join(".pyenv")));
    let pyenv = pyenv.into_iter().flat_map(|root| children(&root.join("versions"), ""));
    let pythons =
        active.chain(user).chain(on_path).chain(pyenv).flat_map(|prefix| children(&prefix.join("lib"), "python3"));
    let sites = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)));
    let sites = path_list("PYTHONPATH").into_iter().chain(sites);
    sites.flat_map(|site| ["nvidia/cu13", "nvidia/cuda_nvcc"].map(|root| site.join(root)))
}

/// The entries of `folder` whose names begin with `prefix`, in an order that is the same on every run.
fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[test]
fn each_target_has_its_first_ptxas() {
    for (arch, too_old, first) in [
        (Arch::Sm87, (11, 8), (12, 0)),
        (Arch::Sm100, (12, 6), (12, 8)),
        (Arch::Sm120, (12, 6), (12, 8)),
        (Arch::Sm103, (12, 8), (12, 9)),
        (Arch::Sm121, (12, 8), (12, 9)),
        (Arch::Sm110, (12, 9), (13, 0)),
    ] {
        assert!(!knows(too_old, arch) && knows(first, arch), "{arch}");
    }
}
