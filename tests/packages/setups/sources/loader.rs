//! Opens the package's `cdylib`, without linking its rlib.

use std::ffi::{CString, c_char, c_int, c_void};

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn(u32) -> u32>;
}

#[test]
fn a_shared_library_has_its_instances() {
    // Cargo puts its folder on the loader's path.
    let name = CString::new(format!("lib{}.so", env!("CARGO_PKG_NAME"))).unwrap();
    let library = unsafe { dlopen(name.as_ptr(), 2) };
    assert!(!library.is_null());
    assert_eq!(unsafe { dlsym(library, c"triple".as_ptr()) }.unwrap()(5), 15);
}
