//! `cp.async`. A copy reads global memory when it starts, and writes shared memory only when its thread waits for it.

use std::collections::VecDeque;

use super::view::{Action, Extent};
use super::{Outcome, Runner};
use crate::FaultKind;
use crate::lanes::{Mask, WARP, lanes, select};
use crate::program::{Access, Instr, Pc};

/// The copies of one warp that are in flight.
#[derive(Default)]
pub(super) struct Copies {
    /// Each lane's, oldest first. Empty until the first copy.
    queues: Vec<VecDeque<Transfer>>,
    /// How many groups each lane has committed.
    committed: [usize; WARP],
}

struct Transfer {
    group: usize,
    site: Pc,
    extent: Extent,
    address: u64,
    bytes: u64,
    data: u128,
}

impl Copies {
    pub(super) fn commit(&mut self, mask: Mask) {
        lanes(mask).for_each(|lane| self.committed[lane] += 1);
    }
}

impl Runner<'_> {
    pub(super) fn start_copies(&mut self, instr: &Instr, to: &Access, from: &Access, mask: Mask) -> Outcome {
        let (targets, sources) = (self.addresses(instr.inputs[0], to), self.addresses(instr.inputs[1], from));
        let sizes = self.read(instr.inputs[2]).map(|size| size & 0xffff_ffff);
        if let Some(lane) = lanes(mask).find(|&lane| sizes[lane] > to.bytes()) {
            let detail = format!("a copy of {} bytes was told to read {}", to.bytes(), sizes[lane]);
            return Err(self.fault(FaultKind::IllegalOperand, Action::Copy.name(to), lane, detail));
        }
        self.count_traffic(from, &sources, mask & select(&sizes, |size| size != 0), Action::Read);
        self.count_traffic(to, &targets, mask, Action::Copy);

        let mut data = [0u128; WARP];
        for size in 1..=from.bytes() {
            // Only the bytes that are read need exist. The rest are zero.
            let element = crate::lanes::Int { bits: if size % 4 == 0 { 32 } else { 8 }, signed: false };
            let step = u64::from(element.bits / 8);
            let part = Access { element, count: (from.bytes() / step) as u32, used: (1 << (size / step)) - 1, ..*from };
            let mut left = mask & select(&sizes, |other| other == size);
            while left != 0 {
                let (extent, group) = self.next_group(&part, &sources, &mut left, Action::Read)?;
                let view = Self::view(self.cx, self.cluster, &self.warp.local, extent);
                for (lane, at) in lanes(group).flat_map(|lane| (0..size / step).map(move |i| (lane, i * step))) {
                    data[lane] |= u128::from(element.extend(view.get(sources[lane] + at, lane, step))) << (8 * at);
                }
            }
        }

        let (mut left, site) = (mask, self.site());
        self.warp.copies.queues.resize_with(WARP, VecDeque::new);
        while left != 0 {
            let (extent, group) = self.next_group(to, &targets, &mut left, Action::Copy)?;
            let Copies { queues, committed } = &mut self.warp.copies;
            for lane in lanes(group) {
                let (group, address, data) = (committed[lane], targets[lane], data[lane]);
                queues[lane].push_back(Transfer { group, site, extent, address, bytes: to.bytes(), data });
            }
        }
        Ok(())
    }

    /// Completes the copies of all committed groups but the last `left`, or with `None`, every copy.
    pub(super) fn finish_copies(&mut self, left: Option<usize>, mask: Mask) {
        let Copies { queues, committed } = &mut self.warp.copies;
        for (lane, queue) in queues.iter_mut().enumerate().filter(|(lane, _)| mask >> lane & 1 != 0) {
            let due = queue.partition_point(|transfer| {
                left.is_none_or(|left| transfer.group < committed[lane].saturating_sub(left))
            });
            for Transfer { site, extent, address, bytes, data, .. } in queue.drain(..due) {
                let view = Self::view(self.cx, self.cluster, &[], extent);
                for at in (0..bytes).step_by(4) {
                    self.worker.changed |= view.set(address + at, lane, 4, (data >> (8 * at)) as u64);
                }
                if self.cx.options.checks {
                    let stamp = self.block.order.stamp(site).by(self.warp.index * WARP + lane);
                    self.cluster.shared[extent.rank].shadow.complete_copy(address, bytes, stamp);
                }
            }
        }
    }
}
