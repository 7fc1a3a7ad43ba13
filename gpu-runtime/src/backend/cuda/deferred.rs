//! Frees that synchronise the context, deferred until the GPU is idle.
//!
//! The driver waits for all work on the GPU, whoever queued it, before it frees pinned memory or a texture's array or
//! unloads a module. So these are kept when they are dropped, and pinned memory is reused from here.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Weak};

use cudarc::driver::sys;

use super::streams::StreamTable;
use crate::backend::{FreePolicy, TextureHandle};
use crate::sync::lock;

/// Less than this is not worth the risk that work arrives, or that another library has some, just as it is freed.
const KEPT_WHEN_IDLE: usize = 64 << 20;
/// More than this is freed even if that waits, as a GPU may never be idle.
const KEPT_WHEN_BUSY: usize = 1 << 30;
/// The minimum size that an entry counts as, since the driver rounds sizes up and has its own records.
const MIN_BYTES: usize = 64 << 10;
/// The size that a module counts as.
const MODULE_BYTES: usize = 1 << 20;

/// The engine has waited for every use of each, except of `Memory`.
pub(super) enum Garbage {
    Pinned(u64),
    /// Device memory, on a GPU without memory pools.
    Memory(u64),
    Texture(TextureHandle),
    /// A `CUmodule`.
    Module(usize),
}

/// The deferred frees of one GPU, shared by all of its `Device`s.
#[derive(Default)]
pub(super) struct Deferred(Mutex<Pending>);

#[derive(Default)]
struct Pending {
    /// The size of each live allocation that will come here.
    sizes: HashMap<u64, usize>,
    /// Sizes and addresses.
    pinned: BTreeSet<(usize, u64)>,
    others: Vec<Garbage>,
    /// The total size of `pinned` and `others`.
    bytes: usize,
    /// The streams of each open device.
    devices: Vec<Weak<StreamTable>>,
}

impl Deferred {
    /// Registers a device's streams, whose work a free would wait for.
    pub(super) fn watch(&self, streams: &Arc<StreamTable>) {
        let devices = &mut lock(&self.0).devices;
        devices.retain(|device| device.strong_count() > 0);
        devices.push(Arc::downgrade(streams));
    }

    /// Records the size of new pinned or unpooled memory.
    pub(super) fn allocated(&self, address: u64, bytes: usize) {
        lock(&self.0).sizes.insert(address, bytes);
    }

    /// Dropped pinned memory of at least this size, and not much more.
    pub(super) fn reuse_pinned(&self, bytes: usize) -> Option<u64> {
        let pending = &mut *lock(&self.0);
        let (size, address) = *pending.pinned.range((bytes, 0)..=(bytes + bytes / 4, u64::MAX)).next()?;
        pending.pinned.remove(&(size, address));
        pending.sizes.insert(address, size);
        pending.bytes -= size.max(MIN_BYTES);
        Some(address)
    }

    pub(super) fn add(&self, garbage: Garbage) {
        let pending = &mut *lock(&self.0);
        let size = match garbage {
            Garbage::Pinned(address) | Garbage::Memory(address) => pending.sizes.remove(&address).unwrap_or(0),
            Garbage::Texture(texture) => texture.bytes,
            Garbage::Module(_) => MODULE_BYTES,
        };
        pending.bytes += size.max(MIN_BYTES);
        match garbage {
            Garbage::Pinned(address) => drop(pending.pinned.insert((size, address))),
            other => pending.others.push(other),
        }
    }

    /// Frees all that is kept, if that is due. The GPU's context must be current.
    pub(super) fn free(&self, policy: FreePolicy) {
        let bytes = lock(&self.0).bytes;
        let is_due = match policy {
            FreePolicy::Now => true,
            FreePolicy::IfLarge if bytes > KEPT_WHEN_BUSY => true,
            FreePolicy::IfLarge | FreePolicy::IfIdle => bytes > KEPT_WHEN_IDLE && self.is_idle(),
        };
        if is_due {
            self.take().for_each(Garbage::free);
        }
    }

    /// Whether no device's stream has work. The GPU's context must be current.
    pub(super) fn is_idle(&self) -> bool {
        let devices: Vec<_> = lock(&self.0).devices.iter().filter_map(Weak::upgrade).collect();
        devices.iter().all(|streams| streams.is_idle())
    }

    fn take(&self) -> impl Iterator<Item = Garbage> + use<> {
        let pending = &mut *lock(&self.0);
        pending.bytes = 0;
        let pinned = std::mem::take(&mut pending.pinned).into_iter().map(|(_, address)| Garbage::Pinned(address));
        pinned.chain(std::mem::take(&mut pending.others))
    }
}

impl Garbage {
    fn free(self) {
        // SAFETY: each is ours and is freed once. Its uses have finished, or do so when the context is synchronised.
        // The calls fail only once a fault has corrupted the context, and all of this is then gone anyway.
        let _ = unsafe {
            match self {
                Self::Pinned(address) => sys::cuMemFreeHost(address as _).result(),
                Self::Memory(address) => {
                    sys::cuCtxSynchronize().result().and_then(|()| sys::cuMemFree_v2(address).result())
                }
                Self::Texture(TextureHandle { object, array, .. }) => {
                    sys::cuTexObjectDestroy(object).result().and_then(|()| sys::cuArrayDestroy(array as _).result())
                }
                Self::Module(module) => sys::cuModuleUnload(module as _).result(),
            }
        };
    }
}
