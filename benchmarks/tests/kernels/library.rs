//! The tuned kernels on shapes that are no multiple of a tile, and on those that they refuse.

use crate::rehearsal;
use anyhow::Result;
use benchmarks::harness::{Random, Tolerance};
use benchmarks::library::sgemm::{Shape, sgemm};
use benchmarks::library::softmax::softmax;

const RANDOM: Random = Random::new(7);

fn assert_close(found: &[f32], expected: impl Iterator<Item = f64>, tolerance: Tolerance, shape: &str) {
    let expected: Vec<f64> = expected.collect();
    assert_eq!(found.len(), expected.len());
    for (i, (&found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(tolerance.admits(found.into(), expected), "{shape}: element {i} is {found}, not {expected}");
    }
}

fn refusal(result: Result<()>) -> String {
    result.expect_err("it should be refused").to_string()
}

#[test]
fn softmax_takes_any_width_and_values_whose_exponentials_overflow() -> Result<()> {
    let (bench, random) = (rehearsal(), RANDOM.between(95.0, 105.0));
    let input = bench.floats(random, 8200)?;
    for (offset, rows, width) in [(0, 0, 4), (0, 3, 1), (0, 2, 4), (0, 2, 1028), (1, 2, 8), (0, 2, 4096), (0, 2, 4100)]
    {
        let mut output = bench.gpu.zeros(rows * width)?;
        softmax(&bench.stream, &input[offset..][..rows * width], &mut output, width)?;
        let powers: Vec<f64> = (offset..).take(rows * width).map(|i| random.double(i).exp()).collect();
        let expected = powers.chunks(width).flat_map(|row| {
            let sum: f64 = row.iter().sum();
            row.iter().map(move |power| power / sum)
        });
        assert_close(&output.to_vec()?, expected, Tolerance::relative(2e-6), &format!("{rows} × {width}"));
    }
    let refused = refusal(softmax(&bench.stream, &input[..9], &mut bench.gpu.zeros(9)?, 2));
    assert_eq!(refused, "`input` must be whole rows, each of at least one element");
    Ok(())
}

#[test]
fn sgemm_takes_partial_tiles_and_states_its_rules() -> Result<()> {
    let (bench, other) = (rehearsal(), Random::new(8));
    let product = |Shape { m, n, k }| {
        let (a, b, mut c) = (bench.floats(RANDOM, m * k)?, bench.floats(other, k * n)?, bench.gpu.zeros(m * n)?);
        sgemm(&bench.stream, -0.5, &a, &b, &mut c, Shape { m, n, k })?;
        let element =
            |i| -0.5 * (0..k).map(|d| RANDOM.double(i / n * k + d) * other.double(d * n + i % n)).sum::<f64>();
        assert_close(&c.to_vec()?, (0..m * n).map(element), Tolerance::absolute(2e-6), &format!("{m} × {n} × {k}"));
        Ok(())
    };
    for (m, n, k) in [(0, 4, 16), (3, 0, 16), (1, 4, 16), (129, 12, 48)] {
        product(Shape { m, n, k })?;
    }
    assert_eq!(refusal(product(Shape { m: 1, n: 6, k: 16 })), "`n` must be a multiple of 4, and is 6");
    assert!(refusal(product(Shape { m: 1, n: 4, k: 12 })).starts_with("`k` must be a positive multiple of"));
    let (a, mut c) = (bench.gpu.zeros(16)?, bench.gpu.zeros(4)?);
    let refused = refusal(sgemm(&bench.stream, 1.0, &a, &a, &mut c, Shape { m: 1, n: 4, k: 16 }));
    assert_eq!(refused, "`b` must have 16 × 4 elements");
    Ok(())
}
