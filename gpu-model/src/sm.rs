//! The streaming multiprocessor of each architecture, and how it allocates its resources.

use crate::Arch;

/// Threads per warp, on every architecture.
pub const WARP_SIZE: u32 = 32;

const KB: u32 = 1024;

/// One streaming multiprocessor (SM). Sizes are bytes; registers are 32 bits wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sm {
    /// Warp schedulers. Each owns an equal part of the register file, and a warp lives within one part.
    pub schedulers: u32,
    /// The size of the register file.
    pub registers: u32,
    /// The maximum registers per thread.
    pub registers_per_thread: u32,
    /// A warp's registers are rounded up to a multiple of this.
    pub register_unit: u32,
    /// The memory that the L1 cache and shared memory divide between them.
    pub l1_and_shared: u32,
    /// The parts of it that can be carved out as shared memory, smallest first.
    pub carveouts: &'static [u32],
    /// The maximum shared memory per block.
    pub shared_per_block: u32,
    /// Shared memory that the driver keeps for itself in each block.
    pub shared_reserved: u32,
    /// A block's shared memory is rounded up to a multiple of this.
    pub shared_unit: u32,
    /// The maximum number of resident warps.
    pub warps: u32,
    /// The maximum number of resident blocks.
    pub blocks: u32,
    /// The maximum threads per block.
    pub threads_per_block: u32,
    /// The largest block along x, y and z.
    pub block_shape: [u32; 3],
    /// The constant memory that a kernel may declare.
    pub constant_per_kernel: u32,
    /// The maximum size of a kernel's parameters.
    pub parameters_per_kernel: u32,
    /// The maximum local memory per thread.
    pub local_per_thread: u32,
}

const VOLTA: Sm = Sm {
    schedulers: 4,
    registers: 64 * KB,
    registers_per_thread: 255,
    register_unit: 256,
    l1_and_shared: 128 * KB,
    carveouts: &[0, 8 * KB, 16 * KB, 32 * KB, 64 * KB, 96 * KB],
    shared_per_block: 96 * KB,
    shared_reserved: 0,
    shared_unit: 256,
    warps: 64,
    blocks: 32,
    threads_per_block: 1024,
    block_shape: [1024, 1024, 64],
    constant_per_kernel: 64 * KB,
    parameters_per_kernel: 32_764,
    local_per_thread: 512 * KB,
};

const MAXWELL: Sm = Sm {
    // Its shared memory is a unit apart from the L1 cache.
    l1_and_shared: 64 * KB,
    carveouts: &[64 * KB],
    shared_per_block: 48 * KB,
    parameters_per_kernel: 4 * KB,
    ..VOLTA
};

const FERMI: Sm = Sm {
    schedulers: 2,
    registers: 32 * KB,
    registers_per_thread: 63,
    register_unit: 64,
    carveouts: &[16 * KB, 48 * KB],
    shared_unit: 128,
    warps: 48,
    blocks: 8,
    ..MAXWELL
};

const TURING: Sm = Sm {
    l1_and_shared: 96 * KB,
    carveouts: &[32 * KB, 64 * KB],
    shared_per_block: 64 * KB,
    warps: 32,
    blocks: 16,
    ..VOLTA
};

const A100: Sm = Sm {
    l1_and_shared: 192 * KB,
    carveouts: &[0, 8 * KB, 16 * KB, 32 * KB, 64 * KB, 100 * KB, 132 * KB, 164 * KB],
    shared_per_block: 163 * KB,
    shared_reserved: KB,
    shared_unit: 128,
    ..VOLTA
};

const RTX_30: Sm = Sm {
    l1_and_shared: 128 * KB,
    carveouts: &[0, 8 * KB, 16 * KB, 32 * KB, 64 * KB, 100 * KB],
    shared_per_block: 99 * KB,
    warps: 48,
    blocks: 16,
    ..A100
};

const ORIN: Sm = Sm { warps: 48, blocks: 16, ..A100 };

const ADA: Sm = Sm { blocks: 24, ..RTX_30 };

const HOPPER: Sm = Sm {
    l1_and_shared: 256 * KB,
    carveouts: &[0, 8 * KB, 16 * KB, 32 * KB, 64 * KB, 100 * KB, 132 * KB, 164 * KB, 196 * KB, 228 * KB],
    shared_per_block: 227 * KB,
    ..A100
};

const THOR: Sm = Sm { warps: 48, blocks: 24, ..HOPPER };

impl Arch {
    /// Its multiprocessor.
    pub const fn sm(self) -> &'static Sm {
        match self {
            Arch::Sm20 => &FERMI,
            Arch::Sm50 => &MAXWELL,
            Arch::Sm70 => &VOLTA,
            Arch::Sm75 => &TURING,
            Arch::Sm80 => &A100,
            Arch::Sm86 => &RTX_30,
            Arch::Sm87 => &ORIN,
            Arch::Sm89 | Arch::Sm120 | Arch::Sm121 => &ADA,
            Arch::Sm90 | Arch::Sm90a | Arch::Sm100 | Arch::Sm103 => &HOPPER,
            Arch::Sm110 => &THOR,
        }
    }
}

impl Sm {
    /// The maximum number of resident threads.
    pub const fn threads(&self) -> u32 {
        self.warps * WARP_SIZE
    }

    /// Its maximum shared memory.
    pub const fn shared(&self) -> u32 {
        self.carveouts[self.carveouts.len() - 1]
    }

    /// The registers that a warp takes when each of its threads uses `registers`.
    #[doc(hidden)]
    pub fn warp_registers(&self, registers: u32) -> u64 {
        (u64::from(registers) * u64::from(WARP_SIZE)).next_multiple_of(self.register_unit.into())
    }

    /// The shared memory that a block takes when it uses `bytes`.
    #[doc(hidden)]
    pub fn block_shared(&self, bytes: u32) -> u64 {
        (u64::from(bytes) + u64::from(self.shared_reserved)).next_multiple_of(self.shared_unit.into())
    }

    /// The shared memory that it has while running blocks that use `bytes` and prefer a carve-out of `percent`.
    #[doc(hidden)]
    pub fn carved_out(&self, bytes: u32, percent: Option<u32>) -> u32 {
        let preferred = percent.map_or(self.shared(), |percent| percent.min(100) * self.shared() / 100);
        let needed = self.block_shared(bytes).max(preferred.into());
        self.carveouts.iter().copied().find(|&size| u64::from(size) >= needed).unwrap_or(self.shared())
    }

    pub(crate) fn blocks_by_warps(&self, threads: u32) -> u32 {
        if (1..=self.threads_per_block).contains(&threads) { self.warps / threads.div_ceil(WARP_SIZE) } else { 0 }
    }

    pub(crate) fn blocks_by_registers(&self, threads: u32, registers: u32) -> u32 {
        if registers > self.registers_per_thread {
            return 0;
        }
        let Some(warps) = (self.registers / self.schedulers).checked_div(self.warp_registers(registers) as u32) else {
            return u32::MAX;
        };
        warps * self.schedulers / threads.div_ceil(WARP_SIZE).max(1)
    }

    pub(crate) fn blocks_by_shared(&self, bytes: u32, carveout: Option<u32>) -> u32 {
        if bytes > self.shared_per_block {
            return 0;
        }
        self.carved_out(bytes, carveout).checked_div(self.block_shared(bytes) as u32).unwrap_or(u32::MAX)
    }
}
