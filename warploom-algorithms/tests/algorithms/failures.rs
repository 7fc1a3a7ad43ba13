//! Panics, wrong arguments, too little memory, and closures that break their contract.

use crate::{Shape, cases, same, shape};
use fastrand::Rng;
use warploom::simulator::Options;
use warploom::{Device, ErrorKind, Result};
use warploom_algorithms::prelude::*;

#[track_caller]
fn assert_panicked<T>(result: Result<T>, message: &str, line: Option<u32>) {
    let error = result.map(drop).expect_err("it should have panicked");
    let panic = error.panic().unwrap_or_else(|| panic!("{error}"));
    assert!(panic.message.contains(message), "{error}");
    assert!(line.is_none_or(|line| panic.file == file!() && panic.line == line), "{error}");
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, message: &str) {
    let error = result.map(drop).expect_err("it should be refused");
    assert_eq!((error.kind(), error.message()), (ErrorKind::InvalidInput, message));
}

fn sorted<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort();
    values
}

const POISON: Shape = Shape::Disc(99);
const CHECK_LINE: u32 = line!() + 2;
fn checked(shape: Shape) -> Shape {
    assert!(shape != POISON, "poisoned");
    shape
}

#[test]
fn a_panic_names_the_users_line_and_loses_nothing() -> Result<()> {
    let (gpu, mut rng) = (Device::open()?, Rng::with_seed(1));
    for at in [0, 4321, 8999] {
        let mut values = Vec::from_iter((0..9000).map(|_| shape(&mut rng)));
        values[at] = POISON;
        let (mut buffer, line) = (gpu.upload(&values)?, Some(CHECK_LINE));
        let greater = |a, b| checked(a).max(checked(b));
        assert_panicked(buffer.gpu_iter().reduce(Shape::Point, greater), "poisoned", line);
        assert_panicked(buffer.gpu_iter().inclusive_scan(greater), "poisoned", line);
        assert_panicked(buffer.gpu_iter().filter(|&x| checked(x) > Shape::Point).collect(), "poisoned", line);
        assert_panicked(buffer.sort_by(|&a, &b| checked(a).cmp(&checked(b))), "poisoned", line);
        assert_panicked(buffer.sort_by_key(|&x| checked(x) == Shape::Point), "poisoned", line);
        assert!(sorted(buffer.to_vec()?) == sorted(values));
    }
    Ok(())
}

#[test]
fn a_comparison_that_fails_in_any_merge_loses_nothing() -> Result<()> {
    let gpu = Device::open()?;
    // Each distance is first compared in another stage.
    for distance in [1, 7000, 13_000, 25_000] {
        let mut indices = (0..30_000u32).gpu_iter(&gpu).collect()?;
        let compare = move |a: &u32, b: &u32| {
            assert!(a.abs_diff(*b) < distance, "too far");
            (a % 97).cmp(&(b % 97))
        };
        assert_panicked(indices.sort_by(compare), "too far", None);
        assert!(sorted(indices.to_vec()?).into_iter().eq(0..30_000));
    }
    Ok(())
}

#[test]
fn an_inconsistent_comparison_loses_nothing() -> Result<()> {
    // The rarer its lies, the later the stage that meets one.
    for rarity in [1, 50, 20_000] {
        cases(
            30_000,
            |rng| rng.u32(..),
            |case| {
                case.span_mut().sort_by(move |a, b| {
                    let thread = warploom::thread::global_index().x as u32;
                    if (a ^ b ^ thread).is_multiple_of(rarity) { b.cmp(a) } else { a.cmp(b) }
                })?;
                assert!(sorted(case.span().to_vec()?) == sorted(case.values.clone()));
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[test]
fn wrong_indices_and_offsets_are_panics_that_say_which() -> Result<()> {
    let gpu = Device::open()?;
    let mut values = (0..20_000).gpu_iter(&gpu).map(|i| 19_999 - i).collect()?;
    let indices = gpu.upload(&[1, -1])?;
    assert_panicked(indices.gpu_iter().gather(&values).collect(), "the index is -1, but the len is 20000", None);
    assert_panicked(indices[..1].gpu_iter().histogram(1), "the bin is 1, but there are 1", None);
    for (offsets, message) in [
        ([0u32, 19_000, 10, 20_000], "segment 1 runs from 19000 to 10, of 20000"),
        ([0, 5, 9, 20_001], "segment 2 runs from 9 to 20001, of 20000"),
    ] {
        let offsets = gpu.upload(&offsets)?;
        assert_panicked(values.gpu_iter().sum_segments(&offsets), message, None);
        assert_panicked(values.gpu_iter().inclusive_scan_segments(&offsets, i32::max), message, None);
        assert_panicked(values.sort_segments(&offsets), message, None);
        same(&values, (0..20_000).rev());
    }
    Ok(())
}

#[test]
fn wrong_lengths_and_devices_are_refused_before_anything_runs() -> Result<()> {
    let gpu = Device::open()?;
    let (mut values, mut out) = (gpu.upload(&[3, 1, 2])?, gpu.upload(&[7, 7])?);
    assert_refused(values.gpu_iter().sum_into(&gpu, &mut out), "`out` must have a length of 1, but has 2");
    assert_refused(values.gpu_iter().collect_into(&gpu, &mut out), "`out` must have a length of 3, but has 2");
    assert_refused(values.sort_pairs(&mut out), "`values` must have a length of 3, but has 2");
    let none = gpu.zeros::<u32>(0)?;
    assert_refused(
        values.gpu_iter().sum_segments(&none),
        "`offsets` is empty, but there is one more offset than segments",
    );
    assert_refused(
        (0..=u64::MAX).gpu_iter(&gpu).filter(|n| n % 1000 == 0).count(),
        "an iterator has at most 2^48 items",
    );
    assert!(values.sort_on(&Device::open()?).unwrap_err().message().contains("another device"));
    same(&values, [3, 1, 2]);
    same(&out, [7, 7]);
    Ok(())
}

#[test]
fn too_little_memory_at_any_point_leaves_the_input() -> Result<()> {
    let values = Vec::from_iter((0..2000).rev().map(|i| [i; 9]));
    let mut refusals = 0;
    for spare in (0..).step_by(4000) {
        let mut options = Options::default();
        options.memory_limit = size_of_val(&values[..]) as u64 + 1024 + spare;
        let mut buffer = Device::simulator_with(options)?.upload(&values)?;
        match buffer.sort_by_key(|x: &[u32; 9]| x[0] as u16) {
            Ok(()) => {
                same(&buffer, values.iter().copied().rev());
                break;
            }
            Err(error) => assert_eq!(error.kind(), ErrorKind::OutOfMemory),
        }
        same(&buffer, values.iter().copied());
        refusals += 1;
    }
    assert!(refusals > 20);
    Ok(())
}

#[test]
fn a_filter_needs_no_memory_for_what_it_drops() -> Result<()> {
    let mut options = Options::default();
    options.memory_limit = 50_000;
    let gpu = Device::simulator_with(options)?;
    same(&(0..100_000u64).gpu_iter(&gpu).filter(|n| n % 1000 == 0).collect()?, (0..100_000).step_by(1000));
    Ok(())
}

#[test]
fn a_comparison_sees_only_segments_and_cannot_fail_them_silently() -> Result<()> {
    let gpu = Device::open()?;
    // A zero is like a NaN: equal to everything.
    let compare = |a: &u32, b: &u32| {
        assert!(*a < 1 << 30 && *b < 1 << 30, "outside");
        if *a == 0 || *b == 0 { std::cmp::Ordering::Equal } else { a.cmp(b) }
    };
    let mut values = gpu.upload(&[!0, !1, 3, 1, 2, !0, !1])?;
    values.sort_segments_by(&gpu.upload(&[2u32, 5])?, compare)?;
    same(&values, [!0, !1, 1, 2, 3, !0, !1]);

    let mut rng = Rng::with_seed(1);
    let mut values = gpu.upload(&Vec::from_iter((0..9000).map(|i| rng.u32(u32::from(i >= 2000)..5))))?;
    assert_panicked(values.sort_segments_by(&gpu.upload(&[0u32, 2000, 9000])?, compare), "not a total order", None);
    Ok(())
}

/// A panic, even an earlier one in the same graph, would otherwise end its waits, with half of the keys moved.
#[test]
fn no_kernel_of_a_radix_sort_can_panic() -> Result<()> {
    let gpu = Device::open()?;
    let (mut keys, mut values) = (gpu.zeros::<u8>(9)?, gpu.zeros::<u32>(9)?);
    let launches = warploom::__private::dry_run(|| keys.sort_pairs_descending_on(&gpu, &mut values))?;
    assert!(launches.len() >= 4);
    for manifest in launches.iter().map(|launch| launch.manifest) {
        assert!(manifest.images.iter().all(|image| image.panics.is_empty()), "{}", manifest.name);
    }
    Ok(())
}
