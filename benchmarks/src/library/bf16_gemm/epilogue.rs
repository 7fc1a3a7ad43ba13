//! Writes a warp's 16×256 results while the tensor cores work on the next tile.
//!
//! The stages leave too little shared memory for a tile of results, and every SM finishes a tile at about the same
//! time. So the results wait in registers, rounded to half their size, and leave one panel at each later step.

use super::hopper::{PANEL, TILE_N};
use super::plan::Corner;
use warploom::{Tile, bf16, mma, prelude::*, tma, warpgroup};

pub(super) type CPanel = Tile<bf16, 16, PANEL>;

const PANELS: usize = TILE_N / PANEL;
/// The 16×16 fragments in a panel.
const FRAGMENTS: usize = PANEL / 16;

pub(super) struct Epilogue<'a> {
    c: &'a tma::Destination<CPanel>,
    /// The warp fills one while the copy engine reads the other.
    buffers: &'a Slot<[CPanel; 2]>,
    /// The warp's first row within a tile.
    row: i32,
    /// The results of the tile at `corner`, of which the first `written` panels have left.
    fragments: [mma::A<bf16>; PANELS * FRAGMENTS],
    corner: Corner,
    written: u32,
}

impl<'a> Epilogue<'a> {
    #[device]
    pub(super) fn new(c: &'a tma::Destination<CPanel>, buffers: &'a Slot<[CPanel; 2]>, row: usize) -> Self {
        let (fragments, corner) = ([mma::A::ZERO; PANELS * FRAGMENTS], Corner { row: 0, column: 0 });
        Epilogue { c, buffers, row: row as i32, fragments, corner, written: PANELS as u32 }
    }

    /// Takes the sums of the tile at `corner`.
    ///
    /// # Safety
    ///
    /// The warp calls [`finish`](Epilogue::finish) before it ends.
    #[device]
    pub(super) unsafe fn start(&mut self, sums: &[mma::Accumulator], corner: Corner) {
        // Only if K is short is anything left of the tile before.
        self.flush();
        #[unroll]
        for index in 0..PANELS * FRAGMENTS {
            self.fragments[index] = mma::A::from_accumulators(sums[2 * index], sums[2 * index + 1]);
        }
        (self.corner, self.written) = (corner, 0);
    }

    /// Writes one panel, if any is waiting.
    #[device]
    pub(super) fn advance(&mut self) {
        if self.written == PANELS as u32 {
            return;
        }
        let buffer = &self.buffers[self.written as usize % 2];
        tma::wait_read::<1>();
        warp::sync();
        // Registers cannot be indexed at run time, so each panel has code of its own.
        #[unroll]
        for panel in 0..PANELS {
            if panel == self.written as usize {
                #[unroll]
                for index in 0..FRAGMENTS {
                    self.fragments[panel * FRAGMENTS + index].store(buffer, 0, 16 * index);
                }
            }
        }
        tma::fence();
        warp::sync();
        if warpgroup::elect() {
            let at = [self.corner.row + self.row, self.corner.column + (self.written * PANEL as u32).cast_signed()];
            // Neither is negative. Saying so removes the kernel's last panic, which would cost it uniform registers.
            let at = at.map(|coordinate| coordinate.max(0));
            // SAFETY: whoever called `start` also calls `finish`, which waits.
            unsafe { self.c.store(at, buffer) };
            tma::commit();
        }
        self.written += 1;
    }

    #[device]
    fn flush(&mut self) {
        #[unroll(1)]
        while self.written < PANELS as u32 {
            self.advance();
        }
    }

    /// Writes what is waiting, and waits until the copy engine has read it.
    #[device]
    pub(super) fn finish(mut self) {
        self.flush();
        tma::wait_read::<0>();
    }
}
