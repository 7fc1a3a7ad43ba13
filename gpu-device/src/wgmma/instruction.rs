//! The instructions that take a warpgroup's sums.

use crate::marker::{self, Operation};
use crate::mma::product::sealed::Registers as _;
use crate::mma::{A, AnyAccumulator, Operand};
use crate::template::{Template, instruction};

pub(super) const FEATURE: &str = "`wgmma`";
pub(super) const FLAGS: u32 = Operation::CONVERGENT | Operation::NEEDS_TRAP;
/// The widest product has 256 columns.
const MAX_FRAGMENTS: usize = 32;

/// 64×`N` sums, of which a warp has `N / 8` fragments.
pub(super) struct Registers<const N: usize, F>([F; MAX_FRAGMENTS]);

impl<const N: usize, F: AnyAccumulator> Registers<N, F> {
    pub(super) const ZERO: Self = {
        assert!(matches!(N, 8..=256) && N.is_multiple_of(8), "`wgmma` has a multiple of 8 columns, up to 256");
        let suits_integers = N <= 32 || N.is_multiple_of(16);
        assert!(suits_integers || !is_integer::<F>(), "past 32 columns, `wgmma` of integers has a multiple of 16");
        Registers([F::EMPTY; MAX_FRAGMENTS])
    };

    #[inline(always)]
    pub(super) fn fragments(&self) -> &[F] {
        &self.0[..N / 8]
    }

    #[inline(always)]
    pub(super) fn fragments_mut(&mut self) -> &mut [F] {
        &mut self.0[..N / 8]
    }

    /// # Safety
    ///
    /// The whole warpgroup calls it together.
    #[inline(always)]
    pub(super) unsafe fn fence(&mut self) {
        let fence = instruction!(clobbering_sums::<F>("wgmma.fence.sync.aligned;", N), FLAGS, FEATURE, Sm90a, 80);
        // SAFETY: the caller's guarantee.
        unsafe { self.execute(fence, []) }
    }

    /// Follows a wait, so that LLVM moves no use of the sums before that.
    #[inline(always)]
    pub(super) fn pin(&mut self) {
        // SAFETY: it is empty.
        unsafe { self.execute(instruction!(clobbering_sums::<F>("", N), FLAGS, FEATURE, Sm90a, 80), []) }
    }

    /// # Safety
    ///
    /// The descriptors lie within tiles of `T` and `U`, and the conditions of [`super::Accumulator::mma`] hold.
    #[inline(always)]
    pub(super) unsafe fn mma<T: Operand<Accumulator = F>, U: Operand, const A_MN: bool, const B_MN: bool>(
        &mut self,
        a: u64,
        b: u64,
        accumulate: bool,
    ) {
        let mma = instruction!(
            with_flags::<T>(product::<T, U>(N).operands("l", 2), &[A_MN, B_MN]),
            FLAGS,
            FEATURE,
            Sm90a,
            ptx_version::<T, U>()
        );
        // SAFETY: the caller's guarantee.
        unsafe { self.execute(mma, [a, b, accumulate.into()]) }
    }

    /// # Safety
    ///
    /// As for `mma`, and [`pin`] has had `a` before the fence.
    #[inline(always)]
    pub(super) unsafe fn mma_from_registers<T: Operand<Accumulator = F>, U: Operand, const B_MN: bool>(
        &mut self,
        a: A<T>,
        b: u64,
        accumulate: bool,
    ) {
        let mma = instruction!(
            with_flags::<T>(product::<T, U>(N).text("{").operands("r", 4).text("}, ").operand("l"), &[B_MN]),
            FLAGS,
            FEATURE,
            Sm90a,
            ptx_version::<T, U>()
        );
        let [a0, a1, a2, a3] = a.0.map(u64::from);
        // SAFETY: the caller's guarantee.
        unsafe { self.execute(mma, [a0, a1, a2, a3, b, accumulate.into()]) }
    }

    /// Executes an instruction that reads and writes the sums, and then takes `others`.
    ///
    /// # Safety
    ///
    /// Those are its operands, and the whole warpgroup executes it together, under the instruction's own conditions.
    #[inline(always)]
    unsafe fn execute<const I: usize>(&mut self, instruction: &'static Operation, others: [u64; I]) {
        // SAFETY: either kind of fragment is four numbers of 32 bits, for which any bits are valid.
        let sums = unsafe { &mut *(&raw mut self.0).cast::<[u32; 4 * MAX_FRAGMENTS]>() };
        let mut words = [0; 4 * MAX_FRAGMENTS + 6];
        #[allow(clippy::needless_range_loop)] // A counted loop is what unrolls into registers.
        for index in 0..N / 2 {
            marker::unroll(0);
            words[index] = sums[index].into();
        }
        words[N / 2..][..I].copy_from_slice(&others);
        marker::converge();
        // SAFETY: it has no more operands than either array has room for. The rest is the caller's guarantee.
        let words: [u64; 4 * MAX_FRAGMENTS] = unsafe { marker::operate(instruction, words) };
        for index in 0..N / 2 {
            marker::unroll(0);
            sums[index] = words[index] as u32;
        }
    }
}

/// Makes LLVM compute the fragment by now. The fence must follow the last write to it, which could otherwise move.
#[inline(always)]
pub(super) fn pin<T>(fragment: A<T>) {
    let pin = instruction!(Template::new("").implicit_operands("r", 4), 0, FEATURE, Sm90a, 80);
    // SAFETY: it is empty.
    let [] = unsafe { marker::operate(pin, fragment.0.map(u64::from)) };
}

const fn is_integer<F: AnyAccumulator>() -> bool {
    matches!(F::NAME.as_bytes(), b".s32")
}

const fn ptx_version<T: Operand, U: Operand>() -> u32 {
    match (T::NAME.as_bytes(), U::NAME.as_bytes()) {
        (b".s8", b".u8") | (b".u8", b".s8") => 84,
        _ => 80,
    }
}

/// `text`, with the sums as read-write operands, so that LLVM moves no use of them across it.
const fn clobbering_sums<F: AnyAccumulator>(text: &str, columns: usize) -> Template {
    Template::new(text).implicit_operands(F::OUTPUT, columns / 2).tied()
}

/// The instruction up to its factors.
const fn product<T: Operand, U: Operand>(columns: usize) -> Template {
    let shape = Template::new("wgmma.mma_async.sync.aligned.m64n").number(columns).text("k").number(T::DEPTH);
    let types = shape.text(T::Accumulator::NAME).text(T::NAME).text(U::NAME);
    types.text(" {").operands(T::Accumulator::OUTPUT, columns / 2).tied().text("}, ")
}

/// The rest: whether to accumulate; for floats, both factors' signs; and for 16-bit types, which factors are MN-major.
const fn with_flags<T: Operand>(start: Template, mut factors: &[bool]) -> Template {
    let mut template = start.text(", ").operand("b").text_if(!is_integer::<T::Accumulator>(), ", 1, 1");
    while let ([mn_major, rest @ ..], 2) = (factors, size_of::<T>()) {
        (template, factors) = (template.text(if *mn_major { ", 1" } else { ", 0" }), rest);
    }
    template.text(";")
}
