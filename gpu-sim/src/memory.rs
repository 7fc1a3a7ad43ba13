//! Device memory and the generic address space.
//!
//! The high bits of an address name a region: one of the windows below, or one allocation. Regions lie far apart, so
//! an overrun never lands in a neighbour. All memory is 32-bit atomic words, so that blocks on several cores can share
//! it whatever the kernel does.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::simulator::LOCAL_BYTES;
use crate::{Error, Result};

pub(crate) const REGION_BITS: u32 = 36;
pub(crate) const REGION_BYTES: u64 = 1 << REGION_BITS;
pub(crate) const SHARED_WINDOW: u64 = REGION_BYTES;
pub(crate) const LOCAL_WINDOW: u64 = 2 * REGION_BYTES;
pub(crate) const PARAM_WINDOW: u64 = 3 * REGION_BYTES;
pub(crate) const FUNCTION_WINDOW: u64 = 4 * REGION_BYTES;
/// In the shared window, a block's own memory comes first, and that of each rank of its cluster at this distance.
pub(crate) const RANK_STRIDE: u64 = 1 << 24;
/// The distance between the addresses of two functions.
pub(crate) const FUNCTION_STRIDE: u64 = 16;
/// Where a thread's stack starts. A GPU keeps it at the top of a 16 MiB local space.
pub(crate) const LOCAL_BASE: u64 = (16 << 20) - LOCAL_BYTES;
const FIRST_ALLOCATION: u64 = 16;
/// How many freed regions stay unused, so that a stale pointer faults.
const QUARANTINE: usize = 4096;

/// The address of a block's first shared variable. From sm_90 on, the driver's own kilobyte comes before it.
pub(crate) fn shared_base(sm: u32) -> u64 {
    if sm >= 90 { 1024 } else { 0 }
}

pub(crate) struct Allocation {
    pub words: Box<[AtomicU32]>,
    pub bytes: u64,
    /// Whether it is constant memory, which kernels cannot write.
    pub constant: bool,
}

#[derive(Default)]
pub(crate) struct Memory {
    regions: Vec<Option<Allocation>>,
    freed: VecDeque<usize>,
    used: u64,
}

impl Memory {
    pub(crate) fn used(&self) -> u64 {
        self.used
    }

    pub(crate) fn allocate(&mut self, bytes: u64, constant: bool, limit: u64) -> Result<u64> {
        let error = Error::OutOfMemory { requested: bytes, used: self.used, limit };
        if bytes > limit.saturating_sub(self.used) || bytes > REGION_BYTES / 2 {
            return Err(error);
        }
        let words = usize::try_from(bytes.div_ceil(4)).ok().and_then(|n| bytemuck::try_zeroed_slice_box(n).ok());
        let allocation = Allocation { words: words.ok_or(error)?, bytes, constant };
        let reused = if self.freed.len() > QUARANTINE { self.freed.pop_front() } else { None };
        let index = reused.unwrap_or_else(|| {
            self.regions.push(None);
            self.regions.len() - 1
        });
        self.regions[index] = Some(allocation);
        self.used += bytes;
        Ok((index as u64 + FIRST_ALLOCATION) << REGION_BITS)
    }

    pub(crate) fn free(&mut self, address: u64) -> Result<()> {
        let index = region_index(address).filter(|_| address.is_multiple_of(REGION_BYTES));
        let (index, allocation) = index
            .and_then(|index| Some((index, self.regions.get_mut(index)?.take()?)))
            .ok_or_else(|| Error::Invalid(format!("{address:#x} is not the start of an allocation")))?;
        self.used -= allocation.bytes;
        self.freed.push_back(index);
        Ok(())
    }

    /// The allocation in whose region `address` lies, though perhaps past its end.
    pub(crate) fn around(&self, address: u64) -> Option<&Allocation> {
        self.regions.get(region_index(address)?)?.as_ref()
    }

    /// The words that hold a range, and the range's offset in them.
    pub(crate) fn range(&self, address: u64, bytes: u64) -> Result<(&[AtomicU32], usize)> {
        let offset = address % REGION_BYTES;
        match self.around(address) {
            _ if bytes == 0 => Ok((&[], 0)),
            Some(allocation) if offset.saturating_add(bytes) <= allocation.bytes => {
                Ok((&allocation.words, offset as usize))
            }
            _ => Err(Error::Invalid(format!("the {bytes} bytes at {address:#x} are not inside one allocation"))),
        }
    }

    pub(crate) fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        let (words, offset) = self.range(address, into.len() as u64)?;
        read_bytes(words, offset, into);
        Ok(())
    }

    pub(crate) fn write(&self, address: u64, from: &[u8]) -> Result<()> {
        let (words, offset) = self.range(address, from.len() as u64)?;
        write_bytes(words, offset, from);
        Ok(())
    }
}

fn region_index(address: u64) -> Option<usize> {
    usize::try_from((address >> REGION_BITS).checked_sub(FIRST_ALLOCATION)?).ok()
}

pub(crate) fn zeroed_words(bytes: u64) -> Vec<AtomicU32> {
    bytemuck::zeroed_vec(bytes.div_ceil(4) as usize)
}

pub(crate) fn read_bytes(words: &[AtomicU32], offset: usize, into: &mut [u8]) {
    let byte = |at: usize| words[at / 4].load(Relaxed).to_le_bytes()[at % 4];
    let (head, rest) = into.split_at_mut((offset.wrapping_neg() % 4).min(into.len()));
    let (body, tail) = rest.as_chunks_mut::<4>();
    let (body_at, tail_at) = (offset + head.len(), offset + head.len() + 4 * body.len());
    head.iter_mut().zip(offset..).for_each(|(to, at)| *to = byte(at));
    body.iter_mut().zip(&words[body_at / 4..]).for_each(|(to, word)| *to = word.load(Relaxed).to_le_bytes());
    tail.iter_mut().zip(tail_at..).for_each(|(to, at)| *to = byte(at));
}

/// No other host thread may be writing the same words.
pub(crate) fn write_bytes(words: &[AtomicU32], offset: usize, from: &[u8]) {
    let set_byte = |(&byte, at): (&u8, usize)| {
        let mut word = words[at / 4].load(Relaxed).to_le_bytes();
        word[at % 4] = byte;
        words[at / 4].store(u32::from_le_bytes(word), Relaxed);
    };
    let (head, rest) = from.split_at((offset.wrapping_neg() % 4).min(from.len()));
    let (body, tail) = rest.as_chunks::<4>();
    let (body_at, tail_at) = (offset + head.len(), offset + head.len() + 4 * body.len());
    head.iter().zip(offset..).for_each(set_byte);
    body.iter().zip(&words[body_at / 4..]).for_each(|(&from, word)| word.store(u32::from_le_bytes(from), Relaxed));
    tail.iter().zip(tail_at..).for_each(set_byte);
}
