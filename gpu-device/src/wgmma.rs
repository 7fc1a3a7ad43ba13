//! A warpgroup's matrix products on Hopper's tensor cores, on `sm_90a`. They read shared memory and run while the
//! threads go on.
//!
//! A round is [`Accumulator::fence`], some [`Accumulator::mma`]s, and [`commit`]. [`wait`] says when older rounds have
//! finished reading their tiles, and [`Accumulator::finish`] gives the sums. All 128 threads of the warpgroup make each
//! call together, with the same descriptors.
//!
//! ptxas must see all of that in one function, with the sums in registers. If it cannot, it runs the products one at
//! a time, and the build warns of it.

mod descriptor;

pub use descriptor::Descriptor;

use crate::marker::{self, Operation};
use crate::mma::{self, Element};
use crate::template::{Template, instruction};

const FEATURE: &str = "`wgmma`";
const FLAGS: u32 = Operation::CONVERGENT | Operation::NEEDS_TRAP;
/// The widest product has 256 columns.
const MAX_FRAGMENTS: usize = 32;

/// A thread's share of 64×`N` sums, in `N / 2` registers. `N` is a multiple of 8, up to 256.
///
/// The warpgroup's warp `w` holds rows `16 * w..16 * (w + 1)`, as one [`mma::Accumulator`] for each 8 columns.
pub struct Accumulator<const N: usize>([mma::Accumulator; MAX_FRAGMENTS]);

impl<const N: usize> Accumulator<N> {
    /// All zeros.
    pub const ZERO: Self = {
        assert!(matches!(N, 8..=256) && N.is_multiple_of(8), "`wgmma` has a multiple of 8 columns, up to 256");
        Accumulator([mma::Accumulator::ZERO; MAX_FRAGMENTS])
    };

    /// Hands the sums to the tensor cores, at the start of a round: `wgmma.fence`.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together.
    #[inline(always)]
    pub unsafe fn fence(&mut self) {
        let fence = instruction!(clobbering_sums("wgmma.fence.sync.aligned;", N), FLAGS, FEATURE, Sm90a, 80);
        // SAFETY: the caller's guarantee.
        unsafe { self.execute(fence, []) }
    }

    /// Starts to add `a × b` to the sums, or without `accumulate`, to replace them: `wgmma.mma_async`.
    ///
    /// The tiles must not change until a wait has covered it, or the sums are arbitrary. If threads wrote them, they
    /// called [`tma::fence`](crate::tma::fence) and passed a barrier.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together, with the same arguments. It has called [`fence`](Self::fence) since it
    /// made the sums or last saw them, and waits for the product before it drops them.
    #[inline(always)]
    pub unsafe fn mma<T: Element, const A_MN_MAJOR: bool, const B_MN_MAJOR: bool>(
        &mut self,
        a: Descriptor<'_, T, 64, A_MN_MAJOR>,
        b: Descriptor<'_, T, N, B_MN_MAJOR>,
        accumulate: bool,
    ) {
        let mma = instruction!(
            with_transpose_flags::<T>(product::<T>("", N).operands("l", 2), &[A_MN_MAJOR, B_MN_MAJOR]),
            FLAGS,
            FEATURE,
            Sm90a,
            80
        );
        // SAFETY: the descriptors lie within tiles. The rest is the caller's guarantee.
        unsafe { self.execute(mma, [a.0, b.0, accumulate.into()]) }
    }

    /// As [`mma`](Self::mma), with each warp's 16 rows of the left factor in registers. It includes the fence.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together, with the same `b` and `accumulate`, and waits for the product before it
    /// drops the sums.
    #[inline(always)]
    pub unsafe fn mma_from_registers<T: Element, const B_MN_MAJOR: bool>(
        &mut self,
        a: mma::A<T>,
        b: Descriptor<'_, T, N, B_MN_MAJOR>,
        accumulate: bool,
    ) {
        // The fence must follow the last write to `a`, which LLVM could move past a separate one.
        let mma = instruction!(
            with_transpose_flags::<T>(
                product::<T>("wgmma.fence.sync.aligned; ", N).text("{").operands("r", 4).text("}, ").operand("l"),
                &[B_MN_MAJOR]
            ),
            FLAGS,
            FEATURE,
            Sm90a,
            80
        );
        let [a0, a1, a2, a3] = a.0.map(u64::from);
        // SAFETY: the descriptor lies within a tile. The rest is the caller's guarantee.
        unsafe { self.execute(mma, [a0, a1, a2, a3, b.0, accumulate.into()]) }
    }

    /// Waits for all that the warpgroup has committed, and gives this warp's sums: one fragment for each 8 columns.
    ///
    /// Index them by constants, as in an `#[unroll]` loop, so that they stay in registers.
    ///
    /// # Safety
    ///
    /// The whole warpgroup calls it together, and has committed every product into these sums.
    #[inline(always)]
    pub unsafe fn finish(&mut self) -> &mut [mma::Accumulator] {
        // SAFETY: the caller's guarantee.
        unsafe { self.finish_before::<0>() }
    }

    /// As [`finish`](Self::finish), while the newest `PENDING` groups go on.
    ///
    /// # Safety
    ///
    /// As for `finish`, and those groups hold no product into these sums.
    #[inline(always)]
    pub unsafe fn finish_before<const PENDING: usize>(&mut self) -> &mut [mma::Accumulator] {
        // SAFETY: the caller's guarantee.
        unsafe {
            wait::<PENDING>();
            self.execute(instruction!(clobbering_sums("", N), FLAGS, FEATURE, Sm90a, 80), []);
        }
        &mut self.0[..N / 8]
    }

    /// Executes an instruction that reads and writes the sums, and then takes `others`.
    ///
    /// # Safety
    ///
    /// Those are its operands, and the whole warpgroup executes it together, under the instruction's own conditions.
    #[inline(always)]
    unsafe fn execute<const I: usize>(&mut self, instruction: &'static Operation, others: [u64; I]) {
        let mut words = [0; 4 * MAX_FRAGMENTS + 6];
        #[allow(clippy::needless_range_loop)] // A counted loop is what unrolls into registers.
        for index in 0..N / 2 {
            marker::unroll(0);
            words[index] = self.0[index / 4].0[index % 4].to_bits().into();
        }
        words[N / 2..][..I].copy_from_slice(&others);
        marker::converge();
        // SAFETY: it has no more operands than either array has room for. The rest is the caller's guarantee.
        let words: [u64; 4 * MAX_FRAGMENTS] = unsafe { marker::operate(instruction, words) };
        for (index, &word) in words[..N / 2].iter().enumerate() {
            marker::unroll(0);
            self.0[index / 4].0[index % 4] = f32::from_bits(word as u32);
        }
    }
}

impl<const N: usize> core::fmt::Debug for Accumulator<N> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Accumulator").finish_non_exhaustive()
    }
}

/// `text`, with the sums as read-write operands, so that LLVM moves no use of them across it.
const fn clobbering_sums(text: &str, columns: usize) -> Template {
    Template::new(text).implicit_operands("=f", columns / 2).tied()
}

/// The instruction up to its factors.
const fn product<T: Element>(before: &str, columns: usize) -> Template {
    let shape = Template::new(before).text("wgmma.mma_async.sync.aligned.m64n").number(columns).text("k").number(T::K);
    shape.text(".f32").text(T::NAME).text(T::NAME).text(" {").operands("=f", columns / 2).tied().text("}, ")
}

/// The rest: whether to accumulate, both factors' signs and, for 16-bit types, which factors are MN-major.
const fn with_transpose_flags<T: Element>(start: Template, mut factors: &[bool]) -> Template {
    let mut template = start.text(", ").operand("b").text(", 1, 1");
    while let ([mn_major, rest @ ..], 2) = (factors, size_of::<T>()) {
        (template, factors) = (template.text(if *mn_major { ", 1" } else { ", 0" }), rest);
    }
    template.text(";")
}

/// Makes one group of the products that the warpgroup has started since its last call.
///
/// # Safety
///
/// The whole warpgroup calls it together.
#[inline(always)]
pub unsafe fn commit() {
    let commit = instruction!(Template::new("wgmma.commit_group.sync.aligned;"), FLAGS, FEATURE, Sm90a, 80);
    marker::converge();
    // SAFETY: the caller's guarantee.
    let [] = unsafe { marker::operate(commit, []) };
}

/// Waits for this warp's part in all groups but the newest `PENDING`.
///
/// # Safety
///
/// The whole warpgroup calls it together.
#[inline(always)]
pub unsafe fn wait<const PENDING: usize>() {
    let wait = instruction!(
        Template::new("wgmma.wait_group.sync.aligned ").number(PENDING).text(";"),
        FLAGS,
        FEATURE,
        Sm90a,
        80
    );
    marker::converge();
    // SAFETY: the caller's guarantee.
    let [] = unsafe { marker::operate(wait, []) };
}
