//! `cargo warploom doctor`: what this machine has, and the fix for what it lacks.

mod bitcode;
mod nvcc;

use crate::requirement::Requirement;
use anyhow::{Result, ensure};
use gpu_model::Arch;
use gpu_toolkit::driver::{Driver, Gpu, Unusable};
use gpu_toolkit::faults::Release;
use gpu_toolkit::rustc::{Familiarity, Rustc};
use gpu_toolkit::{Finding, llvm, nvidia, targets};
use std::{env, path::Path};

enum Verdict {
    Fine(String),
    /// Only some programs need it.
    Note {
        found: String,
        fix: String,
    },
    /// Kernels still build and run, if only on the simulator.
    Warning {
        found: String,
        fix: String,
    },
    /// Some kernels, or all, do not build.
    Problem {
        found: String,
        fix: String,
    },
}

fn warning(found: impl Into<String>, fix: impl Into<String>) -> Verdict {
    Verdict::Warning { found: found.into(), fix: fix.into() }
}

fn problem(found: impl Into<String>, fix: impl Into<String>) -> Verdict {
    Verdict::Problem { found: found.into(), fix: fix.into() }
}

pub(crate) fn run() -> Result<()> {
    let assembler = Requirement::Ptxas(Arch::Sm90);
    let mut checks = toolchain();
    checks.extend([("ptxas", file(assembler)), ("libdevice", file(Requirement::Libdevice))]);
    checks.extend(targets::from_environment().err().map(|Finding { what, fix }| ("targets", problem(what, fix))));
    checks.push(("rustflags", bitcode::check()));
    checks.extend(nvcc::check().map(|verdict| ("nvcc", verdict)));
    let unusable = |why: Unusable| warning(format!("{why}; programs use the simulator"), why.fix());
    match Driver::open().and_then(|driver| driver.check_functions().map(|()| driver)) {
        Ok(driver) => {
            let ptxas = assembler.find().and_then(|ptxas| nvidia::ptxas_release(&ptxas));
            checks.push(("driver", driver_against_ptxas(driver.release(), ptxas)));
            match driver.gpus() {
                Ok(gpus) => checks.extend(gpus.iter().map(|found| ("GPU", gpu(found)))),
                Err(why) => checks.push(("GPU", unusable(why))),
            }
        }
        Err(why) => checks.push(("driver", unusable(why))),
    }

    let mut text = String::new();
    for (subject, verdict) in &checks {
        let (status, found, fix) = match verdict {
            Verdict::Fine(found) => ("ok", found, None),
            Verdict::Note { found, fix } => ("note", found, Some(fix)),
            Verdict::Warning { found, fix } => ("warning", found, Some(fix)),
            Verdict::Problem { found, fix } => ("problem", found, Some(fix)),
        };
        text += &format!("{status:<8} {subject:<10} {found}\n");
        text.extend(fix.map(|fix| format!("{:<19} fix: {fix}\n", "")));
    }
    crate::output::print(&text)?;
    let broken = checks.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Problem { .. }));
    let broken: Vec<_> = broken.map(|&(subject, _)| subject).collect();
    ensure!(broken.is_empty(), "some kernels will not build until you fix: {}", broken.join(", "));
    Ok(())
}

/// rustc, and then its LLVM.
fn toolchain() -> Vec<(&'static str, Verdict)> {
    let rustc = match Rustc::examine(Path::new(&env::var_os("RUSTC").unwrap_or("rustc".into()))) {
        Ok(rustc) => rustc,
        Err(Finding { what, fix }) => return vec![("toolchain", problem(what, fix))],
    };
    let mut toolchain = Verdict::Fine(format!("rustc {} for {}", rustc.release, rustc.host));
    let llvm = match llvm::find(&rustc).and_then(|path| llvm::Library::open(&path, rustc.llvm)) {
        Ok(library) => {
            if let Familiarity::Newer(Finding { what, fix }) = rustc.familiarity(library.major) {
                toolchain = warning(format!("{what}; a build first tries it on a small kernel"), fix);
            }
            let found = format!("version {}, {}", library.major, library.path.display());
            match env::var_os(llvm::VARIABLE).filter(|path| !path.is_empty() && Path::new(path).is_relative()) {
                Some(_) => warning(
                    format!("{found}; cargo runs rustc in other folders, where this relative path may lead nowhere"),
                    format!("set {} to an absolute path", llvm::VARIABLE),
                ),
                None => Verdict::Fine(found),
            }
        }
        Err(Finding { what, fix }) => problem(what, fix),
    };
    vec![("toolchain", toolchain), ("LLVM", llvm)]
}

fn file(requirement: Requirement) -> Verdict {
    let fix = |otherwise: &str| {
        requirement.overridden_by().map_or(otherwise.into(), |name| format!("correct or unset {name}"))
    };
    match (requirement.find(), requirement) {
        (None, Requirement::Ptxas(_)) => {
            problem("not found; budgets on registers and occupancy need it", fix("run `cargo warploom setup`"))
        }
        (None, Requirement::Libdevice) => {
            problem("not found; `sin`, `exp` and their kin need it", fix("run `cargo warploom setup`"))
        }
        (Some(path), _) if !requirement.is_met_by(&path) => problem(
            format!("{} is missing, damaged or too old", path.display()),
            fix("run `cargo warploom setup --force`"),
        ),
        (Some(path), Requirement::Ptxas(_)) => {
            let (major, minor) = nvidia::ptxas_release(&path).unwrap_or_default();
            let found = format!("CUDA {major}.{minor}, {}", path.display());
            match requirement.avoidable_faults(&path) {
                Some(_) => warning(
                    format!("{found}; it is known to compile some correct code wrongly"),
                    fix("run `cargo warploom setup`"),
                ),
                None => Verdict::Fine(found),
            }
        }
        (Some(path), Requirement::Libdevice) => Verdict::Fine(path.display().to_string()),
    }
}

fn driver_against_ptxas(driver: Release, ptxas: Option<Release>) -> Verdict {
    let found = format!("CUDA {}.{}", driver.0, driver.1);
    match ptxas {
        Some((major, _)) if major > driver.0 => warning(
            format!("{found}, too old for machine code from CUDA {major}; it will compile each kernel's PTX at load"),
            if driver >= nvidia::OLDEST_PTXAS {
                format!("update the driver, or set {} to a ptxas from CUDA {}", nvidia::PTXAS_VARIABLE, driver.0)
            } else {
                "update the driver".into()
            },
        ),
        _ => Verdict::Fine(found),
    }
}

fn gpu(gpu: &Gpu) -> Verdict {
    let (major, minor) = gpu.capability;
    let found = format!("{} (sm_{major}{minor})", gpu.name);
    if Arch::DEFAULT.iter().any(|arch| arch.cubin_runs_on(gpu.capability)) {
        return Verdict::Fine(found);
    }
    let mut targets = Arch::ALL.iter().filter(|arch| arch.is_target());
    match targets.rfind(|arch| arch.cubin_runs_on(gpu.capability)) {
        Some(&Arch::Sm70) => warning(
            format!("{found}, older than the default architectures"),
            format!("set WARPLOOM_ARCH=sm_70 and run `{}`", nvidia::setup_command(Arch::Sm70)),
        ),
        Some(arch) => {
            let is_optional = Arch::OPTIONAL.iter().any(|arch| arch.cubin_runs_on(gpu.capability));
            let builds = if is_optional { "a debug build" } else { "every build" };
            warning(
                format!("{found}; the driver compiles the kernels of {builds}, and budgets are checked at load"),
                format!("set WARPLOOM_ARCH={arch} to have the build do both"),
            )
        }
        None if Arch::DEFAULT.iter().any(|arch| arch.ptx_runs_on(gpu.capability)) => {
            Verdict::Fine(format!("{found}; kernels are compiled and checked at load"))
        }
        None if Arch::Sm70.ptx_runs_on(gpu.capability) => {
            warning(format!("{found}, older than the default architectures"), "set WARPLOOM_ARCH=sm_70")
        }
        None => warning(format!("{found}, older than any target"), "set WARPLOOM_DEVICE=sim to use the simulator"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fix(verdict: Verdict) -> Option<String> {
        match verdict {
            Verdict::Fine(_) => None,
            Verdict::Note { fix, .. } | Verdict::Warning { fix, .. } | Verdict::Problem { fix, .. } => Some(fix),
        }
    }

    #[test]
    fn each_gpu_gets_its_advice() {
        let advice = |capability| fix(gpu(&Gpu { name: "card".into(), capability }));
        assert_eq!(advice((8, 9)), None);
        assert_eq!(advice((13, 0)), None);
        assert_eq!(advice((10, 1)), None);
        for (capability, arch) in [((7, 2), 70), ((8, 7), 87), ((10, 3), 103), ((11, 0), 110), ((12, 1), 121)] {
            assert!(advice(capability).unwrap().contains(&format!("WARPLOOM_ARCH=sm_{arch}")), "{capability:?}");
        }
        assert!(advice((7, 0)).unwrap().contains("setup --arch sm_70"));
        assert!(advice((6, 1)).unwrap().contains("simulator"));
    }

    #[test]
    fn only_an_older_major_driver_is_a_concern() {
        assert_eq!(fix(driver_against_ptxas((13, 0), Some((13, 1)))), None);
        assert!(fix(driver_against_ptxas((12, 8), Some((13, 0)))).unwrap().contains("a ptxas from CUDA 12"));
        assert_eq!(fix(driver_against_ptxas((11, 8), Some((13, 0)))).unwrap(), "update the driver");
    }
}
