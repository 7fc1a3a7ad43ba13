//! A filtered `GROUP BY` over each partition of a table of columns, with counts and sums in shared memory.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const GROUPS: usize = 50;

/// A row of `totals` has each store's number of sales in one partition, and then each store's revenue.
#[kernel(block = 256)]
fn group_by(
    days: View2d<u16>,
    stores: View2d<u8>,
    cents: View2d<u32>,
    totals: View2d<Slot<u32>>,
    from: u16,
    until: u16,
) {
    #[shared]
    let table: [u32; 2 * GROUPS];

    let partition = block::index().x;
    let (days, stores, cents) = (days.row(partition), stores.row(partition), cents.row(partition));
    let (counts, revenues) = table.split_at(GROUPS);
    block::stride(table.len()).for_each(|i| table[i].set(0));
    block::sync();
    for row in block::stride(days.len()).filter(|&row| (from..until).contains(&days[row])) {
        let store = usize::from(stores[row]);
        counts[store].atomic().fetch_add(1);
        revenues[store].atomic().fetch_add(cents[row]);
    }
    block::sync();
    block::stride(table.len()).for_each(|i| totals[[i, partition]].set(table[i].get()));
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ([partitions, rows], from, until) = (bench.size([3, 301], [1 << 14, 1 << 13]), 500, 1900);
    let day = |i| (Random::new(1).word(i) % 2500) as u16;
    let store = |i| (Random::new(2).word(i) % GROUPS as u32) as u8;
    let price = |i| Random::new(3).word(i) % 10_000;
    let (n, blocks) = (partitions * rows, [partitions, 1, 1]);
    let (days, stores, cents) = (bench.input(n, day)?, bench.input(n, store)?, bench.input(n, price)?);
    bench
        .race(format!("{} rows, {GROUPS} groups", Count(n)), Work::Bytes(7 * n), 2 * GROUPS * partitions)
        .ours(group_by::resources(&bench.arch), |out| {
            Ok(group_by::launch(
                &bench.stream,
                Grid::blocks(blocks),
                days.rows(rows)?,
                stores.rows(rows)?,
                cents.rows(rows)?,
                out.rows_mut(2 * GROUPS)?,
                from,
                until,
            )?)
        })
        .pair_twin("group_by", blocks, group_by::BLOCK, |out| {
            arguments![&days, &stores, &cents, out, rows, usize::from(from), usize::from(until)]
        })?
        .run(Tolerance::EXACT, |i| {
            let first = i / (2 * GROUPS) * rows;
            let sales = (first..first + rows)
                .filter(|&row| usize::from(store(row)) == i % GROUPS && (from..until).contains(&day(row)));
            sales.map(|row| [1, price(row)][i / GROUPS % 2]).sum::<u32>().into()
        })
}
