//! A library with no kernel of its own.
//!
//! ```
//! # use warploom::prelude::*;
//! #[kernel(block = 1)]
//! fn same_name<const N: u32>(out: &[Slot<u32>]) { out[0].set(N) }
//! # let gpu = Device::open().unwrap();
//! # let mut out = gpu.zeros(1).unwrap();
//! same_name::launch::<1>(&gpu, Grid::blocks(1), &mut out).unwrap();
//! assert_eq!(out.to_vec().unwrap(), [1]);
//! ```
//!
//! ```
//! # use warploom::prelude::*;
//! #[kernel(block = 1)]
//! fn same_name<const N: u32>(out: &[Slot<u32>]) { out[0].set(N + 1) }
//! # let gpu = Device::open().unwrap();
//! # let mut out = gpu.zeros(1).unwrap();
//! same_name::launch::<1>(&gpu, Grid::blocks(1), &mut out).unwrap();
//! assert_eq!(out.to_vec().unwrap(), [2]);
//! ```

use warploom::prelude::*;

warploom::instantiate!();

#[unsafe(no_mangle)]
pub extern "C" fn triple(value: u32) -> u32 {
    let gpu = Device::open().unwrap();
    let mut values = gpu.upload(&[value]).unwrap();
    library::map::launch(&gpu, Grid::cover(1), |x| x * 3, &mut values).unwrap();
    values.to_vec().unwrap()[0]
}

#[test]
fn a_unit_test_has_its_instances() {
    assert_eq!(triple(2), 6);
}
