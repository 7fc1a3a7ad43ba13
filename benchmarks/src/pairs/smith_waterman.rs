//! The best local alignment of a peptide with each protein of a database, which is stored by position.

use crate::harness::{Argument, Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const RESIDUES: usize = 20;
const QUERY: usize = 32;

#[kernel(block = 128)]
fn smith_waterman(query: [u8; QUERY], proteins: View2d<u8>, substitutions: &[i32], gap: i32, mut out: Output<i32>) {
    #[shared]
    let table: [i32; RESIDUES * RESIDUES];

    for k in block::stride(table.len()) {
        table[k].set(substitutions[k]);
    }
    block::sync();

    let (protein, table) = (out.index(), View2d::new(table, RESIDUES));
    let Some(out) = out.get_mut() else { return };
    let (mut row, mut best) = ([0; QUERY], 0);
    for residue in (0..proteins.height()).map(|position| proteins[[protein, position]]) {
        let (mut diagonal, mut left) = (0, 0);
        for (cell, &wanted) in row.iter_mut().zip(&query) {
            let matched = diagonal + table[[residue.into(), wanted.into()]].get();
            left = matched.max(left.max(*cell) - gap).max(0);
            diagonal = std::mem::replace(cell, left);
            best = best.max(left);
        }
    }
    *out = best;
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let ((n, length), gap) = (bench.size((131usize, 11), (1 << 19, 128)), 3);
    let [wanted, residue] = [1, 2].map(|seed| move |i| (Random::new(seed).word(i) % RESIDUES as u32) as u8);
    let score = |k: usize| if k / RESIDUES == k % RESIDUES { 7 } else { (Random::new(3).word(k) % 7) as i32 - 4 };
    let (query, blocks): ([u8; QUERY], _) = (std::array::from_fn(wanted), [n.div_ceil(128), 1, 1]);
    let (proteins, substitutions) = (bench.input(length * n, residue)?, bench.input(RESIDUES * RESIDUES, score)?);
    bench
        .race(format!("{} × {length} residues, query of {QUERY}", Count(n)), Work::Bytes((length + 4) * n), n)
        .ours(smith_waterman::resources(&bench.arch), |out| {
            let proteins = proteins.rows(n)?;
            Ok(smith_waterman::launch(&bench.stream, Grid::blocks(blocks), query, proteins, &substitutions, gap, out)?)
        })
        .pair_twin("smith_waterman", blocks, smith_waterman::BLOCK, |out| {
            arguments![Argument::bytes_of(query), &proteins, &substitutions, gap as usize, out, n, length]
        })?
        .run(Tolerance::EXACT, |i| {
            let mut h = vec![[0; QUERY + 1]; length + 1];
            for p in 0..length {
                for q in 0..QUERY {
                    let pair = score(usize::from(query[q]) * RESIDUES + usize::from(residue(p * n + i)));
                    h[p + 1][q + 1] = (h[p][q] + pair).max(h[p][q + 1] - gap).max(h[p + 1][q] - gap).max(0);
                }
            }
            h.into_iter().flatten().fold(0, i32::max).into()
        })
}
