//! Keeps other crates from implementing our traits, so that those can gain methods.

use std::ops::{Range, RangeInclusive};

#[allow(unreachable_pub)]
pub trait Sealed {}

impl<T> Sealed for warploom::Span<T> {}
impl<I> Sealed for Range<I> {}
impl<I> Sealed for RangeInclusive<I> {}
