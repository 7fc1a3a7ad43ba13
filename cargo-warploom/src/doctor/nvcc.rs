//! Predicts whether cudarc will build. Warploom has no use for nvcc, but cudarc's build script asks it for a CUDA
//! release.
//!
//! It takes `CUDARC_CUDA_VERSION`, else a `cuda-*` feature, else what nvcc says, and panics at a release that it does
//! not know. Warploom cannot name a feature for its users, since cudarc does not compile with two.

use super::{Verdict, problem};
use serde_json::Value;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

const VARIABLE: &str = "CUDARC_CUDA_VERSION";
const TIMEOUT: Duration = Duration::from_secs(5);

/// The releases of cudarc 0.19.10, spelled as in its features. They are the fallback where there is no package to ask.
const KNOWN: [u32; 19] = [
    11040, 11050, 11060, 11070, 11080, 12000, 12010, 12020, 12030, 12040, 12050, 12060, 12080, 12090, 13000, 13010,
    13020, 13030, 13040,
];

/// The cudarc that a build would use.
struct Cudarc {
    known: Vec<u32>,
    has_release_feature: bool,
}

enum NvccVersion {
    /// It is absent or fails, and cudarc takes its newest release.
    None,
    Hangs,
    Unreadable,
    Release(u32, u32),
}

/// `None` if nothing here stops cudarc from building.
pub(super) fn check() -> Option<Verdict> {
    let Cudarc { known, has_release_feature } =
        Cudarc::of_this_package().unwrap_or(Cudarc { known: KNOWN.into(), has_release_feature: false });
    let newest = known.iter().max()?;
    if let Ok(value) = env::var(VARIABLE) {
        let found = format!("{VARIABLE} is `{value}`, which cudarc does not know");
        let is_known = known.iter().any(|release| release.to_string() == value);
        return (!is_known).then(|| problem(found, format!("unset it, or set it to a release such as {newest}")));
    }
    if has_release_feature {
        return None;
    }
    let found = match query_nvcc() {
        NvccVersion::None => return None,
        NvccVersion::Release(major, minor) if known.contains(&(major * 1000 + minor * 10)) => return None,
        NvccVersion::Release(major, minor) => {
            format!("the nvcc on the PATH is from CUDA {major}.{minor}, which cudarc refuses")
        }
        NvccVersion::Unreadable => "cudarc cannot read what `nvcc --version` prints".into(),
        NvccVersion::Hangs => "`nvcc --version` does not end, and cudarc's build waits for it".into(),
    };
    // `cargo add` looks for the feature in the very release that it is given.
    let feature = format!("cargo add cudarc@0.19.10 --no-default-features --features cuda-{}", KNOWN[KNOWN.len() - 1]);
    Some(problem(found, format!("run `{feature}`, or set {VARIABLE}={newest}")))
}

impl Cudarc {
    fn of_this_package() -> Option<Cudarc> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["metadata", "--format-version=1", "--frozen", "--filter-platform=host-tuple"]);
        let metadata: Value = serde_json::from_slice(&cargo.output().ok()?.stdout).ok()?;
        let is_ours = |package: &&Value| {
            package["name"] == "cudarc" && package["version"].as_str().is_some_and(|number| number.starts_with("0.19."))
        };
        let package = metadata["packages"].as_array()?.iter().find(is_ours)?;
        let node = metadata["resolve"]["nodes"].as_array()?.iter().find(|node| node["id"] == package["id"])?;
        let release = |feature: &str| feature.strip_prefix("cuda-")?.parse::<u32>().ok();
        let mut enabled = node["features"].as_array()?.iter().filter_map(Value::as_str);
        Some(Cudarc {
            known: package["features"].as_object()?.keys().filter_map(|feature| release(feature)).collect(),
            has_release_feature: enabled.any(|feature| release(feature).is_some()),
        })
    }
}

fn query_nvcc() -> NvccVersion {
    let mut nvcc = Command::new("nvcc");
    nvcc.arg("--version").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let Ok(mut nvcc) = nvcc.spawn() else { return NvccVersion::None };
    let deadline = Instant::now() + TIMEOUT;
    while matches!(nvcc.try_wait(), Ok(None)) {
        if Instant::now() > deadline {
            let _ = nvcc.kill();
            return NvccVersion::Hangs;
        }
        thread::sleep(Duration::from_millis(10));
    }
    match nvcc.wait_with_output() {
        Ok(output) if output.status.success() => match release_in(&String::from_utf8_lossy(&output.stdout)) {
            Some((major, minor)) => NvccVersion::Release(major.into(), minor.into()),
            None => NvccVersion::Unreadable,
        },
        _ => NvccVersion::None,
    }
}

/// cudarc reads only the fourth line, as in `Cuda compilation tools, release 12.6, V12.6.20`.
fn release_in(about: &str) -> Option<(u8, u8)> {
    let clause = about.lines().nth(3)?.split(", ").nth(1)?;
    let (major, minor) = clause.split(' ').nth(1)?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

#[test]
fn the_listed_releases_are_those_of_the_workspaces_cudarc() {
    let mut cudarc = Cudarc::of_this_package().expect("the workspace depends on cudarc");
    cudarc.known.sort();
    assert_eq!(cudarc.known, KNOWN);
    assert!(!cudarc.has_release_feature, "a release that we name would clash with a user's");
}
