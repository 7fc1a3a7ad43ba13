//! A panic in a kernel is an `Err` with the CPU's message, at the user's line.

use crate::{device, run};
use std::cell::RefCell;
use std::hint::black_box;
use std::ops::Range;
use warploom::{ErrorKind, Result, prelude::*};

/// Runs each of `cases` in a kernel, where it must panic with `message`, on the line of this file that is its arm or
/// that names it in a comment. `function` gets the case and the number 7.
#[track_caller]
fn check(
    cases: Range<u32>,
    function: impl Fn([u32; 2]) -> u32 + Copy + Send + 'static,
    message: impl Fn(u32) -> String,
) {
    let gpu = device();
    for case in cases {
        let error = run(&gpu, &[[u32::MAX, 7], [case, 7]], function).expect_err(&format!("case {case} panics"));
        assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
        let rest =
            error.message().split_once(concat!(" panicked at ", file!(), ":")).unwrap_or_else(|| panic!("{error}")).1;
        let (line, said) = rest.split_once(", block (0, 0, 0), thread (1, 0, 0): ").unwrap();
        let text = include_str!("panics.rs").lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().trim();
        assert!(
            text.starts_with(&format!("{case} =>")) || text.ends_with(&format!("// case {case}")),
            "{case}: {error}"
        );
        assert_eq!(said, message(case));
    }
    assert_eq!(run(&gpu, &[[u32::MAX, 7]], function).unwrap(), [0], "the device still works");
}

/// As `check`, with the message that the CPU panics with.
#[track_caller]
fn as_on_the_cpu(cases: Range<u32>, function: impl Fn([u32; 2]) -> u32 + Copy + Send + 'static) {
    check(cases, function, |case| {
        let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| function([case, 7]))).unwrap_err();
        payload.downcast_ref::<String>().cloned().unwrap_or_else(|| payload.downcast_ref::<&str>().unwrap().to_string())
    });
}

#[test]
fn indices_and_ranges() {
    as_on_the_cpu(0..11, |[case, n]| {
        let (mut array, n) = ([1, 2, 3, 4, 5, 6, 7], n as usize);
        let slice = black_box(&mut array[..]);
        match case {
            0 => slice[n],
            1 => [1, 2, 3][n],
            2 => slice[n + 1..][0],
            3 => slice[..n + 2][0],
            4 => slice[n..n - 3][0],
            5 => slice[2..=n][0],
            6 => slice.split_at(n + 1).0[0],
            7 => [slice.copy_from_slice(&[0; 9][..n - 2])].len() as u32,
            8 => [slice.swap(1, n)].len() as u32,
            9 => slice.chunks(n - 7).count() as u32,
            10 => slice[..=usize::MAX - 7 + n][0],
            _ => 0,
        }
    });
}

#[test]
fn arithmetic_options_and_cells() {
    as_on_the_cpu(0..15, |[case, n]| {
        let (zero, cell) = (n - 7, RefCell::new(n));
        let _held = black_box(&cell).borrow();
        match case {
            0 => 1 / zero,
            1 => 1 % zero,
            2 => (i32::MIN / (6 - n as i32)) as u32,
            3 => (1u128 << 100).div_euclid(zero.into()) as u32,
            4 => zero.ilog2(),
            5 => u32::MAX.strict_add(n),
            6 => (n as f32).clamp(n as f32, 0.5) as u32,
            7 => zero.checked_sub(1).unwrap(),
            8 => zero.checked_sub(1).expect("one to spare"),
            9 => u8::try_from(n * 100).map_err(|_| -(n as i64)).unwrap().into(),
            10 => u8::try_from(n * 100).map_err(|_| n > 1).expect("a byte").into(),
            11 => *cell.borrow_mut(),
            12 => char::from_digit(1, n * 10).map_or(1, u32::from),
            13 => (0..9).step_by(zero as usize).sum(),
            14 => (-(n as i32)).isqrt() as u32,
            _ => 0,
        }
    });
}

#[test]
fn assertions_and_formatted_messages() {
    as_on_the_cpu(0..16, |[case, n]| {
        let (x, wide, letter) = (n as f32, -i128::from(n) << 100, (b'a' + n as u8) as char);
        match case {
            0 => assert!(n < 7),
            1 => assert!(n < 7, "{n} is over {}", 6u8),
            2 => assert_eq!(n, 8),
            3 => assert_ne!(x, 7.0, "at {}", n as i8 - 9),
            4 => assert_eq!(wide, 1),
            5 => assert_eq!(&letter, &'\n'),
            6 => panic!(),
            7 => panic!("{{plain}} text, größer"),
            8 => panic!("{}", "a constant"),
            9 => unreachable!("{} {letter} {:?}", n > 2, "quoted"),
            10 => panic!("{n:#06x} {:b} {:+4}|{:X}", n as u8, n as i16, -(n as i16)),
            11 => panic!("{x:.2} {x:?} {:e} {:08.1}", f64::from(x) / 3e9, -x),
            12 => panic!("{1:<4}|{0:*^7}|{1:>3}|{2:>5.2}|{0:x?}", n * 9, letter, "abc"),
            13 => panic!("{:.0} {:#?}", x / 2.0, n),
            14 => std::panic::panic_any("a payload"),
            15 => panic!("{}", u64::MAX - u64::from(n)),
            _ => {}
        }
        0
    });
}

#[derive(Debug, PartialEq)]
struct Point(u32, u32);

#[test]
fn other_values_show_as_their_types() {
    const SAID: [&str; 7] = [
        "at {Point} of 7",
        "assertion `left == right` failed: near 7\n  left: {Option<Point>}\n right: {Option<Point>}",
        "assertion `left == right` failed: in 7\n  left: {[u32]}\n right: {[u32]}",
        "called `Result::unwrap()` on an `Err` value: {TryFromIntError}",
        "7 8 9 10 {u32}",
        "{a message that is not known at build time}",
        "byte range 0..1 is out of bounds or not on a char boundary in a str of length 2",
    ];
    let function = |[case, n]: [u32; 2]| {
        let chosen = black_box("chosen");
        match case {
            0 => panic!("at {:?} of {n}", Point(n, 1)),
            1 => assert_eq!(Some(Point(n, 1)), None, "near {n}"),
            2 => assert_eq!([n, 2][..], [1][..], "in {n}"),
            3 => _ = u8::try_from(n * 100).unwrap(),
            4 => panic!("{n} {} {} {} {}", n + 1, n + 2, n + 3, n + 4),
            5 => _ = n.checked_sub(8).expect(chosen),
            6 => _ = &"ß"[..n as usize - 6],
            _ => {}
        }
        0
    };
    check(0..7, function, |case| SAID[case as usize].into());
}

#[inline(never)]
fn look_up(table: &[u32], index: u32) -> u32 {
    table[index as usize] // case 0
}

fn descend(depth: u32, table: &[u32]) -> u32 {
    if depth == 0 {
        return 9 / table[0]; // case 1
    }
    descend(depth - 1, table).rotate_left(1) ^ descend(depth / 2, table)
}

#[inline(never)]
#[track_caller]
fn require_even(n: u32) -> u32 {
    assert!(n.is_multiple_of(2), "{n} is odd");
    n
}

#[inline(never)]
#[track_caller]
fn require_both_even(a: u32, b: u32) -> u32 {
    require_even(a) + require_even(b)
}

#[test]
fn inside_calls_that_are_not_inlined() {
    as_on_the_cpu(0..7, |[case, n]| {
        let erased: &dyn Fn(u32) -> u32 = &|n| n.checked_sub(8).unwrap(); // case 2
        let pointer: fn(u32) -> u32 = |n| panic!("through a pointer, with {n}"); // case 3
        match case {
            0 => look_up(&[1, 2], n),
            1 => descend(n, &[n - 7]),
            2 => black_box(erased)(n),
            3 => black_box(pointer)(n),
            4 => require_even(n),
            5 => require_even(n + 2),
            6 => require_both_even(n + 1, n + 4),
            _ => 0,
        }
    });
}

#[kernel(block = [4, 3, 2], arch = "sm_75")]
fn one_thread_panics(guilty: [usize; 3], out: &[Slot<u32>]) {
    let at = thread::global_index();
    assert!([at.x, at.y, at.z] != guilty);
    out[0].atomic().fetch_add(1);
}

#[test]
fn the_error_names_the_kernel_the_block_and_the_thread() -> Result<()> {
    let gpu = device();
    let mut out = gpu.zeros(1)?;
    one_thread_panics::launch(&gpu, Grid::blocks([3, 2, 4]), [9, 5, 7], &mut out)?;
    let error = gpu.sync().unwrap_err().to_string();
    assert!(error.starts_with("kernel `one_thread_panics` panicked at "), "{error}");
    assert!(error.contains("block (2, 1, 3), thread (1, 2, 1): assertion failed: [at.x"), "{error}");
    Ok(())
}
