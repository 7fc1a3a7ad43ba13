//! The description of one launch, and what makes it valid.

use std::sync::atomic::AtomicU32;

use crate::memory::{write_bytes, zeroed_words};
use crate::program::Program;
use crate::simulator::LOCAL_BYTES;
use crate::{Error, Result};

const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MAX_THREADS: u64 = 1024;
const MAX_CLUSTER: u64 = 16;
/// The maximum per block on any GPU.
const MAX_DYNAMIC_SHARED: u32 = 227 << 10;

/// One run of a kernel, for [`Simulator::launch`](crate::Simulator::launch).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The symbol of the `.entry`.
    pub entry: &'a str,
    /// What reports call the kernel. The entry's symbol by default.
    pub name: &'a str,
    /// The grid's size in blocks. An empty grid does nothing.
    pub grid: [u32; 3],
    /// A block's size in threads.
    pub block: [u32; 3],
    /// The size of the `.extern .shared` array. Zero by default.
    pub dynamic_shared: u32,
    /// The bytes of each PTX parameter, in order.
    pub params: &'a [&'a [u8]],
    /// Whether all blocks must be resident at once. False by default.
    pub cooperative: bool,
    /// The registers that each thread starts with. By default, as many as the entry's directives allow.
    pub registers: Option<u32>,
    /// What reports call memory. In an allocation that has any of these, the kernel may access nothing else.
    pub variables: &'a [Variable<'a>],
}

/// A span that the kernel was given, or one of its shared variables.
#[derive(Clone, Debug)]
pub struct Variable<'a> {
    /// Its name in the source.
    pub name: &'a str,
    /// Where it starts.
    pub place: Place<'a>,
    /// Its size.
    pub bytes: u64,
    /// The bytes that each of its indices steps by, outermost first.
    pub strides: Vec<u64>,
}

/// Where a [`Variable`] starts.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// At a device address.
    Global(u64),
    /// Some bytes into a `.shared` variable of the PTX.
    #[allow(missing_docs)]
    Shared { symbol: &'a str, offset: u64 },
}

impl<'a> Launch<'a> {
    /// A launch with the defaults for the other fields.
    pub fn new(entry: &'a str, grid: [u32; 3], block: [u32; 3], params: &'a [&'a [u8]]) -> Self {
        Self {
            entry,
            name: entry,
            grid,
            block,
            dynamic_shared: 0,
            params,
            cooperative: false,
            registers: None,
            variables: &[],
        }
    }

    /// Checks the launch against the hardware's limits and the kernel's own. Returns the entry and its parameters.
    pub(crate) fn prepare(&self, program: &Program) -> Result<(usize, Vec<AtomicU32>)> {
        let Self { name, grid, block, dynamic_shared, .. } = *self;
        let reject = |why: String| Err(Error::Invalid(format!("cannot launch `{name}`: {why}")));
        let Some((index, entry)) = program.functions.iter().enumerate().find(|(_, f)| f.entry && f.name == self.entry)
        else {
            return reject(format!("the module has no entry `{}`", self.entry));
        };
        let threads = |shape: [u32; 3]| shape.iter().fold(1u64, |count, &extent| count.saturating_mul(extent.into()));
        let exceeds = |shape: [u32; 3], limit: [u32; 3]| shape.iter().zip(limit).any(|(&extent, limit)| extent > limit);
        let max_threads = entry.max_block.map_or(MAX_THREADS, threads).min(MAX_THREADS);
        if exceeds(grid, MAX_GRID) {
            return reject(format!("a grid of {grid:?} blocks is past the limit of {MAX_GRID:?}"));
        }
        if exceeds(block, MAX_BLOCK) || !(1..=max_threads).contains(&threads(block)) {
            return reject(format!(
                "a block of {block:?} must have 1 to {max_threads} threads, and at most 64 along z"
            ));
        }
        if let Some(required) = entry.required_block.filter(|&required| required != block) {
            return reject(format!("it needs blocks of {required:?}, not {block:?}"));
        }
        if let Some(cluster) = entry.cluster {
            if !(1..=MAX_CLUSTER).contains(&threads(cluster)) {
                return reject(format!("a cluster of {cluster:?} must have 1 to {MAX_CLUSTER} blocks"));
            }
            if grid.iter().zip(cluster).any(|(blocks, size)| blocks % size != 0) {
                return reject(format!("a grid of {grid:?} blocks is not made of clusters of {cluster:?}"));
            }
        }
        if dynamic_shared > MAX_DYNAMIC_SHARED {
            return reject(format!(
                "{dynamic_shared} bytes of shared memory are past the limit of {MAX_DYNAMIC_SHARED}"
            ));
        }
        if entry.frame_bytes > LOCAL_BYTES {
            return reject(format!("{} bytes of local memory are past the limit of {LOCAL_BYTES}", entry.frame_bytes));
        }
        let given: Vec<u64> = self.params.iter().map(|param| param.len() as u64).collect();
        let wanted: Vec<u64> = entry.params.iter().map(|slot| slot.bytes).collect();
        if given != wanted {
            return reject(format!("its parameters have {wanted:?} bytes, not {given:?}"));
        }
        let end = entry.params.last().map_or(0, |slot| slot.offset + slot.bytes);
        if end > LOCAL_BYTES {
            return reject(format!("its parameters take {end} bytes"));
        }
        let words = zeroed_words(end);
        entry.params.iter().zip(self.params).for_each(|(slot, bytes)| write_bytes(&words, slot.offset as usize, bytes));
        Ok((index, words))
    }
}
