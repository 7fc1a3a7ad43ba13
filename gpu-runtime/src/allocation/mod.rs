//! An allocation on a device, which is freed after its last use.

mod locator;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use self::locator::{MAX_BYTES, TableSlot};
use crate::backend::{ALIGNMENT, FreePolicy, StreamHandle, TextureHandle};
use crate::bytes::Opaque;
use crate::engine::{Access, Engine, HistoryId, Mode, StreamId};
use crate::error::{Error, ErrorKind, Result};
use crate::texture_format::TextureDescriptor;

pub(crate) struct Allocation {
    pub(crate) engine: Arc<Engine>,
    pub(crate) address: u64,
    pub(crate) history: HistoryId,
    pub(crate) storage: Storage,
    /// How many graphs, finished or being captured, hold it.
    graphs: AtomicUsize,
    /// How many loans to cudarc hold it.
    loans: AtomicUsize,
    bytes: usize,
    slot: TableSlot,
}

pub(crate) enum Storage {
    /// No bytes.
    Empty,
    Pool,
    Pinned,
    Texture(TextureHandle),
    /// Another library's, which dropping `_owner` frees on `stream`.
    Adopted {
        stream: StreamHandle,
        _owner: Box<dyn Send + Sync>,
    },
    /// Another library's, for the length of one call.
    Borrowed,
}

/// Part of an allocation, and what an operation does to it.
#[derive(Clone)]
pub(crate) struct Region<'a> {
    pub(crate) allocation: &'a Allocation,
    pub(crate) access: Access,
}

impl Region<'_> {
    pub(crate) fn address(&self) -> u64 {
        self.allocation.address + self.access.bytes.start as u64
    }
}

/// The size of `length` elements.
pub(crate) fn size_of_array<T>(length: usize) -> Result<usize> {
    let (name, size) = (std::any::type_name::<T>(), size_of::<T>());
    if align_of::<T>() > ALIGNMENT {
        let alignment = align_of::<T>();
        return Err(Error::invalid(format!("`{name}` is aligned to {alignment} bytes, and memory to {ALIGNMENT}")));
    }
    let bytes = length.checked_mul(size);
    bytes.ok_or_else(|| Error::invalid(format!("the size of {length} elements of {size} bytes overflows `usize`")))
}

impl Allocation {
    /// Device memory that `stream` fills with `byte`, or leaves as it is.
    pub(crate) fn on_stream(
        engine: &Arc<Engine>,
        stream: StreamId,
        bytes: usize,
        byte: Option<u8>,
    ) -> Result<Arc<Self>> {
        Self::on_device(engine, bytes, || {
            let (address, history) = engine.allocate_on(stream, bytes, byte)?;
            Self::with_history(engine, address, bytes, Storage::Pool, history)
        })
    }

    /// Device memory that holds `contents` by the time this returns.
    pub(crate) fn uploaded(engine: &Arc<Engine>, contents: &Opaque) -> Result<Arc<Self>> {
        Self::on_device(engine, contents.len(), || {
            let address = engine.retry_on_oom(|| engine.backend.allocate(contents.len(), None))?;
            let written = engine.backend.write(address, contents).map_err(|error| engine.explain(error));
            let allocation = Self::new(engine, address, contents.len(), Storage::Pool);
            written.and(allocation)
        })
    }

    pub(crate) fn texture(engine: &Arc<Engine>, layout: &TextureDescriptor) -> Result<(Arc<Self>, TextureHandle)> {
        let handle = engine.retry_on_oom_and_free_deferred(|| engine.backend.create_texture(layout));
        let handle = handle.map_err(|error| cannot_allocate(error, layout.bytes()))?;
        Ok((Self::new(engine, 0, layout.bytes(), Storage::Texture(handle))?, handle))
    }

    pub(crate) fn pinned(engine: &Arc<Engine>, bytes: usize) -> Result<Arc<Self>> {
        if bytes == 0 {
            return Self::empty(engine);
        }
        let address = if bytes <= MAX_BYTES {
            engine.retry_on_oom_and_free_deferred(|| engine.backend.allocate_pinned(bytes))
        } else {
            Err(Error::new(ErrorKind::OutOfMemory, "out of memory"))
        };
        Self::new(engine, address.map_err(|error| cannot_allocate(error, bytes))?, bytes, Storage::Pinned)
    }

    fn on_device(engine: &Arc<Engine>, bytes: usize, make: impl FnOnce() -> Result<Arc<Self>>) -> Result<Arc<Self>> {
        let properties = engine.backend.properties();
        let made = match bytes {
            0 => Self::empty(engine),
            // The simulator rejects this itself, and says how to raise its limit.
            _ if bytes > MAX_BYTES && bytes <= properties.memory => {
                Err(Error::new(ErrorKind::OutOfMemory, format!("out of memory: a buffer holds at most {MAX_BYTES}")))
            }
            _ if bytes > properties.memory && properties.ordinal.is_some() => {
                Err(Error::new(ErrorKind::OutOfMemory, format!("out of memory: the GPU has {}", properties.memory)))
            }
            _ => make(),
        };
        made.map_err(|error| cannot_allocate(error, bytes))
    }

    fn empty(engine: &Arc<Engine>) -> Result<Arc<Self>> {
        // A kernel makes a slice of it, so it must be aligned and not null.
        Self::new(engine, ALIGNMENT as u64, 0, Storage::Empty)
    }

    pub(crate) fn new(engine: &Arc<Engine>, address: u64, bytes: usize, storage: Storage) -> Result<Arc<Self>> {
        let history = engine.lock().add_history();
        Self::with_history(engine, address, bytes, storage, history)
    }

    /// Another library's memory, which is ready once `stream` gets to where it is now.
    pub(crate) fn borrowed(engine: &Arc<Engine>, stream: StreamId, address: u64, bytes: usize) -> Result<Arc<Self>> {
        let mut state = engine.lock();
        let history = state.add_history();
        state.schedule.start_borrow(stream, history);
        drop(state);
        Self::with_history(engine, address, bytes, Storage::Borrowed, history)
    }

    fn with_history(
        engine: &Arc<Engine>,
        address: u64,
        bytes: usize,
        storage: Storage,
        history: HistoryId,
    ) -> Result<Arc<Self>> {
        let (engine, slot) = (engine.clone(), TableSlot::take());
        let (graphs, loans) = (AtomicUsize::new(0), AtomicUsize::new(0));
        // Made before the checks, so that failing one frees the memory.
        let allocation = Arc::new(Self { engine, address, history, storage, graphs, loans, bytes, slot });
        if allocation.counted_bytes() > 0 {
            allocation.engine.lock().allocated += allocation.counted_bytes();
        }
        if bytes > MAX_BYTES {
            return Err(Error::invalid(format!("a buffer holds at most {MAX_BYTES} bytes, and this has {bytes}")));
        }
        allocation.slot.fill(Arc::as_ptr(&allocation))?;
        Ok(allocation)
    }

    fn counted_bytes(&self) -> usize {
        if matches!(self.storage, Storage::Pool | Storage::Texture(_)) { self.bytes } else { 0 }
    }

    /// The locator of its first byte. It is never zero, and adding an offset to it names a later byte.
    pub(crate) fn locator(&self) -> usize {
        self.slot.locator()
    }

    /// The allocation and the offset that a locator encodes.
    ///
    /// # Safety
    ///
    /// The allocation must be alive for `'a`.
    #[inline]
    pub(crate) unsafe fn locate<'a>(locator: usize) -> (&'a Self, usize) {
        let (allocation, offset) = locator::resolve(locator);
        // SAFETY: an allocation keeps its table slot while it is alive, and the caller guarantees that it is.
        (unsafe { &*allocation }, offset)
    }

    /// Keeps it alive past the borrow.
    pub(crate) fn share(&self) -> Arc<Self> {
        let (allocation, _) = locator::resolve(self.locator());
        // SAFETY: its table slot holds `Arc::as_ptr` of the `Arc` that `self` is borrowed from.
        unsafe {
            Arc::increment_strong_count(allocation);
            Arc::from_raw(allocation)
        }
    }

    #[inline]
    pub(crate) fn region(&self, bytes: Range<usize>, mode: Mode) -> Region<'_> {
        Region { allocation: self, access: Access { history: self.history, bytes, mode } }
    }

    pub(crate) fn whole(&self, mode: Mode) -> Region<'_> {
        self.region(0..self.bytes, mode)
    }

    pub(crate) fn is_in_graph(&self) -> bool {
        self.graphs.load(Ordering::Acquire) > 0
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.loans.load(Ordering::Acquire) > 0
    }
}

/// Keeps an allocation alive, and counts as a user that does not borrow it from its owner.
pub(crate) struct KeepAlive {
    pub(crate) allocation: Arc<Allocation>,
    count: fn(&Allocation) -> &AtomicUsize,
}

impl KeepAlive {
    pub(crate) fn by_graph(allocation: &Allocation) -> Self {
        Self::new(allocation, |allocation| &allocation.graphs)
    }

    pub(crate) fn by_loan(allocation: &Allocation) -> Self {
        Self::new(allocation, |allocation| &allocation.loans)
    }

    fn new(allocation: &Allocation, count: fn(&Allocation) -> &AtomicUsize) -> Self {
        count(allocation).fetch_add(1, Ordering::AcqRel);
        Self { allocation: allocation.share(), count }
    }
}

impl Drop for KeepAlive {
    fn drop(&mut self) {
        (self.count)(&self.allocation).fetch_sub(1, Ordering::AcqRel);
    }
}

fn cannot_allocate(error: Error, bytes: usize) -> Error {
    if error.kind() == ErrorKind::OutOfMemory {
        error.during(format_args!("cannot allocate {bytes} bytes"))
    } else {
        error
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let engine = &*self.engine;
        // An error here means that the context is lost, and with it the memory.
        match self.storage {
            Storage::Empty | Storage::Borrowed => {}
            Storage::Pool => drop(engine.lock().free(self.address, self.history)),
            Storage::Adopted { stream, .. } => drop(engine.lock().schedule.order_after_uses(self.history, stream)),
            Storage::Pinned => {
                engine.wait_for_uses(self.history);
                engine.backend.free_pinned(self.address);
                engine.backend.free_deferred(FreePolicy::IfIdle);
            }
            Storage::Texture(texture) => {
                engine.wait_for_uses(self.history);
                engine.backend.destroy_texture(texture);
                engine.backend.free_deferred(FreePolicy::IfIdle);
            }
        }
        let mut state = engine.lock();
        state.release(self.history);
        state.allocated -= self.counted_bytes();
    }
}
