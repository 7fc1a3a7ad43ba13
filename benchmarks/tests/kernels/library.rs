//! The tuned kernels on shapes that are no multiple of a tile, and on those that they refuse.

use crate::rehearsal;
use anyhow::Result;
use benchmarks::harness::{Random, Tolerance};
use benchmarks::library::sgemm::{Shape, sgemm};
use benchmarks::library::{scan::Scan, softmax::softmax, sum::Sum};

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
fn sum_takes_any_length_at_any_offset() -> Result<()> {
    let bench = rehearsal();
    // Small whole numbers add exactly, so a single lost or repeated one shows.
    let values: Vec<f32> = (0..40_000).map(|i| (1 + RANDOM.word(i) % 100) as f32).collect();
    let (input, mut total) = (bench.gpu.upload(&values)?, bench.gpu.zeros(1)?);
    let mut sum: Sum = Sum::new(&bench.stream)?;
    for range in [0..40_000, 0..0, 1..2, 1..7, 3..1030, 2..4099, 0..16_384, 1..39_999] {
        sum.run(&input[range.clone()], &mut total)?;
        assert_eq!(total.to_vec()?, [values[range.clone()].iter().sum::<f32>()], "{range:?}");
    }
    assert_eq!(refusal(sum.run(&input, &mut total[..0])), "`total` must have one element, and has 0");
    Ok(())
}

#[test]
fn scan_takes_any_length() -> Result<()> {
    let bench = rehearsal();
    let input = bench.words(RANDOM, 40_000)?;
    let mut scan: Scan = Scan::new(&bench.stream)?;
    // These tiles are so small that a look-back can go past its first 32.
    let mut tiny = Scan::<32, 1, 1>::new(&bench.stream)?;
    for len in [0, 1, 5, 2048, 32_768, 33_003, 2049] {
        let mut expected: Vec<u32> = (0..len).map(|i| RANDOM.word(i)).collect();
        (1..len).for_each(|i| expected[i] = expected[i].wrapping_add(expected[i - 1]));
        let (mut output, mut from_tiny) = (bench.gpu.zeros(len)?, bench.gpu.zeros(len)?);
        scan.run(&input[..len], &mut output)?;
        tiny.run(&input[..len], &mut from_tiny)?;
        assert!(output.to_vec()? == expected && from_tiny.to_vec()? == expected, "{len} elements");
    }
    let mut output = bench.gpu.zeros(8)?;
    assert_eq!(refusal(scan.run(&input[1..9], &mut output)), "`input` must start at a multiple of 16 bytes");
    assert_eq!(refusal(scan.run(&input, &mut output)), "`input` and `output` must be equally long");
    Ok(())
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
