//! The integers that mark where segments begin.

/// A type of offsets into a span: `u32`, `u64` or `usize`.
///
/// The trait cannot be implemented outside this crate.
pub trait Offset: Copy + Sealed + 'static {
    /// The same number.
    fn index(self) -> usize;
}

/// No other crate can name this.
pub trait Sealed {}

macro_rules! offsets {
    ($($ty:ty)*) => {$(
        impl Sealed for $ty {}
        impl Offset for $ty {
            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }
        }
    )*};
}
offsets!(u32 u64 usize);
