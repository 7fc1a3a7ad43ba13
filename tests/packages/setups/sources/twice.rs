use warploom::prelude::*;

static TABLE: [u32; 4] = [3, 1, 4, 1];

#[constant]
static SHIFT: u32 = 1;

#[inline(never)]
fn look_up(index: u32) -> u32 {
    TABLE[index as usize] << *SHIFT
}

#[kernel(block = 32)]
fn sorted(values: &[Slot<[u32; 2]>]) {
    #[shared]
    let low: [u32; 32];
    #[shared]
    let high: [u32; 32];

    let t = thread::index().x;
    let [a, b] = values[t].get().map(look_up);
    low[t].set(a.min(b));
    high[t].set(a.max(b));
    block::sync();
    values[t].set([low[31 - t].get(), high[31 - t].get()]);
}

fn main() {
    println!("{}{:?}", sorted::ptx("sm_75").unwrap(), sorted::resources("sm_75"));
}
