//! The instructions that a whole warp executes together: `ldmatrix`, `stmatrix`, `mma` and a warpgroup's.

use super::step::Flow;
use super::tensor_core::{Factors, Instruction, multiply};
use super::view::Action;
use super::warp::PathState;
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Lanes, Mask, WARP, lanes};
use crate::program::{Access, Aligned, Instr, Mma, Reg};

/// Eight lanes give the addresses of each tile's rows.
fn addressing_lanes(tiles: usize) -> Mask {
    Mask::MAX >> (WARP - 8 * tiles)
}

impl Runner<'_> {
    pub(super) fn aligned(&mut self, instr: &Instr, op: &Aligned, mask: Mask) -> Outcome<Flow> {
        if mask != self.warp.exists {
            return Ok(self.wait(PathState::Converging, mask));
        }
        self.require_whole_warp()?;
        if !matches!(op, Aligned::LoadMatrix { .. } | Aligned::StoreMatrix { .. } | Aligned::Mma(_)) {
            self.join_warpgroup()?;
        }
        match op {
            Aligned::LoadMatrix { access, transpose } => self.load_matrix(instr, access, *transpose)?,
            Aligned::StoreMatrix { access, transpose } => self.store_matrix(instr, access, *transpose)?,
            Aligned::Mma(mma) if mma.product.factor_bytes() == 1 => self.mma::<32>(instr, *mma),
            Aligned::Mma(mma) => self.mma::<16>(instr, *mma),
            Aligned::Wgmma(wgmma) if wgmma.product.factor_bytes() == 1 => self.wgmma::<32>(instr, *wgmma)?,
            Aligned::Wgmma(wgmma) => self.wgmma::<16>(instr, *wgmma)?,
            Aligned::FenceProducts => self.warp.accumulators.fence(),
            Aligned::CommitProducts => self.warp.product_groups.push_back(self.block.products[self.warp.index]),
            Aligned::WaitProducts(left) => return Ok(self.wait_for_products(*left)),
            Aligned::SetRegisters { count, increases } => return self.set_registers(*count, *increases),
        }
        Ok(Flow::Next)
    }

    fn require_whole_warp(&self) -> Outcome {
        let detail = "a matrix instruction needs 32 lanes, and the block's last warp has fewer";
        match self.warp.exists {
            Mask::MAX => Ok(()),
            _ => Err(self.fault(FaultKind::DivergentWarp, "warp operation", 0, detail)),
        }
    }

    fn load_matrix(&mut self, instr: &Instr, access: &Access, transpose: bool) -> Outcome {
        let addresses = self.addresses(instr.inputs[0], access);
        let mut left = addressing_lanes(instr.outputs.len());
        self.count_traffic(access, &addresses, left, Action::Copy);
        let mut rows = [[0; 8]; WARP];
        while left != 0 {
            let (extent, group) = self.next_group(access, &addresses, &mut left, Action::Read)?;
            let view = Self::view(self.cx, self.cluster, &self.warp.local, extent);
            for lane in lanes(group) {
                rows[lane] = std::array::from_fn(|i| view.get(addresses[lane] + 2 * i as u64, lane, 2) & 0xffff);
            }
        }
        for (&output, tile) in instr.outputs.iter().zip(rows.chunks(8)) {
            let at = |row: usize, column: usize| if transpose { tile[column][row] } else { tile[row][column] };
            *self.row(output) =
                std::array::from_fn(|lane| at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16);
        }
        Ok(())
    }

    fn store_matrix(&mut self, instr: &Instr, access: &Access, transpose: bool) -> Outcome {
        let addresses = self.addresses(instr.inputs[0], access);
        let mut left = addressing_lanes(instr.inputs.len() - 1);
        self.count_traffic(access, &addresses, left, Action::Copy);
        while left != 0 {
            let (extent, group) = self.next_group(access, &addresses, &mut left, Action::Write)?;
            let view = Self::view(self.cx, self.cluster, &self.warp.local, extent);
            for (lane, i) in lanes(group).flat_map(|lane| (0..8).map(move |i| (lane, i))) {
                let (row, column) = if transpose { (i, lane % 8) } else { (lane % 8, i) };
                let value = self.read(instr.inputs[1 + lane / 8])[row * 4 + column / 2] >> (column % 2 * 16);
                self.worker.changed |= view.set(addresses[lane] + 2 * i as u64, lane, 2, value);
            }
        }
        Ok(())
    }

    pub(super) fn fragment(&self, registers: &[Reg]) -> Vec<&Lanes> {
        registers.iter().map(|&register| self.read(register)).collect()
    }

    fn mma<const DEPTH: usize>(&mut self, instr: &Instr, mma: Mma) {
        let ([a_count, b_count, ..], inputs) = (mma.registers(), self.fragment(&instr.inputs));
        let (a, rest) = inputs.split_at(a_count);
        let (b, c) = rest.split_at(b_count);
        let [left, right] = mma.product.factors;
        let (a, b) = (Factors::<DEPTH>::of_fragment(left, a, 16), Factors::of_fragment(right, b, 8));
        let d = multiply([&a, &b], c, mma.product, Instruction::Mma);
        instr.outputs.iter().zip(d).for_each(|(&output, values)| *self.row(output) = values);
    }
}
