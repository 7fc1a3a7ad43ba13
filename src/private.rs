//! What the macros' expansions name, and what Warploom's own tests look at. None of it is stable.

pub use crate::constant_memory::Initial;
pub use crate::instances::{Instance, code_of, find};
pub use crate::instantiation::{provide_instances, require_instances};
pub use crate::launcher::*;
pub use crate::passing::{Argument, Pass, Passing, send};
pub use crate::print::{debug, print};
pub use crate::{
    __by_value as by_value, __defer as defer, __derived as derived, __errors as errors, __register as register,
};
pub use gpu_device::declare::{Kernel as Descriptor, *};
pub use gpu_device::marker::{converge, instance, operate, unroll};
pub use gpu_device::param::{Borrowed, Field, Param, Probe, ProbeDefaults, receive};
pub use gpu_device::ptx::{Operand, immediate, operation};
pub use gpu_macros::{check_sources, instantiate};
pub use gpu_runtime::launch::{
    Arguments, Choice, Embedded, Kernel, VariantKind, add_instances, dry_run, listed, simulator_with_edit,
};

/// Reports errors from where a type belongs.
#[doc(hidden)]
#[macro_export]
macro_rules! __errors {
    ($($errors:tt)*) => { [(); { $($errors)* }] };
}

/// `#[derive(Param)]` gives this macro its struct's name, which is how a generic kernel tells such a struct from a
/// value.
#[doc(hidden)]
#[macro_export]
macro_rules! __derived {
    () => {
        true
    };
}

/// What that test finds where no macro has the type's name.
#[doc(hidden)]
#[macro_export]
macro_rules! __by_value {
    () => {
        false
    };
}

/// Expands to its items after the crate's other macros have expanded.
///
/// rustc sets aside a macro whose name is not yet defined until it has expanded all that it can. Other macros may be
/// set aside too, and hold further such macros, so this waits for several rounds.
#[doc(hidden)]
#[macro_export]
macro_rules! __defer {
    (@define) => { use $crate::__defer as later; };
    (@rounds [] $($items:tt)*) => { $($items)* };
    (@rounds [$round:tt $($rest:tt)*] $($items:tt)*) => {
        mod __warploom_deferred {
            self::later! { @rounds [$($rest)*] $($items)* }
            $crate::__defer! { @define }
        }
    };
    ($($items:tt)*) => { $crate::__defer! { @rounds [1 2 3 4 5 6] $($items)* } };
}
