//! What `cargo package` makes of the workspace.

use crate::SCRATCH;
use std::process::Command;
use test_project::Outcome;

#[test]
fn the_workspace_packages_with_both_licences_in_each_published_crate() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("package --workspace --no-verify --exclude-lockfile --allow-dirty --offline --target-dir".split(' '));
    Outcome::of(cargo.arg(SCRATCH)).success();
    let names =
        "warploom cargo-warploom gpu-abi gpu-codegen gpu-device gpu-macros gpu-model gpu-runtime gpu-sim gpu-toolkit";
    for name in names.split(' ') {
        let folder = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        let mut tar = Command::new("tar");
        tar.args(["-xOf", &format!("{SCRATCH}/package/{folder}.crate")]);
        let texts = Outcome::of(tar.args(["MIT", "APACHE"].map(|kind| format!("{folder}/LICENSE-{kind}")))).success();
        assert!(texts.contains("Permission is hereby granted") && texts.contains("Apache License"), "{name}");
    }
}
