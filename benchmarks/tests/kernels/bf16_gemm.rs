//! The `bf16` product's edges and rules. On a Hopper GPU this is the `wgmma` kernel, and elsewhere the `mma` one.

use crate::rehearsal;
use benchmarks::library::bf16_gemm::{bf16_gemm, race};
use benchmarks::library::sgemm::Shape;
use warploom::bf16;

#[test]
fn shapes_need_not_be_whole_tiles() -> anyhow::Result<()> {
    let bench = rehearsal();
    let mut shapes = vec![[1, 8, 8], [257, 264, 8], [3, 16, 328], [5, 8, 0]];
    if !bench.gpu.is_simulator() {
        // Several tiles for each block and a lower last band, with fewer and with more steps than the epilogue takes.
        shapes.extend([[4400, 2056, 8], [2200, 4104, 328]]);
    }
    for [m, n, k] in shapes {
        race(&bench, Shape { m, n, k }).map_err(|error| error.context(format!("{m} × {n} × {k}")))?;
    }
    Ok(())
}

#[test]
fn a_refusal_states_the_rule() -> anyhow::Result<()> {
    let bench = rehearsal();
    let (input, mut output) = (bench.gpu.zeros::<bf16>(72)?, bench.gpu.zeros(64)?);
    for (start, [m, n, k], told) in [
        (0, [8, 4, 8], "multiples of 8"),
        (0, [8, 8, 12], "multiples of 8"),
        (0, [usize::MAX, 8, 8], "at most 1073741824"),
        (0, [9, 8, 8], "`a` must have 9 × 8 elements"),
        (1, [8, 8, 8], "`a` must start at a multiple of 16 bytes"),
    ] {
        let result = bf16_gemm(&bench.stream, &input[start..][..64], &input[..64], &mut output, Shape { m, n, k });
        let error = result.unwrap_err().to_string();
        assert!(error.contains(told), "{error}");
    }
    bf16_gemm(&bench.stream, &input[..0], &input[..64], &mut output[..0], Shape { m: 0, n: 8, k: 8 })
}
