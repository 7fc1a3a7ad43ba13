//! Prints the sum of the sizes of two types, on which the host and the kernel must agree.

use warploom::prelude::*;

mod early;

editor::save!(before);

#[kernel(block = 1)]
fn measure(out: &[Slot<usize>]) {
    out[0].set(size_of::<early::Pixel>() + size_of::<late::Pixel>());
}

mod late {
    // rustc sets this aside until it has expanded the definition below, and all other macros.
    self::read!();

    macro_rules! define {
        () => {
            macro_rules! read_file {
                () => {
                    editor::save!(after);
                    include!("late.rs");
                };
            }
            use read_file as read;
        };
    }
    define!();
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let mut out = gpu.zeros(1)?;
    measure::launch(&gpu, Grid::blocks(1), &mut out)?;
    assert_eq!(out.to_vec()?, [size_of::<early::Pixel>() + size_of::<late::Pixel>()]);
    println!("{}", out.to_vec()?[0]);
    Ok(())
}
