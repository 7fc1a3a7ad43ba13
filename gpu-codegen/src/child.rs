//! The child process: splits the crate's IR into kernels, and compiles those that the cache lacks.

mod assertions;
mod cache;
mod descriptors;
mod identity;
mod llvm;
mod outcome;
mod parameter_types;
mod reproducer;
mod split;
mod watchdog;

pub(crate) use llvm::{Llvm, rejected_option};
pub(crate) use reproducer::Reproducer;
pub(crate) use watchdog::NOTICE;

use crate::assemble::Ptxas;
use crate::config::{Config, Options};
use crate::instance::Instance;
use crate::link::Libraries;
use crate::pipeline::{self, Results, timing};
use crate::protocol::{Compiled, Failure, Reply};
use crate::{environment, parallel};
use cache::Cache;
use gpu_abi::listing::{self, Listed};
use gpu_abi::manifest::Manifest;
use gpu_model::Arch;
use outcome::{InstanceOutcome, collect};
use serde::{Deserialize, Serialize};
use split::Part;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io::Read};

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    /// Reply with this LLVM's major version, and print its options.
    Describe {
        llvm: Llvm,
        llvm_args: String,
        scratch: PathBuf,
    },
    Compile(Box<Request>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) llvm: Llvm,
    pub(crate) options: Options,
    pub(crate) bitcode: PathBuf,
    pub(crate) rlibs: Vec<PathBuf>,
    pub(crate) dependencies_have_bitcode: bool,
    /// The macro library.
    pub(crate) compiler: PathBuf,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) scratch: PathBuf,
    pub(crate) reproducers: PathBuf,
    /// Where `cargo warploom report` looks for the crate's kernels.
    pub(crate) listing: Option<PathBuf>,
    /// Whether to work on one thread, and leave a note of each kernel before starting on it.
    pub(crate) tracks_progress: bool,
}

pub(crate) fn reply_path(scratch: &Path) -> PathBuf {
    scratch.join("reply")
}

/// Does the job on the standard input, and ends the process.
pub fn serve() -> ! {
    fn reply(scratch: &Path, reply: &impl Serialize) -> Option<()> {
        fs::write(reply_path(scratch), postcard::to_allocvec(reply).ok()?).ok()
    }
    let serve = || {
        let mut input = Vec::new();
        std::io::stdin().read_to_end(&mut input).ok()?;
        match postcard::from_bytes(&input).ok()? {
            Job::Describe { llvm, llvm_args, scratch } => {
                let major = llvm.load();
                reply(&scratch, &major)?;
                major.is_ok().then(|| llvm::list_options(&llvm_args))
            }
            Job::Compile(request) => reply(&request.scratch, &parallel::with_deep_stack(|| compile(&request))),
        }
    };
    let status = i32::from(serve().is_none());
    // SAFETY: everything is written. Running LLVM's destructors would only cost time.
    unsafe { libc::_exit(status) }
}

fn compile(request: &Request) -> Result<Reply, Failure> {
    let options = &request.options;
    request.llvm.load()?;
    llvm::set_options(&options.llvm_args);
    let libraries = Libraries::new(&request.rlibs, request.dependencies_have_bitcode);
    let split = timing::measure(options, "split", || split::run(&request.bitcode, &libraries));
    let (instances, parts, identities) = split.map_err(|problem| {
        Failure::Setup(if problem.is_bug {
            Reproducer::of_crate(request).save(request, &problem.message)
        } else {
            problem.message
        })
    })?;
    let jobs = Vec::from_iter(configure(instances, request).into_iter().zip(parts));
    let cache = Cache::open(request);
    let mut outcomes = parallel::map(&jobs, request.tracks_progress, |(config, part)| {
        let build = |archs: &[Arch]| {
            watchdog::watch(&config.instance.manifest, || build(config, part, archs, &libraries, request))
        };
        collect(config, cache.get_or_build(&part.hash, config, build), &request.scratch)
    });
    outcome::refuse_if_all_left_out(&mut outcomes, options.primary_package, &request.scratch);
    cache.evict_unused();
    if options.time {
        eprint!("{}", timing::report());
    }

    let assembled = outcomes.iter().flat_map(|each| &each.manifest.images).filter(|image| image.assembled.is_some());
    let assembled = BTreeSet::from_iter(assembled.map(|image| image.arch));
    let notices = assembled.into_iter().filter_map(|arch| Ptxas::find(arch)?.fault_warning(arch)).collect();
    let (mut kernels, mut listed) = (Vec::new(), Vec::new());
    for (((config, _), outcome), identity) in jobs.into_iter().zip(outcomes).zip(identities) {
        let Instance { key, origin, manifest: Manifest { name, module, at, .. }, .. } = config.instance;
        let InstanceOutcome { manifest, encoded, errors, warnings, .. } = outcome;
        kernels.push(Compiled { key, origin, module, name, at, manifest: encoded, errors, warnings });
        listed.push(Listed { manifest, identity });
    }
    let listing_hash = request.listing.as_ref().map(|path| {
        let bytes = listing::encode(&listed);
        // Only the report needs it.
        let _ = fs::write(path, &bytes);
        blake3::hash(&bytes).to_string()
    });
    Ok(Reply { kernels, notices, listing_hash })
}

fn configure(instances: Vec<Instance>, request: &Request) -> Vec<Config> {
    let compiler = [&request.compiler, &request.llvm.path].map(|file| environment::file_stamp(file)).concat();
    let mut stamps = BTreeMap::new();
    let configure = |instance: Instance| {
        let is_wanted = |&&arch: &&Arch| request.options.optimised && Ptxas::find(arch).is_some();
        let archs = instance.archs.required.iter().chain(instance.archs.optional.iter().filter(is_wanted));
        let mut tools = |arch| {
            [&compiler, &*stamps.entry(arch).or_insert_with(|| environment::stamp(arch))].map(String::as_str).concat()
        };
        let tools = archs.filter(|_| instance.key_errors.is_empty()).map(|&arch| (arch, tools(arch))).collect();
        Config { instance, options: request.options.clone(), tools }
    };
    instances.into_iter().map(configure).collect()
}

fn build(config: &Config, part: &Part, archs: &[Arch], libraries: &Libraries, request: &Request) -> Results {
    let scratch = &request.scratch;
    let reproducer = |arch: Arch| Reproducer::of(&config.instance.manifest, &part.bitcode, arch);
    let track = |arch| reproducer(arch).leave_for_parent(request);
    let compilation = pipeline::Compilation {
        config,
        libraries,
        scratch,
        tracker: if request.tracks_progress { Some(&track) } else { None },
    };
    let name = format!("kernel `{}`", config.instance.manifest.name);
    let mut built = timing::measure(&config.options, &name, || compilation.compile(&part.bitcode, archs));
    for (&arch, result) in &mut built {
        if let Err(problem) = result
            && problem.is_bug
        {
            problem.message = reproducer(arch).save(request, &problem.message);
        }
    }
    built
}
