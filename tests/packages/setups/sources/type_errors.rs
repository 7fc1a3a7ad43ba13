use warploom::prelude::*;

fn elsewhere() -> u32 {
    "text" // error: mismatched types
}

#[kernel]
fn inside(out: &[Slot<u32>]) {
    out[0].set(1.5); // error: mismatched types
}

#[kernel]
fn owned(_values: Vec<u32>) {} // error: Vec<u32>

#[kernel]
fn not_pod(_values: &[bool]) {}

#[kernel]
fn not_pod_slots(_values: &[Slot<bool>]) {} // error: bool

#[kernel]
fn single(_value: &u32) {} // error: &'static u32

struct NotCopy;

#[kernel]
fn own_type(_value: NotCopy) {} // error: cannot take `NotCopy`

#[kernel]
fn own_elements(_values: &[NotCopy]) {} // error: cannot be an element

#[kernel]
fn hidden_lifetime(_view: View2d<NotCopy>) {} // error: NotCopy

#[kernel]
fn beside_generics<T>(_value: T, _other: Option<NotCopy>) {} // error: cannot take `Option<NotCopy>`

#[kernel(min_occupancy = "half")] // error: as `f64`
fn wrong_share() {}

#[kernel(block = "wide")] // error: expected an integer
fn wrong_key() {}

#[constant]
static FLAG: bool = true; // error: bool

#[constant]
static WRONG: u32 = 1.5; // error: mismatched types

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    owned::launch(&gpu, Grid::cover(1), vec![1])?;
    single::launch(&gpu, Grid::cover(1), &1)?;
    own_type::launch(&gpu, Grid::cover(1), NotCopy)?;
    beside_generics::launch(&gpu, Grid::cover(1), 1, Some(NotCopy))?;
    inside::launch(&gpu, Grid::cover(1), &mut gpu.zeros(1)?)
}
