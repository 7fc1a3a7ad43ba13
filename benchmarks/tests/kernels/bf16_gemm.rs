//! The `bf16` product's edges and rules. On a Hopper GPU this is the `wgmma` kernel, and elsewhere the `mma` one.

use crate::{deletions, rehearsal};
use benchmarks::harness::Random;
use benchmarks::library::bf16_gemm::{bf16_gemm, on_hopper, race};
use benchmarks::library::sgemm::Shape;
use warploom::bf16;

#[test]
fn shapes_need_not_be_whole_tiles() -> anyhow::Result<()> {
    let bench = rehearsal();
    for [m, n, k] in [[1, 8, 8], [257, 264, 8], [3, 16, 328], [5, 8, 0]] {
        race(&bench, Shape { m, n, k }).map_err(|error| error.context(format!("{m} × {n} × {k}")))?;
    }
    Ok(())
}

/// Rows of `a` and columns of `b` repeat with prime periods, so the CPU knows each element from a small table.
#[test]
fn every_element_of_a_product_of_many_tiles_is_exact() -> anyhow::Result<()> {
    const PERIODS: [usize; 2] = [61, 67];
    let bench = rehearsal();
    // Several tiles for each block and a lower last band, with fewer and with more steps than the epilogue takes.
    let on_gpu = [[4400, 2056, 8], [2200, 4104, 328]];
    for &[m, n, k] in if bench.gpu.is_simulator() { &[[70, 136, 8]][..] } else { &on_gpu } {
        let factor = |side: usize, line: usize, d: usize| {
            (Random::new(side as _).word(line % PERIODS[side] * k + d) % 7) as f32 - 3.0
        };
        let a: Vec<_> = (0..m * k).map(|i| bf16::from_f32(factor(0, i / k, i % k))).collect();
        let b: Vec<_> = (0..k * n).map(|i| bf16::from_f32(factor(1, i % n, i / n))).collect();
        let element = |y, x| bf16::from_f32((0..k).map(|d| factor(0, y, d) * factor(1, x, d)).sum()).to_f32();
        let table: Vec<Vec<f32>> = (0..PERIODS[0]).map(|y| (0..PERIODS[1]).map(|x| element(y, x)).collect()).collect();

        let mut c = bench.gpu.upload(&vec![bf16::from_f32(f32::NAN); m * n])?;
        bf16_gemm(&bench.stream, &bench.gpu.upload(&a)?, &bench.gpu.upload(&b)?, &mut c, Shape { m, n, k })?;
        let is_wrong = |(i, found): (usize, &bf16)| found.to_f32() != table[i / n % PERIODS[0]][i % n % PERIODS[1]];
        assert_eq!(c.to_vec()?.iter().enumerate().position(is_wrong), None, "{m} × {n} × {k}");
    }
    Ok(())
}

/// One cluster takes two ragged tiles, with more steps than there are stages.
#[test]
fn the_simulator_runs_the_hopper_kernel_and_misses_no_deletion() -> anyhow::Result<()> {
    let shape @ Shape { m, n, k } = Shape { m: 300, n: 200, k: 312 };
    let [a, b] = [(0, m * k), (1, k * n)]
        .map(|(seed, len)| Vec::from_iter((0..len).map(|i| (Random::new(seed).word(i) % 7) as f32 - 3.0)));
    let element = |i: usize| bf16::from_f32((0..k).map(|d| a[i / n * k + d] * b[d * n + i % n]).sum());
    let expected = Vec::from_iter((0..m * n).map(element));
    let unreported = deletions::unreported(|gpu| {
        let upload = |values: &[f32]| gpu.upload(&Vec::from_iter(values.iter().copied().map(bf16::from_f32)));
        let mut c = gpu.zeros(m * n)?;
        on_hopper(&gpu.stream()?, &upload(&a)?, &upload(&b)?, &mut c, shape, 1).unwrap();
        assert!(c.to_vec()? == expected);
        Ok(())
    })?;
    // `elect` synchronises the warp too. The second `init`'s fence covers the first, and neither needs its proxy fence.
    let harmless = [
        "bar.warp.sync in epilogue.rs",
        "fence.mbarrier_init in ring.rs",
        "fence.proxy in ring.rs",
        "fence.proxy in ring.rs",
    ];
    assert_eq!(unreported, harmless);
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
