//! `setup` and `doctor` on a made-up machine, with stand-ins for NVIDIA's files and no network.

use gpu_toolkit::driver::FUNCTIONS;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use test_project::{Outcome, mock};

/// Unpacks whatever it is asked to at once, and counts its downloads.
const PYTHON: &str = r#"#!/bin/sh
case "$*" in
    *"pip download"*) for last; do :; done; echo >> "$ROOT/downloads"; /bin/mkdir "$last"; : > "$last/a.whl"
        [ -z "$INTERRUPT" ] || kill -9 $PPID ;;
    -I*cu12*) /bin/cp "$ROOT/wheel-cu12/$6" "$5" ;;
    -I*) /bin/cp "$ROOT/wheel/$6" "$5" ;;
esac
"#;

struct Machine(PathBuf);

impl Machine {
    fn new(name: &str) -> Machine {
        let root = Path::new(crate::SCRATCH).join(name);
        let _ = fs::remove_dir_all(&root);
        Machine(root)
    }

    fn with_python(name: &str) -> Machine {
        let machine = Machine::new(name);
        machine.program("bin/python3", PYTHON);
        machine.ptxas("wheel/ptxas", "13.5");
        machine.ptxas("wheel-cu12/ptxas", "12.9");
        machine.libdevice("wheel/libdevice.10.bc");
        machine
    }

    fn file(&self, path: &str, bytes: &[u8]) -> PathBuf {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// A copy, since a file that this process wrote cannot run while another test's fork still holds it open.
    fn program(&self, path: &str, script: &str) {
        let draft = self.file(&format!("{path}.draft"), script.as_bytes());
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
        Outcome::of(Command::new("cp").arg(draft).arg(self.0.join(path))).success();
    }

    fn ptxas(&self, path: &str, release: &str) {
        self.program(path, &format!("#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.1'\n"));
    }

    fn libdevice(&self, path: &str) {
        self.file(path, &b"BC\xc0\xde".repeat(120_000));
    }

    fn tool(&self, arguments: &[&str]) -> Command {
        let mut tool = Command::new(crate::TOOL);
        tool.args(arguments).env_clear().env("ROOT", &self.0).env("HOME", &self.0).env("PATH", self.0.join("bin"));
        tool
    }

    fn cache(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(".cache/warploom")).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn downloads(&self) -> usize {
        fs::read(self.0.join("downloads")).map_or(0, |marks| marks.len())
    }
}

const FULL_CACHE: [&str; 3] = ["lock", "nvidia-cuda-nvcc-13.5.37", "nvidia-nvvm-13.0.88"];

#[test]
fn an_interrupted_setup_leaves_no_entry_and_the_next_cleans_up() {
    let machine = Machine::with_python("interrupted");
    assert_eq!(Outcome::of(machine.tool(&["setup", "--force"]).env("INTERRUPT", "1")).code, None);
    assert!(!machine.cache().iter().any(|name| name.starts_with("nvidia")));
    Outcome::of(&mut machine.tool(&["setup", "--force"])).success();
    assert_eq!(machine.cache(), FULL_CACHE);
}

#[test]
fn concurrent_setups_fetch_once() {
    let machine = Machine::with_python("concurrent");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| Outcome::of(&mut machine.tool(&["setup", "--force"])).success());
        }
    });
    assert_eq!(machine.cache(), FULL_CACHE);
    assert_eq!(machine.downloads(), 2);
}

#[test]
fn a_damaged_entry_is_reported_and_fetched_again() {
    let machine = Machine::with_python("damaged");
    Outcome::of(&mut machine.tool(&["setup", "--force"])).success();
    let entry = machine.file(".cache/warploom/nvidia-nvvm-13.0.88/libdevice.10.bc", b"BC\xc0\xde");
    assert!(Outcome::of(&mut machine.tool(&["doctor"])).stdout.contains("libdevice.10.bc is missing, damaged"));
    Outcome::of(&mut machine.tool(&["setup"])).success();
    assert_eq!(fs::read(entry).unwrap(), fs::read(machine.0.join("wheel/libdevice.10.bc")).unwrap());
    assert_eq!(machine.downloads(), 3);
}

#[test]
fn installed_files_are_used_if_they_know_the_architecture() {
    let machine = Machine::with_python("installed");
    machine.ptxas("cuda/bin/ptxas", "13.4");
    machine.libdevice("cuda/nvvm/libdevice/libdevice.10.bc");
    let setup = |arguments| Outcome::of(machine.tool(arguments).env("CUDA_HOME", machine.0.join("cuda"))).success();
    assert_eq!(setup(&["setup", "--arch", "sm_120"]).matches("installed/cuda/").count(), 2);
    assert_eq!(machine.downloads(), 0);
    assert!(setup(&["setup", "--arch", "sm_70"]).contains("nvidia-cuda-nvcc-cu12"));
}

#[test]
fn one_setup_fetches_both_assemblers() {
    let machine = Machine::with_python("both");
    Outcome::of(&mut machine.tool(&["setup", "--force", "--arch", "sm_70"])).success();
    assert_eq!(machine.downloads(), 3);
}

#[test]
fn a_faulty_ptxas_serves_with_a_warning_until_setup_replaces_it() {
    let places = [("toolkit", "cuda/bin/ptxas"), ("upgrade", ".cache/warploom/nvidia-cuda-nvcc-13.0.88/ptxas")];
    for (name, place) in places {
        let machine = Machine::with_python(name);
        machine.ptxas(place, "13.0");
        let run = |command| Outcome::of(machine.tool(&[command]).env("CUDA_HOME", machine.0.join("cuda"))).stdout;
        let before = run("doctor");
        assert!(before.contains("warning  ptxas      CUDA 13.0") && before.contains(place), "{before}");
        run("setup");
        let after = run("doctor");
        assert!(after.contains("ok       ptxas      CUDA 13.5"), "{after}");
    }
}

#[test]
fn a_sound_ptxas_is_preferred_to_a_faulty_one_that_comes_first() {
    let machine = Machine::new("preferred");
    machine.ptxas("cuda/bin/ptxas", "13.0");
    machine.ptxas("bin/ptxas", "13.6");
    let diagnosis = Outcome::of(machine.tool(&["doctor"]).env("CUDA_HOME", machine.0.join("cuda"))).stdout;
    assert!(diagnosis.contains("ok       ptxas      CUDA 13.6"), "{diagnosis}");
}

#[test]
fn a_driver_is_judged_as_the_runtime_judges_it() {
    let machine = Machine::new("drivers");
    let stubs = mock::library(machine.0.join("stubs"), "libcuda.so", &mock::stub(FUNCTIONS));
    for (source, message) in [
        (mock::driver(13000, FUNCTIONS), ["ok       driver     CUDA 13.0", "WARPLOOM_ARCH=sm_87"]),
        (mock::driver(11030, FUNCTIONS), ["warning  driver", "11.4 or later is needed; programs use the simulator"]),
        (mock::driver(13000, &FUNCTIONS[1..]), ["warning  driver", FUNCTIONS[0]]),
        (mock::stub(FUNCTIONS), ["warning  driver", "`stubs` folder"]),
    ] {
        let driver = mock::library(machine.0.join("driver"), "libcuda.so.1", &source);
        let path = std::env::join_paths([&stubs, &driver]).unwrap();
        let diagnosis = Outcome::of(machine.tool(&["doctor"]).env("LD_LIBRARY_PATH", path)).stdout;
        assert!(message.iter().all(|part| diagnosis.contains(part)), "{diagnosis}");
    }
}

#[test]
fn an_nvcc_that_stops_cudarc_is_a_problem() {
    let machine = Machine::new("nvcc");
    let diagnose = |nvcc: &str, variable: Option<&str>| {
        machine.program("bin/nvcc", &format!("#!/bin/sh\n{nvcc}\n"));
        let variable = variable.map(|value| ("CUDARC_CUDA_VERSION", value));
        Outcome::of(machine.tool(&["doctor"]).envs(variable)).stdout
    };
    let release = |number| format!("printf '\\n\\n\\ntools, release {number}, V{number}.1\\n'");
    for (nvcc, variable) in [(&*release("12.8"), None), ("exit 1", None), (&release("99.9"), Some("12000"))] {
        let diagnosis = diagnose(nvcc, variable);
        assert!(!diagnosis.contains("problem  nvcc"), "{diagnosis}");
    }
    for (nvcc, variable, message) in [
        (&*release("99.9"), None, "--features cuda-"),
        (&release("10.1"), None, "from CUDA 10.1"),
        ("echo a wrapper", None, "cannot read"),
        ("exec /bin/sleep 60", None, "does not end"),
        ("exit 1", Some("12.8"), "CUDARC_CUDA_VERSION is `12.8`"),
    ] {
        let diagnosis = diagnose(nvcc, variable);
        assert!(diagnosis.contains("problem  nvcc") && diagnosis.contains(message), "{diagnosis}");
    }
}

#[test]
fn an_installed_wheel_is_found() {
    let machine = Machine::new("wheel");
    machine.ptxas("venv/lib/python3.12/site-packages/nvidia/cu13/bin/ptxas", "13.5");
    let diagnosis = Outcome::of(machine.tool(&["doctor"]).env("VIRTUAL_ENV", machine.0.join("venv"))).stdout;
    // A toolkit in its usual place comes before any wheel.
    let expected = ["/usr/local/cuda/bin", "/opt/cuda/bin"].into_iter().find(|folder| Path::new(folder).exists());
    assert!(diagnosis.contains(&format!("{}/ptxas", expected.unwrap_or("nvidia/cu13/bin"))), "{diagnosis}");
}

#[test]
fn pip_refuses_a_wheel_with_another_hash() {
    let machine = Machine::new("tampered");
    let wheel = machine.file("wheels/nvidia_cuda_nvcc-13.5.37-py3-none-any.whl", b"not NVIDIA's");
    let mut setup = Command::new(crate::TOOL);
    setup.args(["setup", "--force"]).env("WARPLOOM_CACHE_DIR", machine.0.join(".cache/warploom"));
    setup.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", wheel.parent().unwrap());
    Outcome::of(&mut setup).failure("DO NOT MATCH THE HASHES");
    assert_eq!(machine.cache(), ["lock"]);
}

#[test]
fn what_is_missing_is_named_with_its_fix() {
    let machine = Machine::new("bare");
    Outcome::of(&mut machine.tool(&["setup", "--force"])).failure("Python 3 with pip");
    Outcome::of(&mut machine.tool(&["setup", "--arch", "sm_50"])).failure("in the model only");

    machine.program("bin/rustc", "#!/bin/sh\necho 'release: 1.85.0\nhost: x86_64-unknown-linux-gnu'\n");
    let doctor =
        Outcome::of(machine.tool(&["doctor"]).env("WARPLOOM_PTXAS", "/gone").env("WARPLOOM_LIBDEVICE", "none"));
    for fix in ["rustup update", "correct or unset WARPLOOM_PTXAS", "correct or unset WARPLOOM_LIBDEVICE"] {
        assert!(doctor.stdout.contains(fix), "{}", doctor.stdout);
    }
    doctor.failure("toolchain, ptxas, libdevice");
}

#[test]
fn a_toolchain_that_the_build_refuses_is_a_problem() {
    let machine = Machine::new("refused");
    machine.file("lib/libLLVM.so.98.1", b"damaged");
    for (host, llvm, subject, message) in [
        ("aarch64-apple-darwin", 22, "toolchain", "only on Linux"),
        ("aarch64-unknown-linux-gnu", 97, "LLVM", "comes with none"),
        ("x86_64-unknown-linux-gnu", 98, "LLVM", "libLLVM.so.98.1, is not a shared library"),
    ] {
        let about = format!("release: 1.95.0\nhost: {host}\nLLVM version: {llvm}.1.0");
        machine.program("bin/rustc", &format!("#!/bin/sh\n[ $1 = -vV ] && echo '{about}' || echo \"$ROOT\"\n"));
        let diagnosis = Outcome::of(machine.tool(&["doctor"]).env_remove("WARPLOOM_LLVM")).stdout;
        let mut problems = diagnosis.lines().filter(|line| line.starts_with(&format!("problem  {subject}")));
        assert!(problems.any(|line| line.contains(message)), "{diagnosis}");
    }
}

#[test]
fn the_toolchain_that_runs_the_tests_is_no_problem_unless_a_variable_is_wrong() {
    let diagnosis = Outcome::of(Command::new(crate::TOOL).arg("doctor")).stdout;
    assert!(!diagnosis.contains("problem  toolchain") && diagnosis.contains("\nok       LLVM"), "{diagnosis}");
    let misnamed = Outcome::of(
        Command::new(crate::TOOL).arg("doctor").env("WARPLOOM_LLVM", "/gone").env("WARPLOOM_ARCH", "sm_90,sm_999"),
    );
    assert!(misnamed.stdout.contains("unknown architecture `sm_999`"), "{}", misnamed.stdout);
    assert!(misnamed.stdout.contains("WARPLOOM_LLVM names /gone, which does not exist"), "{}", misnamed.stdout);
    misnamed.failure("LLVM");
}

#[test]
fn doctor_says_whether_dependencies_keep_their_ir() {
    let machine = Machine::new("rustflags");
    machine.file("with/.cargo/config.toml", b"[build]\nrustflags = ['-C', 'embed-bitcode=yes']");
    machine.file("without/Cargo.toml", b"");
    let said = |folder: &str, flags: Option<&str>| {
        let mut doctor = machine.tool(&["doctor"]);
        doctor.current_dir(machine.0.join(folder)).env("PATH", std::env::var_os("PATH").unwrap());
        doctor.envs(["HOME", "RUSTUP_HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        Outcome::of(doctor.envs(flags.map(|flags| ("RUSTFLAGS", flags)))).stdout
    };
    assert!(said("with", None).contains("ok       rustflags"));
    assert!(said("without", None).contains("under `[build]` in `.cargo/config.toml`"));
    assert!(said("with", Some("-Ctarget-cpu=native")).contains("add `-Cembed-bitcode=yes` to RUSTFLAGS"));
}
