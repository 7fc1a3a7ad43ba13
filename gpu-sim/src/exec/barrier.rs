//! Block barriers. They match by number, and count whole warps, as the hardware's do.

use super::block::Block;
use super::step::Flow;
use super::warp::PathState;
use super::{Context, Outcome, Runner};
use crate::FaultKind;
use crate::check::Past;
use crate::lanes::{Mask, WARP, assign, first, lanes, true_lanes};
use crate::program::{Barrier, Caller, Instr, Op, Pc};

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
    /// The warps that arrived, counting each time that one did.
    count: u32,
    first: Option<Arrival>,
    /// By the warps that arrived and went on.
    released: Past,
}

#[derive(Clone, Copy)]
struct Arrival {
    pc: Pc,
    site: Pc,
    thread: usize,
    needed: u32,
}

impl Arrival {
    /// What all arrivals at a barrier must agree in.
    fn operation<'a>(self, cx: &Context<'a>) -> Option<(Barrier, Option<&'a Caller>)> {
        let Op::Barrier(barrier, caller) = &cx.program.code[self.pc as usize].op else { return None };
        Some((if *barrier == Barrier::Arrive { Barrier::Sync } else { *barrier }, caller.as_deref()))
    }

    fn name(self, cx: &Context<'_>) -> String {
        match self.operation(cx) {
            Some((_, Some(caller))) => format!("`{}`", caller.name),
            Some((Barrier::Count, _)) => "a barrier that counts votes".into(),
            Some((Barrier::All, _)) => "a barrier that asks whether all vote".into(),
            Some((Barrier::Any, _)) => "a barrier that asks whether any votes".into(),
            _ => "a plain barrier".into(),
        }
    }

    /// Why it cannot meet `first`, if so.
    fn mismatch(self, cx: &Context<'_>, first: Self, again: bool) -> Option<String> {
        let threads =
            |arrival: Self| if arrival.needed == 0 { cx.threads_per_block() } else { arrival.needed as usize * WARP };
        if self.pc != first.pc && self.operation(cx) != first.operation(cx) {
            let (own, other) = (self.name(cx), first.name(cx));
            let both = if own == other {
                format!("two calls of {own} with different types or closures")
            } else {
                format!("{own} and {other}")
            };
            Some(format!("threads meet at one barrier in different operations: {both}"))
        } else if threads(self).div_ceil(WARP) != threads(first).div_ceil(WARP) {
            Some(format!("threads meet at one barrier with different counts: {} and {}", threads(self), threads(first)))
        } else {
            again.then(|| "a warp arrives at a barrier again before it has opened".into())
        }
    }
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
            let thread = index * WARP + first(path.mask);
            let own = Arrival { pc: path.frame.pc, site: path.site(cx.program), thread, needed: arrivals.needed };
            let earlier = *arrivals.first.get_or_insert(own);
            if cx.options.checks
                && let Some(detail) = own.mismatch(cx, earlier, arrivals.warps >> index & 1 != 0)
            {
                let [origin, other] =
                    [own, earlier].map(|at| cx.origin("barrier", at.site, self.state.number, at.thread));
                return Err(cx.fault(FaultKind::DivergentBarrier, detail, origin, Some(other)));
            }
            arrivals.threads += path.mask.count_ones();
            if matches!(instr.op, Op::Barrier(Barrier::Count | Barrier::All | Barrier::Any, _)) {
                arrivals.votes += (true_lanes(predicate) & path.mask).count_ones();
            }
            waits |= !matches!(instr.op, Op::Barrier(Barrier::Arrive, _));
        }
        arrivals.warps |= 1 << index;
        arrivals.count += 1;
        if cx.options.checks && !waits {
            arrivals.released.join(&self.state.order.past(index, warp.exists));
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
        let Arrivals { warps: arrived, needed, count, .. } = self.barriers[number];
        let complete = match needed {
            _ if arrived == 0 => false,
            0 => self.warps.iter().rev().all(|warp| warp.live == 0 || arrived >> warp.index & 1 != 0),
            _ => count >= needed,
        };
        if !complete {
            return Ok(());
        }
        let Arrivals { threads, votes, mut released, .. } = std::mem::take(&mut self.barriers[number]);
        if cx.options.checks && needed == 0 {
            if let Some(fault) = self.state.uninitialised_read.take() {
                return Err(fault);
            }
            if threads as usize != cx.threads_per_block() {
                return Err(self.stuck_barrier(cx));
            }
        }
        let waits = |warp: &super::Warp| warp.has(PathState::Arrived(number));
        let is_partial = cx.options.checks && !self.warps.iter().all(waits);
        if is_partial {
            for warp in self.warps.iter().filter(|warp| waits(warp)) {
                released.join(&self.state.order.past(warp.index, warp.exists));
            }
        } else if cx.options.checks {
            self.state.order.barrier();
        }
        for index in lanes(arrived) {
            let warp = &mut self.warps[index];
            if is_partial && waits(warp) {
                self.state.order.acquire(index, warp.exists, &released);
            }
            for path in warp.paths.iter().filter(|path| path.state == PathState::Arrived(number)) {
                let instr = &cx.program.code[path.frame.pc as usize];
                let result = match instr.op {
                    Op::Barrier(Barrier::Count, _) => votes,
                    Op::Barrier(Barrier::All, _) => (votes == threads).into(),
                    Op::Barrier(Barrier::Any, _) => (votes != 0).into(),
                    _ => continue,
                };
                let row = &mut warp.registers[path.frame.rows + instr.outputs[0] as usize];
                assign(row, &[result.into(); WARP], path.mask);
            }
            warp.wake(PathState::Arrived(number), 1);
        }
        Ok(())
    }

    pub(super) fn describe_barrier(&self, cx: &Context<'_>, number: usize) -> String {
        let Arrivals { needed, threads, .. } = self.barriers[number];
        let needed = if needed == 0 { cx.threads_per_block() } else { needed as usize * WARP };
        format!("barrier {number}, at which {threads} of {needed} threads have arrived")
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

        let reached = match waiting.map(|number| &self.barriers[number]) {
            Some(Arrivals { needed: needed @ 1.., threads, .. }) => {
                format!("{threads} of the {} threads that it needs reached it", *needed as usize * WARP)
            }
            _ => format!("{count} of the block's {} threads reached it", cx.threads_per_block()),
        };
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
