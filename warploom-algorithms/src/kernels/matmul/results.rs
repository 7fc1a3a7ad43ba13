//! Applies the epilogue to a warp's sums, and on Hopper, stores the results.

use super::order::Corner;
use super::problem::Problem;
use crate::matrix::epilogue::{Epilogue, Position};
use crate::matrix::output::{MatmulOutput, Panel};
use warploom::mma::{Accumulator, AnyAccumulator};
use warploom::prelude::*;
use warploom::tma::{Destination, Outbox};

/// The results of the fragment that starts `offset` columns from `corner`, from its sums with each right factor. Unless
/// it `is_inside` the output, those outside are zero.
///
/// The offset is added in 64 bits, where it cannot wrap, so that the bounds checks of an epilogue's loads can merge.
#[device]
pub(super) fn apply<F: AnyAccumulator, V: Pod, E: Epilogue<F::Sum, Value = V>>(
    epilogue: &E,
    problem: Problem,
    (corner, offset): (Corner, usize),
    is_inside: bool,
    [first, second]: [F; 2],
) -> [V; 4] {
    let mut values = [V::zeroed(); 4];
    #[unroll]
    for index in 0..4 {
        let (y, x) = Accumulator::positions()[index];
        let (row, column) = (corner.row as usize + y, corner.column as usize + x + offset);
        if E::IS_HARMLESS || is_inside || row < problem.m as usize && column < problem.n as usize {
            let at = Position { batch: corner.layer as usize, row, column };
            values[index] = epilogue.apply([first.sums()[index], second.sums()[index]], at);
        }
    }
    values
}

/// The 16×16 squares across the widest tile.
const MAX_SQUARES: usize = 16;

/// A warp's 16 rows of a tile, on their way out.
///
/// Every SM finishes a tile at about the same time, and the widest stages leave too little shared memory for a tile of
/// results. So the results wait in registers, once rounded, and leave one panel at each step of the next tile.
pub(super) struct Results<'a, 'buffers, O: MatmulOutput, const PANEL: usize> {
    to: &'a Destination<Panel<O, PANEL>, 3>,
    outbox: &'a mut Outbox<'buffers, Panel<O, PANEL>>,
    panels: usize,
    /// The results from `corner` on, of which the first `stored` panels have left.
    squares: [O::Square; MAX_SQUARES],
    corner: Corner,
    stored: u32,
}

impl<'a, 'buffers, O: MatmulOutput, const PANEL: usize> Results<'a, 'buffers, O, PANEL> {
    #[device]
    pub(super) fn new(
        to: &'a Destination<Panel<O, PANEL>, 3>,
        outbox: &'a mut Outbox<'buffers, Panel<O, PANEL>>,
        width: usize,
    ) -> Self {
        let (squares, corner) = ([O::pack([[O::Value::zeroed(); 4]; 2]); _], Corner { layer: 0, row: 0, column: 0 });
        Results { to, outbox, panels: width / PANEL, squares, corner, stored: (width / PANEL) as u32 }
    }

    /// Takes the `sums` from `corner` on. The results before them must have left.
    #[device]
    pub(super) fn take<F: AnyAccumulator, E: Epilogue<F::Sum, Value = O::Value>>(
        &mut self,
        epilogue: &E,
        problem: Problem,
        corner: Corner,
        sums: &[F],
    ) {
        let right = corner.column + (self.panels * PANEL) as u32;
        // Nearly every tile takes the first branch, in which the epilogue's loads can go together.
        if E::IS_HARMLESS || corner.row + 16 <= problem.m && right <= problem.n {
            self.round(epilogue, problem, (corner, true), sums);
        } else {
            self.round(epilogue, problem, (corner, false), sums);
        }
        (self.corner, self.stored) = (corner, 0);
    }

    #[device]
    fn round<F: AnyAccumulator, E: Epilogue<F::Sum, Value = O::Value>>(
        &mut self,
        epilogue: &E,
        problem: Problem,
        (corner, is_inside): (Corner, bool),
        sums: &[F],
    ) {
        let to_second = (E::FACTORS - 1) * sums.len() / 2;
        #[unroll]
        for square in 0..sums.len() / E::FACTORS / 2 {
            let mut values = [[O::Value::zeroed(); 4]; 2];
            #[unroll]
            for half in 0..2 {
                let index = 2 * square + half;
                values[half] =
                    apply(epilogue, problem, (corner, 8 * index), is_inside, [sums[index], sums[index + to_second]]);
            }
            self.squares[square] = O::pack(values);
        }
    }

    /// Stores one panel, if any is waiting.
    #[device]
    pub(super) fn store_one(&mut self) {
        if self.stored == self.panels as u32 {
            return;
        }
        let Corner { layer, row, column } = self.corner;
        // None is negative, and a square starts at the column. Saying so removes the kernel's last panics, which would
        // cost it the use of uniform registers.
        let column = column / 16 * 16 + self.stored * PANEL as u32;
        let at = [layer, row, column].map(|coordinate| (coordinate % (1 << 31)).cast_signed());
        let (squares, panels, next) = (&self.squares, self.panels, self.stored as usize);
        self.outbox.store(self.to, at, |buffer| {
            // Registers cannot be indexed at run time, so each panel has code of its own.
            #[unroll]
            for panel in 0..panels {
                if panel == next {
                    #[unroll]
                    for index in 0..PANEL / 16 {
                        O::store(squares[panel * PANEL / 16 + index], buffer, 16 * index);
                    }
                }
            }
        });
        self.stored += 1;
    }

    #[device]
    pub(super) fn store_rest(&mut self) {
        #[unroll(1)]
        while self.stored < self.panels as u32 {
            self.store_one();
        }
    }
}
