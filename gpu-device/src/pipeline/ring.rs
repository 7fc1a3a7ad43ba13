//! Passes stages from the producer to the consumers, and back. Each lap of a ring is one phase of all its barriers.

use self::sealed::Key;
use super::guards::{Full, arrivals};
use super::stage::{BARRIERS, Stage, slot};
use crate::{Mbarrier, Slot, cluster, marker};
use core::{fmt, marker::PhantomData};

/// Names a ring of `STAGES` stages for a [`Pipeline`](super::Pipeline), which reserves its shared memory.
///
/// With `MULTICAST`, the blocks of a cluster go round it together, and can [share loads](super::Free::load_multicast).
#[derive(Debug)]
pub struct Ring<S, const STAGES: usize, const MULTICAST: bool = false>(PhantomData<S>);

/// One thread's place in the ring at position `RING` of its pipeline.
struct Position<const STAGES: usize, const RING: usize> {
    stage: u32,
    /// Its parity.
    lap: u32,
}

impl<const STAGES: usize, const RING: usize> Position<STAGES, RING> {
    const START: Self = Position { stage: 0, lap: 0 };

    /// Moves on, and gives where it was.
    #[inline(always)]
    fn advance(&mut self) -> Self {
        let (stage, lap) = (self.stage, self.lap);
        let wraps = STAGES == 1 || stage == STAGES as u32 - 1;
        (self.stage, self.lap) = (if wraps { 0 } else { stage + 1 }, lap ^ u32::from(wraps));
        Position { stage, lap }
    }

    /// A phase ends when each part of the stage has all its bytes.
    #[inline(always)]
    fn full(&self) -> &'static Slot<Mbarrier> {
        &slot::<[Mbarrier; 2], RING, BARRIERS, STAGES>(self.stage)[0]
    }

    /// A phase ends when every consumer warp has let go of the stage: in the whole cluster, if it may be multicast to.
    #[inline(always)]
    fn free(&self) -> &'static Slot<Mbarrier> {
        &slot::<[Mbarrier; 2], RING, BARRIERS, STAGES>(self.stage)[1]
    }

    /// On the first lap this is the phase before the first, which has ended.
    #[inline(always)]
    fn last_lap(&self) -> usize {
        self.lap as usize ^ 1
    }
}

/// The producer's end of a [`Ring`]. `RING` is the ring's position in its pipeline.
pub struct Producer<S, const STAGES: usize, const MULTICAST: bool = false, const RING: usize = 0> {
    position: Position<STAGES, RING>,
    stage: PhantomData<Slot<S>>,
}

impl<S: Stage, const STAGES: usize, const MULTICAST: bool, const RING: usize> Producer<S, STAGES, MULTICAST, RING> {
    /// Waits until the next stage is free, and gives a [`Free`](super::Free) for it, or a tuple of one for each part.
    #[inline(always)]
    pub fn wait_free(&mut self) -> S::Free<MULTICAST> {
        let at = self.position.advance();
        at.free().wait(at.last_lap());
        S::free(Key(()), S::slots::<RING, STAGES>(Key(()), at.stage), at.full())
    }

    /// Waits until all copies have arrived, and all arrivals from other blocks.
    #[inline(always)]
    fn drain(mut self) {
        for _ in 0..STAGES {
            marker::unroll(1);
            let at = self.position.advance();
            if MULTICAST { at.free() } else { at.full() }.wait(at.last_lap());
        }
    }
}

/// A consumer warp's end of a [`Ring`]. `RING` is the ring's position in its pipeline.
pub struct Consumer<S, const STAGES: usize, const MULTICAST: bool = false, const RING: usize = 0> {
    position: Position<STAGES, RING>,
    stage: PhantomData<Slot<S>>,
}

impl<S: Stage, const STAGES: usize, const MULTICAST: bool, const RING: usize> Consumer<S, STAGES, MULTICAST, RING> {
    /// Waits until the next stage is full, and gives it. The whole warp calls it.
    ///
    /// It waits for ever if the producer fills no more, or this warp still holds that stage from the lap before.
    #[inline(always)]
    pub fn wait_full(&mut self) -> Full<S> {
        let at = self.position.advance();
        at.full().wait(at.lap as usize);
        Full::new(S::slots::<RING, STAGES>(Key(()), at.stage), at.free(), blocks(MULTICAST))
    }
}

/// How many go round a ring together.
#[inline(always)]
fn blocks(multicast: bool) -> usize {
    if multicast { cluster::size().count() } else { 1 }
}

#[inline(always)]
fn initialise<S: Stage, const STAGES: usize, const RING: usize>(arrivals: usize) {
    let mut position = Position::<STAGES, RING>::START;
    for _ in 0..STAGES {
        marker::unroll(0);
        let at = position.advance();
        at.full().init_unfenced(S::PARTS);
        at.free().init_unfenced(arrivals);
    }
}

/// A [`Ring`], or a tuple of two to four.
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "a pipeline has a `Ring` or a tuple of up to four, not `{Self}`")]
pub trait Rings: sealed::Ends<OfProducer = Self::Producers, OfConsumer = Self::Consumers> {
    /// A [`Producer`] for each ring.
    type Producers;
    /// A [`Consumer`] for each ring.
    type Consumers;
}

pub(super) mod sealed {
    /// No other crate can make one, and so call these functions through a bound.
    pub struct Key(pub(in crate::pipeline) ());

    pub trait Ends {
        type OfProducer;
        type OfConsumer;
        const HAS_MULTICAST: bool;
        const HAS_STAGES: ();

        fn initialise(_: Key, consumer_warps: usize);
        fn producers(_: Key) -> Self::OfProducer;
        fn consumers(_: Key) -> Self::OfConsumer;
        fn drain(producers: Self::OfProducer);
    }
}

macro_rules! rings {
    ($($($end:ident: $stage:ident $stages:ident $multicast:ident $ring:literal),*;)*) => {$(
        #[allow(unused_parens)]
        impl<$($stage: Stage, const $stages: usize, const $multicast: bool),*> Rings
            for ($(Ring<$stage, $stages, $multicast>),*)
        {
            type Producers = ($(Producer<$stage, $stages, $multicast, $ring>),*);
            type Consumers = ($(Consumer<$stage, $stages, $multicast, $ring>),*);
        }

        #[allow(unused_parens)]
        impl<$($stage: Stage, const $stages: usize, const $multicast: bool),*> sealed::Ends
            for ($(Ring<$stage, $stages, $multicast>),*)
        {
            type OfProducer = ($(Producer<$stage, $stages, $multicast, $ring>),*);
            type OfConsumer = ($(Consumer<$stage, $stages, $multicast, $ring>),*);
            const HAS_MULTICAST: bool = $($multicast)||*;
            const HAS_STAGES: () = assert!($($stages > 0)&&*, "a ring has at least one stage");

            #[inline(always)]
            fn initialise(_: Key, consumer_warps: usize) {
                $(initialise::<$stage, $stages, $ring>(consumer_warps * arrivals(blocks($multicast)));)*
                crate::mbarrier::fence_init();
            }

            #[inline(always)]
            fn producers(_: Key) -> Self::OfProducer {
                ($(Producer::<$stage, $stages, $multicast, $ring> { position: Position::START, stage: PhantomData }),*)
            }

            #[inline(always)]
            fn consumers(_: Key) -> Self::OfConsumer {
                ($(Consumer::<$stage, $stages, $multicast, $ring> { position: Position::START, stage: PhantomData }),*)
            }

            #[inline(always)]
            fn drain(($($end),*): Self::OfProducer) {
                $($end.drain();)*
            }
        }
    )*};
}

rings! {
    a: A A_STAGES A_MULTICAST 0;
    a: A A_STAGES A_MULTICAST 0, b: B B_STAGES B_MULTICAST 1;
    a: A A_STAGES A_MULTICAST 0, b: B B_STAGES B_MULTICAST 1, c: C C_STAGES C_MULTICAST 2;
    a: A A_STAGES A_MULTICAST 0, b: B B_STAGES B_MULTICAST 1, c: C C_STAGES C_MULTICAST 2, d: D D_STAGES D_MULTICAST 3;
}

macro_rules! debug {
    ($($ty:ident)*) => {$(
        impl<S, const STAGES: usize, const MULTICAST: bool, const RING: usize> fmt::Debug
            for $ty<S, STAGES, MULTICAST, RING>
        {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($ty)).field("stage", &self.position.stage).finish_non_exhaustive()
            }
        }
    )*};
}
debug!(Producer Consumer);
