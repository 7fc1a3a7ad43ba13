//! How a running kernel reaches the host.
//!
//! Every kernel takes two hidden `u64` parameters after its own: the device address of a [`Mailbox`], and a tag that
//! the runtime chooses to identify the kernel. Kernels that share a mailbox must not run at the same time.

/// Lives in device memory, so that threads can poll it and claim it cheaply.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Mailbox {
    /// Zero until a thread panics. The thread that swaps in 1 writes the record; loops that wait on others poll it.
    pub panicked: u32,
    /// The arrival counter of the grid-wide barrier. Zero before a cooperative launch.
    pub arrivals: u32,
    /// The device's address of a [`PanicRecord`] in mapped host memory, which outlives a trap.
    pub record: u64,
    /// The device's address of the bytes that kernels print into.
    pub text: u64,
    /// The size of `text`.
    pub text_capacity: u64,
    /// Bytes of `text` claimed so far. What is claimed past the capacity is dropped.
    pub text_claimed: u64,
}

/// The maximum number of values that a panic's message can carry.
pub const PANIC_VALUES: usize = 4;

/// The first panic since the host last cleared the mailbox.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct PanicRecord {
    /// One more than the index into `Image::panics`; zero for no panic. Written last, after a fence.
    pub site: u32,
    /// The block that panicked.
    pub block: [u32; 3],
    /// The thread that panicked.
    pub thread: [u32; 3],
    /// The launch's tag.
    pub tag: u64,
    /// The bits of the values in the message.
    pub values: [u64; PANIC_VALUES],
}
