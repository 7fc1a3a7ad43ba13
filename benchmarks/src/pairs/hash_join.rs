//! The probe side of a hash join: each order looks up its price in a table with linear probing.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const EMPTY: u32 = 0;

#[derive(Clone, Copy, Pod)]
#[repr(C, align(8))]
struct Entry {
    key: u32,
    price: u32,
}

/// Its length is a power of two, and it is never full.
struct Table<'a>(&'a [Entry]);

impl Table<'_> {
    fn get(&self, key: u32) -> Option<&Entry> {
        (hash(key)..)
            .map(|at| &self.0[at & (self.0.len() - 1)])
            .take_while(|entry| entry.key != EMPTY)
            .find(|entry| entry.key == key)
    }
}

fn hash(key: u32) -> usize {
    let mixed = key.wrapping_mul(0x9e37_79b1);
    ((mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b) >> 8) as usize
}

#[kernel(block = 256)]
fn hash_join(entries: &[Entry], keys: &[u32], quantities: &[u32], mut totals: Output<u32>) {
    let i = totals.index();
    if let Some(total) = totals.get_mut() {
        *total = Table(entries).get(keys[i]).map_or(0, |entry| entry.price * quantities[i]);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let (n, products, slots) = bench.size((700usize, 45, 64usize), (1 << 25, 1 << 20, 1 << 21));
    let price = |key: u32| 1 + Random::new(1).word(key as usize) % 1000;
    let mut table = vec![Entry { key: EMPTY, price: 0 }; slots];
    for key in 1..=products {
        let mut at = hash(key) % slots;
        while table[at].key != EMPTY {
            at = (at + 1) % slots;
        }
        table[at] = Entry { key, price: price(key) };
    }
    // A third of the orders have no product.
    let key = move |i: usize| 1 + Random::new(2).word(i) % (products + products / 2);
    let quantity = |i: usize| 1 + Random::new(3).word(i) % 50;
    let (entries, keys, quantities) = (bench.gpu.upload(&table)?, bench.input(n, key)?, bench.input(n, quantity)?);
    let blocks = [n.div_ceil(256), 1, 1];
    bench
        .race(format!("{} probes, {} slots", Count(n), Count(slots)), Work::Bytes(12 * n + 8 * slots), n)
        .ours(hash_join::resources(&bench.arch), |out| {
            Ok(hash_join::launch(&bench.stream, Grid::blocks(blocks), &entries, &keys, &quantities, out)?)
        })
        .pair_twin("hash_join", blocks, hash_join::BLOCK, |out| {
            arguments![&entries, &keys, &quantities, out, slots, n]
        })?
        .run(Tolerance::EXACT, |i| if key(i) <= products { price(key(i)) * quantity(i) } else { 0 }.into())
}
