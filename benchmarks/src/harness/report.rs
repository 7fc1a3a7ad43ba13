//! The results, as Markdown tables and as JSON.

use super::race::{Entrant, Role};
use super::timing::Times;
use super::{Ceilings, Outcome};
use serde_json::{Value, json};
use std::fmt;

const JSON_VERSION: u32 = 1;

const TABLES: [(&str, &[Role]); 3] = [
    ("Safe Rust against CUDA C++", &[Role::Twin]),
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
        format!("{} {}", self.case, self.ours.0.label).trim_end().into()
    }

    fn cells(&self, ceilings: &Ceilings) -> [String; HEADINGS.len()] {
        let (work, seconds) = (self.outcome.work, self.ours.1.median());
        let time = |times: &Times| format!("{:.3} ±{:.1}%", times.median() * 1e3, times.spread() * 50.0);
        let registers = |entrant: &Entrant| entrant.registers.map_or("-".into(), |count| count.to_string());
        [
            self.name(),
            self.outcome.size.clone(),
            self.theirs.0.label.clone(),
            format!("{:.3}", self.ratio()),
            time(self.ours.1),
            time(self.theirs.1),
            format!("{} / {}", registers(self.ours.0), registers(self.theirs.0)),
            format!("{:.2} T{}", work.rate(seconds) / 1e12, work.unit()),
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

impl Report {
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
        let report = json!({
            "version": JSON_VERSION,
            "device": self.device,
            "rounds": self.rounds,
            "copy_bytes_per_second": self.ceilings.copy,
            "f32_operations_per_second": self.ceilings.arithmetic,
            "geometric_mean_against_nvcc": geometric_mean(&self.rows(&[Role::Twin])),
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
        for (title, rivals) in TABLES {
            let rows = self.rows(rivals);
            let Some(lowest) = rows.iter().min_by(|a, b| a.ratio().total_cmp(&b.ratio())) else { continue };
            writeln!(f, "\n{title}\n")?;
            table(f, rows.iter().map(|row| row.cells(&self.ceilings)).collect())?;
            if let Some(mean) = geometric_mean(&rows).filter(|_| rivals == [Role::Twin]) {
                writeln!(f, "\nGeometric mean {mean:.3}; lowest {:.3} ({}).", lowest.ratio(), lowest.name())?;
            }
        }
        Ok(())
    }
}

fn table(f: &mut fmt::Formatter<'_>, mut lines: Vec<[String; HEADINGS.len()]>) -> fmt::Result {
    lines.insert(0, HEADINGS.map(String::from));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; HEADINGS.len()] = std::array::from_fn(width);
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    for line in lines {
        line.iter().zip(widths).try_for_each(|(cell, width)| write!(f, "| {cell:width$} "))?;
        writeln!(f, "|")?;
    }
    Ok(())
}
