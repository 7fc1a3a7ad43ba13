//! What an edit compiles again, and what a build leaves behind.

use crate::{cargo, kept_folder, make_incremental, ptxas, script, with_library};
use std::{fs, path::Path};
use test_project::Outcome;

#[test]
fn an_edit_compiles_only_the_kernels_that_it_reaches() {
    let project = with_library("edits", include_str!("sources/program.rs"));
    let (log, temporary) = (project.path("log"), project.path("temporary"));
    fs::create_dir(&temporary).unwrap();
    let count = format!("[ \"$1\" = --version ] || echo >> {log:?}; exec {:?} \"$@\"", ptxas());
    let counter = script(&project, "ptxas", &count);
    // Returns how many kernels were assembled, and what the program printed.
    let build = |archs: &str| {
        fs::write(&log, "").unwrap();
        let mut cargo = cargo(&project, "run");
        cargo.env("WARPLOOM_PTXAS", &counter).env("WARPLOOM_ARCH", archs).env("TMPDIR", &temporary);
        // As in a user's debug build, but for this package alone.
        let outcome = Outcome::of(cargo.env_remove("CARGO_INCREMENTAL"));
        let compiled = outcome.stderr.contains("Compiling edits");
        (compiled.then(|| project.read("log").len()), outcome.success())
    };
    make_incremental(&project, "edits");

    let (count, first) = build("sm_75");
    assert_eq!(count, Some(5));
    assert_eq!(build("sm_75"), (None, first.clone()));
    project.edit("src/main.rs", "fn main", "fn main");
    assert_eq!(build("sm_75").0, Some(0));
    project.edit("src/main.rs", "    Ok(())", "    eprintln!(\"{:?}\", std::env::args());\n    Ok(())");
    assert_eq!(build("sm_75"), (Some(0), first.clone()));

    project.edit("src/main.rs", "Uses each part", "Uses every part");
    project.edit("edits-library/src/lib.rs", "as they come", "as they ever come");
    assert_eq!(build("sm_75"), (Some(0), first.clone()));

    project.edit("src/main.rs", "100", "200");
    let (count, output) = build("sm_75");
    assert!(count == Some(1) && output.starts_with("[251, 231]"), "{count:?} {output}");
    project.edit("edits-library/src/lib.rs", "value + u32::MAX", "value + 1");
    let (count, output) = build("sm_75");
    assert!(count == Some(1) && output.starts_with("[253, 233]"), "{count:?} {output}");
    assert_eq!(build("sm_75,sm_80").0, Some(5));

    assert_eq!(names(&temporary), [""; 0]);
    let newest = kept_folder("edits");
    assert_eq!(names(&newest), ["incremental", "kernels"]);
    assert_eq!(names(&newest.join("kernels")).len(), 3 * 2);
}

#[test]
fn builds_in_different_folders_embed_the_same_code() {
    let manifests = ["here", "there"].map(|place| {
        let project = test_project::Project::new(&format!("{} {place}", crate::SCRATCH), "twice");
        project.edit("Cargo.toml", "edition", &format!("version = \"0.0.{}\"\nedition", place.len()));
        project.write("src/main.rs", include_str!("sources/twice.rs"));
        crate::run(&project, "run").success()
    });
    assert!(manifests[0].contains(".entry sorted"));
    assert_eq!(manifests[0], manifests[1]);
}

/// sccache makes its key from the files and variables that `--emit=dep-info` lists, and otherwise runs no rustc.
#[test]
fn a_compiler_cache_is_told_all_that_decides_a_kernels_code() {
    let project = test_project::Project::new(crate::SCRATCH, "wrapped");
    project.write("src/lib.rs", "#[warploom::kernel] pub fn empty() {}");
    let list = project.path("inputs");
    let wrapper = format!(
        r#"if [ "$CARGO_PKG_NAME" = wrapped ]; then (
            for word; do shift; case $word in --emit=*) word=--emit=dep-info={list:?};; esac; set -- "$@" "$word"; done
            "$@"
        ) fi; exec "$@""#
    );
    let mut cargo = cargo(&project, "build");
    Outcome::of(cargo.env("RUSTC_WRAPPER", script(&project, "wrapper", &wrapper))).success();

    let inputs = project.read("inputs").replace("\\ ", " ");
    for variable in ["ARCH=sm_75", "PTXAS", "LIBDEVICE", "LLVM_ARGS", "DISABLE", "DEBUG"] {
        assert!(inputs.contains(&format!("# env-dep:WARPLOOM_{variable}")), "{variable}: {inputs}");
    }
    for tool in [ptxas(), gpu_toolkit::nvidia::find_libdevice().unwrap()] {
        assert!(inputs.contains(&format!("{}:", tool.display())), "{tool:?}: {inputs}");
    }
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name()).collect();
    names.sort();
    names.into_iter().map(|name| name.into_string().unwrap()).collect()
}
