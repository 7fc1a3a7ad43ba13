//! What a profiled launch counted, by source line.

use std::fmt;
use std::ops::AddAssign;

use crate::SourceLine;

/// Counts of memory traffic and divergence, summed over launches. Its `Display` is a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Every line that executed, ordered by kernel, file and line.
    pub lines: Vec<LineProfile>,
}

/// The counts of one source line in one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineProfile {
    /// The kernel's name.
    pub kernel: String,
    /// The line.
    pub source: SourceLine,
    /// What happened there.
    pub counts: Counts,
}

/// Events, each counted once for a warp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// PTX instructions executed.
    pub instructions: u64,
    /// Loads, stores and atomics on global memory.
    pub global_requests: u64,
    /// The 32-byte sectors of global memory that those requests touched.
    pub sectors_moved: u64,
    /// The sectors that the same bytes would fill if they lay side by side.
    pub sectors_needed: u64,
    /// Loads, stores and atomics on shared memory.
    pub shared_requests: u64,
    /// The extra passes that those requests took because lanes asked one bank for different words.
    pub bank_conflicts: u64,
    /// Conditional branches.
    pub branches: u64,
    /// Conditional branches at which the lanes of a warp went different ways.
    pub divergent_branches: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.global_requests += other.global_requests;
        self.sectors_moved += other.sectors_moved;
        self.sectors_needed += other.sectors_needed;
        self.shared_requests += other.shared_requests;
        self.bank_conflicts += other.bank_conflicts;
        self.branches += other.branches;
        self.divergent_branches += other.divergent_branches;
    }
}

impl Profile {
    /// The sum over all lines.
    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.lines.iter().for_each(|line| total += line.counts);
        total
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lines.is_empty() {
            return f.write_str("no launch was profiled");
        }
        for (index, lines) in self.lines.chunk_by(|a, b| a.kernel == b.kernel).enumerate() {
            let title = format!("kernel `{}`", lines[0].kernel);
            let width = lines.iter().map(|line| line.source.to_string().len() + 2).fold(title.len(), usize::max);
            let gap = if index == 0 { "" } else { "\n\n" };
            write!(f, "{gap}{title:width$}  sectors moved / needed  bank conflicts / requests  divergent / branches")?;
            for LineProfile { source, counts: c, .. } in lines {
                if c.global_requests + c.shared_requests + c.divergent_branches > 0 {
                    let row = format!(
                        "{:width$}  {:>22}  {:>25}  {:>20}",
                        format!("  {source}"),
                        ratio(c.sectors_moved, c.sectors_needed),
                        ratio(c.bank_conflicts, c.shared_requests),
                        ratio(c.divergent_branches, c.branches),
                    );
                    write!(f, "\n{}", row.trim_end())?;
                }
            }
        }
        Ok(())
    }
}

fn ratio(part: u64, whole: u64) -> String {
    if whole == 0 { String::new() } else { format!("{part} / {whole}") }
}
