//! What reports call an address, and the spans that bound a kernel's accesses.

use super::Context;
use super::view::{Extent, offset_in_shared};
use crate::memory::REGION_BITS;
use crate::program::{Program, Space};
use crate::{Place, Variable};

/// Each variable with its address: a generic one for a span, and a shared one for the others.
#[derive(Default)]
pub(crate) struct Names<'a> {
    spans: Vec<(u64, &'a Variable<'a>)>,
    shared: Vec<(u64, &'a Variable<'a>)>,
}

/// The variable that holds `address`, the farthest-reaching if several do, or else the nearest.
#[inline(always)]
fn nearest<'a>(
    variables: impl Iterator<Item = (u64, &'a Variable<'a>)>,
    address: u64,
) -> Option<(u64, &'a Variable<'a>)> {
    variables.min_by_key(|&(start, variable)| {
        let offset = address.wrapping_sub(start) as i64;
        if offset < 0 { -offset } else { offset - variable.bytes as i64 }
    })
}

fn element(variable: &Variable<'_>, mut offset: i64) -> String {
    let mut text = format!("`{}", variable.name);
    for stride in variable.strides.iter().filter(|&&stride| stride != 0).map(|&stride| stride as i64) {
        text += &format!("[{}]", offset.div_euclid(stride));
        offset = offset.rem_euclid(stride);
    }
    text + "`"
}

/// As in "an 8-byte".
fn sized(bytes: u64) -> String {
    let digits = bytes.to_string();
    let is_vowel =
        digits.starts_with('8') || digits.len() % 3 == 2 && (digits.starts_with("11") || digits.starts_with("18"));
    format!("{} {digits}-byte", if is_vowel { "an" } else { "a" })
}

impl<'a> Names<'a> {
    pub(crate) fn new(program: &Program, variables: &'a [Variable<'a>], checks: bool) -> Self {
        let mut names = Self::default();
        for variable in variables {
            match variable.place {
                Place::Global(address) => names.spans.extend(checks.then_some((address, variable))),
                Place::Shared { symbol, offset } => {
                    names.shared.extend(program.shared_symbols.get(symbol).map(|start| (start + offset, variable)));
                }
            }
        }
        names
    }

    /// The span that `address` is meant for, if the allocation at `start` has any.
    #[inline(always)]
    pub(super) fn span(&self, start: u64, address: u64) -> Option<(u64, &'a Variable<'a>)> {
        nearest(self.spans.iter().copied().filter(|(at, _)| at >> REGION_BITS == start >> REGION_BITS), address)
    }

    /// What to call a shared address.
    pub(super) fn in_shared(&self, address: i64) -> Option<String> {
        let (start, variable) = nearest(self.shared.iter().copied(), address as u64)?;
        Some(element(variable, address - start as i64))
    }
}

impl Context<'_> {
    /// Where `address` lies, for a report.
    pub(super) fn describe(&self, extent: Extent, address: u64) -> String {
        let offset = match extent.space {
            Space::Shared => offset_in_shared(extent.local(address)) - offset_in_shared(extent.local(extent.start)),
            _ => address.wrapping_sub(extent.start) as i64,
        };
        let (name, what) = match extent.space {
            Space::Generic | Space::Global => {
                let is_whole =
                    self.memory.around(extent.start).is_some_and(|allocation| allocation.bytes == extent.bytes);
                let span =
                    self.names.spans.iter().find(|(start, span)| (*start, span.bytes) == (extent.start, extent.bytes));
                (
                    span.map(|(_, span)| element(span, offset)),
                    if is_whole { "allocation in global memory" } else { "span in global memory" },
                )
            }
            Space::Shared | Space::Cluster => {
                let address = offset_in_shared(extent.local(address));
                let shared = self.names.shared.iter().copied().filter(|(start, _)| extent.holds_shared(*start));
                match nearest(shared, address as u64) {
                    // The PTX may have one array for them all.
                    Some((start, variable)) => {
                        let (offset, bytes) = (address - start as i64, sized(variable.bytes));
                        let name = element(variable, offset);
                        return format!(
                            "{name}, offset {offset} of {bytes} variable in shared memory{}",
                            extent.whose()
                        );
                    }
                    None => (None, "variable in shared memory"),
                }
            }
            Space::Const => (None, "bank of constant memory"),
            Space::Local => (None, "stack in local memory"),
            Space::Param => (None, "list of parameters"),
        };
        let name = name.map(|name| name + ", ").unwrap_or_default();
        format!("{name}offset {offset} of {} {what}{}", sized(extent.bytes), extent.whose())
    }
}
