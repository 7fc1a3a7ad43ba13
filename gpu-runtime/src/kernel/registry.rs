//! The kernels that the program holds, so that a device can load them before their first launch.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use super::Kernel;

/// The instances of generic kernels, by the bits of their `TypeId`s.
static INSTANCES: RwLock<BTreeMap<u128, &'static Kernel>> = RwLock::new(BTreeMap::new());

/// Two crates may have compiled the same instance, and either copy will do.
pub fn add_instances(instances: &'static [(u128, Kernel)]) {
    let mut all = INSTANCES.write().unwrap_or_else(PoisonError::into_inner);
    all.extend(instances.iter().map(|(key, kernel)| (*key, kernel)));
}

/// The instance that was added under `key`.
pub fn instance(key: u128) -> Option<&'static Kernel> {
    INSTANCES.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied()
}

/// Names the code of a kernel without generics.
pub trait Embedded {
    /// That code.
    fn kernel() -> &'static Kernel;
}

/// `K::kernel()`. Any program that has a call to this also lists the kernel.
///
/// A constructor or a `#[used]` static would keep every kernel of every library in the program. This entry exists only
/// if a call is compiled, and the section's `o` flag (`SHF_LINK_ORDER`) lets the linker drop it with this function.
// Not inlined, as the entry must be in the same object file as the symbol that it is linked to.
#[inline(never)]
pub fn listed<K: Embedded>() -> &'static Kernel {
    #[cfg(target_os = "linux")]
    // SAFETY: it runs no instruction, and adds one `SectionEntry` to the section.
    unsafe {
        std::arch::asm!(
            ".pushsection warploom_kernels, \"awo\", %progbits, {this}",
            ".balign 8",
            ".quad {owner}, {this}",
            ".popsection",
            owner = sym INSTANCES,
            this = sym listed::<K>,
            options(nomem, nostack, preserves_flags),
        );
    }
    K::kernel()
}

/// Every version of Warploom in a program shares the section, so this layout must never change.
#[repr(C)]
struct SectionEntry {
    /// The `INSTANCES` of the copy of this crate that made the entry. Another copy's `Kernel` is another type.
    owner: *const (),
    kernel: fn() -> &'static Kernel,
}

#[cfg(target_os = "linux")]
fn entries() -> &'static [SectionEntry] {
    unsafe extern "C" {
        static __start_warploom_kernels: [usize; 0];
        static __stop_warploom_kernels: [usize; 0];
    }
    struct Placeholder;
    impl Embedded for Placeholder {
        fn kernel() -> &'static Kernel {
            static NO_CODE: Kernel = Kernel::new(&[]);
            &NO_CODE
        }
    }
    // The linker defines the two symbols only if the section has an entry.
    listed::<Placeholder>();
    let (start, stop) = (&raw const __start_warploom_kernels, &raw const __stop_warploom_kernels);
    // SAFETY: the symbols bound the section, which holds only the entries of `listed`, end to end, and never changes.
    unsafe { std::slice::from_raw_parts(start.cast(), (stop.addr() - start.addr()) / size_of::<SectionEntry>()) }
}

#[cfg(not(target_os = "linux"))]
fn entries() -> &'static [SectionEntry] {
    &[]
}

/// Some may come twice, and some have no code.
pub(crate) fn all() -> Vec<&'static Kernel> {
    let own = entries().iter().filter(|entry| std::ptr::addr_eq(entry.owner, &INSTANCES));
    let instances = INSTANCES.read().unwrap_or_else(PoisonError::into_inner);
    own.map(|entry| (entry.kernel)()).chain(instances.values().copied()).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    static KERNELS: [Kernel; 2] = [const { Kernel::new(&[]) }; 2];

    struct Numbered<const N: usize>;

    impl<const N: usize> Embedded for Numbered<N> {
        fn kernel() -> &'static Kernel {
            &KERNELS[N]
        }
    }

    #[test]
    fn a_kernel_is_listed_before_its_first_use_and_only_if_it_has_one() {
        static INSTANCE: [(u128, Kernel); 1] = [(7, Kernel::new(&[]))];
        add_instances(&INSTANCE);
        let is_listed = |kernel| all().into_iter().any(|other| std::ptr::eq(other, kernel));
        assert!(is_listed(&INSTANCE[0].1) && is_listed(Numbered::<0>::kernel()));
        assert!(!is_listed(Numbered::<1>::kernel()));
        assert!(std::ptr::eq(listed::<Numbered<0>>(), &KERNELS[0]));
    }
}
