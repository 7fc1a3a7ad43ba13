//! Checks that registers pass between a warp and the tensor cores only through `wgmma.fence` and a wait.
//!
//! LLVM copies sums from register to register while their products run, and spills them if it must. ptxas removes the
//! copies, and serialises the products around a spill, so neither counts as a use.

use super::{Outcome, Runner};
use crate::FaultKind;
use crate::lanes::Mask;
use crate::program::{Access, Aligned, Instr, Op, Pc, Reg, Space};

/// What last gave a row its value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    #[default]
    Settled,
    /// An instruction of the warp's, after so many fences.
    Warp {
        fences: u32,
        site: Pc,
    },
    Product {
        number: u32,
        site: Pc,
    },
}

#[derive(Default)]
pub(super) struct Accumulators {
    rows: Vec<Source>,
    fences: u32,
    /// How many products the warp has waited for.
    complete: u32,
}

impl Accumulators {
    pub(super) fn fence(&mut self) {
        self.fences += 1;
    }

    pub(super) fn complete(&mut self, products: u32) {
        self.complete = products;
    }
}

impl Runner<'_> {
    fn source(&self, register: Reg) -> Source {
        let Reg::Row(row) = register else { return Source::Settled };
        self.warp.accumulators.rows.get(self.path.frame.rows + row as usize).copied().unwrap_or_default()
    }

    fn set_source(&mut self, rows: &[u32], source: Source) {
        let sources = &mut self.warp.accumulators.rows;
        sources.resize(self.warp.registers.len(), Source::Settled);
        rows.iter().for_each(|&row| sources[self.path.frame.rows + row as usize] = source);
    }

    /// Goes before each instruction of a module that has products.
    pub(super) fn watch_registers(&mut self, instr: &Instr, mask: Mask) -> Outcome {
        let source = match instr.op {
            Op::Aligned(Aligned::Wgmma(_)) => return Ok(()),
            Op::Load(Access { space: Space::Local, .. }) | Op::Store(Access { space: Space::Local, .. }) => {
                Source::Settled
            }
            // Lanes that are elsewhere may have another value in the row.
            _ if instr.is_move && mask != self.warp.live => Source::Settled,
            _ if instr.is_move => {
                instr.inputs.iter().take(2).map(|&input| self.source(input)).max().unwrap_or_default()
            }
            _ => {
                self.check_complete(&instr.inputs, crate::lanes::first(mask))?;
                Source::Warp { fences: self.warp.accumulators.fences, site: self.site() }
            }
        };
        self.set_source(&instr.outputs, source);
        Ok(())
    }

    fn check_complete(&self, registers: &[Reg], lane: usize) -> Outcome {
        for &register in registers {
            if let Source::Product { number, site } = self.source(register)
                && number > self.warp.accumulators.complete
            {
                let detail = "a thread reads the sums of a `wgmma` that no commit and wait has covered";
                let other = self.cx.origin("wgmma, not yet waited for,", site, self.block.number, self.thread(lane));
                return Err(self.cx.fault(FaultKind::DataRace, detail, self.origin("read", lane), Some(other)));
            }
        }
        Ok(())
    }

    /// The product `number` takes the fragment `a`, if it has one, and `sums`.
    pub(super) fn start_product(&mut self, number: u32, a: &[Reg], sums: &[Reg], outputs: &[u32]) -> Outcome {
        self.check_complete(a, 0)?;
        let unfenced = a.iter().chain(sums).find_map(|&register| match self.source(register) {
            Source::Warp { fences, site } if fences == self.warp.accumulators.fences => Some(site),
            _ => None,
        });
        if unfenced.is_some() || self.warp.accumulators.fences == 0 {
            let detail = "no `wgmma.fence` (`Accumulator::fence`) hands a product's registers to the tensor cores";
            let other = unfenced.map(|site| self.cx.origin("earlier write", site, self.block.number, self.thread(0)));
            return Err(self.cx.fault(FaultKind::DataRace, detail, self.origin("wgmma", 0), other));
        }
        self.set_source(outputs, Source::Product { number, site: self.site() });
        Ok(())
    }
}
