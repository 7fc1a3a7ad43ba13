//! Values of any type, in the places where Warploom takes only `Pod`.

use std::mem::MaybeUninit;
use warploom::{Pod, Zeroable};

/// What the algorithms can hold and move: any `Copy` type. One with a pointer inside fails the build.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored or combined on the GPU",
    note = "an element is `Copy + Send + 'static`; a generic function needs the bound `T: Element`",
    note = "only `for_each` can end a chain that has `gpu_iter_mut`; to read the elements, use `gpu_iter`"
)]
pub trait Element: Copy + Send + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Copy + Send + 'static> Element for T {}

/// The bytes of a `T`, which need not be valid: what shared memory, a shuffle or temporary memory holds.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Bits<T: Copy>(MaybeUninit<T>);

// SAFETY: a `MaybeUninit` may hold any bytes.
unsafe impl<T: Element> Zeroable for Bits<T> {}
// SAFETY: as above. Its padding is only ever copied, or read through a slot, which freezes it.
unsafe impl<T: Element> Pod for Bits<T> {}

impl<T: Copy> Bits<T> {
    #[inline(always)]
    pub(crate) fn new(value: T) -> Self {
        Bits(MaybeUninit::new(value))
    }

    /// # Safety
    ///
    /// The bytes are those of one `T`: the thread that was to write them has done so, and no other has.
    #[inline(always)]
    pub(crate) unsafe fn assume_valid(self) -> T {
        // SAFETY: the caller's guarantee.
        unsafe { self.0.assume_init() }
    }
}
