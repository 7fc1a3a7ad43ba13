//! Finds which of the launch's arguments a value comes from.

use super::polynomial::{Polynomial, Products};
use crate::conventions::{ELEMENT_SIZE, ENTRY};
use crate::ir::{Op, Value};
use crate::kernel::Kernel;

/// A load that may read more fields than this is not followed.
const MAX_FIELDS: usize = 64;

/// A parameter of the entry that is the address of a slice.
pub(crate) struct Slice {
    pub(crate) length: Value,
    /// In bytes.
    pub(crate) element_size: u64,
}

impl Slice {
    pub(crate) fn at(address: Value) -> Option<Slice> {
        let entry = Some(address).filter(|address| address.is_argument())?.parameter_of();
        let length = *entry.parameters().iter().skip_while(|&&each| each != address).nth(1)?;
        Some(Slice { length, element_size: entry.text_at(length.attribute_index(), ELEMENT_SIZE)?.parse().ok()? })
    }
}

/// The index of an argument among the entry's parameters.
pub(crate) fn index_of(kernel: &Kernel, value: Value) -> Option<usize> {
    let function = Some(value.parameter_of()).filter(|function| function.name() == ENTRY)?;
    function.parameters().iter().position(|&each| each == value).filter(|&index| index < kernel.image.parameters.len())
}

/// A load of an integer from a struct or an array that was passed by value.
pub(crate) struct FieldLoad {
    /// Where the argument lies in the concatenated parameters.
    pub(crate) start: u32,
    /// The field's offset within it, which is linear.
    pub(crate) offset: Polynomial,
    /// The field's size in bytes.
    pub(crate) size: u8,
    argument_size: u32,
    align: usize,
}

impl FieldLoad {
    pub(crate) fn of(kernel: &Kernel, load: Value) -> Option<FieldLoad> {
        let [address] = load.operands_of(Op::Load)?;
        let bits = load.ty().int_bits().filter(|&bits| bits <= 64 && bits % 8 == 0)?;
        let (_, base) = super::polynomial::address_steps(address);
        let (argument, more) = kernel.module.base_of(base);
        // If the kernel could write to its copy, that need not hold the launch's bytes.
        let is_unchanged = || ["byval", "readonly"].iter().all(|name| argument.has_parameter_attribute(name));
        if !argument.is_argument() || !is_unchanged() {
            return None;
        }
        let index = index_of(kernel, argument)?;
        let (_, offset) = Polynomial::of_address(&kernel.module, address, Products::Opaque);
        Some(FieldLoad {
            start: kernel.parameter_start(index),
            offset: offset.plus(&Polynomial::constant(more), 1),
            size: (bits / 8) as u8,
            argument_size: kernel.image.parameters[index],
            // The argument's own alignment limits what the load's says about the offset.
            align: load.align().min(argument.parameter_of().number(argument.attribute_index(), "align").unwrap_or(1))
                as usize,
        })
    }

    /// The offsets for which `is_possible` holds, if there are few. A load from any other would be undefined.
    pub(crate) fn offsets(&self, is_possible: impl Fn(u32) -> bool) -> Option<Vec<u32>> {
        let last = self.argument_size.checked_sub(self.size.into())?;
        if self.offset.terms.is_empty() {
            return u32::try_from(self.offset.constant)
                .ok()
                .filter(|&offset| offset <= last)
                .map(|offset| vec![offset]);
        }
        let possible = (0..=last).step_by(self.align).filter(|&offset| is_possible(offset));
        Some(Vec::from_iter(possible.take(MAX_FIELDS + 1))).filter(|offsets| (1..=MAX_FIELDS).contains(&offsets.len()))
    }
}
