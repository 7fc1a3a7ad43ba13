//! The sorts, against the standard library's stable one.

use crate::{Case, cases, same, shape};
use fastrand::Rng;
use std::cmp::{Ordering, Reverse};
use warploom::{Device, Result, f16};
use warploom_algorithms::prelude::*;

fn sorted<T: Clone>(values: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let mut sorted = values.to_vec();
    sorted.sort_by(compare);
    sorted
}

fn order<T>(values: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Vec<usize> {
    sorted(&Vec::from_iter(0..values.len()), |&a, &b| compare(&values[a], &values[b]))
}

#[test]
fn integers_are_sorted_whichever_digits_vary() -> Result<()> {
    // Digits that are the same in every key are skipped, which may leave the data in either buffer.
    for mask in [-1, 0, 0xff00, 0x7f_00ff, i32::MIN | 0x0101] {
        cases(
            26_000,
            |rng| rng.i32(..) & mask,
            |case| {
                case.span_mut().sort()?;
                case.assert_is(&sorted(&case.values, Ord::cmp));
                Ok(())
            },
        )?;
    }
    cases(
        3000,
        |rng| rng.u128(..) >> rng.u32(..128),
        |case| {
            case.span_mut().sort_descending()?;
            case.assert_is(&sorted(&case.values, |a, b| b.cmp(a)));
            Ok(())
        },
    )
}

#[test]
fn floats_are_in_their_total_order() -> Result<()> {
    let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::from_bits(!0 >> 1)];
    let bits = |rng: &mut Rng| special.get(rng.usize(..20)).map_or(rng.u64(..), |special| special.to_bits());
    cases(7000, bits, |case| {
        case.span_mut().cast_mut::<f64>()?.sort()?;
        case.assert_is(&sorted(&case.values, |&a, &b| f64::from_bits(a).total_cmp(&f64::from_bits(b))));
        Ok(())
    })?;
    let halves = Device::open()?.upload(&[1.5, -0.0, -2.0, 0.0, f32::NEG_INFINITY].map(f16::from_f32))?;
    same(&halves.argsort()?, [4, 2, 1, 3, 0]);
    Ok(())
}

#[test]
fn pairs_and_keys_are_stable() -> Result<()> {
    cases(
        26_000,
        |rng| rng.u8(..),
        |case| {
            let mut indices = case.gpu.upload(&Vec::from_iter(0..case.values.len() as u32))?;
            case.span_mut().sort_pairs_descending(&mut indices)?;
            same(&indices, order(&case.values, |a, b| b.cmp(a)).into_iter().map(|index| index as u32));
            case.assert_is(&sorted(&case.values, |a, b| b.cmp(a)));
            Ok(())
        },
    )?;
    cases(
        6000,
        |rng| (rng.char('a'..'\u{10ffff}'), rng.i16(-2..2), rng.bool()),
        |case| {
            let key = |&(letter, number, flag): &(char, i16, bool)| (flag, Reverse(number), letter.min('\u{8000}'));
            case.span_mut().sort_by_key(key)?;
            case.assert_is(&sorted(&case.values, |a, b| key(a).cmp(&key(b))));
            Ok(())
        },
    )
}

#[test]
fn any_comparison_is_stable() -> Result<()> {
    cases(
        30_000,
        |rng| rng.u32(..),
        |case| {
            let compare = |a: &u32, b: &u32| (b % 1000).cmp(&(a % 1000));
            case.span_mut().sort_by(compare)?;
            case.assert_is(&sorted(&case.values, compare));
            Ok(())
        },
    )?;
    cases(6000, shape, |case| {
        case.span_mut().sort_by(Ord::cmp)?;
        case.assert_is(&sorted(&case.values, Ord::cmp));
        Ok(())
    })
}

#[test]
fn large_elements_are_sorted_by_their_indices() -> Result<()> {
    cases(
        7000,
        |rng| [(); 9].map(|()| rng.u32(..50)),
        |case| {
            let by_first = sorted(&case.values, |a, b| a[0].cmp(&b[0]));
            case.span_mut().sort_by_key(|x| x[0] as u8)?;
            case.assert_is(&by_first);
            case.span_mut().sort_by(|a, b| a[8].cmp(&b[8]))?;
            case.assert_is(&sorted(&by_first, |a, b| a[8].cmp(&b[8])));
            Ok(())
        },
    )
}

#[test]
fn the_top_keys_are_the_start_of_a_descending_sort() -> Result<()> {
    let test = |case: &mut Case<i16>| {
        let order = order(&case.values, |a, b| b.cmp(a));
        for k in [0, 1, case.rng.usize(..=order.len()), order.len() + 1] {
            let (top, indices) = case.span().top_k(k)?;
            same(&indices, order.iter().copied().take(k));
            same(&top, order.iter().map(|&index| case.values[index]).take(k));
        }
        Ok(())
    };
    cases(7000, |rng| rng.i16(..) >> rng.u32(..16), test)
}

#[test]
fn a_search_finds_either_end_of_a_run() -> Result<()> {
    cases(
        2000,
        |rng| rng.i32(-50..50),
        |case| {
            let table = sorted(&case.values[..case.values.len() / 3], Ord::cmp);
            let search = |side| case.gpu.upload(&table)?.searchsorted(case.span(), side);
            same(&search(Side::Left)?, case.values.iter().map(|value| table.partition_point(|x| x < value)));
            same(&search(Side::Right)?, case.values.iter().map(|value| table.partition_point(|x| x <= value)));
            Ok(())
        },
    )
}
