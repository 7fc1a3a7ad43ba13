//! The results, as Markdown tables and as JSON.

use super::race::{Entrant, Role};
use super::timing::Times;
use super::{Ceilings, Outcome};
use serde_json::{Value, json};
use std::fmt;

const JSON_VERSION: u32 = 1;

const TABLES: [(&str, &[Role]); 4] = [
    ("Safe Rust against CUDA C++", &[Role::Twin]),
    ("First-try Rust against CUDA C++", &[Role::PairTwin]),
    ("Against NVIDIA's libraries", &[Role::Library, Role::Copy]),
    ("What checks and panic reports cost", &[Role::Unchecked]),
];

const HEADINGS: [&str; 9] =
    ["Kernel", "Size", "Against", "Ratio", "Ours, ms", "Theirs, ms", "Registers", "Rate", "Of peak"];

/// Shows a large power of two as one.
pub(crate) struct Count(pub(crate) usize);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_power_of_two() { write!(f, "2^{}", self.0.ilog2()) } else { self.0.fmt(f) }
    }
}

/// Everything that one run measured.
pub struct Report {
    /// The GPU, in words.
    pub device: String,
    /// Timed launches of each entrant.
    pub rounds: usize,
    /// The GPU's limits.
    pub ceilings: Ceilings,
    /// Each case that passed, by name.
    pub outcomes: Vec<(&'static str, Outcome)>,
}

/// One of our kernels against one rival.
struct Row<'a> {
    case: &'a str,
    outcome: &'a Outcome,
    ours: (&'a Entrant, &'a Times),
    theirs: (&'a Entrant, &'a Times),
}

impl Row<'_> {
    /// Over 1 if ours is faster.
    fn ratio(&self) -> f64 {
        self.theirs.1.median() / self.ours.1.median()
    }

    fn name(&self) -> String {
        kernel_name(self.case, self.ours.0)
    }

    fn cells(&self, ceilings: &Ceilings) -> [String; HEADINGS.len()] {
        let (work, seconds) = (self.outcome.work, self.ours.1.median());
        [
            self.name(),
            self.outcome.size.clone(),
            self.theirs.0.label.clone(),
            format!("{:.3}", self.ratio()),
            time(self.ours.1),
            time(self.theirs.1),
            format!("{} / {}", registers(self.ours.0), registers(self.theirs.0)),
            work.shown(seconds),
            ceilings.share(work, seconds).map_or("-".into(), |share| format!("{:.0}%", share * 100.0)),
        ]
    }

    fn json(&self, ceilings: &Ceilings) -> Value {
        let (work, seconds) = (self.outcome.work, self.ours.1.median());
        let side = |(entrant, times): (&Entrant, &Times)| json!({ "median_seconds": times.median(), "spread": times.spread(), "registers": entrant.registers });
        json!({
            "kernel": self.name(),
            "size": self.outcome.size,
            "against": self.theirs.0.label,
            "ratio": self.ratio(),
            "ours": side(self.ours),
            "theirs": side(self.theirs),
            "rate": work.rate(seconds),
            "unit": work.unit(),
            "share_of_peak": ceilings.share(work, seconds),
        })
    }
}

fn kernel_name(case: &str, entrant: &Entrant) -> String {
    format!("{case} {}", entrant.label).trim_end().into()
}

fn time(times: &Times) -> String {
    format!("{:.3} ±{:.1}%", times.median() * 1e3, times.spread() * 50.0)
}

fn registers(entrant: &Entrant) -> String {
    entrant.registers.map_or("-".into(), |count| count.to_string())
}

impl Report {
    /// Each of our kernels by name, whether or not it had a rival.
    fn kernels(&self) -> impl Iterator<Item = (String, &Entrant, &Times)> {
        self.outcomes.iter().flat_map(|(case, outcome)| {
            let ours = outcome.entrants.iter().zip(&outcome.times).filter(|(entrant, _)| entrant.role == Role::Ours);
            ours.map(|(entrant, times)| (kernel_name(case, entrant), entrant, times))
        })
    }

    fn rows(&self, rivals: &[Role]) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for (case, outcome) in &self.outcomes {
            let entrants = || outcome.entrants.iter().zip(&outcome.times);
            for ours in entrants().filter(|(entrant, _)| entrant.role == Role::Ours) {
                let rivals = entrants().filter(|(entrant, _)| rivals.contains(&entrant.role));
                rows.extend(rivals.map(|theirs| Row { case, outcome, ours, theirs }));
            }
        }
        rows
    }

    /// The same figures for a program to read.
    pub fn json(&self) -> String {
        let rows = TABLES.iter().flat_map(|(_, rivals)| self.rows(rivals));
        let kernels = self.kernels().map(|(name, entrant, times)| {
            json!({
                "kernel": name,
                "median_seconds": times.median(),
                "spread": times.spread(),
                "registers": entrant.registers,
            })
        });
        let report = json!({
            "version": JSON_VERSION,
            "device": self.device,
            "rounds": self.rounds,
            "copy_bytes_per_second": self.ceilings.copy,
            "f32_operations_per_second": self.ceilings.arithmetic,
            "geometric_mean_against_nvcc": geometric_mean(&self.rows(&[Role::Twin])),
            "geometric_mean_of_pairs": geometric_mean(&self.rows(&[Role::PairTwin])),
            "kernels": kernels.collect::<Vec<_>>(),
            "rows": rows.map(|row| row.json(&self.ceilings)).collect::<Vec<_>>(),
        });
        format!("{report:#}\n")
    }
}

fn geometric_mean(rows: &[Row]) -> Option<f64> {
    (!rows.is_empty()).then(|| (rows.iter().map(|row| row.ratio().ln()).sum::<f64>() / rows.len() as f64).exp())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (copy, arithmetic) = (self.ceilings.copy / 1e12, self.ceilings.arithmetic / 1e12);
        writeln!(f, "{}: copies at {copy:.2} TB/s, and peaks at {arithmetic:.1} TFLOP/s in f32.", self.device)?;
        writeln!(f, "Medians of {} launches, ± half the interquartile range. Ratio: their time ÷ ours.", self.rounds)?;
        if TABLES.iter().all(|(_, rivals)| self.rows(rivals).is_empty()) {
            let lines = self.kernels().map(|(name, entrant, times)| [name, time(times), registers(entrant)]);
            writeln!(f)?;
            return table(f, ["Kernel", "Ours, ms", "Registers"], lines.collect());
        }
        for (title, rivals) in TABLES {
            let rows = self.rows(rivals);
            let Some(lowest) = rows.iter().min_by(|a, b| a.ratio().total_cmp(&b.ratio())) else { continue };
            writeln!(f, "\n{title}\n")?;
            table(f, HEADINGS, rows.iter().map(|row| row.cells(&self.ceilings)).collect())?;
            if let Some(mean) = geometric_mean(&rows).filter(|_| matches!(rivals, [Role::Twin | Role::PairTwin])) {
                writeln!(f, "\nGeometric mean {mean:.3}; lowest {:.3} ({}).", lowest.ratio(), lowest.name())?;
            }
        }
        Ok(())
    }
}

fn table<const N: usize>(f: &mut fmt::Formatter<'_>, headings: [&str; N], mut lines: Vec<[String; N]>) -> fmt::Result {
    lines.insert(0, headings.map(String::from));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    for line in lines {
        line.iter().zip(widths).try_for_each(|(cell, width)| write!(f, "| {cell:width$} "))?;
        writeln!(f, "|")?;
    }
    Ok(())
}
