//! The hardware's barriers for part of a block.

use crate::marker::{self, Operation};

/// One of a block's barriers 1 to 15, at which some of its warps meet: `barrier.sync` and `barrier.arrive`.
///
/// Whole warps call each method, and all who meet give the same count. [`warpgroup::sync`](crate::warpgroup::sync) has
/// barrier 15 for the first warpgroup, 14 for the second, and so on. A panic in a kernel that uses one must trap, as
/// nothing else would release the waiting threads.
///
/// ```
/// use warploom::{block::NamedBarrier, prelude::*};
///
/// #[kernel(block = 64)]
/// fn hand_over(out: &[Slot<usize>]) {
///     #[shared]
///     let values: [usize; 32];
///
///     let written = NamedBarrier::new(1, 64);
///     if warp::index() == 0 {
///         values[warp::lane()].set(warp::lane() * 3);
///         written.arrive();
///     } else {
///         written.sync();
///         out[warp::lane()].set(values[warp::lane()].get());
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut out = gpu.zeros(32)?;
/// hand_over::launch(&gpu, Grid::blocks(1), &mut out)?;
/// assert_eq!(out.to_vec()?[5], 15);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NamedBarrier {
    number: usize,
    threads: usize,
}

// Threads that have exited are not counted as arriving at a barrier for part of a block.
const FLAGS: u32 = Operation::CONVERGENT | Operation::NEEDS_TRAP;

impl NamedBarrier {
    /// The barrier of that `number`, which opens each time that so many `threads` have come.
    ///
    /// # Panics
    ///
    /// Unless `number` is from 1 to 15, and `threads` is some of the block's whole warps.
    #[inline(always)]
    #[track_caller]
    pub fn new(number: usize, threads: usize) -> Self {
        assert!((1..16).contains(&number), "a named barrier has a number from 1 to 15, not {number}");
        let fits = threads.is_multiple_of(32) && (32..=super::size().count().next_multiple_of(32)).contains(&threads);
        assert!(fits, "a named barrier counts some of the block's whole warps, not {threads} threads");
        NamedBarrier { number, threads }
    }

    /// Arrives, and waits for the rest. What they wrote before they arrived is then visible.
    #[inline(always)]
    pub fn sync(self) {
        self.execute(const { &Operation::new("barrier.sync $0, $1;", "r,r", FLAGS) });
    }

    /// Arrives, and does not wait. The warp must not come again until the barrier has opened.
    #[inline(always)]
    pub fn arrive(self) {
        self.execute(const { &Operation::new("barrier.arrive $0, $1;", "r,r", FLAGS) });
    }

    #[inline(always)]
    fn execute(self, instruction: &'static Operation) {
        marker::converge();
        // SAFETY: the barrier exists, and miscounting can only hang or fault.
        let [] = unsafe { marker::operate(instruction, [self.number as u64, self.threads as u64]) };
    }
}
