//! The host's half of each kind of kernel parameter. `gpu_device::param` has the kernel's half.

use crate::{Pod, Span};
use gpu_device::param::{ByValue, Param, Reads, Writes};
use gpu_runtime::launch::Arguments;

/// Sends what a `Param` with this `Passing` receives.
pub trait Pass {
    /// What `launch` takes.
    type Argument<'a>;

    /// Adds it to a launch.
    fn send<'a>(arguments: &mut Arguments<'a>, argument: Self::Argument<'a>);
}

/// What `launch` takes for a parameter of type `P`.
pub type Argument<'a, P, const REFERENCE: bool> = <<P as Param<REFERENCE>>::Passing as Pass>::Argument<'a>;

/// Adds the argument for a parameter of type `P` to a launch.
#[inline]
pub fn send<'a, P, const REFERENCE: bool>(arguments: &mut Arguments<'a>, argument: Argument<'a, P, REFERENCE>)
where
    P: Param<REFERENCE, Passing: Pass>,
{
    P::Passing::send(arguments, argument);
}

impl<T: Copy> Pass for ByValue<T> {
    type Argument<'a> = T;

    #[inline]
    fn send(arguments: &mut Arguments<'_>, value: T) {
        arguments.value(value);
    }
}

impl<T: Pod> Pass for Reads<T> {
    type Argument<'a> = &'a Span<T>;

    #[inline]
    fn send<'a>(arguments: &mut Arguments<'a>, span: &'a Span<T>) {
        arguments.reads(span);
    }
}

impl<T: Pod> Pass for Writes<T> {
    type Argument<'a> = &'a mut Span<T>;

    #[inline]
    fn send<'a>(arguments: &mut Arguments<'a>, span: &'a mut Span<T>) {
        arguments.writes(span);
    }
}
