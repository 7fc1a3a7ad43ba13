//! What one thread loads at once: a number, or a vector of 16 bytes.

use warploom::{Pod, Vector, VectorElement, bf16, f16, float::Float};

pub trait Packet: Pod {
    /// The type that it is computed in.
    type Wide: Float;

    fn get(self, index: usize) -> Self::Wide;
    fn from_fn(number: impl Fn(usize) -> Self::Wide) -> Self;
}

macro_rules! numbers {
    ($($ty:ty: $wide:ty, $narrow:expr;)*) => {$(
        impl Packet for $ty {
            type Wide = $wide;

            fn get(self, _: usize) -> $wide {
                self.into()
            }

            fn from_fn(number: impl Fn(usize) -> $wide) -> Self {
                $narrow(number(0))
            }
        }
    )*};
}

numbers! {
    f16: f32, f16::from_f32;
    bf16: f32, bf16::from_f32;
    f32: f32, f32::from;
    f64: f64, f64::from;
}

impl<T: Packet + VectorElement<N>, const N: usize> Packet for Vector<T, N> {
    type Wide = T::Wide;

    fn get(self, index: usize) -> T::Wide {
        self[index].get(0)
    }

    fn from_fn(number: impl Fn(usize) -> T::Wide) -> Self {
        Vector::new(std::array::from_fn(|index| T::from_fn(|_| number(index))))
    }
}
