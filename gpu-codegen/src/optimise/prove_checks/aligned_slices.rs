//! Finds the slices whose neighbouring accesses could be one, if the slice were aligned further than its type is.
//!
//! A `[f32; 4]` or a struct of four floats is aligned to 4 bytes, but a buffer of them to 16.

use crate::analysis::parameters::{self, Slice};
use crate::analysis::polynomial::{Polynomial, Products};
use crate::ir::{Block, Op, Value};
use crate::kernel::Kernel;
use std::collections::BTreeMap;

/// The widest access, in bytes.
const WIDEST: u64 = 16;
/// How many of a slice's latest accesses another is compared with.
const MAX_COMPARED: usize = 8;

pub(super) struct Alignment {
    /// The index of the slice's address.
    pub(super) parameter: usize,
    pub(super) bytes: u64,
    /// Whether some spans of an aligned buffer lack it.
    pub(super) is_risky: bool,
}

struct Access {
    is_store: bool,
    offset: Polynomial,
}

pub(super) fn wanted(kernel: &Kernel, blocks: &[Block]) -> Vec<Alignment> {
    let module = &kernel.module;
    let (mut accesses, mut widest) = (BTreeMap::<usize, Vec<Access>>::new(), BTreeMap::new());
    for instruction in blocks.iter().flat_map(|block| block.instructions()) {
        let (address, ty) = match instruction.op() {
            Some(Op::Load) => (instruction.operand(0), instruction.ty()),
            Some(Op::Store) => (instruction.operand(1), instruction.operand(0).ty()),
            _ => continue,
        };
        let (start, offset) = Polynomial::of_address(module, address, Products::MultipliedOut);
        let (slice, 0) = module.base_of(start) else { continue };
        let Some(parameter) = Slice::at(slice).and_then(|_| parameters::index_of(kernel, slice)) else { continue };
        let window = 1 << offset.terms.iter().fold(WIDEST, |bits, term| bits | term.weight).trailing_zeros();
        let (access, earlier) =
            (Access { is_store: instruction.is(Op::Store), offset }, accesses.entry(parameter).or_default());
        let is_neighbour = |other: &Access| {
            let distance = access.offset.distance_from(&other.offset).map(i64::unsigned_abs);
            other.is_store == access.is_store
                && distance == Some(module.size_of(ty))
                && other.offset.constant / window == access.offset.constant / window
        };
        if window > declared(slice)
            && instruction.orderings().is_none()
            && earlier.iter().rev().take(MAX_COMPARED).any(is_neighbour)
        {
            let bytes = widest.entry(parameter).or_insert(window);
            *bytes = window.max(*bytes);
        }
        earlier.push(access);
    }
    let parameters = kernel.entry().parameters();
    let is_whole = |parameter: usize, bytes| {
        Slice::at(parameters[parameter]).is_some_and(|slice| slice.element_size.is_multiple_of(bytes))
    };
    widest
        .into_iter()
        .map(|(parameter, bytes)| Alignment { parameter, bytes, is_risky: !is_whole(parameter, bytes) })
        .collect()
}

fn declared(address: Value) -> u64 {
    address.parameter_of().number(address.attribute_index(), "align").unwrap_or(1)
}
