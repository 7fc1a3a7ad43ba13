//! Finds the code of a generic kernel's instance, which lives in whichever crate fixed its types.

use crate::Result;
use gpu_runtime::launch::{self, Kernel};
use std::any::TypeId;

/// Embeds `(key, manifest)` pairs, and has the loader add them before `main` or as a library is opened.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($(($key:literal, $manifest:literal)),*) => {
        const _: () = {
            extern "C" fn register() {
                const COUNT: usize = <[u128]>::len(&[$($key),*]);
                static ALL: [(u128, $crate::__private::Kernel); COUNT] =
                    [$(($key, $crate::__private::Kernel::new($manifest))),*];
                $crate::__private::add_instances(&ALL);
                $crate::__private::provide_instances();
            }
            #[used]
            #[unsafe(link_section = ".init_array")]
            static REGISTER: extern "C" fn() = register;
        };
    };
}

/// A type that stands for one instance. Its arguments may borrow, as a closure that holds a `GpuSlice` does.
pub trait Instance {
    /// Asks for its code, and finds that by a `TypeId`, which only a `'static` type has.
    fn find(&self) -> Result<&'static Kernel>
    where
        Self: 'static;
}

/// The code of `instance`.
#[inline(always)]
pub fn code_of(instance: &dyn Instance) -> Result<&'static Kernel> {
    // SAFETY: the value is empty, and `find` keeps nothing of it. Code does not depend on lifetimes.
    unsafe { core::mem::transmute::<&dyn Instance, &(dyn Instance + 'static)>(instance) }.find()
}

/// The instance of the kernel `name` that `key` stands for.
pub fn find(key: TypeId, name: &str) -> Result<&'static Kernel> {
    launch::instance(bits(key)).ok_or_else(|| launch::not_instantiated(name))
}

/// `id` as the compiler read it from a descriptor.
pub(crate) fn bits(id: TypeId) -> u128 {
    // SAFETY: a `TypeId` is a 128-bit hash with no padding, and the transmute would not compile for another size.
    unsafe { core::mem::transmute(id) }
}
