//! Which block takes which queries, and when.

use super::Problem;
use std::num::NonZero;
use warploom::{Error, Result};

/// The keys and values that are in use at once should stay in L2.
const CACHED_BYTES: u64 = 16 << 20;

/// Some neighbouring queries of one head.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub(super) batch: u32,
    pub(super) head: u32,
    pub(super) first: u32,
}

/// All tasks, in *sections* of heads whose keys and values fit in L2.
///
/// Under a causal mask, later queries take longer. So each section is sorted by position, upwards and downwards in
/// turn, and the last ends with its shortest tasks. Neighbours in the order then always take about equally long.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub(super) tasks: u32,
    /// Of all batches.
    heads: u32,
    tasks_per_head: u32,
    heads_per_section: u32,
    tasks_per_section: NonZero<u32>,
    sections: u32,
}

impl Order {
    /// For tasks of `height` queries.
    pub(super) fn new(problem: Problem, height: usize) -> Result<Order> {
        let order = || {
            let heads = problem.heads.get().checked_mul(problem.batches)?;
            let tasks_per_head = problem.queries.div_ceil(height as u32);
            let tasks = heads.checked_mul(tasks_per_head).filter(|&tasks| i32::try_from(tasks).is_ok())?;
            let fitting = CACHED_BYTES / (4 * u64::from(problem.keys) * u64::from(problem.head_size));
            let groups = if problem.first_sees < problem.keys { fitting.max(1) as u32 } else { 1 };
            let heads_per_section = groups.saturating_mul(problem.group.get()).min(heads);
            let (tasks_per_section, sections) =
                (NonZero::new(heads_per_section * tasks_per_head)?, heads.div_ceil(heads_per_section));
            Some(Order { tasks, heads, tasks_per_head, heads_per_section, tasks_per_section, sections })
        };
        order().ok_or_else(|| Error::invalid_input("the attention has more than 2³¹ tiles of queries"))
    }

    /// `height` is the one that it was made with.
    #[inline(always)]
    pub(super) fn task(self, problem: Problem, index: u32, height: usize) -> Task {
        let (section, within) = (index / self.tasks_per_section, index % self.tasks_per_section);
        let first_head = section * self.heads_per_section;
        let heads = (self.heads - first_head).min(self.heads_per_section).max(1);
        let (head, rank) = (first_head + within % heads, within / heads);
        let tile = if (self.sections - section).is_multiple_of(2) { rank } else { self.tasks_per_head - 1 - rank };
        Task { batch: head / problem.heads, head: head % problem.heads, first: tile * height as u32 }
    }

    /// The indices for one of `blocks` that stay to the end. Each round deals them in the other direction, which evens
    /// out the blocks' work.
    #[inline(always)]
    pub(super) fn dealt(self, block: u32, blocks: u32) -> impl Iterator<Item = u32> + Clone {
        let turns =
            std::iter::successors(Some((0, block)), move |&(dealt, place)| Some((dealt + blocks, blocks - 1 - place)));
        turns.map(|(dealt, place)| dealt + place).take_while(move |&index| index < self.tasks)
    }
}
