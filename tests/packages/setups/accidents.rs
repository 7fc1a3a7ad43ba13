//! Files that are saved during a build, builds that are killed, and caches that are damaged.

use crate::{SCRATCH, cargo, kept_folder, make_incremental, ptxas, script};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};
use test_project::{Outcome, Project};

const PROGRAM: &str = include_str!("sources/two_kernels.rs");

#[test]
fn a_damaged_cache_is_built_again() {
    let project = Project::new(SCRATCH, "damaged");
    make_incremental(&project, "damaged");
    let run = || {
        project.write("src/main.rs", PROGRAM);
        Outcome::of(cargo(&project, "run").env_remove("CARGO_INCREMENTAL")).success()
    };
    let intact = run();
    let damages: [fn(&mut Vec<Vec<u8>>); 4] = [
        |all| all.iter_mut().for_each(|file| file.fill(0)),
        |all| all.iter_mut().for_each(|file| file.truncate(file.len() / 2)),
        |all| all.iter_mut().flat_map(|file| file.iter_mut().skip(200).step_by(97)).for_each(|byte| *byte ^= 1),
        |all| all.rotate_left(1),
    ];
    for damage in damages {
        for cache in ["kernels", "incremental"] {
            let paths = files(&kept_folder("damaged").join(cache));
            assert!(paths.len() >= 2, "{paths:?}");
            let mut contents = paths.iter().map(|path| fs::read(path).unwrap()).collect();
            damage(&mut contents);
            paths.iter().zip(contents).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        }
        assert_eq!(run(), intact);
    }
}

#[test]
fn killing_cargo_ends_its_build_and_spares_the_next() {
    let project = Project::new(SCRATCH, "killed");
    project.write("src/main.rs", PROGRAM);
    // It notes the process that started it, and holds the build up for as long as that lives.
    let stall = format!(
        "[ \"$1\" = --version ] && exec {:?} --version; echo $PPID > {:?}; timeout 60 tail --pid=$PPID -f /dev/null",
        ptxas(),
        project.path("compiler"),
    );
    project.write("compiler", "");
    let mut build = cargo(&project, "build");
    build.env("WARPLOOM_PTXAS", script(&project, "ptxas", &stall)).stderr(Stdio::null());
    let mut build = build.spawn().unwrap();
    while project.read("compiler").is_empty() {
        assert_eq!(build.try_wait().unwrap(), None, "the build never reached ptxas");
        thread::sleep(Duration::from_millis(10));
    }
    let status = format!("/proc/{}/status", project.read("compiler").trim());
    build.kill().and_then(|()| build.wait()).unwrap();

    let killed = Instant::now();
    while fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")) {
        assert!(killed.elapsed() < Duration::from_secs(20), "the compiler outlived cargo");
        thread::sleep(Duration::from_millis(10));
    }
    crate::run(&project, "run").success();
}

fn project_with_editor(name: &str, main: &str) -> Project {
    let project = Project::new(SCRATCH, name);
    project.write("src/main.rs", main);
    project.write("editor/src/lib.rs", include_str!("sources/editor.rs"));
    project.write("editor/Cargo.toml", "[package]\nname = \"editor\"\nedition = \"2024\"\n[lib]\nproc-macro = true");
    project.edit("Cargo.toml", "[dependencies]", "[dependencies]\neditor = { path = \"editor\" }");
    project
}

#[test]
fn a_file_that_a_macro_writes_in_each_pass_is_no_change() {
    let project = project_with_editor("rewritten", &format!("{PROGRAM}\neditor::write_and_include!();"));
    crate::run(&project, "run").success();
}

#[test]
fn a_file_saved_during_a_build_fails_it_once() {
    let project = project_with_editor("saved", include_str!("sources/saved.rs"));
    // The host pass reads the first file before the device pass does, and the second long after.
    for (moment, file) in [("before", "src/early.rs"), ("after", "src/late.rs")] {
        for file in ["src/early.rs", "src/late.rs"] {
            project.write(file, "pub type Pixel = u8;");
        }
        // It is moved into place, and so looks older than the build.
        project.write("draft", "pub type Pixel = u64;");
        let outcome = Outcome::of(cargo(&project, "run").env(format!("SAVE_{moment}"), file));
        let said = outcome.failure(&format!("{file} changed while the crate was being compiled"));
        assert!(said.contains("due to 1 previous error"), "{said}");
        assert_eq!(crate::run(&project, "run").success(), "9\n");
    }
}

#[test]
fn a_file_that_a_build_script_has_just_written_is_no_change() {
    let project = Project::new(SCRATCH, "generated");
    project.write("build.rs", "fn main() { std::fs::copy(\"template\", \"src/main.rs\").unwrap(); }");
    project.write("template", PROGRAM);
    project.write("src/main.rs", "");
    crate::run(&project, "run").success();
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
