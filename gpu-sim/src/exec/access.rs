//! Loads, stores and atomics.
//!
//! The lanes of one instruction may reach different extents, so each is a loop over groups of lanes that share one.

use std::sync::{MutexGuard, PoisonError};

use super::view::{Action, Extent, View};
use super::{Outcome, Runner};
use crate::fault::FaultKind;
use crate::lanes::{Lanes, Mask, WARP, first, for_lanes, lanes, mix};
use crate::program::{Access, Instr, Reg, SINK, Space, Update};

/// The indices of the elements that matter.
pub(super) fn used_elements(access: &Access) -> impl Iterator<Item = (usize, u64)> + use<> {
    let bytes = access.element_bytes();
    lanes(access.used).map(move |element| (element, element as u64 * bytes))
}

impl<'a> Runner<'a> {
    /// Checks the next group of the lanes in `left`, and removes it from them.
    #[inline(always)]
    pub(super) fn next_group(
        &mut self,
        access: &Access,
        addresses: &Lanes,
        left: &mut Mask,
        action: Action,
    ) -> Outcome<(Extent, Mask)> {
        let (extent, group) = self.locate(access, addresses, *left, action)?;
        *left &= !group;
        if self.cx.options.checks && matches!(extent.space, Space::Global | Space::Shared) {
            self.check_races(access, addresses, extent, group, action)?;
        }
        Ok((extent, group))
    }

    fn lock(&self, access: &Access, extent: Extent) -> Option<MutexGuard<'a, ()>> {
        let contended = access.ordering.is_some() && extent.space == Space::Global;
        contended.then(|| self.cx.atomics.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn load(&mut self, instr: &Instr, access: &Access, mask: Mask) -> Outcome {
        let addresses = self.addresses(instr.inputs[0], access);
        self.count_traffic(access, &addresses, mask, Action::Read);
        let (mut left, element) = (mask, access.element);
        while left != 0 {
            let (extent, group) = self.next_group(access, &addresses, &mut left, Action::Read)?;
            let _lock = self.lock(access, extent);
            let view = Self::view(self.cx, self.cluster, &self.warp.local, extent);
            let uniform = matches!(instr.inputs[0], Reg::Constant(_)) && extent.space != Space::Local;
            for (index, offset) in used_elements(access) {
                let row = &mut self.warp.registers[self.path.frame.rows + instr.outputs[index] as usize];
                if uniform && group == self.warp.live {
                    *row = [element.extend(view.get(addresses[0] + offset, 0, access.element_bytes())); WARP];
                } else {
                    match (element.bits, element.signed) {
                        (32, false) => view.gather_words(row, &addresses, offset, group),
                        (64, _) => for_lanes(group, |lane| row[lane] = view.get(addresses[lane] + offset, lane, 8)),
                        _ => for_lanes(group, |lane| {
                            row[lane] = element.extend(view.get(addresses[lane] + offset, lane, 1))
                        }),
                    }
                }
                if access.ordering.is_some() {
                    self.warp.polls.current = poll(self.warp.polls.current, &addresses, row, group);
                }
            }
        }
        Ok(())
    }

    pub(super) fn store(&mut self, instr: &Instr, access: &Access, mask: Mask) -> Outcome {
        let addresses = self.addresses(instr.inputs[0], access);
        self.count_traffic(access, &addresses, mask, Action::Write);
        let mut left = mask;
        while left != 0 {
            let (extent, group) = self.next_group(access, &addresses, &mut left, Action::Write)?;
            let _lock = self.lock(access, extent);
            let view = Self::view(self.cx, self.cluster, &self.warp.local, extent);
            let mut changed = false;
            for (index, offset) in used_elements(access) {
                let values = self.read(instr.inputs[1 + index]);
                changed |= match access.element_bytes() {
                    4 => scatter(view, &addresses, offset, 4, values, group),
                    8 => scatter(view, &addresses, offset, 8, values, group),
                    bytes => scatter(view, &addresses, offset, bytes, values, group),
                };
            }
            self.worker.changed |= changed && extent.space != Space::Local;
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, instr: &Instr, access: &Access, update: &Update, mask: Mask) -> Outcome {
        let addresses = self.addresses(instr.inputs[0], access);
        self.count_traffic(access, &addresses, mask, Action::Update);
        let (mut left, bytes, count) = (mask, access.element_bytes(), access.count as usize);
        while left != 0 {
            let (extent, group) = self.next_group(access, &addresses, &mut left, Action::Update)?;
            if extent.space == Space::Local {
                let detail = "only global and shared memory have atomic operations, and the address is in local memory";
                return Err(self.fault(FaultKind::IllegalOperand, "atomic operation", first(group), detail));
            }
            let _lock = self.lock(access, extent);
            let view = Self::view(self.cx, self.cluster, &self.warp.local, extent);
            for lane in lanes(group) {
                let mut old = [0; WARP / 4];
                let operand = |index: usize| self.read(instr.inputs[1 + index])[lane];
                for (index, offset) in used_elements(access) {
                    old[index] = view.get(addresses[lane] + offset, lane, bytes) & access.element.mask();
                }
                let mut changed = false;
                for (index, offset) in used_elements(access) {
                    let new = match update {
                        Update::With(update) => update(old[index], operand(index), extent.space == Space::Global),
                        _ if (0..count).all(|i| old[i] == operand(i) & access.element.mask()) => operand(count + index),
                        Update::CompareAndSwap => break,
                    };
                    changed |= view.set(addresses[lane] + offset, lane, bytes, new);
                }
                self.worker.changed |= changed;
                for (&row, old) in instr.outputs.iter().zip(old).filter(|&(&row, _)| row != SINK) {
                    self.warp.registers[self.path.frame.rows + row as usize][lane] = old;
                    self.warp.polls.current = mix(mix(self.warp.polls.current, addresses[lane]), old) | 1;
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn scatter(view: View<'_>, addresses: &Lanes, offset: u64, bytes: u64, values: &Lanes, group: Mask) -> bool {
    let mut changed = false;
    for lane in lanes(group) {
        changed |= view.set(addresses[lane] + offset, lane, bytes, values[lane]);
    }
    changed
}

/// Adds what an atomic load saw to the hash, which is then not zero.
fn poll(hash: u64, addresses: &Lanes, values: &Lanes, group: Mask) -> u64 {
    lanes(group).fold(mix(hash, addresses[first(group)]), |hash, lane| mix(hash, values[lane])) | 1
}
