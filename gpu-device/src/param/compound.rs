//! Options, arrays and structs of buffers. Each buffer in them is a PTX parameter of its own, so the compiler treats it
//! as any other.

use super::{ByValue, Param, receive_named, receive_value};
use core::{marker::PhantomData, mem::MaybeUninit};

/// The host sends a `bool`, and then what `P` names. If that is false, the rest is only there to fill the space.
pub struct Optional<P>(PhantomData<P>);
/// The host sends what `P` names, `N` times.
pub struct Several<P, const N: usize>(PhantomData<P>);

/// A generic value in a struct that derives `Param`.
pub struct Field<T>(pub T);

// SAFETY: one parameter of the value's size on both sides.
unsafe impl<T: Copy> Param<false> for Field<T> {
    type Passing = ByValue<T>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the caller's guarantee.
        Field(unsafe { receive_value() })
    }
}

// SAFETY: a flag and `P`'s parameters on both sides. The compiler counts those whether the branch is taken or not.
unsafe impl<P: Param<true>> Param<true> for Option<P> {
    type Passing = Optional<P::Passing>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        // SAFETY: the caller's guarantee.
        unsafe { if receive_value::<bool>() { Some(P::receive()) } else { None } }
    }
}

// SAFETY: `P`'s parameters `N` times on both sides.
unsafe impl<P: Param<true>, const N: usize> Param<true> for [P; N] {
    type Passing = Several<P::Passing, N>;

    #[inline(always)]
    unsafe fn receive() -> Self {
        const { assert!(N <= 64, "an array of buffers that a kernel takes holds at most 64") };
        let mut all = MaybeUninit::<[P; N]>::uninit();
        // The compiler adds a parameter for each call of a marker in the code, so this cannot be a loop.
        macro_rules! each {
            ($index:expr;) => {
                if const { $index < N } {
                    // SAFETY: the caller's guarantee, and the index is within the array.
                    unsafe { all.as_mut_ptr().cast::<P>().add($index).write(receive_named::<P, true>("", $index)) };
                }
            };
            ($index:expr; $step:literal $($rest:literal)*) => {
                each!($index; $($rest)*);
                each!($index + $step; $($rest)*);
            };
        }
        each!(0; 32 16 8 4 2 1);
        // SAFETY: every element has been written.
        unsafe { all.assume_init() }
    }
}
