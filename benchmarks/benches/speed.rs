//! The benchmark's command line.

use anyhow::{Context, Result, ensure};
use benchmarks::harness::{Bench, Ceilings, Nvcc, Program, Report};
use benchmarks::{Case, cases};
use clap::Parser;
use std::{fs, path::PathBuf, process::ExitCode, time::Instant};
use warploom::Device;

/// Times Rust kernels beside their CUDA C++ twins and NVIDIA's libraries, on a GPU.
#[derive(Parser)]
struct Options {
    /// The cases to run, by name or by a name's start; `suite` is the twelve that have tuned twins, `pairs` the
    /// first-try kernels, and `algorithms` those beside CUB [default: all]
    cases: Vec<String>,
    /// Timed launches of each kernel. With 0 they are only verified, as suits a profiler or a sanitizer
    #[arg(long, default_value_t = 21)]
    rounds: usize,
    /// Verifies and times only our kernels, with no twins, libraries or unchecked forms. This needs no nvcc
    #[arg(long, conflicts_with = "prebuild")]
    ours_only: bool,
    /// Where to write the results
    #[arg(long, value_name = "FILE", default_value = "speed.json")]
    json: PathBuf,
    /// Keeps what nvcc builds here, and uses what it built earlier from the same source
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Only fills the cache, for an architecture such as sm_90. This needs no GPU
    #[arg(long, value_name = "ARCH", requires = "cache")]
    prebuild: Option<String>,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let scratch = std::env::temp_dir().join(format!("warploom-speed-{}", std::process::id()));
    let result = run(&options, options.cache.as_ref().unwrap_or(&scratch));
    let _ = fs::remove_dir_all(scratch);
    if let Err(error) = &result {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(result.is_err()))
}

fn run(options: &Options, folder: &std::path::Path) -> Result<()> {
    let cases = choose(&options.cases)?;
    let start_nvcc = |arch: &str| {
        let nvcc = Nvcc::new(arch, folder)?;
        cases.iter().filter_map(|case| case.needs).for_each(|program| nvcc.start(program));
        anyhow::Ok(nvcc)
    };
    if let Some(arch) = &options.prebuild {
        let nvcc = start_nvcc(arch)?;
        return cases.iter().filter_map(|case| case.needs).try_for_each(|program| nvcc.built(program).map(drop));
    }
    let gpu = Device::open()?;
    ensure!(!gpu.is_simulator(), "the benchmark needs a GPU, as the simulator's times say nothing about one");
    let bench = match options.ours_only {
        true => Bench::timed_alone(gpu.clone(), options.rounds)?,
        false => Bench::timed(gpu.clone(), start_nvcc(&Bench::arch_of(&gpu))?, options.rounds)?,
    };
    let ceilings = (options.rounds > 0).then(|| Ceilings::measure(&bench)).transpose()?;

    let mut outcomes = Vec::new();
    for case in &cases {
        let start = Instant::now();
        match (case.run)(&bench) {
            Ok(outcome) => {
                eprintln!("{}: verified ({:.1} s)", case.name, start.elapsed().as_secs_f32());
                outcomes.push((case.name, outcome));
            }
            Err(error) => eprintln!("{}: FAILED: {error:#}", case.name),
        }
    }
    let failed = cases.len() - outcomes.len();
    if let Some(ceilings) = ceilings {
        let report = Report { device: gpu.properties().to_string(), rounds: options.rounds, ceilings, outcomes };
        println!("\n{report}");
        let path = std::path::absolute(&options.json)?;
        fs::write(&path, report.json()).with_context(|| format!("could not write {}", path.display()))?;
        println!("Wrote {}", path.display());
    }
    ensure!(failed == 0, "{failed} of {} cases failed", cases.len());
    Ok(())
}

fn choose(words: &[String]) -> Result<Vec<&'static Case>> {
    let selects = |word: &str, case: &Case| match word {
        "suite" => matches!(case.needs, Some(Program::Twins)),
        "pairs" => matches!(case.needs, Some(Program::Pair { name, .. }) if name != "mma_attention"),
        "algorithms" => matches!(case.needs, Some(Program::Cub)),
        _ => case.name.starts_with(word),
    };
    for word in words {
        let names = || cases().map(|case| case.name).collect::<Vec<_>>().join(", ");
        ensure!(cases().any(|case| selects(word, case)), "no case is called `{word}`; there are: {}", names());
    }
    Ok(cases().filter(|case| words.is_empty() || words.iter().any(|word| selects(word, case))).collect())
}
