//! The moves of the sliding pieces in each chess position, with an iterator over the squares of a bitboard.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

const STRAIGHT: [(i32, i32); 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];
const DIAGONAL: [(i32, i32); 4] = [(1, 1), (-1, 1), (1, -1), (-1, -1)];

/// A queen is both a rook and a bishop.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Position {
    ours: u64,
    theirs: u64,
    rooks: u64,
    bishops: u64,
}

struct Squares(u64);

impl Iterator for Squares {
    type Item = i32;

    fn next(&mut self) -> Option<i32> {
        if self.0 == 0 {
            return None;
        }
        let square = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(square as i32)
    }
}

impl Position {
    fn slide(&self, square: i32, (right, up): (i32, i32)) -> u64 {
        let (mut file, mut rank, mut reached) = (square % 8 + right, square / 8 + up, 0);
        while (0..8).contains(&file) && (0..8).contains(&rank) && reached & (self.ours | self.theirs) == 0 {
            reached |= 1 << (8 * rank + file);
            (file, rank) = (file + right, rank + up);
        }
        reached
    }

    fn moves(&self, pieces: u64, directions: &[(i32, i32)]) -> u32 {
        let attacks = |square| directions.iter().fold(0, |all, &direction| all | self.slide(square, direction));
        Squares(pieces & self.ours).map(|square| (attacks(square) & !self.ours).count_ones()).sum()
    }
}

#[kernel(block = 128)]
fn mobility(positions: &[Position], mut moves: Output<u32>) {
    for (i, moves) in moves.iter_mut() {
        let position = &positions[i];
        *moves = position.moves(position.rooks, &STRAIGHT) + position.moves(position.bishops, &DIAGONAL);
    }
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    let n = bench.size(201usize, 1 << 22);
    let position = |i: usize| {
        let board =
            |seed| u64::from(Random::new(seed).word(2 * i)) << 32 | u64::from(Random::new(seed).word(2 * i + 1));
        let (occupied, side) = (board(1) & (board(2) | board(3)), board(4));
        let (rooks, bishops) = (occupied & board(5) & board(6), occupied & board(7) & board(8));
        Position { ours: occupied & side, theirs: occupied & !side, rooks, bishops }
    };
    let (positions, blocks) = (bench.input(n, position)?, [n.div_ceil(128), 1, 1]);
    bench
        .race(format!("{} positions", Count(n)), Work::Bytes(36 * n), n)
        .ours(mobility::resources(&bench.arch), |out| {
            Ok(mobility::launch(&bench.stream, Grid::blocks(blocks), &positions, out)?)
        })
        .pair_twin("mobility", blocks, mobility::BLOCK, |out| arguments![&positions, out, n])?
        .run(Tolerance::EXACT, |i| {
            let (Position { ours, theirs, rooks, bishops }, has) =
                (position(i), |board: u64, at: i32| board >> at & 1 == 1);
            let legal = |from: i32, to: i32| {
                let (dx, dy) = (to % 8 - from % 8, to / 8 - from / 8);
                let in_line = (dx * dy == 0 && has(rooks, from)) || (dx.abs() == dy.abs() && has(bishops, from));
                let empty = |k| !has(ours | theirs, from + k * (8 * dy.signum() + dx.signum()));
                in_line && !has(ours, to) && (1..dx.abs().max(dy.abs())).all(empty)
            };
            (0..64 * 64).filter(|k| has(ours, k / 64) && legal(k / 64, k % 64)).count() as f64
        })
}
