//! Whose accesses an entry of a vector clock covers.

/// Within one block.
#[derive(Clone, Copy)]
pub(crate) enum Agent {
    Block,
    Warp(usize),
    Thread(usize),
    /// A thread's atomic writes alone: whoever observes one is ordered after it, though it follows the fence.
    Atomics(usize),
    /// A thread's `mbarrier.init`s alone, which have a fence of their own.
    Initialisations(usize),
    /// The copies that count their bytes at the mbarrier with this shared address. Its time counts phases.
    Mbarrier(u64),
    /// The reads of a thread's bulk stores. Its time counts groups.
    BulkReads(usize),
    /// Their writes.
    BulkWrites(usize),
    /// A warpgroup's tensor cores. Its time counts products.
    TensorCores(usize),
}

impl Agent {
    pub(super) fn key(self, block: u32) -> u64 {
        let (class, index) = match self {
            Self::Block => (0, 0),
            Self::Warp(warp) => (1, warp),
            Self::Thread(thread) => (2, thread),
            Self::Atomics(thread) => (3, thread),
            Self::Initialisations(thread) => (4, thread),
            Self::Mbarrier(address) => (5, address as usize / 8),
            Self::BulkReads(thread) => (6, thread),
            Self::BulkWrites(thread) => (7, thread),
            Self::TensorCores(warpgroup) => (8, warpgroup),
        };
        u64::from(block) << 28 | class << 24 | index as u64
    }
}
