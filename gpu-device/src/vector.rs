//! Short arrays that are aligned to their size, so that one instruction moves them.

use crate::{bf16, bf16x2, f16, f16x2};
use bytemuck::{Pod, Zeroable};
use core::{array, fmt, ops};

/// `N` numbers that one instruction loads or stores, since they are aligned to their size of 4, 8 or 16 bytes.
///
/// It dereferences to its array, and its arithmetic works on each element. Aliases such as [`Float4`] name CUDA's
/// types.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel]
/// fn scale(factor: f32, input: &[f32], output: &[Slot<f32>]) {
///     let (input, output) = (cast_slice::<Float4>(input), Slot::cast_slice::<Float4>(output));
///     let i = thread::global_index().x;
///     if i < input.len() {
///         output[i].set(input[i] * factor);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut output = gpu.zeros(8)?;
/// scale::launch(&gpu, Grid::cover(2), 3.0, &gpu.upload(&[0.5; 8])?, &mut output)?;
/// assert_eq!(output.to_vec()?, [1.5; 8]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vector<T: VectorElement<N>, const N: usize> {
    elements: [T; N],
    align: [T::Align; 0],
}

/// CUDA's `float2`.
pub type Float2 = Vector<f32, 2>;
/// CUDA's `float4`.
pub type Float4 = Vector<f32, 4>;
/// CUDA's `double2`.
pub type Double2 = Vector<f64, 2>;
/// CUDA's `int2`.
pub type Int2 = Vector<i32, 2>;
/// CUDA's `int4`.
pub type Int4 = Vector<i32, 4>;
/// CUDA's `uint2`.
pub type UInt2 = Vector<u32, 2>;
/// CUDA's `uint4`.
pub type UInt4 = Vector<u32, 4>;

/// A number of which `N` make a [`Vector`]. The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "there is no vector of {N} `{Self}`",
    note = "a vector has two or more numbers, and 4, 8 or 16 bytes"
)]
pub trait VectorElement<const N: usize>: Pod + Sealed<N> {}

/// No other crate can name this.
pub trait Sealed<const N: usize> {
    /// A type that is aligned to the size of `N` elements.
    type Align: Copy + Send + Sync + 'static;
}

#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Align16;

macro_rules! elements {
    ($($($ty:ty),* => $shapes:tt)*) => {$($(elements!(@ $ty, $shapes);)*)*};
    (@ $ty:ty, {$($count:literal: $align:ty),*}) => {$(
        const _: () = assert!(size_of::<[$ty; $count]>() == align_of::<$align>());
        impl VectorElement<$count> for $ty {}
        impl Sealed<$count> for $ty {
            type Align = $align;
        }
    )*};
}

elements! {
    u8, i8 => { 4: u32, 8: u64, 16: Align16 }
    u16, i16, f16, bf16 => { 2: u32, 4: u64, 8: Align16 }
    u32, i32, f32, f16x2, bf16x2 => { 2: u64, 4: Align16 }
    u64, i64, f64 => { 2: Align16 }
}

// SAFETY: the elements are `Pod`, and fill the alignment exactly, so there is no padding.
unsafe impl<T: VectorElement<N>, const N: usize> Zeroable for Vector<T, N> {}
// SAFETY: as above.
unsafe impl<T: VectorElement<N>, const N: usize> Pod for Vector<T, N> {}

impl<T: VectorElement<N>, const N: usize> Vector<T, N> {
    /// The vector of these elements.
    #[inline(always)]
    pub const fn new(elements: [T; N]) -> Self {
        Vector { elements, align: [] }
    }

    /// The vector with `element` everywhere.
    #[inline(always)]
    pub const fn splat(element: T) -> Self {
        Vector::new([element; N])
    }

    /// The elements.
    #[inline(always)]
    pub const fn to_array(self) -> [T; N] {
        self.elements
    }

    /// The vector of `change` of each element.
    #[inline(always)]
    pub fn map<U: VectorElement<N>>(self, mut change: impl FnMut(T) -> U) -> Vector<U, N> {
        Vector::new(array::from_fn(|i| change(self.elements[i])))
    }
}

impl<T: VectorElement<N>, const N: usize> ops::Deref for Vector<T, N> {
    type Target = [T; N];

    #[inline(always)]
    fn deref(&self) -> &[T; N] {
        &self.elements
    }
}

impl<T: VectorElement<N>, const N: usize> ops::DerefMut for Vector<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.elements
    }
}

impl<T: VectorElement<N>, const N: usize> From<[T; N]> for Vector<T, N> {
    #[inline(always)]
    fn from(elements: [T; N]) -> Self {
        Vector::new(elements)
    }
}

impl<T: VectorElement<N>, const N: usize> From<Vector<T, N>> for [T; N] {
    #[inline(always)]
    fn from(vector: Vector<T, N>) -> Self {
        vector.elements
    }
}

impl<T: VectorElement<N>, const N: usize> Default for Vector<T, N> {
    #[inline(always)]
    fn default() -> Self {
        Vector::splat(T::zeroed())
    }
}

impl<T: VectorElement<N> + PartialEq, const N: usize> PartialEq for Vector<T, N> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.elements == other.elements
    }
}

impl<T: VectorElement<N> + Eq, const N: usize> Eq for Vector<T, N> {}

impl<T: VectorElement<N> + fmt::Debug, const N: usize> fmt::Debug for Vector<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.elements.fmt(f)
    }
}

impl<T: VectorElement<N> + ops::Neg<Output = T>, const N: usize> ops::Neg for Vector<T, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map(T::neg)
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident, $assign:ident $assign_method:ident;)*) => {$(
        impl<T: VectorElement<N> + ops::$op<Output = T>, const N: usize> ops::$op for Vector<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Vector::new(array::from_fn(|i| self.elements[i].$method(other.elements[i])))
            }
        }

        impl<T: VectorElement<N> + ops::$op<Output = T>, const N: usize> ops::$op<T> for Vector<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.map(|element| element.$method(other))
            }
        }

        impl<T: VectorElement<N>, Other, const N: usize> ops::$assign<Other> for Vector<T, N>
        where
            Self: ops::$op<Other, Output = Self>,
        {
            #[inline(always)]
            fn $assign_method(&mut self, other: Other) {
                *self = ops::$op::$method(*self, other);
            }
        }
    )*};
}

arithmetic! {
    Add add, AddAssign add_assign;
    Sub sub, SubAssign sub_assign;
    Mul mul, MulAssign mul_assign;
    Div div, DivAssign div_assign;
}

/// Regroups a read-only slice, such as four `f32` as one [`Float4`]. Slots have
/// [`Slot::cast_slice`](crate::Slot::cast_slice).
///
/// # Panics
///
/// If `values` is not aligned for `U`, or does not hold a whole number of them.
#[inline(always)]
#[track_caller]
pub fn cast_slice<U: Pod>(values: &[impl Pod]) -> &[U] {
    assert!(values.as_ptr().cast::<U>().is_aligned(), "cast_slice: the slice is not aligned for the new type");
    match try_cast_slice(values) {
        Some(cast) => cast,
        None => panic!("cast_slice: the slice does not hold a whole number of the new type"),
    }
}

/// As [`cast_slice`], with `None` in place of a panic.
#[inline(always)]
pub fn try_cast_slice<U: Pod>(values: &[impl Pod]) -> Option<&[U]> {
    const { assert!(size_of::<U>() != 0, "a slice cannot be regrouped as a type of no size") };
    bytemuck::try_cast_slice(values).ok()
}
