//! The report as a table of text.

use super::kernel::{self, Kernel, Row};
use crate::output::percent;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Align {
    Left,
    Right,
}

pub(super) const COLUMNS: [(&str, Align); 12] = [
    ("kernel", Align::Left),
    ("arch", Align::Left),
    ("block", Align::Right),
    ("registers", Align::Right),
    ("spill", Align::Right),
    ("local", Align::Right),
    ("shared", Align::Right),
    ("constant", Align::Right),
    ("blocks/SM", Align::Right),
    ("occupancy", Align::Right),
    ("limiter", Align::Left),
    ("headroom", Align::Left),
];

pub(super) const LEGEND: &str = "Sizes are bytes. Headroom is how many registers per thread, and how much shared \
                                 memory per block, a kernel can add before it loses a block or breaks its \
                                 budget.";

pub(super) fn cells(row: Row) -> [String; COLUMNS.len()] {
    fn known(figure: Option<impl ToString>) -> String {
        figure.map_or("-".into(), |figure| figure.to_string())
    }
    let occupancy = row.resources.map(|resources| resources.occupancy());
    [
        row.kernel.path.clone(),
        row.image.arch.to_string(),
        row.kernel.shape(),
        known(row.resources.map(|resources| resources.registers)),
        known(row.resources.map(|resources| resources.spill)),
        known(row.resources.map(|resources| resources.local)) + if row.image.recursion.is_some() { "+" } else { "" },
        row.shared().to_string(),
        row.constant().to_string(),
        known(occupancy.map(|occupancy| occupancy.blocks_per_sm)),
        known(occupancy.map(|occupancy| percent(occupancy.fraction))),
        known(occupancy.map(|occupancy| occupancy.limiter)),
        known(row.headroom().map(|room| format!("{} reg, {} B", room.registers, room.shared))),
    ]
}

pub(super) fn render(kernels: &[Kernel]) -> String {
    if kernels.is_empty() {
        return String::new();
    }
    let lines: Vec<_> =
        [COLUMNS.map(|(title, _)| title.into())].into_iter().chain(kernel::rows(kernels).map(cells)).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS.len()] = std::array::from_fn(width);
    let mut text = String::new();
    for line in &lines {
        let padded = line.iter().zip(widths).zip(COLUMNS).map(|((cell, width), (_, align))| match align {
            Align::Left => format!("{cell:<width$}  "),
            Align::Right => format!("{cell:>width$}  "),
        });
        text += padded.collect::<String>().trim_end();
        text += "\n";
    }
    text += &format!("\n{}\n", LEGEND.replacen(" before", "\nbefore", 1));
    if kernel::rows(kernels).any(|row| row.image.recursion.is_some()) {
        text += "A + marks recursion, which takes more local memory with each call.\n";
    }
    text
}
