use warploom::prelude::*;

#[kernel(blocks = 32)] // error: unknown key
fn misspelt(_out: &[Slot<Tagged>]) {}

#[kernel]
fn mutable(out: &mut [u32]) { // error: Slot
    out[0] = 1;
}

#[kernel]
fn mutable_slots(_out: &mut [Slot<u32>]) {} // error: or `&[Slot<u32>]`

#[kernel]
fn mutable_vector(_out: &mut Vec<u32>) {} // error: take `Output<T>`

#[kernel]
fn returns() -> u32 { // error: returns nothing
    1
}

#[kernel]
fn shared(out: &[Slot<u32>]) {
    #[shared]
    let initialised: [u32; 4] = [0; 4]; // error: initialiser
    #[shared]
    let untyped; // error: needs a type
    #[shared]
    let unbounded: [u32]; // error: maximum length
    initialised[0].set(untyped.get() + unbounded[0].get());
    #[unroll = 2] // error: expected parentheses
    for slot in out {
        slot.set(0);
    }
    #[unroll] // error: goes on a `for`
    out.iter().for_each(|slot| slot.set(0));
    #[shared] // error: goes on a `let`
    static _TILE: [u32; 4] = [0; 4];
}

#[derive(Clone, Copy, Pod, Zeroable)]
struct Tagged(u32); // error: repr(C)

#[constant]
static mut CHANGING: u32 = 0; // error: not `mut`

#[kernel] // error: goes on a function
struct NoFunction;

fn main() -> warploom::Result<()> {
    let (gpu, grid, _) = (Device::open()?, Grid::cover(1), NoFunction);
    misspelt::launch(&gpu, grid, &mut gpu.zeros(1)?)?;
    mutable::launch(&gpu, grid, &mut gpu.zeros::<u32>(1)?)?;
    returns::launch(&gpu, grid)?;
    CHANGING.write(&gpu, &1)?;
    shared::launch(&gpu, grid, &mut gpu.zeros(1)?)
}
