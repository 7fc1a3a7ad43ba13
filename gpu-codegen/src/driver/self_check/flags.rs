//! Compiles a probe as the host pass and as the device pass would, and looks for the effect of each flag that
//! correctness rests on. Most are unstable, so a new rustc may accept one and ignore it.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const PROBE: &str = include_str!("flags_probe.rs");
const IR: &str = "--emit=llvm-ir=-";

/// `for_device` gives the device pass's flags for a host pass with or without debug assertions.
pub(super) fn check(rustc: &Path, scratch: &Path, for_device: &dyn Fn(bool) -> Vec<String>) -> Result<(), String> {
    // rustc keeps its temporary files in its working folder.
    let rustc = || {
        let mut rustc = Command::new(rustc);
        rustc.current_dir(scratch).env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS").env_remove("MFLAGS");
        rustc
    };
    // Even a nightly toolchain then shows only the `cfg` that stable code can test.
    let host = |flags: &[&str]| compile(rustc().env("RUSTC_BOOTSTRAP", "-1").args(flags));
    let device = |debug, what| compile(rustc().env("RUSTC_BOOTSTRAP", "1").args(for_device(debug)).arg(what));

    let (debug, release) = (host(&["--print=cfg"])?, host(&["--print=cfg", "-O"])?);
    let stable: BTreeSet<&str> = debug.lines().chain(release.lines()).map(name).collect();
    for (host, is_debug) in [(&debug, true), (&release, false)] {
        let device = device(is_debug, "--print=cfg")?;
        let missing = host.lines().find(|cfg| !device.lines().any(|other| other == *cfg));
        // Unstable target features show only in the device pass.
        let mut visible = device.lines().filter(|cfg| stable.contains(name(cfg)) && name(cfg) != "target_feature=");
        if let Some(cfg) = missing.or_else(|| visible.find(|cfg| !host.lines().any(|other| other == *cfg))) {
            return Err(format!("`cfg({cfg})` differs between the host pass and the device pass"));
        }
    }

    let (host, device) = (host(&[IR])?, device(true, IR)?);
    let calls = |function, callee| body(&device, function).filter(|line| line.contains(callee)).count();
    let is_type = |marks: &[&str]| device.lines().any(|line| marks.iter().all(|mark| line.contains(mark)));
    let checks = [
        (calls("@probe_optimising(", "@nothing(") == 1, "it optimises the device pass's IR for the host"),
        (calls("@probe_threading(", "@barrier(") == 1, "its jump threading copies barriers"),
        (
            calls("@probe_overflow(", " mul i32 ") == 1 && !device.contains("panic_const"),
            "integer overflow does not wrap in the device pass",
        ),
        (
            is_type(&["DITemplateTypeParameter", "Received"]) && is_type(&["DW_TAG_pointer_type", "&u16"]),
            "its debug information does not show the pointers in a type",
        ),
        (
            !type_ids(&host).is_empty() && type_ids(&host) == type_ids(&device),
            "`TypeId`s differ between the host pass and the device pass",
        ),
    ];
    checks.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, fault)| Err(fault.into()))
}

fn compile(rustc: &mut Command) -> Result<String, String> {
    rustc.args(["-", "--edition=2024", "--crate-type=lib", "--crate-name=probe", "-Ccodegen-units=1"]);
    let output = rustc.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().and_then(|child| {
        // A rustc that only prints may be gone already.
        let _ = child.stdin.as_ref().map(|mut input| input.write_all(PROBE.as_bytes()));
        child.wait_with_output()
    });
    let output = output.map_err(|error| format!("it did not run ({error})"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let error = said.lines().find(|line| line.starts_with("error")).unwrap_or("no error");
        return Err(format!("it refuses the device pass's flags ({error})"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// With its `=`, since a name may be stable with a value and unstable without.
fn name(cfg: &str) -> &str {
    cfg.split_inclusive('=').next().unwrap_or(cfg)
}

/// The instructions of a function.
fn body<'a>(ir: &'a str, function: &str) -> impl Iterator<Item = &'a str> {
    let lines = ir.lines().skip_while(move |line| !(line.starts_with("define") && line.contains(function)));
    lines.skip(1).take_while(|&line| line != "}").filter(|line| !line.starts_with(';'))
}

/// The halves of each hash.
fn type_ids(ir: &str) -> Vec<&str> {
    let line = ir.lines().find(|line| line.starts_with("@PROBE_IDS")).unwrap_or_default();
    line.split("(i64 ").skip(1).filter_map(|rest| rest.split(' ').next()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The self-check's verdict on a rustc that acts as if it had been given `instead` for the flag that starts
    /// `ignored`.
    fn ignoring(ignored: &str, instead: Option<&str>) -> String {
        let flags = |debug| {
            let (dropped, kept): (Vec<_>, Vec<_>) =
                crate::driver::flags::for_device(debug).into_iter().partition(|flag| flag.starts_with(ignored));
            assert_eq!(dropped.len(), 1, "{ignored}");
            kept.into_iter().chain(instead.map(String::from)).collect()
        };
        check(&Path::new(env!("CARGO")).with_file_name("rustc"), &std::env::temp_dir(), &flags).expect_err(ignored)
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
}
