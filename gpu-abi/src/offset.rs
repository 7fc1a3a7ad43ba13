//! The integers that mark where segments begin.

/// A type of offsets into a span: `u32`, `u64` or `usize`.
///
/// The trait cannot be implemented outside this crate.
pub trait Offset: Copy + Widen + 'static {}

/// No other crate can name this, so its method is in scope only where `Offset` is a bound.
pub trait Widen {
    /// The same number.
    fn index(self) -> usize;
}

macro_rules! offsets {
    ($($ty:ty)*) => {$(
        impl Offset for $ty {}
        impl Widen for $ty {
            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }
        }
    )*};
}
offsets!(u32 u64 usize);
