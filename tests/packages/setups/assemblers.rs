//! Builds with a ptxas that is faulty, absent, or refuses some of what it is given.

use crate::{SCRATCH, cargo, ptxas, script, with_library};
use test_project::{Outcome, Project};

/// Says which architectures its kernel has, and whether it has a variant.
const PROGRAM: &str = r#"#![deny(warnings)]
use warploom::prelude::*;

#[kernel(block = 32, max_registers = 64)]
fn greatest(values: &[[i32; 3]], out: &[Slot<i32>]) {
    let t = thread::global_index().x;
    let [a, b, c] = values[t];
    out[t].set(a.wrapping_neg().max(b).max(c));
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let mut out = gpu.zeros(32)?;
    greatest::launch(&gpu, Grid::blocks(1), &gpu.upload(&[[1, 0, 0]; 32])?, &mut out)?;
    assert_eq!(out.to_vec()?, [0; 32]);
    let archs = ["sm_75", "sm_90", "sm_100", "sm_120"].into_iter().filter(|arch| greatest::ptx(arch).is_some());
    let has_variant = greatest::resources("sm_90").is_some_and(|used| used.fastest_registers.is_some());
    println!("{} {has_variant}", archs.collect::<Vec<_>>().join(" "));
    Ok(())
}
"#;

/// What the program prints when it is built for the default architectures, with this `WARPLOOM_PTXAS`.
fn run_with(project: &Project, ptxas: impl AsRef<std::ffi::OsStr>) -> String {
    Outcome::of(cargo(project, "run").env_remove("WARPLOOM_ARCH").env("WARPLOOM_PTXAS", ptxas)).success()
}

#[test]
fn what_is_optional_is_embedded_if_it_assembles_within_the_budget() {
    let project = Project::new(SCRATCH, "optional");
    project.edit("Cargo.toml", "[package]", "[profile.dev.package.optional]\nopt-level = 1\n\n[package]");
    project.write("src/main.rs", PROGRAM);
    let real = ptxas();
    let with = |name, first: &str| {
        let run = format!("for last; do :; done\n{first}\nexec '{}' \"$@\"", real.display());
        run_with(&project, script(&project, name, &run))
    };
    assert_eq!(run_with(&project, &real), "sm_75 sm_90 sm_100 sm_120 true\n");
    assert_eq!(with("no-sm-120", "case \"$*\" in *sm_120*) exit 1; esac"), "sm_75 sm_90 sm_100 true\n");

    // The general variant comes first, and is the only one that compares 64-bit indices.
    let is_variant = "[ -f \"$last\" ] && ! grep -q 'setp.*u64' \"$last\"";
    assert_eq!(with("no-variants", &format!("{is_variant} && exit 1")), "sm_75 sm_90 sm_100 sm_120 false\n");
    let greedy = format!("{{ '{}' \"$@\" 2>&1 | sed 's/Used [0-9]* reg/Used 65 reg/' >&2; exit; }}", real.display());
    assert_eq!(with("greedy-variants", &format!("{is_variant} && {greedy}")), "sm_75 sm_90 sm_100 sm_120 false\n");
    assert_eq!(with("greedy-sm-100", &format!("case \"$*\" in *sm_100*) {greedy}; esac")), "sm_75 sm_90 sm_120 true\n");

    // An SM of sm_120 holds only one such block, which is two thirds of its threads.
    project.write("src/main.rs", &PROGRAM.replace("32", "1024").replace("i1024", "i32"));
    project.edit("src/main.rs", "max_registers = 64", "min_occupancy = 1.0");
    assert_eq!(run_with(&project, &real), "sm_75 sm_90 sm_100 true\n");
}

#[test]
fn nothing_optional_is_embedded_unmeasured() {
    let project = Project::new(SCRATCH, "unmeasured");
    project.edit("Cargo.toml", "[package]", "[profile.dev.package.unmeasured]\nopt-level = 1\n\n[package]");
    project.write("src/main.rs", &PROGRAM.replace(", max_registers = 64", ""));
    assert_eq!(run_with(&project, "none"), "sm_75 sm_90 false\n");
}

#[test]
fn a_faulty_ptxas_gets_the_workarounds_and_the_user_one_warning() {
    let project = with_library("faulty", PROGRAM);
    let build = |release: &str| {
        let text = format!(
            "[ \"$1\" = --version ] && echo 'Cuda compilation tools, release {release}, V0' && exit\n\
             for last; do :; done; cat \"$last\" >> '{}'\nexec '{}' \"$@\"",
            project.path(release).display(),
            ptxas().display()
        );
        project.write(release, "");
        let ptxas = script(&project, &format!("ptxas-{release}"), &text);
        let outcome = Outcome::of(cargo(&project, "build").env("WARPLOOM_PTXAS", ptxas));
        let warnings = outcome.stderr.matches("run `cargo warploom setup`").count();
        outcome.success();
        (warnings, project.read(release).contains("prmt"))
    };
    assert_eq!(build("13.0"), (1, true));
    assert_eq!(build("13.5"), (0, false));
}
