//! The types that have atomic operations, and the instruction for each.

use super::{Atomic, Scope, from_bits, to_bits};
use crate::marker::{self, AtomicOp};
use crate::{bf16, bf16x2, f16, f16x2, warp::Number};

/// A type with atomic operations: an integer of 32 or 64 bits, a float, or a packed pair.
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "integers of 32 and 64 bits have them, and so do floats and packed pairs"
)]
pub trait AtomicValue: Number + Instructions {}

/// An integer of 32 or 64 bits, which has bitwise atomic operations too.
pub trait AtomicInteger: AtomicValue {}

/// No other crate can name this, which seals [`AtomicValue`].
pub trait Instructions: Sized {
    /// The minimum and maximum operations, where the hardware has them.
    const MIN_MAX: Option<[AtomicOp; 2]> = None;

    fn fetch_add(atomic: Atomic<'_, Self>, value: Self) -> Self;
    fn negated(self) -> Self;
}

/// Runs `atom` on an [`Atomic`]'s slot and in its scope, given the rest of the instruction and its PTX version.
macro_rules! scoped_ptx {
    ($atomic:expr, $rest:expr, $constraints:expr, $version:expr; $($input:expr),*) => {
        match $atomic.scope {
            Scope::Block => scoped_ptx!(@ "cta", $atomic, $rest, $constraints, $version; $($input),*),
            Scope::Device => scoped_ptx!(@ "gpu", $atomic, $rest, $constraints, $version; $($input),*),
            Scope::System => scoped_ptx!(@ "sys", $atomic, $rest, $constraints, $version; $($input),*),
        }
    };
    (@ $scope:literal, $atomic:expr, $rest:expr, $constraints:expr, $version:expr; $($input:expr),*) => {{
        let what = const {
            let code = concat!("atom.relaxed.", $scope, ".", $rest);
            &marker::Operation { ptx_version: $version, ..marker::Operation::new(code, $constraints, 0) }
        };
        let inputs = [$atomic.slot.as_ptr().expose_provenance() as u64, $(u64::from($input)),*];
        // SAFETY: the slot is valid, aligned to its size, and not private, so in global or shared memory.
        let [old] = unsafe { marker::operate(what, inputs) };
        old
    }};
}
pub(super) use scoped_ptx;

macro_rules! integers {
    ($min:ident, $max:ident: $($ty:ty)*) => {$(
        impl AtomicValue for $ty {}
        impl AtomicInteger for $ty {}
        impl Instructions for $ty {
            const MIN_MAX: Option<[AtomicOp; 2]> = Some([AtomicOp::$min, AtomicOp::$max]);

            #[inline(always)]
            fn fetch_add(atomic: Atomic<'_, Self>, value: Self) -> Self {
                atomic.apply(AtomicOp::Add, value)
            }

            #[inline(always)]
            fn negated(self) -> Self {
                self.wrapping_neg()
            }
        }
    )*};
}
integers!(Min, Max: i32 i64 isize);
integers!(UnsignedMin, UnsignedMax: u32 u64 usize);

macro_rules! floats {
    ($($ty:ty: |$atomic:ident, $value:ident| $add:expr;)*) => {$(
        impl AtomicValue for $ty {}
        impl Instructions for $ty {
            #[inline(always)]
            fn fetch_add($atomic: Atomic<'_, Self>, $value: Self) -> Self {
                $add
            }

            #[inline(always)]
            fn negated(self) -> Self {
                -self
            }
        }
    )*};
}

macro_rules! add_halves {
    ($atomic:ident, $value:ident, $ty:literal, $class:literal, since $arch:literal, $version:literal) => {
        if marker::arch() >= $arch && !$atomic.is_private() {
            from_bits(scoped_ptx!(
                $atomic,
                concat!("add.noftz.", $ty, " $0, [$1], $2;"),
                concat!("=", $class, ",l,", $class),
                $version;
                to_bits($value)
            ))
        } else {
            $atomic.cas_loop(|old| old + $value)
        }
    };
}

floats! {
    f32: |atomic, value| atomic.apply(AtomicOp::FloatAdd, value);
    f64: |atomic, value| atomic.apply(AtomicOp::FloatAdd, value);
    f16: |atomic, value| add_halves!(atomic, value, "f16", "h", since 70, 63);
    f16x2: |atomic, value| add_halves!(atomic, value, "f16x2", "r", since 70, 62);
    bf16: |atomic, value| add_halves!(atomic, value, "bf16", "h", since 90, 78);
    bf16x2: |atomic, value| add_halves!(atomic, value, "bf16x2", "r", since 90, 78);
}
