//! Warp specialisation with no `unsafe`, from `sm_90` on: one thread has the copy engine fill rings of stages in shared
//! memory, and warpgroups consume them.
//!
//! A stage can be reached only through a guard. The producer gets a [`Free`] one once every consumer has let go of it,
//! and a consumer gets a [`Full`] one once its bytes have arrived.
//!
//! ```
//! use warploom::pipeline::{Pipeline, Ring};
//! use warploom::prelude::*;
//!
//! /// Adds up the rows of 128 numbers.
//! #[kernel(block = 256, arch = "sm_90")]
//! fn column_sums(rows: &[f32], sums: &[Slot<f32>]) {
//!     Pipeline::<Ring<[f32; 128], 4>>::run(
//!         |ring| rows.chunks(128).for_each(|row| ring.wait_free().copy_from(row)),
//!         |ring, _| {
//!             let column = thread::index().x % 128;
//!             sums[column].set(rows.chunks(128).map(|_| ring.wait_full()[column].get()).sum());
//!         },
//!     )
//! }
//!
//! let gpu = Device::simulator()?;
//! let mut sums = gpu.zeros(128)?;
//! column_sums::launch(&gpu, Grid::blocks(1), &gpu.upload(&[0.5; 1280])?, &mut sums)?;
//! assert_eq!(sums.to_vec()?, [5.0; 128]);
//! # Ok::<(), warploom::Error>(())
//! ```

mod guards;
mod ring;
mod stage;

pub use guards::{Free, Full};
pub use ring::{Consumer, Producer, Ring, Rings};
pub use stage::Stage;

use self::ring::sealed::Key;
use crate::marker::{self, Operation, execute};
use crate::template::{Template, instruction};
use crate::{block, cluster, thread, tma, warpgroup};
use core::marker::PhantomData;

/// A block whose first warpgroup produces, and whose others consume. `R` is a [`Ring`], or a tuple of up to four.
///
/// With `PRODUCER_REGISTERS` and `CONSUMER_REGISTERS`, the first warpgroup gives registers to the others, which needs
/// `sm_90a`. Both are multiples of 8, and together the warpgroups have no more than they started with.
#[derive(Debug)]
pub struct Pipeline<R, const PRODUCER_REGISTERS: usize = 0, const CONSUMER_REGISTERS: usize = 0>(PhantomData<R>);

impl<R: Rings, const PRODUCER_REGISTERS: usize, const CONSUMER_REGISTERS: usize>
    Pipeline<R, PRODUCER_REGISTERS, CONSUMER_REGISTERS>
{
    /// Calls `produce` in one thread, with a [`Producer`] for each ring. Calls `consume` in every thread of the other
    /// warpgroups, with a [`Consumer`] for each ring and the warpgroup's number among them. Then it ends the thread.
    ///
    /// Every thread of the block calls it, and with a multicast ring, every thread of the cluster. Each consumer warp
    /// takes every stage. The block lasts until all its copies have arrived. The build fails for a pipeline within a
    /// role of another, and unless the block is two or more whole warpgroups.
    #[inline(always)]
    #[track_caller]
    pub fn run(produce: impl FnOnce(&mut R::Producers), consume: impl FnOnce(&mut R::Consumers, usize)) -> ! {
        const {
            let is_sensible = PRODUCER_REGISTERS <= CONSUMER_REGISTERS;
            let has_both = (PRODUCER_REGISTERS == 0) == (CONSUMER_REGISTERS == 0);
            assert!(is_sensible && has_both, "give the registers of both roles, and no more to the producer");
            if PRODUCER_REGISTERS > 0 {
                warpgroup::check_registers(PRODUCER_REGISTERS);
                warpgroup::check_registers(CONSUMER_REGISTERS);
            }
            let () = R::HAS_STAGES;
        }
        let note = instruction!(
            Template::new(Operation::PIPELINE_NOTE).number(PRODUCER_REGISTERS).text(" ").number(CONSUMER_REGISTERS),
            Operation::NO_MEMORY | Operation::STARTS_PIPELINE,
            "a `Pipeline`",
            Sm90,
            80
        );
        // SAFETY: it is a comment, from which the compiler checks the block's size and registers.
        let [] = unsafe { marker::operate(note, []) };
        let (role, warp, threads) = (warpgroup::index(), warpgroup::warp(), block::size().count());
        let is_clustered = R::HAS_MULTICAST && cluster::size().count() > 1;
        // Not the producer's warp, which may be working out its first copy.
        if thread::linear_index() == 32 {
            R::initialise(Key(()), (threads - warpgroup::SIZE) / 32);
        }
        if is_clustered {
            cluster::sync_relaxed();
        } else {
            block::sync();
        }
        if role == 0 {
            // SAFETY: the whole warpgroup is here, once, and ptxas refuses a count that it cannot go down to.
            unsafe { warpgroup::set_registers_unless_zero::<false, PRODUCER_REGISTERS>() };
            if warp == 0 && warpgroup::elect() {
                let mut producers = R::producers(Key(()));
                run_role(|| produce(&mut producers));
                R::drain(producers);
                if is_clustered {
                    // Even if the blocks have taken different numbers of stages, none ends while another can reach it.
                    cluster::sync_relaxed();
                }
            }
        } else {
            // SAFETY: the whole warpgroup is here, once, and ptxas refuses a count that it cannot go up to.
            unsafe { warpgroup::set_registers_unless_zero::<true, CONSUMER_REGISTERS>() };
            run_role(|| consume(&mut R::consumers(Key(())), role - 1));
        }
        // An outbox around this call would not get to its own wait.
        tma::wait_read::<0>();
        // Returning would let a second pipeline reuse barriers and registers. This is a loop, and not `unreachable`,
        // so that the code before it does not count as cold.
        loop {
            // SAFETY: a thread may end anywhere.
            let [] = unsafe { execute!("exit;", "";) };
        }
    }
}

/// The compiler knows this by name, and refuses a pipeline within it, which would reuse barriers and registers.
#[inline(always)]
fn run_role(role: impl FnOnce()) {
    role();
}
