//! Times a rebuild after an edit, in a crate of kernels and in the same crate with the attributes removed.
//!
//! Both have cargo's default debug profile, depend on `warploom` and use a device. Their builds take turns, so that
//! both meet the same load. It fails if a goal is missed.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use test_project::{Outcome, Project};

const ROUNDS: usize = 7;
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

#[derive(Clone, Copy, PartialEq)]
enum Edit {
    /// A number in the second kernel.
    One,
    /// A number in each, so that nothing comes from the cache.
    All,
    /// A line before them all, which changes the lines that their panics and machine code name.
    Shift,
}

struct Crate {
    project: Project,
    count: usize,
    kernels: bool,
    /// How many edits of each kind it has had.
    edits: [usize; 3],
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
        let made = Crate { project, count, kernels, edits: [0; 3] };
        made.build();
        made
    }

    fn source(&self) -> String {
        let (attribute, shared) = match self.kernels {
            true => ("#[kernel]", "#[shared] let tile: [f32; 256];"),
            false => ("", "let tile = &output[..256];"),
        };
        let [one, all, shift] = self.edits;
        let (mut items, mut calls) = ("\n".repeat(shift), String::new());
        for (index, form) in FORMS.iter().cycle().take(self.count).enumerate() {
            let (name, number) = (format!("k{index}"), 100 + index + all + if index == 1 { one } else { 0 });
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

    fn rebuild(&mut self, edit: Edit) -> Time {
        self.edits[edit as usize] += 1;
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
    let mut crates = [(20, true), (20, false), (200, true), (200, false)].map(|(count, is)| Crate::new(count, is));
    println!("Median seconds (CPU seconds), for three architectures");
    println!("{:<24}{:>8}{:>18}{:>18}{:>16}", "edit", "count", "kernels", "functions", "ratio");
    let mut met = true;
    for (edit, label, rounds) in
        [(Edit::One, "one kernel", ROUNDS), (Edit::All, "every kernel", 1), (Edit::Shift, "a new first line", 1)]
    {
        let rounds: Vec<[Time; 4]> = (0..rounds).map(|_| crates.each_mut().map(|each| each.rebuild(edit))).collect();
        let times = [0, 1, 2, 3].map(|index| median(&rounds.iter().map(|round| round[index]).collect::<Vec<_>>()));
        let shown = |wall: f64, cpu: f64| format!("{wall:.2} ({cpu:.2})");
        for (count, ours, plain) in [(20, times[0], times[1]), (200, times[2], times[3])] {
            let ratio = shown(ours.wall / plain.wall, ours.cpu / plain.cpu);
            let (ours, plain) = (shown(ours.wall, ours.cpu), shown(plain.wall, plain.cpu));
            println!("{label:<24}{count:>8}{ours:>18}{plain:>18}{ratio:>16}");
        }
        if edit == Edit::One && times[0].wall > GOAL * times[1].wall {
            println!("MISSED: an edit to one kernel of 20 should cost at most {GOAL} times as much");
            met = false;
        }
        if times[2].wall > LINEAR * times[0].wall {
            println!("MISSED: 200 kernels should take at most {LINEAR} times as long as 20");
            met = false;
        }
    }
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
