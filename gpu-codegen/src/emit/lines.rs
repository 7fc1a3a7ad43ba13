//! Reduces each instruction's debug location to the user's line, so that the simulator and NVIDIA's tools show the
//! kernel's own source and not that of `core`.

use crate::ir::LineTable;
use crate::kernel::Kernel;

pub(crate) fn run(kernel: &Kernel) {
    let home = &kernel.instance.manifest.at;
    let mut placed = Vec::new();
    let functions = kernel.module.definitions();
    for function in &functions {
        for block in function.blocks() {
            // An instruction that the optimiser merged from several lines has none, and takes its neighbour's.
            let lines: Vec<_> =
                block.instructions().into_iter().map(|each| (each, kernel.sources.line_of(each))).collect();
            let first = lines.iter().find_map(|(_, line)| line.clone());
            let mut last =
                first.or_else(|| placed.last().map(|(_, line)| Clone::clone(line))).unwrap_or_else(|| home.clone());
            for (instruction, line) in lines {
                last = line.unwrap_or(last);
                placed.push((instruction, last.clone()));
            }
        }
    }
    let mut table = LineTable::replace(&kernel.module, &home.file);
    functions.into_iter().for_each(|function| table.add_function(function));
    placed.into_iter().for_each(|(instruction, at)| table.place(instruction, &at.file, at.line));
}
