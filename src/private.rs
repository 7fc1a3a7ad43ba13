//! What the macros' expansions name. None of it is stable.

pub use crate::constant_memory::Initial;
pub use crate::instances::{add_instances, find};
pub use crate::launcher::*;
pub use crate::passing::{Argument, Pass, send};
pub use crate::print::print;
pub use crate::{__errors as errors, __register as register};
pub use gpu_device::declare::{Kernel as Descriptor, *};
pub use gpu_device::marker::{converge, instance, operate, unroll};
pub use gpu_device::param::{NotReference, Param, Probe};
pub use gpu_device::ptx::{Operand, immediate, operation};
pub use gpu_runtime::launch::{Arguments, Kernel};

/// Reports errors from where a type belongs.
#[doc(hidden)]
#[macro_export]
macro_rules! __errors {
    ($($errors:tt)*) => { [(); { $($errors)* }] };
}
