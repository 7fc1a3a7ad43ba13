//! What `#[kernel]`, `#[shared]` and `#[constant]` build their descriptors from.

use crate::{Dim3, Slot, marker};
use bytemuck::Pod;
use core::{any::TypeId, ptr};
pub use gpu_abi::descriptor::{ABSENT, FOREIGN, Kernel, Text, Variable};

/// Names one variable. The macros make a type for each.
pub trait Declaration: 'static {
    /// Its name.
    const NAME: &'static str;
    /// The file that declares it.
    const FILE: &'static str;
    /// The line that declares it.
    const LINE: u32;
}

/// Describes the variable `D` of type `T`.
pub const fn variable<D: Declaration, T>(max_length: i64, initial: *const T) -> Variable {
    let (key, name, file) = (TypeId::of::<D>(), Text::new(D::NAME), Text::new(D::FILE));
    let (size, align) = (size_of::<T>(), align_of::<T>());
    let fingerprint = gpu_abi::FINGERPRINT;
    Variable { fingerprint, key, name, file, line: D::LINE, size, align, max_length, initial: initial.cast() }
}

/// The block's copy of the shared variable `D`.
#[inline(always)]
pub fn shared<'block, D: Declaration, T: Pod>() -> &'block Slot<T> {
    // SAFETY: the compiler reserves room for a `T`, and a slot makes any contents valid.
    unsafe { &*marker::shared(const { &variable::<D, T>(ABSENT, ptr::null()) }).cast() }
}

/// The block's shared slice, as long as the launch made it.
///
/// # Safety
///
/// `slice` describes elements of type `T`.
#[inline(always)]
pub unsafe fn shared_slice<'block, T: Pod>(slice: &'static Variable) -> &'block [Slot<T>] {
    const { assert!(size_of::<T>() != 0, "the elements of a shared slice must have a size") };
    // SAFETY: the launch reserved that many elements, and a slot makes any contents valid.
    unsafe { core::slice::from_raw_parts(marker::shared(slice).cast(), marker::shared_length()) }
}

/// An integer of any type, or an array of up to three.
///
/// # Safety
///
/// The constants describe the type's layout.
#[diagnostic::on_unimplemented(message = "expected an integer or an array of one to three, found `{Self}`")]
pub unsafe trait Shape: Copy {
    /// The type of each number.
    type Element: Integer;
    /// How many there are.
    const LENGTH: usize;
}

/// An integer of any type.
///
/// # Safety
///
/// It is a primitive integer of at most 64 bits.
#[diagnostic::on_unimplemented(message = "expected an integer, found `{Self}`")]
pub unsafe trait Integer: Copy {
    /// Whether it has a sign.
    const SIGNED: bool;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        // SAFETY: it is one.
        unsafe impl Integer for $ty {
            const SIGNED: bool = <$ty>::MIN != 0;
        }
        // SAFETY: one number.
        unsafe impl Shape for $ty {
            type Element = $ty;
            const LENGTH: usize = 1;
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

// SAFETY: `N` numbers in a row.
unsafe impl<T: Integer, const N: usize> Shape for [T; N] {
    type Element = T;
    const LENGTH: usize = N;
}

/// Widens `value`, saturating, in a constant expression, where no trait method can be called.
pub const fn integer<T: Integer>(value: T) -> i64 {
    let mut bits = 0u64;
    // SAFETY: a primitive integer has at most eight bytes, all initialised; both sides are little-endian.
    unsafe { ptr::copy_nonoverlapping((&raw const value).cast::<u8>(), (&raw mut bits).cast(), size_of::<T>()) };
    let unused = 64 - 8 * size_of::<T>();
    match if T::SIGNED { (bits << unused).cast_signed() >> unused } else { bits.cast_signed() } {
        ..0 if !T::SIGNED => i64::MAX,
        ABSENT => ABSENT + 1,
        wide => wide,
    }
}

/// Widens `value` to three axes.
pub const fn shape<T: Shape>(value: T) -> [i64; 3] {
    assert!(matches!(T::LENGTH, 1..=3), "a shape has one to three axes");
    let (mut axes, mut axis) = ([1; 3], 0);
    while axis < T::LENGTH {
        // SAFETY: `value` is `LENGTH` elements in a row.
        axes[axis] = integer(unsafe { *(&raw const value).cast::<T::Element>().add(axis) });
        axis += 1;
    }
    axes
}

/// A shape as `BLOCK` shows it.
pub const fn dim3([x, y, z]: [i64; 3]) -> Dim3 {
    Dim3 { x: x as usize, y: y as usize, z: z as usize }
}

/// The argument of `#[unroll(…)]`.
pub const fn unroll_count<T: Integer>(times: T) -> u32 {
    let count = integer(times);
    assert!(count >= 1, "a loop is unrolled at least once");
    if count > u32::MAX as i64 { u32::MAX } else { count as u32 }
}

/// Fails to compile unless `T` is `Pod`.
pub const fn assert_pod<T: Pod>() {}
