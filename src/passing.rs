//! The host's half of each kind of kernel parameter. `gpu_device::param` has the kernel's half.

use crate::{Pod, Rows, Span, Texture};
use gpu_device::param::{ByValue, Param, Reads, ReadsRows, Rectangle, Samples, Writes, WritesRows};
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

impl<T: Pod> Pass for ReadsRows<T> {
    type Argument<'a> = Rows<&'a Span<T>>;

    #[inline]
    fn send<'a>(arguments: &mut Arguments<'a>, rows: Rows<&'a Span<T>>) {
        let shape = rectangle(&rows);
        let (span, covered) = rows.into_parts();
        arguments.reads(&span[covered]);
        arguments.value(shape);
    }
}

impl<T: Pod> Pass for WritesRows<T> {
    type Argument<'a> = Rows<&'a mut Span<T>>;

    #[inline]
    fn send<'a>(arguments: &mut Arguments<'a>, rows: Rows<&'a mut Span<T>>) {
        let shape = rectangle(&rows);
        let (span, covered) = rows.into_parts();
        arguments.writes(&mut span[covered]);
        arguments.value(shape);
    }
}

fn rectangle<S>(rows: &Rows<S>) -> Rectangle {
    Rectangle { width: rows.width(), height: rows.height(), pitch: rows.pitch() }
}

impl<T: crate::Texel, const D: usize> Pass for Samples<T, D> {
    type Argument<'a> = &'a Texture<T, D>;

    #[inline]
    fn send<'a>(arguments: &mut Arguments<'a>, texture: &'a Texture<T, D>) {
        arguments.texture(texture);
        arguments.value(texture.size());
    }
}
