//! A warpgroup's products.
//!
//! Each warp computes its own 16 rows. A product is complete only once all four have issued it, so any one warp's wait
//! covers the reads of all, as NVIDIA's pipelines assume.

use super::races::Touch;
use super::step::Flow;
use super::tensor_core::{Factors, Instruction, multiply};
use super::view::Region;
use super::warp::Wait;
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::check::{Agent, Completion, Engine, Kind, Stamp};
use crate::lanes::{Mask, WARP, WARPGROUP};
use crate::memory::SHARED_WINDOW;
use crate::program::{Instr, Number, Space, Wgmma};
use crate::tensor_map::{CHUNK, swizzled};

const WARPS: usize = WARPGROUP / WARP;
/// What one product takes of each row of A and each column of B.
const DEPTH_BYTES: usize = 32;

/// Where a factor lies in shared memory.
struct Descriptor {
    start: u64,
    leading: u64,
    stride: u64,
    /// The 128-byte line at which the swizzle's pattern starts.
    first_line: u64,
    swizzle: u64,
    mn_major: bool,
}

impl Descriptor {
    fn new(bits: u64, mn_major: bool) -> Self {
        let [start, leading, stride] = [0, 16, 32].map(|at| (bits >> at & 0x3fff) * CHUNK);
        Self {
            start,
            leading,
            stride,
            first_line: bits >> 49 & 7,
            swizzle: [0, 128, 64, 32][(bits >> 62) as usize],
            mn_major,
        }
    }

    /// The generic address of the element at `mn` and `k`, which has `size` bytes.
    fn address(&self, mn: usize, k: usize, size: usize) -> u64 {
        // Eight lines of `width` bytes make a core matrix.
        let (line, byte) = if self.mn_major { (k as u64, (mn * size) as u64) } else { (mn as u64, (k * size) as u64) };
        let width = self.swizzle.max(CHUNK);
        let (down, across) =
            if self.mn_major && self.swizzle == 0 { (self.leading, self.stride) } else { (self.stride, self.leading) };
        let plain = self.start + line / 8 * down + line % 8 * width + byte / width * across + byte % width;
        SHARED_WINDOW + swizzled(plain, (plain / 128).wrapping_sub(self.first_line), self.swizzle)
    }
}

impl Runner<'_> {
    fn warpgroup(&self) -> usize {
        self.warp.index / WARPS
    }

    /// Starts an instruction of the warpgroup. The warp's lanes execute it as one.
    pub(super) fn join_warpgroup(&mut self) -> Outcome {
        if (self.warpgroup() + 1) * WARPGROUP > self.cx.threads_per_block() {
            let detail = "a warpgroup's instruction needs 128 threads, and the block's last warpgroup has fewer";
            return Err(self.fault(FaultKind::DivergentWarp, "warp operation", 0, detail));
        }
        if self.cx.options.checks {
            self.block.order.sync_lanes(self.warp.index, Mask::MAX, true);
        }
        Ok(())
    }

    fn products_done(&self, count: u32) -> Completion {
        Completion::new(self.block.number, Agent::TensorCores(self.warpgroup()), count)
    }

    pub(super) fn wgmma<const DEPTH: usize>(&mut self, instr: &Instr, wgmma: Wgmma) -> Outcome {
        self.block.products[self.warp.index] += 1;
        let (number, a_count) = (self.block.products[self.warp.index], if wgmma.a_in_registers { 4 } else { 1 });
        let (a, sums) = instr.inputs[2..].split_at(a_count);
        if self.cx.options.checks {
            self.start_product(number, if wgmma.a_in_registers { a } else { &[] }, sums, &instr.outputs)?;
        }
        let stamp = self.issue(0, Engine::TensorCores, self.products_done(number));
        let descriptor = |input, index: usize| Descriptor::new(self.read(input)[0], wgmma.mn_major[index]);
        let (a_descriptor, b_descriptor, top) =
            (descriptor(a[0], 0), descriptor(instr.inputs[1], 1), self.warp.index % WARPS * 16);
        let [left, right] = wgmma.product.factors;
        let mut a = match wgmma.a_in_registers {
            true => Factors::<DEPTH>::of_fragment(left, &self.fragment(a), 16),
            false => self.read_factors(&a_descriptor, left, top..top + 16, stamp)?,
        };
        let b = self.read_factors(&b_descriptor, right, 0..wgmma.columns, stamp)?;
        if wgmma.negates {
            a.iter_mut().for_each(Factors::negate);
        }
        let sums = self.fragment(if self.read(instr.inputs[0])[0] & 1 != 0 { sums } else { &[] });
        let d = multiply([&a, &b], &sums, wgmma.product, Instruction::Wgmma);
        instr.outputs.iter().zip(d).for_each(|(&output, values)| *self.row(output) = values);
        Ok(())
    }

    fn read_factors<const DEPTH: usize>(
        &mut self,
        descriptor: &Descriptor,
        number: Number,
        rows: std::ops::Range<usize>,
        stamp: Stamp,
    ) -> Outcome<Vec<Factors<DEPTH>>> {
        let (action, size) = ("wgmma's read", number.stored_bytes());
        let (depth, per_chunk) = (DEPTH_BYTES / size, CHUNK as usize / size);
        let [row_step, k_step] = if descriptor.mn_major { [per_chunk, 1] } else { [1, per_chunk] };
        let corners = rows.clone().step_by(row_step).flat_map(|row| (0..depth).step_by(k_step).map(move |k| (row, k)));
        let chunks: Vec<u64> = corners.map(|(row, k)| descriptor.address(row, k, size)).collect();
        let (start, last) = chunks.iter().fold((u64::MAX, 0), |(start, last), &at| (start.min(at), last.max(at)));
        let region = Region { space: Space::Shared, address: start, bytes: last + CHUNK - start, align: CHUNK };
        let extent = self.locate_region(region, false, action, 0)?;
        self.touch(Touch { extent, kind: Kind::Read, stamp, action }, chunks.iter().map(|&at| at..at + CHUNK), true)?;
        let view = Self::view(self.cx, self.cluster, &[], extent);
        let stored = |row: usize, k: usize| {
            let chunk = chunks[row / row_step * (depth / k_step) + k / k_step];
            view.get(chunk + ((row % row_step + k % k_step) * size) as u64, 0, size as u64)
        };
        Ok((0..rows.len()).map(|row| Factors::new(number, depth, |k| stored(row, k))).collect())
    }

    pub(super) fn wait_for_products(&mut self, left: usize) -> Flow {
        let Some(due) = self.warp.product_groups.len().checked_sub(left).filter(|&due| due > 0) else {
            return Flow::Next;
        };
        let (count, first) = (self.warp.product_groups[due - 1], self.warpgroup() * WARPS);
        if let Some(warp) = (first..first + WARPS).find(|&warp| self.block.products[warp] < count) {
            return self.block_on(Wait::Product { warp }, Mask::MAX);
        }
        self.warp.product_groups.drain(..due);
        self.warp.accumulators.complete(count);
        if self.cx.options.checks {
            self.block.order.wait_for(self.warp.index, Mask::MAX, self.products_done(count));
        }
        Flow::Next
    }
}
