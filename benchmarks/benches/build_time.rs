//! Times a rebuild after an edit, in a crate of kernels and in the same crate with the attributes removed.
//!
//! Both have cargo's default debug profile, depend on `warploom` and use a device. Their builds take turns, so that
//! both meet the same load. It fails if a goal is missed.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use test_project::{Outcome, Project};

const ROUNDS: usize = 5;
/// The most that an edit to one kernel of 20 may cost, over the same edit to plain functions.
const GOAL: f64 = 3.0;
/// The most that ten times the kernels may cost.
const LINEAR: f64 = 11.0;

/// Kernels take these forms in turn. `NAME` and `NUMBER` differ in each.
const FORMS: [&str; 4] = [
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        let i = thread::global_index().x;
        if let (Some(x), Some(y)) = (input.get(i), output.get(i)) {
            y.set(NUMBER.0 * x + y.get());
        }
    }",
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        SHARED
        let t = thread::index().x;
        tile[t].set(input.get(thread::global_index().x).copied().unwrap_or(NUMBER.0));
        for half in [128, 64, 32, 16, 8, 4, 2, 1] {
            block::sync();
            if t < half {
                tile[t].set(tile[t].get() + tile[t + half].get());
            }
        }
        if t == 0 {
            output[block::index().x].set(tile[0].get());
        }
    }",
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        let i = thread::global_index().x;
        if let Some(window) = input.get(i..i + 5) {
            let weights = [1.0, 4.0, NUMBER.0, 4.0, 1.0];
            output[i].set(window.iter().zip(weights).map(|(x, w)| x * w).sum());
        }
    }",
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        let i = thread::global_index().x;
        let (c, mut z, mut steps) = (input[i], 0.0, 0u32);
        while z * z < 4.0 && steps < NUMBER {
            (z, steps) = (z * z + c, steps + 1);
        }
        output[i].set(steps as f32);
    }",
];

struct Crate {
    project: Project,
    count: usize,
    kernels: bool,
    /// How often a number in the second kernel has changed.
    edits: usize,
    /// Lines above all kernels, which change the lines that their panics and machine code name.
    blank_lines: usize,
}

/// In seconds.
#[derive(Clone, Copy)]
struct Time {
    wall: f64,
    cpu: f64,
}

impl Crate {
    fn new(count: usize, kernels: bool) -> Crate {
        let name = format!("{}{count}", if kernels { "kernels" } else { "functions" });
        let project = Project::new(env!("CARGO_TARGET_TMPDIR"), &name);
        let manifest = project.read("Cargo.toml");
        project.write("Cargo.toml", &format!("[workspace]\n{}", &manifest[manifest.find("[package]").unwrap()..]));
        Crate { project, count, kernels, edits: 0, blank_lines: 0 }
    }

    fn source(&self) -> String {
        let (attribute, shared) = match self.kernels {
            true => ("#[kernel]", "#[shared] let tile: [f32; 256];"),
            false => ("", "let tile = &output[..256];"),
        };
        // Numbers of this run's own keep an earlier run's cache from serving.
        let first = 1000 + std::process::id() as usize % 8000;
        let (mut items, mut calls) = ("\n".repeat(self.blank_lines), String::new());
        for (index, form) in FORMS.iter().cycle().take(self.count).enumerate() {
            let (name, number) = (format!("k{index}"), first + index + if index == 1 { self.edits } else { 0 });
            let item = form.replace("NAME", &name).replace("NUMBER", &number.to_string()).replace("SHARED", shared);
            writeln!(items, "{attribute}\n{item}\n").unwrap();
            match self.kernels {
                true => writeln!(calls, "{name}::launch(&gpu, Grid::cover(256), &input, &mut output)?;"),
                false => writeln!(calls, "std::hint::black_box(({name} as fn(_, _), &input, &mut output));"),
            }
            .unwrap();
        }
        format!(
            "use warploom::prelude::*;
            {items}
            fn main() -> warploom::Result<()> {{
                let gpu = Device::open()?;
                let (input, mut output) = (gpu.upload(&[1.0f32; 256])?, gpu.zeros::<f32>(256)?);
                {calls}
                output.to_vec().map(drop)
            }}"
        )
    }

    fn build(&self) -> Time {
        self.project.write("src/main.rs", &self.source());
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--offline"]).current_dir(self.project.path("")).env_remove("CARGO_INCREMENTAL");
        cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("build-time"));
        let (start, cpu) = (Instant::now(), children_cpu());
        Outcome::of(cargo.env_remove("WARPLOOM_ARCH")).success();
        Time { wall: start.elapsed().as_secs_f64(), cpu: children_cpu() - cpu }
    }

    fn rebuild(&mut self, edit: fn(&mut Crate)) -> Time {
        edit(self);
        self.build()
    }
}

fn children_cpu() -> f64 {
    // SAFETY: zeros are a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

fn median(times: &[Time]) -> Time {
    let of = |part: fn(&Time) -> f64| {
        let mut parts: Vec<f64> = times.iter().map(part).collect();
        parts.sort_by(f64::total_cmp);
        parts[parts.len() / 2]
    };
    Time { wall: of(|time| time.wall), cpu: of(|time| time.cpu) }
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if !std::env::args().any(|word| word == "--bench") {
        return ExitCode::SUCCESS;
    }
    // Warploom itself is built once, and not timed.
    Crate::new(1, true).build();
    let mut crates = [(20, true), (20, false), (200, true), (200, false)].map(|(count, is)| Crate::new(count, is));
    println!("Seconds (CPU seconds), for three architectures");
    println!("{:<28}{:>18}{:>18}{:>18}", "", "kernels", "functions", "ratio");

    let rounds = |crates: &mut [Crate; 4]| crates.each_mut().map(|each| each.rebuild(|each| each.edits += 1));
    let first = rounds(&mut crates);
    let edits: Vec<[Time; 4]> = (0..ROUNDS).map(|_| rounds(&mut crates)).collect();
    let edit = [0, 1, 2, 3].map(|index| median(&edits.iter().map(|round| round[index]).collect::<Vec<_>>()));
    let shift = [0, 1].map(|index| crates[index].rebuild(|each| each.blank_lines += 1));
    show("one edited of 20 (median)", &edit[..2]);
    show("one edited of 200 (median)", &edit[2..]);
    show("20 new", &first[..2]);
    show("200 new", &first[2..]);
    show("a line added above 20", &shift);

    let goals = [
        (edit[0].wall / edit[1].wall, GOAL, "an edit to one kernel of 20, over the same to a function"),
        (edit[2].wall / edit[0].wall, LINEAR, "an edit to one kernel of 200, over one of 20"),
        (first[2].wall / first[0].wall, LINEAR, "200 new kernels, over 20"),
    ];
    for (ratio, most, what) in goals {
        println!("{}: {what}: {ratio:.2}, of at most {most}", if ratio <= most { "met" } else { "MISSED" });
    }
    if goals.iter().all(|(ratio, most, _)| ratio <= most) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// `times` are those of kernels and of functions.
fn show(label: &str, times: &[Time]) {
    let (ours, plain) = (times[0], times[1]);
    let ratio = Time { wall: ours.wall / plain.wall, cpu: ours.cpu / plain.cpu };
    let [ours, plain, ratio] = [ours, plain, ratio].map(|Time { wall, cpu }| format!("{wall:.2} ({cpu:.2})"));
    println!("{label:<28}{ours:>18}{plain:>18}{ratio:>18}");
}
