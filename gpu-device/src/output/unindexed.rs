//! Explains why an output cannot be indexed, where rustc would only say so.

use super::{Output, Output2d, OutputNd, OutputSegments};
use core::ops::{Index, IndexMut};

/// No type has it.
#[diagnostic::on_unimplemented(
    message = "an output cannot be indexed, since each thread owns only some of its elements",
    label = "an index might name another thread's element",
    note = "`iter_mut()` gives this thread's elements with their indices; to write any element, take a `&[Slot<T>]`"
)]
pub trait OwnIndex {
    fn impossible(self) -> !;
}

macro_rules! unindexed {
    ($([$($generics:tt)*] $output:ty;)*) => {$(
        #[doc(hidden)]
        impl<I: OwnIndex, $($generics)*> Index<I> for $output {
            type Output = T;

            fn index(&self, index: I) -> &T {
                index.impossible()
            }
        }

        #[doc(hidden)]
        impl<I: OwnIndex, $($generics)*> IndexMut<I> for $output {
            fn index_mut(&mut self, index: I) -> &mut T {
                index.impossible()
            }
        }
    )*};
}

unindexed! {
    [T, const N: usize] Output<T, N>;
    [T] Output2d<T>;
    [T, const RANK: usize] OutputNd<T, RANK>;
    [T, O] OutputSegments<T, O>;
}
