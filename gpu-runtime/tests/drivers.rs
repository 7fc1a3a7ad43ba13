//! Opening a device with each kind of `libcuda` on the library path. A process has one driver, so each case is a child.
#![cfg(target_os = "linux")]

mod probe;

use gpu_abi::manifest::Image;
use gpu_model::Arch;
use gpu_runtime::interop::cudarc::driver::CudaContext;
use gpu_runtime::launch::{Arguments, Kernel, launch};
use gpu_runtime::{Device, Grid};
use gpu_toolkit::driver::FUNCTIONS;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};
use test_project::{Outcome, mock};

/// Set in a child: `open`, `preload` to load both mock libraries first, or `launch` to launch a kernel afterwards.
const ROLE: &str = "DRIVERS_TEST_ROLE";

/// Checks this machine's own driver. [`assert_says`] runs it again in a child process, against a mock.
#[test]
fn cudarc_sees_the_gpu_that_was_opened() {
    let role = env::var(ROLE).unwrap_or_default();
    if role == "preload" {
        // SAFETY: these are the mocks, which have no initialisers.
        std::mem::forget(["libcuda.so.1", "libcuda.so"].map(|name| unsafe { libloading::Library::new(name) }.unwrap()));
    }
    let gpu = Device::open().unwrap();
    let Some(ordinal) = gpu.properties().ordinal else { return };
    let (ours, theirs) = (&gpu.properties().name, &CudaContext::new(ordinal).unwrap().name().unwrap());
    assert_eq!(ours, theirs);
    eprintln!("opened {ours}, and cudarc sees {theirs}");
    if role == "launch" {
        eprintln!("{}", launch(&gpu, needs_ptx_8_1(), Grid::blocks(1), &Arguments::new()).unwrap_err());
    }
}

fn needs_ptx_8_1() -> &'static Kernel {
    let image = Image { ptx: ".version 8.1\n.target sm_80\n".into(), parameters: vec![8; 2], ..Image::new(Arch::Sm80) };
    probe::kernel(image, |_| ())
}

fn library(name: &str, file: &str, source: &str) -> PathBuf {
    mock::library(Path::new(env!("CARGO_TARGET_TMPDIR")).join("drivers").join(name), file, source)
}

#[track_caller]
fn assert_says(role: &str, folders: &[&Path], expected: &str) {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["cudarc_sees_the_gpu_that_was_opened", "--exact", "--nocapture"]);
    child.env(ROLE, role).env_remove("WARPLOOM_DEVICE");
    let outcome = Outcome::of(child.env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap()));
    assert!(outcome.code == Some(0) && outcome.stderr.contains(expected), "expected {expected:?}: {outcome:?}");
}

#[test]
fn no_other_libcuda_hides_the_driver() {
    const OPENED: &str = "opened Mock, and cudarc sees Mock";
    let driver = library("driver", "libcuda.so.1", &mock::driver(11040, FUNCTIONS));
    assert_says("open", &[&driver], OPENED);

    let stub = library("stub", "libcuda.so", &mock::stub(FUNCTIONS));
    let aborts = "#include <stdlib.h>\n__attribute__((constructor)) void start() { abort(); }";
    for other in [&stub, &library("foreign", "libcuda.so", aborts), &library("numbered", "libcuda.so.12", aborts)] {
        assert_says("open", &[other, &driver], OPENED);
        assert_says("open", &[&driver, other], OPENED);
    }
    assert_says("preload", &[&driver, &stub], "has loaded a libcuda.so that is not the NVIDIA driver");

    std::os::unix::fs::symlink("libcuda.so.1", driver.join("libcuda.so")).unwrap();
    assert_says("open", &[&driver, &stub], OPENED);
    assert_says("open", &[&stub, &driver], OPENED);
}

#[test]
fn an_unusable_driver_is_explained_and_the_simulator_taken() {
    let without = |missing| Vec::from_iter(FUNCTIONS.iter().copied().filter(|&name| name != missing));
    let failing = |status| format!("{}int cuInit() {{ return {status}; }}", mock::driver(13000, &without("cuInit")));
    for (source, expected) in [
        (mock::stub(FUNCTIONS), "is the CUDA toolkit's stub"),
        (String::new(), "lacks cuDriverGetVersion"),
        (mock::driver(13000, &without("cuGetErrorString")), "lacks cuGetErrorString"),
        (mock::driver(13000, &without("cuGraphLaunch")), "lacks cuGraphLaunch"),
        (mock::driver(11030, FUNCTIONS), "for CUDA 11.3, and 11.4 or later is needed"),
        (failing(100), "sees no GPU"),
        (failing(803), "does not match its kernel module"),
        (failing(12345), "cuInit failed with CUDA_ERROR_MOCK"),
    ] {
        assert_says("open", &[&library("unusable", "libcuda.so.1", &source)], expected);
    }
    let damaged = library("damaged", "libcuda.so.1", "");
    fs::write(damaged.join("libcuda.so.1"), "no library").unwrap();
    assert_says("open", &[&damaged], "damaged/libcuda.so.1");
}

#[test]
fn ptx_that_is_too_new_names_the_driver_that_it_needs() {
    let others = Vec::from_iter(FUNCTIONS.iter().copied().filter(|&name| name != "cuModuleLoadDataEx"));
    let source = format!("{}int cuModuleLoadDataEx() {{ return 222; }}", mock::driver(11080, &others));
    let expected = "PTX 8.1 needs a driver for CUDA 12.1 or later, and this one is for 11.8";
    assert_says("launch", &[&library("old", "libcuda.so.1", &source)], expected);
}

#[test]
fn every_function_that_the_runtime_names_is_checked_for() {
    fn sources(path: &Path) -> String {
        match fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
            Err(_) => fs::read_to_string(path).unwrap(),
        }
    }
    let text = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let names =
        text.split("sys::").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    let called = Vec::from_iter(names.filter(|name| name.starts_with("cu")));
    assert!(called.contains(&"cuLaunchKernel"));
    assert_eq!(Vec::from_iter(called.into_iter().filter(|name| !FUNCTIONS.contains(name))), [""; 0]);
}
