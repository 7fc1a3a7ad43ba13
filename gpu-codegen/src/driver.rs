//! The part that runs inside the user's rustc: step 1, and starting the child process for the rest.

mod device_pass;
mod doctest;
mod flags;
mod folder;
mod incremental;
mod notice;
mod options;
mod orphan;
mod preload;
mod self_check;
mod sources;
mod spawn;

use crate::child::Request;
use crate::config::Options;
use crate::cpu::Cpu;
use crate::invocation::{INVOCATION, Invocation};
use crate::protocol::{Failure, Reply};
use folder::BuildFolder;
use self_check::Toolchain;
use sources::SourceFiles;
use std::sync::{LazyLock, OnceLock};

static SOURCES: OnceLock<SourceFiles> = OnceLock::new();

/// Where the system does not say when this process started, the first call here stands in for that time.
pub(crate) fn note_start() {
    LazyLock::force(&sources::STARTED);
}

/// Compiles every kernel instance of the crate that rustc is building.
pub fn compile_crate() -> Result<Reply, Failure> {
    let invocation = &*INVOCATION;
    invocation.values("--target").try_for_each(Cpu::check_target_option).map_err(Failure::Setup)?;
    let options = options::read(invocation)?;
    let folder = BuildFolder::open(invocation)?;
    if folder.is_under_cargo() {
        orphan::end_with_cargo();
    }
    let child = spawn::Child::start(folder.scratch())?;
    let mut output = device_pass::run(invocation, &folder)?;
    let mut sources = SourceFiles::new(std::mem::take(&mut output.sources));
    sources.forget_rewritten(|| device_pass::run(invocation, &folder).map(drop))?;
    // A change explains a failure too, and now is the time to save the work of compiling.
    SOURCES.get_or_init(|| sources).check()?;
    let toolchain =
        self_check::run(invocation, &folder, &options.llvm_args, output.bitcode.is_ok().then_some(&output.rlibs))?;
    let reply = child.compile(request(invocation, &folder, &toolchain, options, output)?)?;
    toolchain.warning.iter().chain(&reply.notices).for_each(|text| notice::warn(invocation, text));
    Ok(reply)
}

fn request(
    invocation: &Invocation,
    folder: &BuildFolder,
    toolchain: &Toolchain,
    options: Options,
    output: device_pass::Output,
) -> Result<Request, Failure> {
    Ok(Request {
        llvm: toolchain.llvm.clone(),
        options: Options { known_panic_layouts: toolchain.known_panic_layouts, ..options },
        bitcode: output.bitcode?,
        rlibs: output.rlibs,
        dependencies_have_bitcode: invocation.codegen("embed-bitcode") != Some("no"),
        compiler: spawn::macro_library()?,
        cache: folder.cache(),
        scratch: folder.scratch().into(),
        reproducers: folder.reproducers(),
        listing: invocation.output_stem().map(|stem| stem.with_added_extension("kernels")),
        tracks_progress: false,
    })
}

/// Fails if the host pass may have read different source text from the device pass. Call it once rustc has read every
/// file.
pub fn check_sources() -> Result<(), Failure> {
    SOURCES.get().map_or(Ok(()), SourceFiles::check)
}
