//! The cudarc that Warploom shares with its users, under their features and beside their nvcc.

use crate::{SCRATCH, cargo, script};
use std::env;
use test_project::{Outcome, Project};

/// Checks the runtime with an nvcc of that release on the PATH, and asserts which release cudarc was built for.
#[track_caller]
fn assert_built_for(project: &Project, nvcc: &str, major: u32, minor: u32) {
    script(project, "nvcc", &format!("printf '\\n\\n\\ntools, release {nvcc}, V{nvcc}.1\\n'"));
    let inherited = env::var_os("PATH").unwrap();
    let path = env::join_paths([project.path("")].into_iter().chain(env::split_paths(&inherited))).unwrap();
    let mut check = cargo(project, "check -p gpu-runtime --message-format=json");
    let messages = Outcome::of(check.env("PATH", path).env_remove("CUDARC_CUDA_VERSION")).success();
    let release = format!(r#"["CUDA_MAJOR_VERSION","{major}"],["CUDA_MINOR_VERSION","{minor}"]"#);
    assert!(messages.contains(&release), "{messages}");
}

#[test]
fn a_users_own_release_applies_whatever_nvcc_says() {
    for (name, features, major, minor) in
        [("cudarc-oldest", r#""cuda-11040""#, 11, 4), ("cudarc-linked", r#""cuda-12080", "dynamic-linking""#, 12, 8)]
    {
        let project = Project::new(SCRATCH, name);
        let cudarc = format!(r#"cudarc = {{ version = "0.19", default-features = false, features = [{features}] }}"#);
        project.edit("Cargo.toml", "[dependencies]\n", &format!("[dependencies]\n{cudarc}\n"));
        project.write("src/lib.rs", "");
        assert_built_for(&project, "99.9", major, minor);
    }
}
