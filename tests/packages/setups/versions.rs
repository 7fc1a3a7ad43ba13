//! Another version of Warploom in the same build. `sources/other_version.rs` stands in for its device library.

use crate::{SCRATCH, run};
use test_project::Project;

#[test]
fn another_versions_descriptors_are_never_read() {
    let project = Project::new(SCRATCH, "versions");
    project.add_dependency("other-version", include_str!("sources/other_version.rs"));
    project.edit("other-version/Cargo.toml", "[dependencies]", "[lib]\nname = \"gpu_device\"\n\n[dependencies]");

    let program = include_str!("sources/two_kernels.rs");
    let launches = "gpu_device::marker::launch(); gpu_device::versioned::launch(); Ok(())";
    project.write("src/main.rs", &program.replace("Ok(())", launches));
    run(&project, "run").success();

    for helper in ["marker::helper", "versioned::helper"] {
        let source = format!("#[warploom::kernel]\nfn mixed() {{\ngpu_device::{helper}();\n}}\nfn main() {{}}");
        project.write("src/main.rs", &source);
        let said = run(&project, "build").failure("kernel `mixed` calls device code from another version of Warploom");
        assert!(said.contains("--> src/main.rs:3:"), "{said}");
    }
}

#[test]
fn the_first_release_finds_no_descriptor_of_ours() {
    let project = Project::new(SCRATCH, "hidden");
    project.edit("Cargo.toml", "\"2024\"", "\"2021\"");
    let launch = "#[doc(hidden)] pub fn launch(gpu: &Device, values: &mut Span<u32>) -> warploom::Result<()> {
        map::launch(gpu, Grid::blocks(1), |x| exchange(x) * *FACTOR, values)
    }
    #[doc(hidden)] pub fn helper() -> u32 { block::sync(); exchange(*FACTOR) }";
    project.write("src/lib.rs", &[include_str!("sources/library.rs"), launch].concat());
    let mut cargo = crate::cargo(&project, "rustc --");
    test_project::Outcome::of(cargo.arg(format!("--emit=llvm-ir={}", project.path("ir").display()))).success();

    // It looks for calls by these paths.
    let ir = project.read("ir");
    for marker in ["8instance", "6shared", "8constant", "9operation"] {
        assert!(ir.contains(&format!("10gpu_device9versioned{marker}")), "{marker}");
        assert!(!ir.contains(&format!("10gpu_device6marker{marker}")), "{marker}");
    }
}

#[test]
fn a_renamed_version_instantiates_its_own_kernels() {
    let main = "renamed::instantiate!();
    fn main() -> renamed::Result<()> {
        let gpu = renamed::Device::open()?;
        let mut values = gpu.upload(&[20u8])?;
        library::map::launch(&gpu, renamed::Grid::cover(1), |x: u8| x + 1, &mut values)?;
        assert_eq!(values.to_vec()?, [21]);
        Ok(())
    }";
    let project = crate::with_library("renames", main);
    project.edit("Cargo.toml", "warploom = {", "renamed = { package = \"warploom\",");
    run(&project, "run").success();
}
