//! The types that a tensor can hold.

use crate::{Pod, bf16, e4m3, e5m2, f16};
use dlpark::ffi::{DLDataType, DLDataTypeCode as Code};

/// A number that DLPack has a code for. The trait cannot be implemented outside this crate.
pub trait Element: Pod + Send + Sync + Sealed {}

/// No other crate can name this.
pub trait Sealed {
    /// DLPack's code for its kind of number.
    const CODE: u8;
}

macro_rules! elements {
    ($($code:ident: $($ty:ty),*;)*) => {$($(
        impl Element for $ty {}
        impl Sealed for $ty {
            const CODE: u8 = Code::$code.0;
        }
    )*)*};
}

elements! {
    INT: i8, i16, i32, i64;
    UINT: u8, u16, u32, u64;
    FLOAT: f16, f32, f64;
    BFLOAT: bf16;
    FLOAT8_E4M3FN: e4m3;
    FLOAT8_E5M2: e5m2;
}

pub(super) fn data_type<T: Element>() -> DLDataType {
    DLDataType { code: Code(T::CODE), bits: 8 * size_of::<T>() as u8, lanes: 1 }
}

/// As NumPy and PyTorch spell it.
pub(super) fn describe(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let scalar = match code {
        Code::INT => format!("int{bits}"),
        Code::UINT => format!("uint{bits}"),
        Code::FLOAT => format!("float{bits}"),
        Code::BFLOAT => format!("bfloat{bits}"),
        Code::FLOAT8_E4M3FN => "float8_e4m3fn".into(),
        Code::FLOAT8_E5M2 => "float8_e5m2".into(),
        Code::COMPLEX => format!("complex{bits}"),
        Code::BOOL => "bool".into(),
        Code(other) => format!("DLPack's {bits}-bit type {other}"),
    };
    if lanes == 1 { scalar } else { format!("{scalar}x{lanes}") }
}
