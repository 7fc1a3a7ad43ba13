//! Starts the child process: a rustc that does nothing but load the macro library, which then loads LLVM.

use super::folder::cannot_write;
use crate::child::{self, Job, Llvm, Reproducer, Request};
use crate::ir::MISSING_FUNCTION_STATUS;
use crate::protocol::{Failure, Reply};
use gpu_toolkit::{Finding, llvm};
use serde::de::DeserializeOwned;
use std::ffi::{CStr, OsStr};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{fs, mem::MaybeUninit};

type Variables = [(&'static str, &'static str)];

/// Waits for a request on its standard input, so it can start up while the device pass runs.
pub(super) struct Child {
    process: process::Child,
    log: PathBuf,
    variables: &'static Variables,
    /// The macro library, if the process loads it through this.
    _preloaded: Option<fs::File>,
}

impl Child {
    pub(super) fn start(scratch: &Path) -> Result<Child, Failure> {
        Child::start_with(scratch, &[])
    }

    /// Sets these environment variables for it.
    pub(super) fn start_with(scratch: &Path, variables: &'static Variables) -> Result<Child, Failure> {
        let (source, log) = (scratch.join("child"), scratch.join("log"));
        let output = fs::write(&source, "#![no_std] macros::serve!();").and_then(|()| fs::File::create(&log));
        let stderr = output.map_err(|error| cannot_write(scratch, &error))?;

        let not_started = |error| Failure::Setup(format!("could not run rustc again: {error}"));
        let (program, macros) = (super::INVOCATION.rustc(), macro_library()?);
        let (mut rustc, preloaded) = match llvm::overridden() {
            Some(_) => {
                super::preload::command(&program, &macros).map(|(env, file)| (env, Some(file))).map_err(not_started)?
            }
            None => (Command::new(program), None),
        };
        rustc.envs(variables.iter().copied());
        rustc.arg(&source).args(["--edition=2021", "--crate-type=lib", "--emit=metadata", "--out-dir"]).arg(scratch);
        rustc.arg("--extern").arg(format!("macros={}", macros.display()));
        adopt(rustc.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr));
        Ok(Child { process: rustc.spawn().map_err(not_started)?, log, variables, _preloaded: preloaded })
    }

    /// The major version of `llvm`, and what it prints when asked for its options.
    pub(super) fn describe(self, llvm: &Llvm, llvm_args: &str, scratch: &Path) -> Result<(u32, String), Finding> {
        let job = Job::Describe { llvm: llvm.clone(), llvm_args: llvm_args.into(), scratch: scratch.into() };
        let Exited::<Result<u32, Finding>> { reply, status, log } = self.run(&job, scratch)?;
        let crashed =
            || llvm::unusable(format!("loading {} failed ({status})\n{log}", llvm.path.display()).trim_end().into());
        Ok((reply.ok_or_else(crashed)??, log))
    }

    pub(super) fn compile(self, mut request: Request) -> Result<Reply, Failure> {
        let variables = self.variables;
        if let Ok(reply) = self.ask(&request) {
            return reply;
        }
        // After a crash, a second run takes one kernel at a time, and says which before it starts.
        request.tracks_progress = true;
        let crash = match Child::start_with(&request.scratch, variables)?.ask(&request) {
            Ok(reply) => return reply,
            Err(log) => Reproducer::left_by_child(&request).save(&request, &log),
        };
        // It may have been in a variant or an optional architecture, which a build can do without.
        if std::mem::take(&mut request.options.optimised)
            && let Ok(Ok(mut reply)) = Child::start_with(&request.scratch, variables)?.ask(&request)
        {
            reply
                .notices
                .insert(format!("{crash}\n= note: this crate's kernels were built without their faster variants"));
            return Ok(reply);
        }
        Err(Failure::Setup(crash))
    }

    /// The reply, or else how the process ended.
    fn ask(self, request: &Request) -> Result<Result<Reply, Failure>, String> {
        let Exited { reply, status, log } = match self.run(&Job::Compile(Box::new(request.clone())), &request.scratch) {
            Ok(exited) => exited,
            Err(finding) => return Ok(Err(finding.into())),
        };
        if request.options.is_observed() {
            eprint!("{log}");
        }
        reply.ok_or_else(|| format!("{status}\n{log}"))
    }

    /// Fails if LLVM lacks a function that the job needs.
    fn run<T: DeserializeOwned>(mut self, job: &Job, scratch: &Path) -> Result<Exited<T>, Finding> {
        // If it has died or cannot read the job, the log and the status say so.
        let _ =
            self.process.stdin.take().map(|mut input| input.write_all(&postcard::to_allocvec(job).unwrap_or_default()));
        let mut log = String::new();
        let lines = self.process.stdout.take().into_iter().flat_map(|output| BufReader::new(output).split(b'\n'));
        for line in lines.map_while(Result::ok) {
            match line
                .strip_prefix(child::NOTICE.as_bytes())
                .and_then(|text| serde_json::from_slice::<String>(text).ok())
            {
                Some(text) => super::notice::warn(&super::INVOCATION, &text),
                None => log += &format!("{}\n", String::from_utf8_lossy(&line)),
            }
        }
        let status = self.process.wait().unwrap_or_default();
        log += &String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default());
        if status.code() == Some(MISSING_FUNCTION_STATUS) {
            return Err(llvm::unusable(log.trim_end().into()));
        }
        let reply = fs::read(child::reply_path(scratch)).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        Ok(Exited { reply, status, log })
    }
}

struct Exited<T> {
    reply: Option<T>,
    status: process::ExitStatus,
    log: String,
}

impl Drop for Child {
    /// Waiting closes its input, which ends a child that got no request.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

/// Makes `command` a part of this build: it shares cargo's jobserver, and does not outlive this process.
pub(super) fn adopt(command: &mut Command) {
    super::orphan::end_with_us(command);
    match crate::parallel::jobserver() {
        Some(client) => client.configure(command),
        None => drop(command.env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS").env_remove("MFLAGS")),
    }
}

/// The shared library that holds this code.
pub(super) fn macro_library() -> Result<PathBuf, Failure> {
    let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the address is in a loaded library, whose name lasts as long as it does. Zero is a valid `Dl_info`.
    let name = unsafe {
        libc::dladdr(macro_library as *const libc::c_void, found.as_mut_ptr());
        found.assume_init().dli_fname.as_ref().map(|name| CStr::from_ptr(name))
    };
    let name = name.ok_or_else(|| Failure::Setup("could not find the library that holds Warploom's macros".into()))?;
    Ok(OsStr::from_bytes(name.to_bytes()).into())
}
