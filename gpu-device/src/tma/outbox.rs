//! Bulk stores with no `unsafe`.

use super::{Destination, Reduction, commit, fence, reduce_slice, store_slice, wait, wait_read};
use crate::tile::Matrix;
use crate::{Slot, warp, warpgroup};
use bytemuck::Pod;

/// Lends `work` an [`Outbox`] with these `buffers` of shared memory, and then waits until the copy engine has read
/// them. The whole warp calls it, with buffers of its own.
///
/// # Panics
///
/// If there are no buffers.
#[inline(always)]
#[track_caller]
pub fn outbox<'a, M: Pod, R>(buffers: &'a [Slot<M>], work: impl FnOnce(&mut Outbox<'a, M>) -> R) -> R {
    assert!(!buffers.is_empty(), "an outbox needs at least one buffer");
    let mut outbox = Outbox { buffers, next: 0, writes_slices: false };
    let result = work(&mut outbox);
    // Once a slice's borrow has ended, it may be a `&mut` again.
    if outbox.writes_slices {
        wait::<0>();
    } else {
        wait_read::<0>();
    }
    warp::sync();
    result
}

/// A warp's way from registers to global memory through the copy engine, from [`outbox`].
///
/// The whole warp calls each method, with the same destination. That waits until a buffer is free, has every lane
/// `write` its part of it, and starts the copy. With two buffers, the warp fills one while the copy engine reads the
/// other. The results are there when the kernel has ended.
pub struct Outbox<'a, M> {
    buffers: &'a [Slot<M>],
    next: u32,
    writes_slices: bool,
}

impl<M: Pod> Outbox<'_, M> {
    #[inline(always)]
    fn send(&mut self, write: impl FnOnce(&Slot<M>), copy: impl FnOnce(&Slot<M>)) {
        let count = self.buffers.len().min(2) as u32;
        if count == 1 {
            wait_read::<0>();
        } else {
            wait_read::<1>();
        }
        warp::sync();
        let buffer = &self.buffers[(self.next % count) as usize];
        self.next ^= 1;
        write(buffer);
        fence();
        warp::sync();
        if warpgroup::elect() {
            copy(buffer);
            commit();
        }
    }
}

impl<M: Matrix> Outbox<'_, M> {
    /// Stores a matrix, as [`Destination::store`] does, and panics as that does.
    #[inline(always)]
    pub fn store<const RANK: usize>(
        &mut self,
        to: &Destination<M, RANK>,
        at: [i32; RANK],
        write: impl FnOnce(&Slot<M>),
    ) {
        // SAFETY: `send` commits it, and `outbox` waits for it.
        self.send(write, |buffer| unsafe { to.store(at, buffer) });
    }

    /// Combines a matrix with what is there, as [`Destination::reduce`] does.
    #[inline(always)]
    pub fn reduce<const RANK: usize>(
        &mut self,
        reduction: impl Reduction<M::Element>,
        to: &Destination<M, RANK>,
        at: [i32; RANK],
        write: impl FnOnce(&Slot<M>),
    ) {
        // SAFETY: `send` commits it, and `outbox` waits for it.
        self.send(write, |buffer| unsafe { to.reduce(reduction, at, buffer) });
    }
}

impl<'a, T: Pod, const N: usize> Outbox<'a, [T; N]> {
    /// Fills `to` from the start of a buffer, as [`store_slice`] does. It panics as that does, or if `to` is longer
    /// than a buffer.
    #[inline(always)]
    pub fn store_slice(&mut self, to: &'a [Slot<T>], write: impl FnOnce(&Slot<[T; N]>)) {
        self.writes_slices = true;
        // SAFETY: `send` commits it, and `outbox` waits for it.
        self.send(write, |buffer| unsafe { store_slice(to, &buffer[..to.len()]) });
    }

    /// Combines the start of a buffer with `to`, as [`reduce_slice`] does.
    #[inline(always)]
    pub fn reduce_slice(&mut self, reduction: impl Reduction<T>, to: &'a [Slot<T>], write: impl FnOnce(&Slot<[T; N]>)) {
        self.writes_slices = true;
        // SAFETY: `send` commits it, and `outbox` waits for it.
        self.send(write, |buffer| unsafe { reduce_slice(reduction, to, &buffer[..to.len()]) });
    }
}

impl<M> core::fmt::Debug for Outbox<'_, M> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Outbox").finish_non_exhaustive()
    }
}
