//! The copy engine.

use std::iter::once;
use std::sync::PoisonError;

use super::mbarrier::MbarrierId;
use super::races::Touch;
use super::step::Flow;
use super::view::Region;
use super::warp::Wait;
use super::{Outcome, Runner};
use crate::check::{Agent, Completion, Engine, Kind, Stamp};
use crate::decode::combine;
use crate::lanes::{Mask, lanes};
use crate::memory::{RANK_STRIDE, SHARED_WINDOW};
use crate::program::{Access, BulkCopy, Combine, Instr, Route, Scope, Space};
use crate::tensor_map::{CHUNK, Run, swizzle, swizzled};
use crate::{Fault, FaultKind, TensorMap};

const ACTION: &str = "bulk copy";
const READ: &str = "bulk copy's read";

/// What one lane's instruction moves.
struct Transfer {
    lane: usize,
    bytes: u64,
    /// What it reads or writes in global memory, or else its source in shared memory.
    runs: Vec<Run>,
    swizzle: u64,
    /// Of its tile in shared memory.
    align: u64,
    /// With the size of an element.
    reduction: Option<(Combine, u64)>,
}

/// A tile in shared memory, and the mbarrier that counts its bytes.
type Destination = (u64, MbarrierId);

impl Runner<'_> {
    pub(super) fn bulk_copy(&mut self, instr: &Instr, copy: &BulkCopy, mask: Mask) -> Outcome<Flow> {
        let mut planned = Vec::new();
        for lane in lanes(mask) {
            match self.destinations(instr, copy, lane)? {
                Ok(destinations) => planned.push((self.transfer(instr, copy, lane)?, destinations)),
                Err(wait) => return Ok(self.block_on(wait, mask)),
            }
        }
        self.worker.changed = true;
        for (transfer, destinations) in planned {
            if copy.route == Route::Store {
                self.store_tile(&transfer, self.address(instr, 1, &copy.from, transfer.lane))?;
            } else {
                self.load_tile(&transfer, copy, &destinations)?;
            }
            self.check_shadow_size(ACTION, transfer.lane)?;
        }
        Ok(Flow::Next)
    }

    fn address(&self, instr: &Instr, input: usize, access: &Access, lane: usize) -> u64 {
        self.addresses(instr.inputs[input], access)[lane]
    }

    fn illegal(&self, lane: usize, detail: impl Into<String>) -> Box<Fault> {
        self.fault(FaultKind::IllegalOperand, ACTION, lane, detail)
    }

    fn destinations(&self, instr: &Instr, copy: &BulkCopy, lane: usize) -> Outcome<Result<Vec<Destination>, Wait>> {
        let Some(access) = &copy.barrier else { return Ok(Ok(Vec::new())) };
        let mut places = vec![[self.address(instr, 0, &copy.to, lane), self.address(instr, 2, access, lane)]];
        if copy.multicasts {
            let ranks = Mask::from(self.read(instr.inputs[3])[lane] as u16);
            if ranks == 0 || ranks >> self.cluster.shared.len() != 0 {
                return Err(self.illegal(lane, format!("{ranks:#x} is no mask of the cluster's blocks")));
            }
            let window =
                |rank: usize| SHARED_WINDOW + if rank == self.block.rank { 0 } else { (rank as u64 + 1) * RANK_STRIDE };
            places = lanes(ranks).map(|rank| places[0].map(|address| window(rank) + address % RANK_STRIDE)).collect();
        }
        let find =
            |[tile, barrier]: [u64; 2]| Ok(self.find_mbarrier(access.space, barrier, 1 << lane)?.map(|id| (tile, id)));
        places.into_iter().map(find).collect()
    }

    fn transfer(&self, instr: &Instr, copy: &BulkCopy, lane: usize) -> Outcome<Transfer> {
        let (input, access) = if copy.route == Route::Store { (0, &copy.to) } else { (1, &copy.from) };
        let address = self.address(instr, input, access, lane);
        let operands: Vec<i32> = instr.inputs[4..].iter().map(|&input| self.read(input)[lane] as i32).collect();
        let map = copy.is_tensor.then(|| self.tensor_map(address, &operands, copy.route, lane)).transpose()?;
        let bytes = map.as_ref().map_or(u64::from(operands[0] as u32), TensorMap::tile_bytes);
        if !bytes.is_multiple_of(CHUNK) || bytes >= RANK_STRIDE {
            return Err(
                self.illegal(lane, format!("it moves a multiple of 16 bytes that fits in shared memory, not {bytes}"))
            );
        }
        let reduction = copy.reduction.map(|(name, ty)| {
            let ty = ty.or(map.as_ref().map(TensorMap::ty)).filter(|ty| ty.bits() >= 16);
            let found = ty.and_then(|ty| Some((combine(name, ty)?, ty.bytes().into())));
            found.ok_or_else(|| self.illegal(lane, format!("`{name}` cannot reduce the tensor's elements")))
        });
        let (runs, swizzle, align) = match &map {
            Some(map) => (map.runs(&operands), map.swizzle.into(), 128),
            None => (vec![Run { address, bytes: 0..bytes as usize }], 0, CHUNK),
        };
        Ok(Transfer { lane, bytes, runs, swizzle, align, reduction: reduction.transpose()? })
    }

    fn tensor_map(&self, address: u64, corner: &[i32], route: Route, lane: usize) -> Outcome<TensorMap> {
        let extent =
            self.locate_region(Region { space: Space::Generic, address, bytes: 128, align: 16 }, false, ACTION, lane)?;
        let mut bytes = [0; 128];
        Self::view(self.cx, self.cluster, &[], extent).read(address, &mut bytes);
        let detail = match TensorMap::decode(&bytes) {
            None => "its tensor map is not one".into(),
            Some(map) if map.size.len() != corner.len() => {
                format!("its tensor has {} axes, not {}", map.size.len(), corner.len())
            }
            Some(map) if !(corner[0] as u64).wrapping_mul(map.strides[0]).is_multiple_of(CHUNK) => {
                format!("it cannot start at column {}, which is not at 16 bytes", corner[0])
            }
            Some(_) if route == Route::Store && corner.iter().any(|&at| at < 0) => {
                "a store cannot have a negative coordinate".into()
            }
            Some(map) => return Ok(map),
        };
        Err(self.illegal(lane, detail))
    }

    fn load_tile(&mut self, transfer: &Transfer, copy: &BulkCopy, destinations: &[Destination]) -> Outcome {
        let (lane, mut tile) = (transfer.lane, vec![0; transfer.bytes as usize]);
        let space = if copy.route == Route::Load { Space::Global } else { Space::Shared };
        for (index, &(address, id)) in destinations.iter().enumerate() {
            self.check_running(id.rank, ACTION, lane)?;
            let stamp = self.issue(lane, Engine::Copy, Completion::NEVER);
            let region = Region { space: copy.to.space, address, bytes: transfer.bytes, align: transfer.align };
            self.locate_region(region, true, ACTION, lane)?;
            if index == 0 {
                for Run { address, bytes } in &transfer.runs {
                    let region = Region { space, address: *address, bytes: bytes.len() as u64, align: CHUNK };
                    self.engine_reads(region, &mut tile[bytes.clone()], stamp, lane)?;
                }
                swizzle(&mut tile, address, transfer.swizzle);
            }
            if self.extent(address).is_some_and(|extent| extent.rank != id.rank) {
                return Err(self.illegal(lane, "its mbarrier is not in the block that it copies to"));
            }
            self.engine_writes(region, &tile, transfer, stamp)?;
            self.must_outlive(id.rank, stamp);
            if id.rank != self.block.rank {
                self.must_outlive(self.block.rank, stamp);
            }
            if let Some(barrier) = self.cluster.shared[id.rank].mbarriers.get_mut(&id.address) {
                barrier.start_copy(stamp, transfer.bytes);
            }
        }
        Ok(())
    }

    fn store_tile(&mut self, transfer: &Transfer, address: u64) -> Outcome {
        let (lane, mut tile) = (transfer.lane, vec![0; transfer.bytes as usize]);
        let [reads, writes] = self
            .bulk_completions(lane, self.warp.bulk_groups[lane] + 1)
            .map(|done| self.issue(lane, Engine::Copy, done));
        let region = Region { space: Space::Shared, address, bytes: transfer.bytes, align: transfer.align };
        let extent = self.locate_region(region, false, READ, lane)?;
        // What lies outside the tensor is not stored, so need not have been written.
        let chunks = transfer.runs.iter().flat_map(|run| run.bytes.clone().step_by(CHUNK as usize));
        let chunks = chunks.map(|offset| address + offset as u64).map(|at| swizzled(at, at / 128, transfer.swizzle));
        self.touch(
            Touch { extent, kind: Kind::Read, stamp: reads, action: READ },
            chunks.map(|at| at..at + CHUNK),
            true,
        )?;
        Self::view(self.cx, self.cluster, &[], extent).read(address, &mut tile);
        self.must_outlive(self.block.rank, reads);
        swizzle(&mut tile, address, transfer.swizzle);
        transfer.runs.iter().try_for_each(|Run { address, bytes }| {
            let region = Region { space: Space::Global, address: *address, bytes: bytes.len() as u64, align: CHUNK };
            self.engine_writes(region, &tile[bytes.clone()], transfer, writes)
        })
    }

    fn engine_reads(&mut self, region: Region, into: &mut [u8], stamp: Stamp, lane: usize) -> Outcome {
        let extent = self.locate_region(region, false, READ, lane)?;
        self.touch(Touch { extent, kind: Kind::Read, stamp, action: READ }, once(region.range()), true)?;
        Self::view(self.cx, self.cluster, &[], extent).read(region.address, into);
        Ok(())
    }

    fn engine_writes(&mut self, region: Region, from: &[u8], transfer: &Transfer, stamp: Stamp) -> Outcome {
        let (action, reduces) = ("bulk copy's write", transfer.reduction.is_some());
        let extent = self.locate_region(region, true, action, transfer.lane)?;
        let kind = if reduces { Kind::AtomicWrite(Scope::Device) } else { Kind::Write };
        self.touch(Touch { extent, kind, stamp, action }, once(region.range()), reduces)?;
        let view = Self::view(self.cx, self.cluster, &[], extent);
        let Some((combine, size)) = &transfer.reduction else {
            view.write(region.address, from);
            return Ok(());
        };
        let _lock = self.cx.atomics.lock().unwrap_or_else(PoisonError::into_inner);
        for (address, element) in (region.address..).step_by(*size as usize).zip(from.chunks(*size as usize)) {
            let operand = element.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            let old = view.get(address, 0, *size) & (u64::MAX >> (64 - 8 * size));
            // Unlike `red`, it keeps `f32` subnormals in global memory too.
            view.set(address, 0, *size, combine(old, operand, extent.space == Space::Global && *size != 4));
        }
        Ok(())
    }

    /// Of the reads and of the writes of a lane's first `groups` groups of stores.
    fn bulk_completions(&self, lane: usize, groups: u32) -> [Completion; 2] {
        [Agent::BulkReads, Agent::BulkWrites]
            .map(|agent| Completion::new(self.block.number, agent(self.thread(lane)), groups))
    }

    pub(super) fn wait_for_bulk_copies(&mut self, left: usize, only_reads: bool, mask: Mask) {
        for lane in lanes(if self.cx.options.checks { mask } else { 0 }) {
            let groups = (self.warp.bulk_groups[lane] as usize).saturating_sub(left) as u32;
            for done in self.bulk_completions(lane, groups).into_iter().take(if only_reads { 1 } else { 2 }) {
                self.block.order.wait_for(self.warp.index, 1 << lane, done);
            }
        }
    }
}
