//! Linear-scan register allocation: registers whose live ranges do not overlap share a row.
//!
//! LLVM names a new register for every value, and a row is 256 bytes in each warp, so this is what keeps a block's
//! registers in the CPU's cache. It also finds dead results.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::program::{Instr, Op, Pc, Reg, SINK};

#[derive(Clone, Copy)]
struct LiveRange {
    first: usize,
    last: usize,
    read: bool,
    /// Whether it is written before anything reads it, and all within one basic block.
    is_block_local: bool,
}

/// Renumbers the rows of a function whose code begins at `start`, and returns how many are left.
pub(super) fn compact(code: &mut [Instr], start: Pc, rows: u32) -> usize {
    let loops = outermost_loops(code, start);
    let around = |at: usize| loops.get(loops.partition_point(|&(_, end)| end < at)).filter(|&&(head, _)| head <= at);
    let mut spans: Vec<_> = (live_ranges(code, rows).into_iter().enumerate())
        .filter_map(|(row, range)| Some((row, range.filter(|range| range.read)?)))
        .map(|(row, LiveRange { first, last, is_block_local, .. })| match is_block_local {
            true => (first, last, row),
            false => (around(first).map_or(first, |l| l.0), around(last).map_or(last, |l| l.1), row),
        })
        .collect();
    spans.sort_unstable();

    let (mut renamed, mut count) = (vec![SINK; rows as usize], SINK + 1);
    let (mut busy, mut free) = (BinaryHeap::new(), Vec::new());
    for (first, last, row) in spans {
        while let Some(&Reverse((end, released))) = busy.peek()
            && end < first
        {
            busy.pop();
            free.push(released);
        }
        renamed[row] = free.pop().unwrap_or(count);
        count = count.max(renamed[row] + 1);
        busy.push(Reverse((last, renamed[row])));
    }

    for instr in code {
        reads(instr).for_each(|row| *row = renamed[*row as usize]);
        instr.outputs.iter_mut().for_each(|row| *row = renamed[*row as usize]);
        if let Op::Load(access) = &mut instr.op {
            let used = instr.outputs.iter().rev().fold(0, |used, &row| used << 1 | u32::from(row != SINK));
            access.used = if used == 0 { access.used } else { used };
        }
    }
    count as usize
}

fn reads(instr: &mut Instr) -> impl Iterator<Item = &mut u32> {
    instr.inputs.iter_mut().chain(instr.guard.as_mut().map(|(guard, _)| guard)).filter_map(|reg| match reg {
        Reg::Row(row) => Some(row),
        Reg::Constant(_) => None,
    })
}

fn live_ranges(code: &mut [Instr], rows: u32) -> Vec<Option<LiveRange>> {
    let (mut live_ranges, mut block_start) = (vec![None::<LiveRange>; rows as usize], 0);
    for (at, instr) in code.iter_mut().enumerate() {
        let mut mention = |row: u32, read: bool, overwrites: bool| {
            let range = live_ranges[row as usize].get_or_insert(LiveRange {
                first: at,
                last: at,
                read,
                is_block_local: overwrites,
            });
            *range = LiveRange {
                last: at,
                read: range.read || read,
                is_block_local: range.is_block_local && range.first >= block_start,
                ..*range
            };
        };
        reads(instr).for_each(|row| mention(*row, true, false));
        instr.outputs.iter().for_each(|&row| mention(row, false, instr.guard.is_none()));
        if !instr.op.targets().is_empty() {
            block_start = at + 1;
        }
    }
    live_ranges
}

/// The first and last position of each, in order.
fn outermost_loops(code: &mut [Instr], start: Pc) -> Vec<(usize, usize)> {
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (at, instr) in code.iter_mut().enumerate() {
        let earliest = instr.op.targets().iter().map(|&target| (target - start) as usize).min();
        if let Some(mut head) = earliest.filter(|&head| head <= at) {
            while let Some((inner, _)) = loops.pop_if(|&mut (_, end)| end >= head) {
                head = head.min(inner);
            }
            loops.push((head, at));
        }
    }
    loops
}
