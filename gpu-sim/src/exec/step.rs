//! The interpreter's loop.

use std::sync::atomic;

use super::warp::{PathState, Wait};
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Lanes, Mask, WARP, assign, first, lanes, select, true_lanes};
use crate::memory::LOCAL_BASE;
use crate::program::{Instr, Op, Pc, Reg, Special};
use crate::simulator::MULTIPROCESSORS;

/// The longest that `nanosleep` sleeps.
const MAX_SLEEP: u64 = 1_000_000;

/// What follows an instruction.
pub(super) enum Flow {
    Next,
    /// The path has moved, and another may now be earlier.
    Moved,
    /// The path waits, or has no lanes left.
    Stopped,
}

impl Runner<'_> {
    /// Runs the path until it stops or another ought to run, and parks it.
    pub(super) fn run(mut self) -> Outcome {
        let code = &self.cx.program.code[..];
        let profiling = !self.worker.counts.is_empty();
        let watches = self.cx.program.has_wgmma && self.cx.options.checks;
        loop {
            let instr = &code[self.path.frame.pc as usize];
            self.worker.steps += 1;
            if profiling && let Some(counts) = self.counts() {
                counts.instructions += u64::from(instr.counted);
            }
            let mask = match instr.guard {
                None => self.path.mask,
                Some((guard, false)) => self.path.mask & true_lanes(self.read(guard)),
                Some((guard, true)) => self.path.mask & !true_lanes(self.read(guard)),
            };
            if watches && mask != 0 {
                self.watch_registers(instr, mask)?;
            }
            let flow = match &instr.op {
                Op::Branch(targets) => self.branch(*targets, mask)?,
                _ if mask == 0 => Flow::Next,
                Op::Compute(compute) => {
                    let read = |i: usize| self.warp.read(self.cx.program, &self.path.frame, instr.inputs[i]);
                    compute.apply(self.scratch, &[read(0), read(1), read(2), read(3)], mask);
                    self.commit(instr.outputs[0], mask);
                    Flow::Next
                }
                _ => self.execute(instr, mask)?,
            };
            match flow {
                Flow::Next => self.path.frame.pc += 1,
                Flow::Moved if self.warp.paths.is_empty() => {}
                Flow::Moved | Flow::Stopped => {
                    self.warp.park(self.path);
                    return Ok(());
                }
            }
        }
    }

    fn execute(&mut self, instr: &Instr, mask: Mask) -> Outcome<Flow> {
        match &instr.op {
            Op::Compute(_) | Op::Branch(_) => {}
            Op::Special(special) => {
                *self.scratch = self.special(*special, mask);
                self.commit(instr.outputs[0], mask);
            }
            Op::Load(access) => self.load(instr, access, mask)?,
            Op::Store(access) => self.store(instr, access, mask)?,
            Op::Atomic(access, update) => self.atomic(instr, access, update, mask)?,
            Op::Fence(ordering) if self.cx.options.checks => self.block.order.fence(self.warp.index, mask, *ordering),
            Op::Fence(_) => atomic::fence(atomic::Ordering::SeqCst),
            Op::ProxyFence(_) | Op::InitialisationFence if !self.cx.options.checks => {}
            Op::ProxyFence(spaces) => self.block.order.proxy_fence(self.warp.index, mask, *spaces),
            Op::InitialisationFence => self.block.order.release_initialisations(self.warp.index, mask),
            Op::CopyAsync { to, from } => self.start_copies(instr, to, from, mask)?,
            Op::CommitCopies => self.warp.copies.commit(mask),
            Op::WaitCopies(left) => self.finish_copies(Some(*left), mask),
            Op::Texture { integer_coordinates } => self.fetch(instr, *integer_coordinates, mask)?,
            Op::Sleep => {
                let duration = self.read(instr.inputs[0])[first(mask)] as u32;
                self.worker.clock_offset += u64::from(duration).min(MAX_SLEEP);
            }
            Op::Collective(collective) => return self.collective(instr, *collective, mask),
            Op::Barrier(..) => return self.barrier(instr, mask),
            Op::ArriveInCluster { releases } => self.arrive_in_cluster(*releases, mask)?,
            Op::WaitForCluster => return Ok(self.wait_for_cluster(mask)),
            Op::Mbarrier(op, access) => return self.mbarrier(instr, *op, access, mask),
            Op::BulkCopy(copy) => return self.bulk_copy(instr, copy, mask),
            Op::CommitBulkCopies => lanes(mask).for_each(|lane| self.warp.bulk_groups[lane] += 1),
            Op::WaitBulkCopies { left, only_reads } => self.wait_for_bulk_copies(*left, *only_reads, mask),
            Op::Aligned(op) => return self.aligned(instr, op, mask),
            Op::Call { arguments, results } => return self.call(instr, arguments, results, mask),
            Op::Return if !self.path.callers.is_empty() => return Ok(self.return_to_caller(mask)),
            Op::Return | Op::Exit => return Ok(self.exit(mask)),
            Op::Trap => return Err(self.trap(mask)),
            Op::Jump(target) => return self.jump(*target),
            Op::Switch(targets) => return self.switch(instr, targets),
        }
        Ok(Flow::Next)
    }

    #[inline(always)]
    pub(super) fn read(&self, reg: Reg) -> &Lanes {
        self.warp.read(self.cx.program, &self.path.frame, reg)
    }

    #[inline(always)]
    pub(super) fn row(&mut self, row: u32) -> &mut Lanes {
        &mut self.warp.registers[self.path.frame.rows + row as usize]
    }

    /// Copies the scratch register to a row. Lanes that have exited may be overwritten too, which is faster.
    #[inline(always)]
    fn commit(&mut self, row: u32, mask: Mask) {
        let row = &mut self.warp.registers[self.path.frame.rows + row as usize];
        assign(row, self.scratch, if mask == self.warp.live { Mask::MAX } else { mask });
    }

    /// Leaves only the lanes of `mask` in this path. The others go on to the next instruction.
    pub(super) fn restrict_to(&mut self, mask: Mask) {
        if mask != self.path.mask {
            let mut rest = self.path.split(self.path.mask & !mask);
            rest.frame.pc += 1;
            self.warp.park(rest);
        }
    }

    pub(super) fn wait(&mut self, state: PathState, mask: Mask) -> Flow {
        self.restrict_to(mask);
        self.path.state = state;
        Flow::Stopped
    }

    /// Tries the instruction again in the next round. A failed try is no step, so a round without steps is a deadlock.
    pub(super) fn block_on(&mut self, wait: Wait, mask: Mask) -> Flow {
        self.worker.steps -= 1;
        let counted = self.cx.program.code[self.path.frame.pc as usize].counted;
        if let Some(counts) = self.counts() {
            counts.instructions -= u64::from(counted);
        }
        self.wait(PathState::Blocked(wait), mask)
    }

    /// Ends the warp's time slice after this instruction.
    pub(super) fn yield_warp(&mut self) -> Flow {
        self.warp.yields = true;
        self.path.frame.pc += 1;
        Flow::Stopped
    }

    fn exit(&mut self, mask: Mask) -> Flow {
        let site = self.site();
        self.warp.live &= !mask;
        lanes(mask).for_each(|lane| self.warp.exits[lane] = site);
        self.path.mask &= !mask;
        if self.path.mask == 0 { Flow::Stopped } else { Flow::Next }
    }

    /// Lets the warp's other lanes run first, since one of them may be writing the panic that these lanes lost to.
    fn trap(&mut self, mask: Mask) -> Box<crate::Fault> {
        let fault = self.fault(FaultKind::Trap, "trap", first(mask), "a thread executed `trap`");
        self.restrict_to(mask);
        if !std::mem::replace(&mut self.warp.trapped, true) {
            while let Some(path) = self.warp.take_earliest() {
                let Self { cx, worker, cluster, block, warp, scratch, .. } = self;
                // The trap is the fault to report, whatever else follows from it.
                let _ = Runner { cx, worker, cluster, block, warp, path, scratch }.run();
            }
        }
        fault
    }

    fn branch(&mut self, [taken, otherwise]: [Pc; 2], mask: Mask) -> Outcome<Flow> {
        let divergent = mask != 0 && mask != self.path.mask;
        self.count_branch(divergent);
        if !divergent {
            return self.jump(if mask == 0 { otherwise } else { taken });
        }
        self.split_off(self.path.mask & !mask, otherwise);
        self.jump(taken)
    }

    fn switch(&mut self, instr: &Instr, targets: &[Pc]) -> Outcome<Flow> {
        let (indices, mask) = (*self.read(instr.inputs[0]), self.path.mask);
        loop {
            let lane = first(self.path.mask);
            let index = indices[lane] as u32;
            let Some(&target) = targets.get(index as usize) else {
                let detail = format!("a jump table of {} entries was given the index {index}", targets.len());
                return Err(self.fault(FaultKind::IllegalOperand, "jump", lane, detail));
            };
            let alike = self.path.mask & select(&indices, |other| other as u32 == index);
            if alike == self.path.mask {
                self.count_branch(alike != mask);
                return self.jump(target);
            }
            self.split_off(alike, target);
        }
    }

    fn count_branch(&mut self, divergent: bool) {
        if let Some(counts) = self.counts() {
            counts.branches += 1;
            counts.divergent_branches += u64::from(divergent);
        }
    }

    /// Splits some lanes off to `target`.
    fn split_off(&mut self, mask: Mask, target: Pc) {
        let mut path = self.path.split(mask);
        path.frame.pc = target;
        self.warp.park(path);
    }

    fn jump(&mut self, target: Pc) -> Outcome<Flow> {
        if target <= self.path.frame.pc {
            return self.jump_back(target);
        }
        self.path.frame.pc = target;
        Ok(Flow::Moved)
    }

    fn special(&mut self, special: Special, mask: Mask) -> Lanes {
        let (launch, program) = (self.cx.launch, self.cx.program);
        let uniform = match special {
            Special::Thread(axis) => return self.warp.thread_index[axis],
            Special::Lane => return std::array::from_fn(|lane| lane as u64),
            Special::LaneMask(chosen) => {
                let [below, equal, above] = chosen.map(u64::from);
                return std::array::from_fn(|i| (below * ((1 << i) - 1)) | equal << i | (above * (u64::MAX << i << 1)));
            }
            Special::BlockSize(axis) => launch.block[axis].into(),
            Special::Block(axis) => self.block.index[axis].into(),
            Special::GridSize(axis) => launch.grid[axis].into(),
            Special::Cluster(axis) => (self.block.index[axis] / self.cx.cluster[axis]).into(),
            Special::ClusterCount(axis) => (launch.grid[axis] / self.cx.cluster[axis]).into(),
            Special::BlockInCluster(axis) => (self.block.index[axis] % self.cx.cluster[axis]).into(),
            Special::ClusterSize(axis) => self.cx.cluster[axis].into(),
            Special::Rank => self.block.rank as u64,
            Special::RankCount => self.cx.blocks_per_cluster(),
            Special::Warp => self.warp.index as u64,
            Special::Multiprocessor => self.block.number % MULTIPROCESSORS,
            Special::ActiveMask => mask.into(),
            Special::Clock(shift) => {
                self.worker.changed = true;
                self.worker.clock() >> shift
            }
            Special::DynamicShared => launch.dynamic_shared.into(),
            Special::TotalShared => {
                program.shared.iter().map(|v| v.bytes).sum::<u64>() + u64::from(launch.dynamic_shared)
            }
            Special::Frame(offset) => (LOCAL_BASE + self.path.frame.base).wrapping_add(offset),
        };
        [uniform; WARP]
    }

    fn fetch(&mut self, instr: &Instr, integer_coordinates: bool, mask: Mask) -> Outcome {
        for lane in lanes(mask) {
            let handle = self.read(instr.inputs[0])[lane];
            let Some(texture) = self.cx.textures.get(handle) else {
                let detail = format!("{handle:#x} is not a texture");
                return Err(self.fault(FaultKind::IllegalOperand, "texture fetch", lane, detail));
            };
            let mut coordinates = [0; 3];
            coordinates.iter_mut().zip(&instr.inputs[1..]).for_each(|(to, &from)| *to = self.read(from)[lane] as u32);
            let texel = texture.sample(self.cx.memory, &coordinates[..instr.inputs.len() - 1], integer_coordinates);
            instr.outputs.iter().zip(texel).for_each(|(&row, channel)| self.row(row)[lane] = channel.into());
        }
        Ok(())
    }
}
