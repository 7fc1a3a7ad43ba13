//! LLVM's intrinsics for integer arithmetic.

use super::Value;

macro_rules! intrinsics {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Intrinsic { $($variant),* }

        impl Intrinsic {
            /// Without the suffix for its type.
            pub(crate) fn name(self) -> &'static str {
                match self { $(Intrinsic::$variant => $name),* }
            }

            fn named(name: &str) -> Option<Intrinsic> {
                match name { $($name => Some(Intrinsic::$variant),)* _ => None }
            }
        }
    };
}

intrinsics! {
    UMin "llvm.umin" UMax "llvm.umax" SMin "llvm.smin" SMax "llvm.smax" Abs "llvm.abs"
    UAddSat "llvm.uadd.sat" USubSat "llvm.usub.sat" SAddSat "llvm.sadd.sat" SSubSat "llvm.ssub.sat"
    UAddOverflow "llvm.uadd.with.overflow" USubOverflow "llvm.usub.with.overflow" UMulOverflow "llvm.umul.with.overflow"
    SAddOverflow "llvm.sadd.with.overflow" SSubOverflow "llvm.ssub.with.overflow" SMulOverflow "llvm.smul.with.overflow"
    CountOnes "llvm.ctpop" LeadingZeros "llvm.ctlz" TrailingZeros "llvm.cttz"
}

impl Value {
    /// The one that this calls.
    pub(crate) fn intrinsic(self) -> Option<Intrinsic> {
        Intrinsic::named(self.callee()?.name().rsplit_once('.')?.0)
    }
}
