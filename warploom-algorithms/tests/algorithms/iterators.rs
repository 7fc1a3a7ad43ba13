//! Adapters, and the calls that end a chain.

use crate::{Shape, affine, cases, exclusive, inclusive, same, shape, then};
use fastrand::Rng;
use warploom::{Device, Result};
use warploom_algorithms::prelude::*;

#[test]
fn a_chain_collects_from_spans_of_different_types_and_alignments() -> Result<()> {
    cases(
        140_000,
        |rng| rng.u8(..),
        |case| {
            let shorter = Vec::from_iter((0..case.values.len().saturating_sub(1)).map(|_| case.rng.u16(..)));
            let (table, other) = (case.gpu.upload(&[3usize, 5, 7])?, case.gpu.upload(&shorter)?);
            let (table, pairs) = (GpuSlice::new(&table), case.span().gpu_iter().zip(other.gpu_iter()));
            let mixed = pairs.enumerate().map(move |(i, (a, b))| u16::from(a) ^ b ^ table[i % 3] as u16).collect()?;
            let pairs = case.values.iter().zip(&shorter).enumerate();
            same(&mixed, pairs.map(|(i, (&a, b))| u16::from(a) ^ b ^ [3, 5, 7][i % 3]));
            Ok(())
        },
    )
}

#[test]
fn ranges_count_and_gather() -> Result<()> {
    let gpu = Device::open()?;
    let table = gpu.upload(&[Shape::Point, Shape::Disc(1), Shape::Line(2, 3)])?;
    same(&(-128i8..=127).gpu_iter(&gpu).collect()?, -128..=127);
    let (start, end) = (5i8, -5);
    same(&(start..end).gpu_iter(&gpu).collect()?, []);
    same(&(1..3).gpu_iter(&gpu).gather(&table).collect()?, [Shape::Disc(1), Shape::Line(2, 3)]);
    assert_eq!((u64::MAX - 9999..=u64::MAX).gpu_iter(&gpu).filter(|n| n % 3 == 0).count()?, 3334);
    Ok(())
}

#[test]
fn for_each_changes_elements_and_captured_slots() -> Result<()> {
    cases(
        140_000,
        |rng| rng.u32(..1000),
        |case| {
            let mut odd = case.gpu.zeros::<u32>(1)?;
            let counter = GpuSlots::new(&mut odd);
            let (len, gpu) = (case.values.len() as u32, case.gpu.clone());
            (0..len).gpu_iter(&gpu).zip(case.span_mut().gpu_iter_mut()).filter(|(_, x)| **x % 2 == 1).for_each(
                move |(i, x)| {
                    *x += i;
                    counter[0].atomic().fetch_add(1);
                },
            )?;
            same(&odd, [case.values.iter().filter(|&x| x % 2 == 1).count() as u32]);
            case.assert_is(&Vec::from_iter((0..).zip(&case.values).map(|(i, x)| x + i * (x % 2))));
            Ok(())
        },
    )
}

#[test]
fn filters_and_partitions_keep_the_order() -> Result<()> {
    // Over 32 tiles, so that they form groups.
    cases(
        420_000,
        |rng| rng.u32(..),
        |case| {
            let limit = [0, 1 << 28, 1 << 31, u32::MAX][case.values.len() % 4];
            let kept = case.span().gpu_iter().filter(move |&x| x >= limit).collect()?;
            same(&kept, case.values.iter().copied().filter(|&x| x >= limit));
            Ok(())
        },
    )?;
    cases(9000, shape, |case| {
        let (is_disc, is_real) = (|x: &Shape| matches!(x, Shape::Disc(_)), |x: &Shape| *x != Shape::Point);
        let (discs, lines) = case.span().gpu_iter().filter(is_real).partition(is_disc)?;
        let expected: (Vec<_>, Vec<_>) = case.values.iter().copied().filter(is_real).partition(is_disc);
        same(&discs, expected.0);
        same(&lines, expected.1);
        Ok(())
    })
}

#[test]
fn elements_may_be_large_odd_or_empty() -> Result<()> {
    // These tiles are so short that a look-back passes several groups.
    cases(
        20_000,
        |rng| [rng.u16(..); 65],
        |case| {
            let even = |x: [u16; 65]| x[0].is_multiple_of(2).then_some(x);
            same(&case.span().gpu_iter().filter_map(even).collect()?, case.values.iter().copied().filter_map(even));
            Ok(())
        },
    )?;
    cases(
        20_000,
        |rng| [rng.u8(..), rng.u8(..), rng.u8(..)],
        |case| {
            let combine = |a: [u8; 3], b: [u8; 3]| [a[0], a[1] ^ b[1], b[2]];
            same(&case.span().gpu_iter().inclusive_scan(combine)?, inclusive(case.values.iter().copied(), combine));
            Ok(())
        },
    )?;
    let gpu = Device::open()?;
    assert_eq!(gpu.filled((), 40_000)?.gpu_iter().filter(|()| true).collect()?.len(), 40_000);
    Ok(())
}

#[test]
fn reductions_keep_the_order_and_use_the_initial_value_once() -> Result<()> {
    cases(70_000, affine, |case| {
        assert_eq!(case.span().gpu_iter().reduce((3, 5), then)?, case.values.iter().copied().fold((3, 5), then));
        Ok(())
    })?;
    cases(
        70_000,
        |rng| rng.u8(..),
        |case| {
            let (iter, last) = (|| case.span().gpu_iter(), case.values.last().copied().unwrap_or(0));
            assert_eq!(iter().clone().sum::<u8>()?, case.values.iter().fold(0, |a: u8, &b| a.wrapping_add(b)));
            assert_eq!(iter().any(move |x| x == last)?, !case.values.is_empty());
            assert_eq!(iter().all(|x| x > 0)?, case.values.iter().all(|&x| x > 0));
            Ok(())
        },
    )
}

#[test]
fn a_checked_operator_sees_only_adjacent_items() -> Result<()> {
    let gpu = Device::open()?;
    let join = |(start, middle): (u32, u32), (next, end): (u32, u32)| {
        assert_eq!(middle, next);
        (start, end)
    };
    for len in [1, 45, 300, 9001] {
        let steps = || (0..len).gpu_iter(&gpu).map(|i| (i, i + 1));
        assert_eq!(steps().reduce((0, 0), join)?, (0, len));
        same(&steps().inclusive_scan(join)?, (1..=len).map(|end| (0, end)));
    }
    Ok(())
}

#[test]
fn extremes_break_ties_as_the_standard_library_does() -> Result<()> {
    cases(
        9000,
        |rng| (rng.u8(..20), rng.u16(..)),
        |case| {
            let (iter, values) = (|| case.span().gpu_iter(), || case.values.iter().copied());
            assert_eq!(iter().min_by_key(|x| x.0)?, values().min_by_key(|x| x.0));
            assert_eq!(iter().max_by(|a, b| a.0.cmp(&b.0))?, values().max_by_key(|x| x.0));
            assert_eq!(iter().map(|x| x.0).max_with_position()?, values().map(|x| x.0).enumerate().max_by_key(|x| x.1));
            Ok(())
        },
    )?;
    let floats = Device::open()?.upload(&[f32::NAN, 2.0, f32::NAN, -1.0, 3.0, f32::NAN])?;
    assert_eq!((floats.gpu_iter().min()?, floats.gpu_iter().max()?), (Some(-1.0), Some(3.0)));
    assert!(floats[..1].gpu_iter().max()?.is_some_and(f32::is_nan));
    Ok(())
}

#[test]
fn scans_keep_the_order() -> Result<()> {
    cases(140_000, affine, |case| {
        let values = || case.values.iter().copied();
        same(&case.span().gpu_iter().exclusive_scan((3, 5), then)?, exclusive(values(), (3, 5), then));
        let is_kept = |x: &(u32, u32)| x.1.is_multiple_of(3);
        same(&case.span().gpu_iter().filter(is_kept).inclusive_scan(then)?, inclusive(values().filter(is_kept), then));
        Ok(())
    })
}

#[test]
fn float_sums_do_not_depend_on_timing() -> Result<()> {
    // With its checks off, the simulator spreads the blocks over the cores.
    let mut options = warploom::simulator::Options::default();
    options.checks = false;
    let mut rng = Rng::with_seed(1);
    let values = Vec::from_iter((0..1_700_000).map(|_| rng.f32()));
    let mut results = Vec::new();
    for gpu in [Device::open()?, Device::simulator_with(options)?, Device::simulator_with(options)?] {
        let values = gpu.upload(&values)?;
        results.push((values.gpu_iter().sum()?, values.gpu_iter().inclusive_scan(|a, b| a + b)?.to_vec()?));
    }
    assert!(results.iter().all(|result| *result == results[0]));
    let exact = inclusive(values.iter().map(|&x| f64::from(x)), |a, b| a + b);
    let (sum, sums) = &results[0];
    let is_close = |(&found, exact): (&f32, &f64)| (f64::from(found) - exact).abs() <= 1e-6 * exact;
    assert!(sums.iter().zip(&exact).chain([(sum, &exact[exact.len() - 1])]).all(is_close));
    Ok(())
}

#[test]
fn histograms_count_with_any_number_of_bins() -> Result<()> {
    for bins in [1, 256, 300, 8192, 8193] {
        cases(
            20_000,
            |rng| rng.i32(-9..bins).min(rng.i32(0..bins)),
            |case| {
                let mut expected = vec![0; bins as usize];
                case.values.iter().filter(|&&bin| bin >= 0).for_each(|&bin| expected[bin as usize] += 1);
                same(&case.span().gpu_iter().filter(|&bin| bin >= 0).histogram(bins as usize)?, expected);
                Ok(())
            },
        )?;
    }
    Ok(())
}
