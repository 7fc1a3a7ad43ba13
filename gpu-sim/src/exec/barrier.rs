//! Block barriers. They match by number, and count whole warps, as the hardware's do.

use super::block::Block;
use super::step::Flow;
use super::warp::PathState;
use super::{Context, Outcome, Runner};
use crate::FaultKind;
use crate::check::Clocks;
use crate::lanes::{Mask, WARP, assign, first, lanes, true_lanes};
use crate::program::{Barrier, Instr, Op};

pub(super) const BARRIERS: usize = 16;

/// The arrivals at one barrier.
#[derive(Default)]
pub(super) struct Arrivals {
    /// One bit for each warp.
    warps: u32,
    /// The warps that it needs; zero for all that are live.
    needed: u32,
    /// The threads that arrived, and those of them whose predicate held.
    threads: u32,
    votes: u32,
    clocks: Clocks,
}

impl Runner<'_> {
    pub(super) fn barrier(&mut self, instr: &Instr, mask: Mask) -> Outcome<Flow> {
        let [number, threads] = [0, 1].map(|i| self.read(instr.inputs[i])[first(mask)] as u32 as usize);
        if number >= BARRIERS || !threads.is_multiple_of(WARP) {
            let detail = format!("there is no barrier {number} for {threads} threads: a block has 16, for whole warps");
            return Err(self.fault(FaultKind::IllegalOperand, "barrier", first(mask), detail));
        }
        Ok(self.wait(PathState::Barrier(number), mask))
    }
}

impl Block {
    /// Counts a warp as arrived, if all its live lanes wait at one barrier, and opens the barrier if it was the last.
    pub(super) fn arrive(&mut self, cx: &Context<'_>, index: usize) -> Outcome {
        let warp = &mut self.warps[index];
        let Some(state @ PathState::Barrier(number)) = warp.paths.first().map(|path| path.state) else { return Ok(()) };
        if warp.paths.iter().any(|path| path.state != state) {
            return Ok(());
        }
        let (arrivals, mut waits) = (&mut self.barriers[number], false);
        for path in &warp.paths {
            let instr = &cx.program.code[path.frame.pc as usize];
            let [threads, predicate] = [1, 2].map(|i| warp.read(cx.program, &path.frame, instr.inputs[i]));
            arrivals.needed = threads[first(path.mask)] as u32 / WARP as u32;
            arrivals.threads += path.mask.count_ones();
            if matches!(instr.op, Op::Barrier(Barrier::Count | Barrier::All | Barrier::Any)) {
                arrivals.votes += (true_lanes(predicate) & path.mask).count_ones();
            }
            waits |= !matches!(instr.op, Op::Barrier(Barrier::Arrive));
        }
        arrivals.warps |= 1 << index;
        if cx.options.checks && arrivals.needed != 0 {
            self.state.order.arrive(index, &mut arrivals.clocks);
        }
        if waits {
            warp.paths.iter_mut().for_each(|path| path.state = PathState::Arrived(number));
        } else {
            warp.wake(state, 1);
        }
        self.open(cx, number)
    }

    /// Opens the barriers that waited only for warps which have exited.
    pub(super) fn open_barriers(&mut self, cx: &Context<'_>) -> Outcome {
        (0..BARRIERS).try_for_each(|number| self.open(cx, number))
    }

    fn open(&mut self, cx: &Context<'_>, number: usize) -> Outcome {
        let Arrivals { warps: arrived, needed, .. } = self.barriers[number];
        let complete = match needed {
            _ if arrived == 0 => false,
            0 => self.warps.iter().rev().all(|warp| warp.live == 0 || arrived >> warp.index & 1 != 0),
            _ => arrived.count_ones() >= needed,
        };
        if !complete {
            return Ok(());
        }
        let Arrivals { threads, votes, clocks, .. } = std::mem::take(&mut self.barriers[number]);
        if cx.options.checks && needed == 0 {
            if let Some(fault) = self.state.uninitialised_read.take() {
                return Err(fault);
            }
            if threads as usize != cx.threads_per_block() {
                return Err(self.stuck_barrier(cx));
            }
            self.state.order.barrier();
        }
        for index in lanes(arrived) {
            let warp = &mut self.warps[index];
            if cx.options.checks && needed != 0 && warp.has(PathState::Arrived(number)) {
                self.state.order.depart(index, &clocks);
            }
            for path in warp.paths.iter().filter(|path| path.state == PathState::Arrived(number)) {
                let instr = &cx.program.code[path.frame.pc as usize];
                let result = match instr.op {
                    Op::Barrier(Barrier::Count) => votes,
                    Op::Barrier(Barrier::All) => (votes == threads).into(),
                    Op::Barrier(Barrier::Any) => (votes != 0).into(),
                    _ => continue,
                };
                let row = &mut warp.registers[path.frame.rows + instr.outputs[0] as usize];
                assign(row, &[result.into(); WARP], path.mask);
            }
            warp.wake(PathState::Arrived(number), 1);
        }
        Ok(())
    }

    /// The fault of a block whose live threads all wait at barriers that cannot properly open.
    pub(super) fn stuck_barrier(&self, cx: &Context<'_>) -> Box<crate::Fault> {
        let number = |state| match state {
            PathState::Barrier(number) | PathState::Arrived(number) => Some(number),
            _ => None,
        };
        let paths = || self.warps.iter().flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)));
        let waiting = paths().find_map(|(_, path)| number(path.state));
        let place = |(warp, mask): (&super::Warp, Mask)| warp.origin_of(cx, self.state.number, mask);
        let here = |&(_, path): &(_, &super::Path)| number(path.state) == waiting;
        let count: u32 = paths().filter(here).map(|(_, path)| path.mask.count_ones()).sum();
        let exited = self.warps.iter().map(|warp| (warp, warp.exists & !warp.live)).find(|&(_, mask)| mask != 0);
        let elsewhere = paths().find(|entry| !here(entry)).map(|(warp, path)| (warp, path.mask));

        let reached = format!("{count} of the block's {} threads reached it", cx.threads_per_block());
        let (kind, detail) = match (elsewhere, exited) {
            (Some(_), _) => {
                (FaultKind::Deadlock, format!("threads wait at different barriers; at the first, {reached}"))
            }
            (None, Some(_)) => (FaultKind::DivergentBarrier, format!("{reached}, and the others exited")),
            (None, None) => (FaultKind::Deadlock, format!("a barrier waits for more threads, though {reached}")),
        };
        let origin = paths().find(here).map_or((&self.warps[0], 1), |(warp, path)| (warp, path.mask));
        cx.fault(kind, detail, place(origin), elsewhere.or(exited).map(place))
    }
}
