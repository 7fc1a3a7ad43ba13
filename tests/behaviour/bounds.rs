//! Bounds checks that the compiler merges, hoists or narrows give the CPU's value, or the CPU's panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use warploom::{ErrorKind, prelude::*};

/// Their lengths differ, so a message shows which was indexed.
const VALUES: [u32; 10] = [3, 14, 15, 92, 65, 35, 89, 79, 32, 38];
const INDICES: [u32; 7] = [9, 0, 4, 4, 2, 10, 1];

/// A step back, or an index just before the start.
const fn minus(distance: usize) -> usize {
    distance.wrapping_neg()
}

#[kernel(block = 1)]
fn apply<F>(work: F, values: &[u32], indices: &[u32], x: usize, y: usize, z: usize, out: &[Slot<usize>])
where
    F: Fn(&[u32], &[u32], [usize; 3]) -> usize + Copy + Send + 'static,
{
    out[0].set(work(values, indices, [x, y, z]));
}

/// Runs `work` on both sides for each case. `panics` says in how many the CPU does, so that neither path goes untried.
#[track_caller]
fn agree<F>(work: F, cases: &[[usize; 3]], panics: usize) -> Vec<String>
where
    F: Fn(&[u32], &[u32], [usize; 3]) -> usize + Copy + Send + 'static,
{
    let gpu = crate::device();
    let (values, indices) = (gpu.upload(&VALUES).unwrap(), gpu.upload(&INDICES).unwrap());
    let mut reports = Vec::new();
    for &case @ [x, y, z] in cases {
        let mut out = gpu.zeros::<usize>(1).unwrap();
        apply::launch(&gpu, Grid::blocks(1), work, &values, &indices, x, y, z, &mut out).unwrap();
        match (catch_unwind(AssertUnwindSafe(|| work(&VALUES, &INDICES, case))), out.to_vec()) {
            (Ok(expected), Ok(found)) => assert_eq!(found, [expected], "{case:?}"),
            (Err(payload), Err(error)) => {
                let (expected, report) = (payload.downcast::<String>().unwrap(), error.to_string());
                assert_eq!(error.kind(), ErrorKind::Panic, "{case:?}: {report}");
                let after = report.split_once(expected.as_str()).map(|(_, after)| after);
                assert!(after.is_some_and(|after| !after.starts_with(char::is_numeric)), "`{expected}`: {report}");
                reports.push(report);
            }
            (expected, found) => panic!("{case:?}: the CPU gave {expected:?} and the kernel {found:?}"),
        }
    }
    assert_eq!(reports.len(), panics);
    reports
}

fn mix(sum: usize, value: u32) -> usize {
    sum.wrapping_mul(31).wrapping_add(value as usize)
}

fn walk(values: &[u32], _: &[u32], [start, step, count]: [usize; 3]) -> usize {
    (0..count).fold(0, |sum, k| mix(sum, values[start.wrapping_add(k.wrapping_mul(step))]))
}

#[test]
fn a_loop_checks_only_the_indices_that_it_reaches() {
    agree(walk, &[[99, 1, 0], [minus(1), 1, 0], [9, 1 << 62, 1], [0, 3, 4], [9, 0, 50], [99, 1, 1], [1, 3, 4]], 2);
}

#[test]
fn strides_may_fall_and_wrap() {
    agree(walk, &[[9, minus(3), 4], [8, minus(3), 4], [10, minus(1), 2]], 2);
    // The first index and the last are good, in 64 bits or in 32.
    agree(walk, &[[0, 1 << 62, 5], [3, 1 << 63, 3], [1, 1 << 31, 3], [1, 1 << 32, 2], [0, 2, (1 << 63) + 1]], 5);
}

#[test]
fn a_check_under_a_condition_counts_only_where_it_holds() {
    let window = |values: &[u32], _: &[u32], [centre, radius, end]: [usize; 3]| {
        let taps = (0..2 * radius + 1).map(|k| (centre + k).wrapping_sub(radius));
        taps.fold(0, |sum, at| if at < end { mix(sum, values[at]) } else { sum })
    };
    agree(window, &[[0, 2, 10], [9, 2, 10], [5, 2, 11], [7, 2, 11], [8, 2, 11], [0, 1, minus(1)]], 1);

    let around = |values: &[u32], _: &[u32], [at, back, end]: [usize; 3]| {
        let before = at.checked_sub(back).map_or(0, |before| values[before]);
        let after = if at + 1 < end { values[at + 1] } else { 0 };
        mix(mix(before as usize, values[at]), after)
    };
    agree(around, &[[0, 1, 10], [1, 3, 10], [5, 3, 10], [9, 1, 10], [9, 1, 11], [10, 1, 10]], 2);
}

#[test]
fn the_first_of_two_failures_is_reported() {
    const FIRST: u32 = line!() + 4;
    let zip = |values: &[u32], indices: &[u32], [x, y, count]: [usize; 3]| {
        let mut sum = 0;
        for k in 0..count {
            sum = mix(sum, values[x + k]);
            sum = mix(sum, indices[y + k]);
        }
        sum
    };
    // Both fail in one iteration, the second fails earlier, and the first does.
    let reports = agree(zip, &[[3, 0, 7], [3, 0, 8], [3, 1, 8], [4, 0, 8]], 3);
    for (report, line) in reports.iter().zip([FIRST, FIRST + 1, FIRST]) {
        assert!(report.contains(&format!("bounds.rs:{line}")), "line {line}: {report}");
    }

    let rows = |values: &[u32], _: &[u32], [start, width, _]: [usize; 3]| {
        (0..5usize).fold(0, |sum, row| mix(sum, values[start.wrapping_add(row.wrapping_mul(width))]))
    };
    agree(rows, &[[1, 2, 0], [9, minus(2), 0], [2, 2, 0], [0, 4, 0], [0, 1 << 62, 0]], 3);
}

#[test]
fn a_gather_fails_at_whichever_index_is_bad_first() {
    let gather = |values: &[u32], indices: &[u32], [start, count, shift]: [usize; 3]| {
        (start..start + count).fold(0, |sum, k| mix(sum, values[indices[k] as usize + shift]))
    };
    agree(gather, &[[0, 5, 0], [6, 1, 8], [9, 0, 0], [0, 6, 0], [0, 9, 0], [6, 2, 0], [0, 5, 1]], 4);

    let three = |values: &[u32], indices: &[u32], [start, _, _]: [usize; 3]| {
        (0..3).fold(0, |sum, k| mix(sum, values[indices[start + k] as usize]))
    };
    agree(three, &[[0, 0, 0], [2, 0, 0], [3, 0, 0], [5, 0, 0], [6, 0, 0]], 3);
}

/// An optimised build has a variant for sizes below 2^31, which these launches must not get.
#[test]
fn sizes_keep_their_upper_bits() {
    let cell = |values: &[u32], _: &[u32], [row, width, base]: [usize; 3]| {
        values[row.wrapping_mul(width).wrapping_sub(base)] as usize + row / 3
    };
    for size in [(1 << 31) - 1, 1 << 31, 1 << 32, (1 << 32) + 2] {
        agree(cell, &[[size, 1, size - 4], [3, size, 3 * size - 9], [size, 1, 0], [2, size, 0], [0, 0, size]], 3);
    }
}

#[kernel(block = 1)]
fn past(units: &[()], at: usize, out: &[Slot<usize>]) {
    out[0].set(units[at..].len() / 3);
}

#[test]
fn lengths_keep_their_upper_bits() -> warploom::Result<()> {
    let gpu = crate::device();
    let mut out = gpu.zeros::<usize>(1)?;
    for length in [(1 << 31) - 1, 1 << 31, (1 << 32) + 2] {
        past::launch(&gpu, Grid::blocks(1), &gpu.zeros::<()>(length)?, 5, &mut out)?;
        assert_eq!(out.to_vec()?, [(length - 5) / 3]);
    }
    Ok(())
}
