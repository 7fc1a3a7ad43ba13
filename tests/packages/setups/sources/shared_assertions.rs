//! The dependency `asserts` has already instantiated what these assertions call.

use warploom::prelude::*;

#[kernel(block = 1)]
fn compare(small: i16, real: f32) {
    assert_ne!(real, 0.5, "with {small}");
    assert_eq!(small, 1);
}

fn main() -> warploom::Result<()> {
    asserts::equal(1, 1.0);
    let gpu = Device::open()?;
    for real in [0.5, 1.5] {
        compare::launch(&gpu, Grid::blocks(1), -3, real)?;
        println!("{}", gpu.sync().unwrap_err());
    }
    Ok(())
}
