//! Compiles the CUDA C++ for the card, in the background, or finds it compiled.

use anyhow::{Context, Result, anyhow, ensure};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::{env, fs, process, thread};

macro_rules! twins {
    ($($name:literal)*) => { concat!($(include_str!(concat!("../suite/", $name, ".cu"))),*) };
}

const TWINS: &str = twins!(
    "saxpy" "reduction" "scan" "histogram" "transpose" "convolution" "stencil" "spmv" "softmax" "black_scholes" "nbody"
    "matmul"
);

/// Something for nvcc to build.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    /// A cubin of the suite's twins.
    Twins,
    /// A cubin of one pair's twin. Each is compiled alone, so that the names in them need not differ.
    Pair {
        /// The name of the pair and of its kernel.
        name: &'static str,
        /// The CUDA C++.
        source: &'static str,
    },
    /// A shared library that calls CUB.
    Cub,
}

impl Program {
    fn build(self, arch: &str, folder: &Path) -> Result<PathBuf> {
        let (name, source, flags, extension): (_, _, &[&str], _) = match self {
            Self::Twins => ("twins", TWINS, &["-O3", "-cubin"], "cubin"),
            Self::Pair { name, source } => (name, source, &["-O3", "-cubin"], "cubin"),
            Self::Cub => ("cub", include_str!("../algorithms/cub.cu"), &["-O3", "-shared", "-Xcompiler=-fPIC"], "so"),
        };
        // The hash in the name keeps a stale file from standing in for an edited source.
        let mut hasher = DefaultHasher::new();
        (source, flags).hash(&mut hasher);
        let built = folder.join(format!("{name}-{arch}-{:016x}.{extension}", hasher.finish()));
        if built.exists() {
            return Ok(built);
        }
        let input = folder.join(format!("{name}-{}.cu", process::id()));
        let partial = input.with_extension(extension);
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&input, source));
        written.with_context(|| format!("could not write to {}", folder.display()))?;
        let nvcc = find();
        let mut command = Command::new(&nvcc);
        command.args(flags).arg(format!("-arch={arch}")).arg("-o").arg(&partial).arg(&input);
        // NVIDIA's wheels keep the runtime in `lib`, where their nvcc does not look.
        let output = command.arg("-L").arg(nvcc.with_file_name("../lib")).output();
        fs::remove_file(&input)?;
        let output = output.context("could not run nvcc; put it on the PATH, set CUDA_HOME, or pass --cache")?;
        ensure!(output.status.success(), "nvcc failed:\n{}", String::from_utf8_lossy(&output.stderr));
        fs::rename(partial, &built)?;
        Ok(built)
    }
}

fn find() -> PathBuf {
    let home = env::var_os("CUDA_HOME").map(|home| Path::new(&home).join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = home.into_iter().chain(env::split_paths(&path)).chain(["/usr/local/cuda/bin".into()]);
    folders.map(|folder| folder.join("nvcc")).find(|nvcc| nvcc.is_file()).unwrap_or("nvcc".into())
}

/// NVIDIA's compiler, set up for one architecture. It builds each program once.
#[derive(Clone)]
pub struct Nvcc(Arc<Builds>);

struct Builds {
    arch: String,
    folder: PathBuf,
    results: Mutex<HashMap<Program, Arc<Build>>>,
}

type Build = OnceLock<Result<PathBuf>>;

impl Nvcc {
    /// Builds for `arch` into `folder`, and uses what it finds there from the same source.
    pub fn new(arch: &str, folder: &Path) -> Result<Self> {
        let folder = std::path::absolute(folder)?;
        Ok(Self(Arc::new(Builds { arch: arch.into(), folder, results: Default::default() })))
    }

    /// Starts on `program`, so that it is ready when a case needs it.
    pub fn start(&self, program: Program) {
        let nvcc = self.clone();
        thread::spawn(move || nvcc.built(program).is_ok());
    }

    /// The file of `program`, once it is built.
    pub fn built(&self, program: Program) -> Result<PathBuf> {
        let build = self.0.results.lock().expect("nothing panics with the lock").entry(program).or_default().clone();
        let result = build.get_or_init(|| program.build(&self.0.arch, &self.0.folder));
        result.as_ref().cloned().map_err(|error| anyhow!("{error:#}"))
    }
}
