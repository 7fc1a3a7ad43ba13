//! The build script refuses a toolchain that Warploom cannot drive, or that ignores what the device pass asks.

#[path = "../../gpu-codegen/src/driver/flags.rs"]
mod flags;
#[path = "../../gpu-codegen/build/self_check.rs"]
mod self_check;
#[path = "../../gpu-codegen/build/toolchain.rs"]
mod supported;

use std::path::Path;

/// The self-check's verdict on a rustc that acts as if it had been given `instead` for the flag that starts `ignored`.
fn ignoring(ignored: &str, instead: Option<&str>) -> String {
    let flags = |debug| {
        let (dropped, kept): (Vec<_>, Vec<_>) =
            flags::for_device(debug).into_iter().partition(|flag| flag.starts_with(ignored));
        assert_eq!(dropped.len(), 1, "{ignored}");
        kept.into_iter().chain(instead.map(String::from)).collect()
    };
    self_check::run(&Path::new(env!("CARGO")).with_file_name("rustc"), &flags).expect_err(ignored)
}

#[test]
fn the_self_check_notices_each_flag_that_stops_working() {
    for (ignored, instead, verdict) in [
        ("-Zmir-enable-passes", None, "copies barriers"),
        ("-Cno-prepopulate-passes", None, "optimises"),
        ("-Coverflow-checks", None, "does not wrap"),
        ("-Cdebug-assertions", None, "`cfg(debug_assertions)` differs"),
        ("--cap-lints", Some("-Cpanic=abort"), "`cfg(panic=\"unwind\")` differs"),
        ("-Cdebuginfo", Some("-Cdebuginfo=1"), "pointers in a type"),
        ("--cap-lints", Some("-Cmetadata=other"), "`TypeId`s differ"),
        ("-Zshare-generics", Some("-Zshare-generics-renamed"), "refuses the device pass's flags"),
    ] {
        let said = ignoring(ignored, instead);
        assert!(said.contains(verdict), "{ignored}: {said}");
    }
}

#[test]
fn other_hosts_and_llvms_get_one_clear_error() {
    let check = |host, llvm| supported::check(&format!("rustc 1.0.0\nhost: {host}\n{llvm}\n"));
    let (linux, llvm) = ("x86_64-unknown-linux-gnu", "LLVM version: 21.1.2");
    assert_eq!(check(linux, llvm), Ok(()));
    assert!(check("aarch64-apple-darwin", llvm).unwrap_err().ends_with("is for aarch64-apple-darwin"));
    for (llvm, found) in [("LLVM version: 20.1.8", "LLVM 20"), ("LLVM version: 23.0.0", "LLVM 23"), ("", "no LLVM")] {
        let said = check(linux, llvm).unwrap_err();
        assert!(said.contains(supported::RUST) && said.ends_with(found), "{said}");
    }
    assert!(supported::shared_llvm(Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap_err().contains("rustup"));
}

/// With one of these, the macros would build on Rust 1.91 but not load, and rustc would say only that they are missing.
#[test]
fn the_macros_call_nothing_that_llvm_21_lacks() {
    const NEW_IN_22: &str = "ConstFPFromBits DIBuilderCreateFileWithChecksum DbgRecordGet DbgVariableRecordGet \
        GetOrInsertFunction GetSwitchCaseValue SetSwitchCaseValue GlobalAdd ParseIRInContext2";
    let project = test_project::Project::new(crate::SCRATCH, "symbols");
    project.write("src/lib.rs", "");
    let messages = crate::run(&project, "build --message-format=json").success();
    let library = messages.split('"').find(|word| word.contains("libgpu_macros") && word.ends_with(".so")).unwrap();
    let symbols = test_project::Outcome::of(project.command("nm").args(["--dynamic", library])).success();
    assert!(symbols.contains(" LLVMRunPasses"));
    assert_eq!(NEW_IN_22.split_whitespace().find(|name| symbols.contains(&format!(" LLVM{name}"))), None);
}
