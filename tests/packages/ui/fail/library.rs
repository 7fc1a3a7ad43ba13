//! A second `&mut` to an element of an `Output`, and mistakes in `ptx!`.

use warploom::{prelude::*, ptx};

fn two_at_once(mut out: Output<u32>) {
    let first = out.get_mut();
    let second = out.chunk_mut();
    drop((first, second));
}

fn copied(out: Output<u32>) {
    drop((out, out));
}

fn mistaken_ptx(_word: u32) {
    ptx!("add.u32 {0}, {1}, 1;", in(reg) _word);
    ptx!("pmevent 0;", in(reg) _word);
    ptx!("{ pmevent 0;");
    ptx!("pmevent {};", const 1, options(pure));
    ptx!("pmevent {};", in(reg32) _word);
}

fn main() {}
