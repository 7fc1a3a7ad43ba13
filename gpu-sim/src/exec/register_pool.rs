//! `setmaxnreg`. A block's pool has only what its warps have given up: one that exits keeps its registers.

use super::step::Flow;
use super::warp::Wait;
use super::{Context, Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Mask, WARP};

const REGISTERS_PER_MULTIPROCESSOR: u32 = 1 << 16;
const MAX_REGISTERS: u32 = 256;
/// A thread's registers are allocated in multiples of this.
const GRANULE: u32 = 8;

impl Context<'_> {
    /// What each thread starts with.
    pub(super) fn initial_registers(&self) -> u32 {
        let entry = &self.program.functions[self.entry];
        let threads = (self.threads_per_block().next_multiple_of(WARP) as u32)
            .saturating_mul(entry.min_blocks.unwrap_or(1).max(1));
        let fitting = (REGISTERS_PER_MULTIPROCESSOR / threads / GRANULE * GRANULE).min(MAX_REGISTERS);
        self.launch
            .registers
            .or(entry.max_registers)
            .map_or(fitting, |count| count.min(fitting).next_multiple_of(GRANULE))
    }
}

impl Runner<'_> {
    pub(super) fn set_registers(&mut self, count: u32, increases: bool) -> Outcome<Flow> {
        let held = self.warp.register_limit;
        if count != held && increases != (count > held) {
            let change = if increases { "increase" } else { "decrease" };
            let detail = format!("a thread that has {held} registers cannot {change} them to {count}");
            return Err(self.fault(FaultKind::IllegalOperand, "setmaxnreg", 0, detail));
        }
        let Some(spare) = (self.block.spare_registers + held).checked_sub(count) else {
            return Ok(self.block_on(Wait::Registers { wanted: count }, Mask::MAX));
        };
        (self.block.spare_registers, self.warp.register_limit) = (spare, count);
        if !increases {
            self.block.last_release = Some(self.stamp(0));
        }
        Ok(Flow::Next)
    }
}
