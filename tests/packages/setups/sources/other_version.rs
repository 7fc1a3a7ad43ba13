//! Markers with the paths of Warploom's, and a descriptor with another layout and fingerprint.

const DESCRIPTOR: &[u64; 2] = &[1, u64::MAX];

macro_rules! version {
    ($module:ident) => {
        pub mod $module {
            #[inline(never)]
            pub extern "C" fn instance(kernel: &'static [u64; 2]) {
                std::hint::black_box((kernel, module_path!()));
            }

            #[inline(never)]
            pub extern "C" fn operation(operation: &'static [u64; 2]) {
                std::hint::black_box((module_path!(), operation));
            }

            #[inline]
            pub fn launch() {
                instance(super::DESCRIPTOR);
            }

            #[inline]
            pub fn helper() {
                operation(super::DESCRIPTOR);
            }
        }
    };
}

// As in Warploom 0.1.0, and as in later versions.
version!(marker);
version!(versioned);
