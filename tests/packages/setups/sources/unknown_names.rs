use warploom::prelude::*;

#[kernel]
fn unknown(_value: Missing) {} // error: cannot find type

#[kernel]
fn unknown_element(_values: &[Slot<Absent>]) {} // error: cannot find type

#[kernel(block = UNDEFINED)] // error: cannot find value
fn unknown_key() {}

#[kernel]
fn unknown_bound<T: Lost>(_value: T) {} // error: cannot find trait

fn main() {}
