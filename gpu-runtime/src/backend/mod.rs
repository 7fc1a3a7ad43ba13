//! What a device must be able to do. Ordering, lifetimes and reports are the engine's, and the same for both.
//!
//! The engine alone calls these traits, and keeps their one rule: an address or a handle is live, and nothing
//! conflicts with its use, for as long as the work that names it.

pub(crate) mod cuda;
pub(crate) mod simulator;

use std::any::Any;
use std::time::Duration;

use gpu_abi::manifest::{Image, Manifest};

use crate::bytes::Opaque;
use crate::error::{Error, Result};
use crate::kernel::Parameters;
use crate::properties::Properties;
use crate::texture_format::TextureDescriptor;

/// Every allocation starts at a multiple of this.
pub(crate) const ALIGNMENT: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StreamHandle(pub(crate) usize);

impl StreamHandle {
    /// `CU_STREAM_PER_THREAD`, which is a different stream on each thread.
    pub(crate) const PER_THREAD: Self = Self(2);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EventHandle(pub(crate) usize);

#[derive(Clone, Copy, Debug)]
pub(crate) struct GraphHandle(pub(crate) usize);

#[derive(Clone, Copy, Debug)]
pub(crate) struct TextureHandle {
    /// What a kernel is given.
    pub(crate) object: u64,
    /// What holds the texels.
    pub(crate) array: usize,
    pub(crate) bytes: usize,
}

/// When to run the frees that are deferred because they wait for all of its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FreePolicy {
    /// If they would wait for nothing.
    IfIdle,
    /// Also if they hold too much memory.
    IfLarge,
    Now,
}

/// Why a kernel is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoadReason {
    /// A call needs it.
    Needed,
    /// It may never run, so it is not worth compiling PTX or reserving stack for.
    Speculative,
}

/// Work on memory that needs no data from the host, and so can be replayed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Transfer {
    Copy { to: u64, from: u64, bytes: usize },
    Memset { to: u64, word: MemsetValue, count: usize },
    ToTexture { to: TextureHandle, layout: TextureDescriptor, from: u64 },
}

/// The value of a memset. The address must be a multiple of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemsetValue {
    U8(u8),
    U16(u16),
    U32(u32),
}

/// The grid size and dynamic shared memory of one launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaunchConfig {
    pub(crate) blocks: [u32; 3],
    pub(crate) shared: u32,
}

/// One operation of a graph.
pub(crate) enum Node<'a> {
    Transfer(Transfer),
    Launch { function: &'a dyn Function, config: LaunchConfig, parameters: &'a Parameters, hidden: [u64; 2] },
}

/// Streams and the events that order them.
pub(crate) trait Streams: Send + Sync {
    fn create_stream(&self) -> Result<StreamHandle>;
    /// Work that is queued on it still runs.
    fn destroy_stream(&self, stream: StreamHandle);
    fn sync_stream(&self, stream: StreamHandle) -> Result<()>;
    /// Comes before the calling thread queues anything on its per-thread stream.
    fn note_per_thread_use(&self) {}
    /// Whether another library is capturing it into a graph.
    fn is_capturing(&self, _: StreamHandle) -> bool {
        false
    }

    /// Records an untimed event: `reuse` if there is one, else a new one.
    fn record(&self, stream: StreamHandle, reuse: Option<EventHandle>) -> Result<EventHandle>;
    fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()>;
    /// Whether the work before it has finished. It does not wait.
    fn is_reached(&self, event: EventHandle) -> bool;
    fn destroy_event(&self, event: EventHandle);
}

pub(crate) trait Backend: Streams + Any {
    fn properties(&self) -> &Properties;
    fn free_memory(&self) -> Result<usize>;

    fn record_timed(&self, stream: StreamHandle) -> Result<EventHandle>;
    fn sync_event(&self, event: EventHandle) -> Result<()>;
    /// Waits for all work on the device, that of other libraries too.
    fn sync_all(&self) -> Result<()>;
    /// Zero if `end` came first.
    fn elapsed(&self, start: EventHandle, end: EventHandle) -> Result<Duration>;

    /// The memory is ready for `stream`'s next work or, without one, at once.
    fn allocate(&self, bytes: usize, stream: Option<StreamHandle>) -> Result<u64>;
    /// Frees in stream order.
    fn free(&self, address: u64, stream: StreamHandle);
    /// Gives unused pooled memory back to the system.
    fn trim(&self) -> Result<()>;
    /// Frees what `free`, `free_pinned`, `destroy_texture` and dropped functions have left, none of which waits.
    fn free_deferred(&self, policy: FreePolicy);

    /// Zeroed host memory that the device can address.
    fn allocate_pinned(&self, bytes: usize) -> Result<u64>;
    fn free_pinned(&self, address: u64);
    /// Whether the address of pinned memory is also the host's pointer to it.
    fn shares_addresses(&self) -> bool;
    /// Reads pinned memory in address order, while a kernel may be writing it and even after a fault.
    fn read_pinned(&self, address: u64, into: &mut [u8]);
    /// The same for an aligned word, in one access.
    fn read_pinned_word(&self, address: u64) -> u32;
    /// Zeroes pinned memory.
    fn clear_pinned(&self, address: u64, bytes: usize);

    /// Copies to the host and waits for that, and for no stream.
    fn read(&self, address: u64, into: &mut [u8]) -> Result<()>;
    /// Copies from the host and waits for that, and for no stream.
    fn write(&self, address: u64, from: &Opaque) -> Result<()>;
    /// Queues a small copy from the host. `from` has been read when this returns.
    fn write_async(&self, stream: StreamHandle, address: u64, from: &[u8]) -> Result<()>;
    fn transfer(&self, stream: StreamHandle, transfer: &Transfer) -> Result<()>;

    /// Prepares for copies from the memory of `source`, and says whether this device's streams can make them, and wait
    /// for its events.
    fn connect(&self, source: &dyn Backend) -> bool;

    /// The largest texture with this many axes.
    fn texture_limit(&self, axes: usize) -> Result<[usize; 3]>;
    fn create_texture(&self, layout: &TextureDescriptor) -> Result<TextureHandle>;
    fn destroy_texture(&self, texture: TextureHandle);

    /// Loads the image that suits this device best, checks it against its budget, and reserves its local memory.
    fn load(&self, kernel: &'static Manifest, reason: LoadReason) -> Result<Box<dyn Function>>;
    /// Whether loading a kernel now would wait for none of our work, while loading it later might.
    fn can_preload(&self) -> bool;
    /// Gives each thread at least this much stack, or else a size fit for recursion.
    fn reserve_stack(&self, bytes: Option<usize>) -> Result<()>;

    /// Makes a graph that runs these one after another. `None` if the device has no graphs.
    fn create_graph(&self, nodes: &[Node<'_>]) -> Result<Option<GraphHandle>>;
    fn launch_graph(&self, stream: StreamHandle, graph: GraphHandle) -> Result<()>;
    /// Launches of it that are queued still run.
    fn destroy_graph(&self, graph: GraphHandle);
}

/// A loaded kernel.
pub(crate) trait Function: Send + Sync + Any {
    fn image(&self) -> &'static Image;
    /// The address of a variable of its module.
    fn symbol(&self, name: &str) -> Result<u64>;
    /// How many blocks the whole device holds at once, when the launch asks for `shared` bytes.
    fn resident_blocks(&self, shared: u32) -> Result<usize>;
    /// Queues it. A device that runs it at once returns its fault in `Ok`, to be reported when a GPU would.
    fn launch(
        &self,
        stream: StreamHandle,
        config: LaunchConfig,
        parameters: &Parameters,
        hidden: [u64; 2],
    ) -> Result<Option<Error>>;
}
