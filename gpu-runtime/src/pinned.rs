//! Host memory that the device can reach.

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use bytemuck::Pod;

use crate::allocation::{Allocation, size_of_array};
use crate::buffer::Buffer;
use crate::bytes::zeroed_vec;
use crate::device::Device;
use crate::engine::{HostUse, Mode};
use crate::error::{Error, Result};
use crate::span::Span;
use crate::sync::lock;

/// Page-locked host memory, whose copies do not hold up the host and can overlap kernels.
///
/// It dereferences to a [`Span`], so it is copied to and from, sliced and ordered like a buffer. A kernel can even
/// take it, at the speed of the bus. It is slow to make, and dropping it waits for the work that uses it.
///
/// ```
/// # let gpu = gpu_runtime::Device::open()?;
/// let stream = gpu.stream()?;
/// let (mut sent, mut received) = (gpu.pinned::<u32>(3)?, gpu.pinned::<u32>(3)?);
/// let mut buffer = gpu.zeros::<u32>(3)?;
/// sent.as_mut_slice()?.copy_from_slice(&[1, 2, 3]);
/// buffer.copy_from_on(&stream, &sent)?;
/// received.copy_from_on(&stream, &buffer)?;
/// assert_eq!(received.as_slice()?, [1, 2, 3]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct Pinned<T: Pod> {
    buffer: Buffer<T>,
    /// What the host sees, where it cannot address the device's side.
    mirror: Option<Mirror<T>>,
}

struct Mirror<T> {
    elements: UnsafeCell<Vec<T>>,
    newer: Mutex<Newer>,
}

/// Which side may have been written since the two were last equal. It changes from `Neither` only under `&mut`.
#[derive(Clone, Copy, PartialEq)]
enum Newer {
    Neither,
    Host,
    Device,
}

// SAFETY: through `&self` the elements are written only under the lock and while the device's side is newer. That
// began under `&mut`, which ended every borrow of them, and no new borrow starts until it is over.
unsafe impl<T: Send + Sync> Sync for Mirror<T> {}

impl Device {
    /// Makes `len` zeroed elements of page-locked host memory.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let buffer = Buffer::new(Allocation::pinned(self.engine(), size_of_array::<T>(len)?)?, len);
        let mirror = if self.engine().backend.shares_addresses() {
            None
        } else {
            Some(Mirror { elements: UnsafeCell::new(zeroed_vec(len)?), newer: Mutex::new(Newer::Neither) })
        };
        Ok(Pinned { buffer, mirror })
    }
}

impl<T: Pod> Pinned<T> {
    /// Waits for the work that writes this memory, and lends it to the host.
    ///
    /// It is refused while a [`Graph`](crate::Graph) holds the memory, since a replay could change it under the slice.
    /// [`Span::read`] and [`Span::write`] work even then.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.sync_host_copy(Mode::Read)?;
        // SAFETY: the work that writes the elements has finished, and more needs `&mut self`.
        Ok(unsafe {
            match &self.mirror {
                Some(mirror) => &*mirror.elements.get(),
                None => std::slice::from_raw_parts(self.buffer.address() as *const T, self.buffer.len()),
            }
        })
    }

    /// Waits for the work that uses this memory, and lends it to the host to change.
    ///
    /// It counts as a read, since the slice may be left as it is: memory that a panic has tainted stays so for other
    /// threads, until [`Span::write`] or [`Span::fill`] replaces it.
    ///
    /// It is refused while a [`Graph`](crate::Graph) holds the memory.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.sync_host_copy(Mode::Write)?;
        Ok(match &mut self.mirror {
            Some(mirror) => {
                *lock(&mirror.newer) = Newer::Host;
                mirror.elements.get_mut()
            }
            // SAFETY: the work that uses the elements has finished, and more needs a borrow of `self`.
            None => unsafe { std::slice::from_raw_parts_mut(self.buffer.address() as *mut T, self.buffer.len()) },
        })
    }

    /// Waits for the work that conflicts with `mode`, and brings the host's copy up to date.
    fn sync_host_copy(&self, mode: Mode) -> Result<()> {
        let allocation = self.buffer.allocation();
        if allocation.is_in_graph() {
            return Err(Error::invalid(
                "a graph holds this pinned memory and could change it under a slice; use `read`, `to_vec` or `write`",
            ));
        }
        if allocation.is_lent() {
            return Err(Error::invalid("this pinned memory is still lent to cudarc"));
        }
        allocation.engine.wait_for(&allocation.whole(mode).access, HostUse::Read)?;
        if let Some(mirror) = &self.mirror {
            let mut newer = lock(&mirror.newer);
            if *newer == Newer::Device {
                // SAFETY: see `Mirror`'s `Sync`.
                self.buffer.read(unsafe { &mut *mirror.elements.get() })?;
                *newer = Newer::Neither;
            }
        }
        Ok(())
    }

    /// Brings the device's copy up to date.
    fn sync_device_copy(&self) {
        let Some(mirror) = &self.mirror else { return };
        let mut newer = lock(&mirror.newer);
        if *newer == Newer::Host {
            // SAFETY: the slice that `as_mut_slice` lent is gone, or `self` could not be borrowed.
            let bytes = crate::bytes::of(unsafe { &*mirror.elements.get() });
            if !bytes.is_empty() {
                let written = self.buffer.allocation().engine.backend.write(self.buffer.address(), bytes);
                written.expect("the simulator can write to memory that it has allocated");
            }
            *newer = Newer::Neither;
        }
    }
}

impl<T: Pod> Deref for Pinned<T> {
    type Target = Span<T>;

    fn deref(&self) -> &Span<T> {
        self.sync_device_copy();
        &self.buffer
    }
}

impl<T: Pod> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut Span<T> {
        self.sync_device_copy();
        if let Some(mirror) = &self.mirror {
            *lock(&mirror.newer) = Newer::Device;
        }
        &mut self.buffer
    }
}

impl<T: Pod> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned<{}>({} elements)", std::any::type_name::<T>(), self.buffer.len())
    }
}
