//! What a ring's stages hold, and where that is in shared memory.

use super::guards::{Free, Full};
use super::ring::sealed::Key;
use crate::declare::{Declaration, shared};
use crate::{Mbarrier, Slot, Tile};
use bytemuck::Pod;
use core::ops::Deref;

/// What one stage of a [`Ring`](super::Ring) holds: a [`Tile`], an array, or a tuple of two to four of those, which
/// become full and free together.
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "a stage is a `Tile`, an array, or a tuple of those, not `{Self}`")]
pub trait Stage: sealed::Placed {
    /// A [`Free`] for each part.
    type Free<const MULTICAST: bool>;

    #[doc(hidden)]
    fn free<const MULTICAST: bool>(_: Key, slots: Self::Slots, full: &'static Slot<Mbarrier>) -> Self::Free<MULTICAST>;
}

pub(super) mod sealed {
    use super::Key;

    pub trait Placed: 'static {
        /// A `&'static Slot` for each part.
        type Slots: Copy;
        const PARTS: usize;

        /// The parts of that `stage`, in the ring at position `RING` of its pipeline.
        fn slots<const RING: usize, const STAGES: usize>(_: Key, stage: u32) -> Self::Slots;
    }
}

/// Names the memory of one part of a ring. A block runs one pipeline, so two that share it never meet.
struct Place<const RING: usize, const PART: usize>;

/// In place of a part's number.
pub(super) const BARRIERS: usize = 4;

impl<const RING: usize, const PART: usize> Declaration for Place<RING, PART> {
    const NAME: &'static str = [
        ["ring0", "ring0.1", "ring0.2", "ring0.3", "ring0.barriers"],
        ["ring1", "ring1.1", "ring1.2", "ring1.3", "ring1.barriers"],
        ["ring2", "ring2.1", "ring2.2", "ring2.3", "ring2.barriers"],
        ["ring3", "ring3.1", "ring3.2", "ring3.3", "ring3.barriers"],
    ][RING][PART];
    const FILE: &'static str = file!();
    const LINE: u32 = line!();
}

#[inline(always)]
pub(super) fn slot<T: Pod, const RING: usize, const PART: usize, const STAGES: usize>(stage: u32) -> &'static Slot<T> {
    // SAFETY: a `Position` is always within its ring.
    unsafe { shared::<Place<RING, PART>, [T; STAGES]>().get_unchecked(stage as usize) }
}

macro_rules! parts {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Stage for $ty {
            type Free<const MULTICAST: bool> = Free<Self, MULTICAST>;

            #[inline(always)]
            fn free<const MULTICAST: bool>(
                _: Key,
                slot: Self::Slots,
                full: &'static Slot<Mbarrier>,
            ) -> Free<Self, MULTICAST> {
                Free::new(slot, full)
            }
        }

        impl<$($generics)*> Deref for Full<$ty> {
            type Target = Slot<$ty>;

            #[inline(always)]
            fn deref(&self) -> &Slot<$ty> {
                self.slots
            }
        }

        impl<$($generics)*> sealed::Placed for $ty {
            type Slots = &'static Slot<Self>;
            const PARTS: usize = 1;

            #[inline(always)]
            fn slots<const RING: usize, const STAGES: usize>(_: Key, stage: u32) -> Self::Slots {
                slot::<Self, RING, 0, STAGES>(stage)
            }
        }
    )*};
}

parts! {
    [T: Pod, const ROWS: usize, const COLUMNS: usize] Tile<T, ROWS, COLUMNS>;
    [T: Pod, const N: usize] [T; N];
}

macro_rules! tuples {
    ($($count:literal: $($part:ident $index:tt),*;)*) => {$(
        impl<$($part: Pod),*> Stage for ($($part,)*) {
            type Free<const MULTICAST: bool> = ($(Free<$part, MULTICAST>,)*);

            #[inline(always)]
            fn free<const MULTICAST: bool>(
                _: Key,
                slots: Self::Slots,
                full: &'static Slot<Mbarrier>,
            ) -> Self::Free<MULTICAST> {
                ($(Free::new(slots.$index, full),)*)
            }
        }

        impl<$($part: Pod),*> sealed::Placed for ($($part,)*) {
            type Slots = ($(&'static Slot<$part>,)*);
            const PARTS: usize = $count;

            #[inline(always)]
            fn slots<const RING: usize, const STAGES: usize>(_: Key, stage: u32) -> Self::Slots {
                ($(slot::<$part, RING, $index, STAGES>(stage),)*)
            }
        }

        impl<$($part: Pod),*> Full<($($part,)*)> {
            /// Each part of the stage, for as long as the guard is borrowed.
            #[inline(always)]
            pub fn parts(&self) -> ($(&Slot<$part>,)*) {
                self.slots
            }
        }
    )*};
}

tuples! {
    2: A 0, B 1;
    3: A 0, B 1, C 2;
    4: A 0, B 1, C 2, D 3;
}
