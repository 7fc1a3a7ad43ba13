//! Constant memory, which the host writes and kernels read.

use crate::{Pod, Queue, Result};
use core::{any::TypeId, marker::PhantomData, ops::Deref};
use gpu_device::declare::{ABSENT, Declaration, variable};
use gpu_device::marker;

/// What [`#[constant]`](crate::constant) makes of a `static`. In a kernel it dereferences to the value.
///
/// `Tag` tells constants of one type apart.
pub struct Constant<T, Tag>(PhantomData<fn() -> (T, Tag)>);

/// Gives a constant's tag the value that it has until the host writes another.
pub trait Initial<T: 'static>: Declaration {
    /// The static's initialiser.
    const VALUE: &'static T;
}

impl<T: Pod, Tag: Initial<T>> Constant<T, Tag> {
    #[doc(hidden)]
    pub const fn __new() -> Self {
        Constant(PhantomData)
    }

    /// Gives the constant a new value on one device, for every kernel launched there afterwards.
    pub fn write(&self, queue: &impl Queue, value: &T) -> Result<()> {
        let key = crate::instances::bits(TypeId::of::<Tag>());
        gpu_runtime::launch::write_constant(queue, key, bytemuck::bytes_of(value))
    }
}

impl<T: Pod, Tag: Initial<T>> Deref for Constant<T, Tag> {
    type Target = T;

    /// # Panics
    ///
    /// On the host, where each device has its own value.
    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the compiler gives the module a `T`, which the runtime changes only between launches.
        unsafe { &*marker::constant(const { &variable::<Tag, T>(ABSENT, Tag::VALUE) }).cast() }
    }
}

impl<T, Tag: Declaration> core::fmt::Debug for Constant<T, Tag> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Constant").field(&Tag::NAME).finish()
    }
}
