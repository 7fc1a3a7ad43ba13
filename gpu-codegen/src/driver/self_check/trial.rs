//! Takes a small kernel from Rust to PTX, for a toolchain that the tests have not run on.

use super::Toolchain;
use crate::config::Options;
use crate::driver::{BuildFolder, device_pass, request, spawn};
use crate::invocation::{Argument, Invocation};
use crate::protocol::Failure;
use gpu_abi::mailbox::PANIC_VALUES;
use gpu_abi::manifest::{Image, Manifest};
use gpu_toolkit::nvidia;
use std::path::{Path, PathBuf};

const SOURCE: &str = include_str!("trial_kernel.rs");

/// A problem with ptxas is not the toolchain's, and the crate's own build reports it.
const VARIABLES: &[(&str, &str)] = &[(nvidia::PTXAS_VARIABLE, "none")];

/// Returns whether panics came out as expected, or what the kernel did wrong. `rlibs` are those of the user's crate.
pub(super) fn run(
    user: &Invocation,
    folder: &BuildFolder,
    toolchain: &Toolchain,
    rlibs: &[PathBuf],
) -> Result<bool, String> {
    let is_warploom = |rlib: &&PathBuf| {
        let name = rlib.file_name().unwrap_or_default().to_string_lossy();
        name.split(['-', '.']).next() == Some("libwarploom")
    };
    let mut fault = "cannot be built, since rustc does not list a crate's libraries".to_owned();
    // A build may hold several versions, and only ours gives a kernel that this compiler takes.
    for warploom in rlibs.iter().filter(is_warploom) {
        let attempt = |known_panic_layouts| {
            let image = compile(user, folder, &Toolchain { known_panic_layouts, ..toolchain.clone() }, warploom)?;
            check_code(&image).map(|()| has_expected_panics(&image))
        };
        // A layout that has changed may be misread in any way.
        match attempt(true) {
            Ok(true) => return Ok(true),
            Ok(false) | Err(_) => match attempt(false) {
                Ok(_) => return Ok(false),
                Err(why) => fault = why,
            },
        }
    }
    Err(fault)
}

fn compile(user: &Invocation, folder: &BuildFolder, toolchain: &Toolchain, warploom: &Path) -> Result<Image, String> {
    let fails = |message: &str| format!("does not compile: {}", message.trim_end());
    let failed = |(Failure::Rust(message) | Failure::Setup(message))| fails(&message);
    let folder = folder.within("trial").map_err(failed)?;
    let source = folder.scratch().join("trial.rs");
    std::fs::write(&source, SOURCE).map_err(|error| fails(&error.to_string()))?;
    let invocation = invocation(user, &source, warploom);

    let output = device_pass::run(&invocation, &folder).map_err(failed)?;
    let request = request(&invocation, &folder, toolchain, Options::default(), output).map_err(failed)?;
    let reply = spawn::Child::start_with(folder.scratch(), VARIABLES)
        .and_then(|child| child.compile(request))
        .map_err(failed)?;
    let [kernel] = &reply.kernels[..] else { return Err("is not found in rustc's IR".into()) };
    if let Some(problem) = kernel.errors.first() {
        return Err(fails(&problem.message));
    }
    Manifest::decode(&kernel.manifest).and_then(|mut manifest| manifest.images.pop()).ok_or("has no code".into())
}

/// Builds `source` for the user's target, with the user's libraries.
fn invocation(user: &Invocation, source: &Path, warploom: &Path) -> Invocation {
    let is_kept = |argument: &&Argument| match argument {
        Argument::Option { flag: "-L" | "--target" | "--sysroot" | "-Z", .. } => true,
        // The standard library, where cargo has built it.
        Argument::Option { flag: "--extern", value } => value.starts_with("noprelude"),
        _ => false,
    };
    // A crate's metadata is written before its rlib, which may then hold none.
    let metadata = Some(warploom.with_extension("rmeta")).filter(|file| file.is_file());
    let own = [
        source.display().to_string(),
        "--edition=2024".into(),
        "--crate-type=lib".into(),
        format!("--extern=warploom={}", metadata.as_deref().unwrap_or(warploom).display()),
    ];
    let mut invocation = Invocation::parse(user.rustc(), own.into_iter());
    invocation.arguments.extend(user.arguments.iter().filter(is_kept).cloned());
    invocation
}

fn check_code(image: &Image) -> Result<(), String> {
    let count = |text: &str| image.ptx.lines().filter(|line| line.contains(text)).count();
    let checks = [
        (image.parameters.starts_with(&[4, 8, 8, 8, 8, 8, 8, 8, 8]), "has the wrong parameters"),
        (count(".reqntid 64, 1, 1") == 1, "loses the shape of its block"),
        (image.shared.total >= 256 && count("ld.shared") > 0 && count("st.shared") > 0, "loses its shared memory"),
        (
            count("bar.sync") + count("barrier.sync") + count("bar.red") + count("barrier.red") == 1,
            "does not have exactly its one barrier",
        ),
        (count("ld.global") > 0 && count("st.global") > 0, "loses its loads or stores"),
        (count("fma.rn.f32") > 0, "loses its arithmetic"),
        (count("atom.") > 0 && count(".add.u32") > 0, "loses its atomic addition"),
        (image.panics.iter().any(|site| site.at.line == line_of("// index")), "loses its bounds check"),
        (image.panics.iter().any(|site| site.at.line == line_of("// format")), "loses its assertion"),
    ];
    checks.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, fault)| Err(fault.into()))
}

fn has_expected_panics(image: &Image) -> bool {
    let mut values = [0; PANIC_VALUES];
    values[..3].copy_from_slice(&[3, 7, 1.5f32.to_bits().into()]);
    let says = |comment, text| {
        image.panics.iter().any(|site| site.at.line == line_of(comment) && site.render(&values) == text)
    };
    says("// index", "index out of bounds: the len is 3 but the index is 7")
        && says("// format", "lane 3 has 0x0007, not 1.5")
}

fn line_of(comment: &str) -> u32 {
    SOURCE.lines().zip(1..).find(|(text, _)| text.ends_with(comment)).map_or(0, |(_, line)| line)
}
