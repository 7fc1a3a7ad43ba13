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
fn not_pod(_values: &[bool]) {} // error: bool

#[kernel]
fn not_pod_slots(_values: &[Slot<bool>]) {} // error: bool

#[kernel]
fn single(_value: &u32) {} // error: &'static u32

#[kernel(block = "wide")] // error: expected an integer
fn wrong_key() {}

#[constant]
static FLAG: bool = true; // error: bool

#[constant]
static WRONG: u32 = 1.5; // error: mismatched types

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    inside::launch(&gpu, Grid::cover(1), &mut gpu.zeros(1)?)
}
