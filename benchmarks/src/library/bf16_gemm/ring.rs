//! Passes stages of shared memory from the producer to the consumers, and back.

use super::hopper::CONSUMER_WARPS;
use warploom::{Mbarrier, cluster, prelude::*};

/// One thread's place in the ring. Each lap is one phase of every barrier.
pub(super) struct Ring<'a, const STAGES: usize> {
    /// A phase ends when the stage's bytes have arrived.
    full: &'a Slot<[Mbarrier; STAGES]>,
    /// A phase ends when every consumer warp in the cluster has read the stage, since a multicast overwrites it for
    /// all.
    empty: &'a Slot<[Mbarrier; STAGES]>,
    /// The stages that this thread has filled or taken, modulo two laps.
    position: u32,
}

impl<'a, const STAGES: usize> Ring<'a, STAGES> {
    /// Every thread of the cluster calls it.
    #[device]
    pub(super) fn new(barriers: &'a Slot<[[Mbarrier; STAGES]; 2]>) -> Self {
        let (full, empty, t) = (&barriers[0], &barriers[1], thread::index().x);
        if t < STAGES {
            full[t].init(1);
            empty[t].init(CONSUMER_WARPS * cluster::size().x);
        }
        cluster::sync_relaxed();
        Ring { full, empty, position: 0 }
    }

    /// The next stage, and its lap.
    #[device]
    fn advance(&mut self) -> (usize, usize) {
        let (position, stages) = (self.position, STAGES as u32);
        self.position = (position + 1) % (2 * stages);
        ((position % stages) as usize, (position / stages) as usize)
    }

    /// Waits until the next stage is free. Gives it, and the barrier that expects `bytes` to be copied there.
    #[device]
    pub(super) fn fill(&mut self, bytes: usize) -> (usize, &'a Slot<Mbarrier>) {
        let (stage, lap) = self.advance();
        // On the first lap this is the phase before the first, which has ended.
        self.empty[stage].wait(lap.wrapping_sub(1));
        self.full[stage].arrive_expect_tx(bytes);
        (stage, &self.full[stage])
    }

    /// Waits until all stages are free. After that no other block reaches into this one, and it may end.
    #[device]
    pub(super) fn close(mut self) {
        for _ in 0..STAGES {
            let (stage, lap) = self.advance();
            self.empty[stage].wait(lap.wrapping_sub(1));
        }
    }

    /// Waits until the next stage is full, and gives it.
    #[device]
    pub(super) fn take(&mut self) -> usize {
        let (stage, lap) = self.advance();
        self.full[stage].wait(lap);
        stage
    }

    /// Tells every producer in the cluster that this warp has read the stage that it took `age` steps ago.
    ///
    /// # Safety
    ///
    /// The warp releases each stage that it takes once, and the producers [`close`](Ring::close) their rings.
    #[device]
    pub(super) unsafe fn release(&self, age: u32) {
        let (stage, lane) = ((self.position + STAGES as u32 - age) % STAGES as u32, warp::lane());
        if lane < cluster::size().x {
            // SAFETY: `new` saw that block initialise it, and the block waits for this arrival before it ends.
            unsafe { self.empty[stage as usize].arrive_at(lane) };
        }
    }
}
