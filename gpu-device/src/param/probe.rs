//! Asks about a parameter's type, where the macros cannot tell from its syntax.
//!
//! An inherent constant wins over a trait's wherever its bounds are known to hold. So the answers are right only where
//! the type is written out, and not in a function that is generic over it.

use super::{ByValue, Optional, Reads, ReadsRows, Several, WithLayout, Writes, WritesRows, WritesSegments};
use bytemuck::Pod;
use core::marker::PhantomData;

/// Has the answers about `P` as constants.
pub struct Probe<P>(PhantomData<P>);

impl<P: Borrowed> Probe<P> {
    /// The parameter `P` is not passed by value.
    pub const REFERENCE: bool = true;
}

impl<P: PodElements> Probe<P> {
    /// The spans that the passing `P` sends have `Pod` elements.
    pub const POD: bool = true;
}

/// The answers of [`Probe`] for all other types.
pub trait ProbeDefaults {
    /// It is passed by value.
    const REFERENCE: bool = false;
    /// Its elements may have invalid values.
    const POD: bool = false;
}

impl<P> ProbeDefaults for Probe<P> {}

/// A parameter that stands for memory which the host lends.
pub trait Borrowed {}

impl<T: ?Sized> Borrowed for &T {}
impl<P: Borrowed> Borrowed for Option<P> {}
impl<P: Borrowed, const N: usize> Borrowed for [P; N] {}

/// A [`Passing`](super::Param::Passing) that sends no span but of `Pod` elements.
pub trait PodElements {}

impl<T> PodElements for ByValue<T> {}
impl<T: Pod> PodElements for Reads<T> {}
impl<T: Pod> PodElements for Writes<T> {}
impl<T: Pod> PodElements for ReadsRows<T> {}
impl<T: Pod> PodElements for WritesRows<T> {}
impl<T: Pod, O> PodElements for WritesSegments<T, O> {}
impl<P: PodElements, const RANK: usize> PodElements for WithLayout<P, RANK> {}
impl<P: PodElements> PodElements for Optional<P> {}
impl<P: PodElements, const N: usize> PodElements for Several<P, N> {}
