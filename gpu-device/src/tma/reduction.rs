//! The ways in which a bulk store can combine its elements with those that are there.

use crate::{bf16, f16};

/// How a bulk store combines elements of type `T`.
///
/// | | `u32`, `i32`, `u64` | `f16`, `bf16` | `f32` |
/// | --- | --- | --- | --- |
/// | [`Add`] | Yes | Yes | Yes |
/// | [`Min`], [`Max`] | Yes | Yes | |
/// | [`And`], [`Or`], [`Xor`] | Yes | | |
///
/// The trait cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(message = "a bulk store cannot combine elements of `{T}` by `{Self}`")]
pub trait Reduction<T>: Copy + sealed::Spelling<T> {}

pub(super) mod sealed {
    /// As PTX has them.
    pub trait Spelling<T> {
        const NAME: &str;
        const TYPE: &str;
    }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $ptx:literal: $($ty:ident $spelling:literal),*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        $(
            impl Reduction<$ty> for $name {}

            impl sealed::Spelling<$ty> for $name {
                const NAME: &str = $ptx;
                const TYPE: &str = $spelling;
            }
        )*
    )*};
}

reductions! {
    /// Adds them. Integers wrap.
    Add ".add": u32 ".u32", i32 ".s32", u64 ".u64", f16 ".noftz.f16", bf16 ".noftz.bf16", f32 ".f32";
    /// Keeps the lesser.
    Min ".min": u32 ".u32", i32 ".s32", u64 ".u64", f16 ".f16", bf16 ".bf16";
    /// Keeps the greater.
    Max ".max": u32 ".u32", i32 ".s32", u64 ".u64", f16 ".f16", bf16 ".bf16";
    /// Keeps the bits that both have.
    And ".and": u32 ".b32", i32 ".b32", u64 ".b64";
    /// Keeps the bits that either has.
    Or ".or": u32 ".b32", i32 ".b32", u64 ".b64";
    /// Keeps the bits that differ.
    Xor ".xor": u32 ".b32", i32 ".b32", u64 ".b64";
}
