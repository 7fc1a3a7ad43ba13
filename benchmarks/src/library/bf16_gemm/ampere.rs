//! The product on every other GPU from `sm_80` on, and on the simulator: `cp.async`, `ldmatrix` and `mma`.
//!
//! A block computes 128×128 of the result, and each of its eight warps 64×32 of that. While they multiply one stage of
//! K, the next three are in flight.

use std::array::from_fn;
use warploom::mma::{A, Accumulator, B};
use warploom::{Tile, bf16, bf16x2, cp_async, prelude::*};

pub(super) const TILE: usize = 128;
const DEPTH: usize = 32;
const STAGES: usize = 4;
const THREADS: usize = 256;
/// The elements in one copy.
const CHUNK: usize = 8;

/// Sets `c` to `a·b`, all stored by rows, with one block for each tile. `n` and `k` are multiples of 8.
#[kernel(arch = ["sm_80", "sm_90"], block = THREADS, max_shared = 64 << 10, max_local = 0)]
pub(super) fn ampere_gemm(a: &[bf16], b: &[bf16], c: &[Slot<bf16>], size: [u32; 3]) {
    #[shared]
    let a_tiles: [Tile<bf16, TILE, DEPTH>; STAGES];
    #[shared]
    let b_tiles: [Tile<bf16, DEPTH, TILE>; STAGES];

    let [m, n, k] = size.map(|length| length as usize);
    let (top, left) = (block::index().x / n.div_ceil(TILE) * TILE, block::index().x % n.div_ceil(TILE) * TILE);
    let start = |step: usize| {
        fetch(&a_tiles[step % STAGES], a, [m, k], [top, step * DEPTH]);
        fetch(&b_tiles[step % STAGES], b, [k, n], [step * DEPTH, left]);
        cp_async::commit();
    };
    let (row, column) = (warp::index() / 4 * 64, warp::index() % 4 * 32);
    let mut sums = [[Accumulator::ZERO; 4]; 4];
    (0..STAGES - 1).for_each(start);
    #[unroll(1)]
    for step in 0..k.div_ceil(DEPTH) {
        cp_async::wait::<{ STAGES - 2 }>();
        // This stage is now there for all, and all are done with the one that is overwritten next.
        block::sync();
        start(step + STAGES - 1);
        #[unroll]
        for depth in (0..DEPTH / 16).map(|index| 16 * index) {
            let pairs: [[B<bf16>; 2]; 2] = from_fn(|j| B::load(&b_tiles[step % STAGES], depth, column + 16 * j));
            #[unroll]
            for (i, sums) in sums.iter_mut().enumerate() {
                let a = A::load(&a_tiles[step % STAGES], row + 16 * i, depth);
                #[unroll]
                for j in 0..4 {
                    sums[j].mma(a, pairs[j / 2][j % 2]);
                }
            }
        }
    }

    let c = Slot::cast_slice::<bf16x2>(c);
    #[unroll]
    for index in 0..32 {
        let (i, j, pair) = (index / 8, index / 2 % 4, index % 2 * 2);
        let (y, x) = Accumulator::positions()[pair];
        let (y, x) = (top + row + 16 * i + y, left + column + 8 * j + x);
        if y < m && x < n {
            c[(y * n + x) / 2].set(bf16x2::from_f32([sums[i][j].0[pair], sums[i][j].0[pair + 1]]));
        }
    }
}

/// Has the block start to fill `tile` from `top` and `left` of `matrix`, with zeros past its edges.
#[device]
fn fetch<const ROWS: usize, const COLUMNS: usize>(
    tile: &Slot<Tile<bf16, ROWS, COLUMNS>>,
    matrix: &[bf16],
    [height, width]: [usize; 2],
    [top, left]: [usize; 2],
) {
    let chunks = matrix.as_chunks::<CHUNK>().0;
    #[unroll]
    for pass in 0..ROWS * COLUMNS / CHUNK / THREADS {
        let element = (pass * THREADS + thread::index().x) * CHUNK;
        let (row, column) = (element / COLUMNS, element % COLUMNS);
        let (y, x) = (top + row, left + column);
        let source = chunks.get(y * (width / CHUNK) + x / CHUNK).filter(|_| y < height && x < width);
        cp_async::copy(tile.chunk::<CHUNK>(row, column), source.map_or(&[], |chunk| chunk));
    }
}
