//! A stable radix sort, least significant digit first: Adinets and Merrill's Onesweep.
//!
//! One launch counts every digit of every key. Each pass then reads and writes the data once, between the span and a
//! temporary one. A pass in which all keys have the same digit is skipped, which only the device knows.
//!
//! No user's code runs here, so a key has the same digits each time, and the counts place each element exactly once.

mod pass;
mod plan;
mod rank;

use super::copy::copy_if;
use crate::tile::{Destination, THREADS, larger, with_shape};
use crate::waiting::{check_len, uninitialised};
use crate::{element::Element, key::SortKey};
use pass::{MAX_ITEMS, Pass};
use plan::Plan;
use warploom::{Buffer, GpuSlots, Queue, Result, Span};

/// The values that a digit can have, or *bins*. A block has a thread for each.
const RADIX: usize = THREADS;

/// Larger values are better moved once, by their sorted indices.
pub(crate) const MAX_VALUE_BYTES: usize = 16;

/// The span, and its temporary.
type Both<'a, T> = [Destination<'a, T>; 2];

/// Sorts `keys`, and moves `values` with them. Nothing is written until all memory has been allocated.
pub(crate) fn sort<K: SortKey, V: Element>(queue: &dyn Queue, keys: &mut Span<K>, values: &mut Span<V>) -> Result<()> {
    const { assert!(K::DIGITS <= plan::MAX_DIGITS, "a key has at most 32 bytes") };
    let len = keys.len();
    check_len("values", values, len)?;
    if len < 2 {
        return Ok(());
    }
    // SAFETY: a pass reads them only after another has filled them, and no pass can panic.
    let (mut other_keys, mut other_values) = unsafe { (uninitialised(queue, len)?, uninitialised(queue, len)?) };
    // The places of the values take registers too, and a full tile of pairs would spill.
    with_shape!(larger(size_of::<K>(), size_of::<V>()), [KEYS, PAIRS] in {
        1 => [32, 32],
        4 => [MAX_ITEMS, MAX_ITEMS - 2],
        8 => [24, 24],
        16 => [11, 11],
        _ => [4, 4],
    } {
        let tiles = len.div_ceil(THREADS * if size_of::<V>() == 0 { KEYS } else { PAIRS });
        let mut words = Buffer::unzeroed_on(&queue, Plan::words::<K>() + tiles * RADIX)?;
        words.fill_on(&queue, 0)?;
        let (plan, statuses) = words.split_at_mut(Plan::words::<K>());
        let (plan, statuses) = (Plan::make(queue, keys, plan)?, GpuSlots::new(statuses));
        let keys = [Destination::new(keys), Destination::new(&mut other_keys)];
        let values = [Destination::new(values), Destination::new(&mut other_values)];
        for digit in 0..K::DIGITS as u32 {
            let pass = Pass { keys, values, plan, statuses, digit };
            // Three blocks fit on an SM, or with values, two.
            if const { size_of::<V>() == 0 } {
                pass.launch::<KEYS, 80>(queue, tiles)?;
            } else {
                pass.launch::<PAIRS, 128>(queue, tiles)?;
            }
        }
        let is_in_temporary = move || plan.side_before(K::DIGITS as u32) == 1;
        // SAFETY: the last pass that ran has then filled the temporary.
        unsafe {
            copy_if(queue, keys[1], keys[0], is_in_temporary)?;
            if const { size_of::<V>() > 0 } { copy_if(queue, values[1], values[0], is_in_temporary) } else { Ok(()) }
        }
    })
}
