//! The instructions on mbarriers.

use super::function::{Decoded, Decoder, malformed};
use crate::lanes::Compute;
use crate::program::{MbarrierOp, Op, Reg, SINK, Scope};
use crate::ptx::{Operand, Type};

const OPERATIONS: [&str; 9] =
    ["init", "inval", "arrive", "arrive_drop", "expect_tx", "complete_tx", "test_wait", "try_wait", "pending_count"];

impl<'a> Decoder<'a, '_> {
    pub(super) fn mbarrier(&mut self) -> Decoded {
        let (name, semantics) = (self.modifiers.require(&OPERATIONS)?, self.semantics());
        self.modifiers.require(&["b64"])?;
        let ordering = self.scoped(semantics.unwrap_or("acq_rel"), Scope::Block);
        let (op, result, address, operand) = match (name, self.operands) {
            // An arrival's state is the phase, with the pending count above it.
            ("pending_count", _) => return self.compute(Type::U64, 1, Compute::vectorised(|state, _, _| state >> 32)),
            ("init", [address, count]) => (MbarrierOp::Init, None, address, Some(count)),
            ("inval", [address]) => (MbarrierOp::Invalidate, None, address, None),
            ("expect_tx", [address, bytes]) => (MbarrierOp::Expect, None, address, Some(bytes)),
            ("complete_tx", [address, bytes]) => (MbarrierOp::Complete, None, address, Some(bytes)),
            ("arrive" | "arrive_drop", [state, address, count @ ..]) if count.len() <= 1 => {
                self.modifiers.take("noComplete");
                let (expects, drops) = (self.modifiers.take("expect_tx"), name == "arrive_drop");
                (MbarrierOp::Arrive { ordering, expects, drops }, Some(state), address, count.first())
            }
            ("test_wait" | "try_wait", [done, address, phase] | [done, address, phase, _]) => {
                self.modifiers.take("parity");
                (MbarrierOp::Wait(ordering), Some(done), address, Some(phase))
            }
            _ => return malformed("it has the wrong number of operands"),
        };
        let output = result.map_or(Ok(SINK), |result| self.output(result))?;
        let operand = match operand {
            Some(operand) => self.input(operand, Type::U32)?,
            None => self.linker.constant(1),
        };
        self.emit_mbarrier(op, output, address, operand)
    }

    /// `cp.async.mbarrier.arrive`.
    pub(super) fn arrive_after_copies(&mut self) -> Decoded {
        self.modifiers.require_all(&["async", "arrive", "b64"])?;
        let ([address], increments) = (self.exactly()?, !self.modifiers.take("noinc"));
        self.emit_mbarrier(MbarrierOp::ArriveAfterCopies { increments }, SINK, address, Reg::ZERO)
    }

    fn emit_mbarrier(&mut self, op: MbarrierOp, output: u32, address: &Operand<'a>, operand: Reg) -> Decoded {
        let space = self.space();
        let (base, access) = self.access(address, space, Type::U64, 1)?;
        self.emit(Op::Mbarrier(op, access), &[output], &[base, operand]);
        Ok(())
    }
}
