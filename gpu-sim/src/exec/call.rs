//! Calls and returns. Arguments and results are copied between frames in local memory.

use std::sync::atomic::Ordering::Relaxed;

use super::step::Flow;
use super::warp::Frame;
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Mask, WARP, first, lanes, select};
use crate::memory::{FUNCTION_STRIDE, FUNCTION_WINDOW};
use crate::program::{Instr, Op, Slot};
use crate::simulator::LOCAL_BYTES;

/// A call takes at least 8 bytes of a GPU's stack, which by default has 1 KiB.
const MAX_CALL_DEPTH: usize = 8192;
/// The maximum rows of registers per warp: 256 MiB.
const MAX_ROWS: usize = 1 << 20;

impl Runner<'_> {
    pub(super) fn call(&mut self, instr: &Instr, arguments: &[Slot], results: &[Slot], mask: Mask) -> Outcome<Flow> {
        self.check_limit("call")?;
        self.restrict_to(mask);
        let (lane, addresses) = (first(mask), self.read(instr.inputs[0]));
        let address = addresses[lane];
        let elsewhere = mask & select(addresses, |other| other != address);
        if elsewhere != 0 {
            let later = self.path.split(elsewhere);
            self.warp.park(later);
        }

        let (functions, offset) = (&self.cx.program.functions, address.wrapping_sub(FUNCTION_WINDOW));
        let function = usize::try_from(offset / FUNCTION_STRIDE).unwrap_or(usize::MAX);
        let Some(callee) = functions.get(function).filter(|f| !f.entry && offset.is_multiple_of(FUNCTION_STRIDE))
        else {
            return Err(self.fault(FaultKind::IllegalOperand, "call", lane, format!("{address:#x} is not a function")));
        };
        if callee.params.len() != arguments.len() || callee.results.len() < results.len() {
            let detail = "the call does not match the function's signature";
            return Err(self.fault(FaultKind::IllegalOperand, "call", lane, detail));
        }

        let caller = self.path.frame;
        let (rows, base) =
            (caller.rows + functions[caller.function].registers, caller.top.next_multiple_of(callee.frame_align));
        let frame = Frame { pc: callee.start, function, rows, base, top: base + callee.frame_bytes };
        let depth = self.path.callers.len();
        if depth >= MAX_CALL_DEPTH || frame.top > LOCAL_BYTES || rows + callee.registers > MAX_ROWS {
            let detail = format!("the thread ran out of stack, {depth} calls deep and {} bytes in", frame.top);
            return Err(self.fault(FaultKind::StackOverflow, "call", lane, detail));
        }
        let warp = &mut *self.warp;
        warp.registers.resize(warp.registers.len().max(rows + callee.registers), [0; WARP]);
        warp.local.resize_with(warp.local.len().max(frame.top as usize / 4 * WARP), Default::default);
        self.pass(&caller, arguments, &frame, &callee.params);
        self.path.callers.push(std::mem::replace(&mut self.path.frame, frame));
        Ok(Flow::Moved)
    }

    pub(super) fn return_to_caller(&mut self, mask: Mask) -> Flow {
        self.restrict_to(mask);
        let (program, frame) = (self.cx.program, self.path.frame);
        if let Some(caller) = self.path.callers.pop() {
            if let Op::Call { results, .. } = &program.code[caller.pc as usize].op {
                self.pass(&frame, &program.functions[frame.function].results, &caller, results);
            }
            self.path.frame = Frame { pc: caller.pc + 1, ..caller };
        }
        Flow::Moved
    }

    fn pass(&self, from: &Frame, sources: &[Slot], to: &Frame, targets: &[Slot]) {
        let words = |frame: &Frame, slot: &Slot| {
            self.warp.local[(frame.base + slot.offset) as usize / 4 * WARP..]
                .chunks(WARP)
                .take(slot.bytes.div_ceil(4) as usize)
        };
        for (source, target) in sources.iter().zip(targets) {
            for (source, target) in words(from, source).zip(words(to, target)) {
                lanes(self.path.mask).for_each(|lane| target[lane].store(source[lane].load(Relaxed), Relaxed));
            }
        }
    }
}
