//! Printing from kernels. Each test runs itself again as a child process, to read its standard output.

use crate::device;
use std::process::Command;
use warploom::{Result, prelude::*};

const CHILD: &str = "WARPLOOM_TEST_PRINTS";

/// The lines that `work` prints between bars, and its standard error. In the child itself, nothing.
fn printed(work: impl FnOnce() -> Result<()>) -> Option<(Vec<String>, String)> {
    if std::env::var_os(CHILD).is_some() {
        println!();
        work().unwrap();
        return None;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args(["--exact", &test, "--nocapture"]).env(CHILD, "1").output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{errors}");
    Some((out.lines().filter(|line| line.contains('|')).map(String::from).collect(), errors))
}

#[derive(Debug)]
#[allow(dead_code)]
struct Reading {
    place: [usize; 2],
    value: Option<f32>,
}

/// The same format on both sides.
macro_rules! describe {
    ($how:path, $i:ident) => {{
        let reading = Reading { place: [$i / 8, $i % 8], value: ($i % 3 != 0).then_some($i as f32 / 8.0) };
        $how!("|{:03} {:>8.2} {:#x} {reading:?} {:é<width$}|", $i, $i as f64 * -1.25, $i, "", width = $i * 3)
    }};
}

#[kernel(block = 40, arch = "sm_75")]
fn describe() {
    let i = thread::global_index().x;
    describe!(warploom::println, i);
}

#[test]
fn each_threads_line_arrives_whole_and_as_the_host_would_format_it() {
    let Some((mut lines, _)) = printed(|| {
        let gpu = device();
        describe::launch(&gpu, Grid::blocks(2))?;
        gpu.sync()
    }) else {
        return;
    };
    lines.sort();
    assert_eq!(lines, Vec::from_iter((0..80usize).map(|i| describe!(format, i))));
}

fn count_to(last: u32) {
    (1..=last).for_each(|n| warploom::print!("|{n}"));
    warploom::println!();
}

#[kernel(block = 1, arch = "sm_75")]
fn count_then_fail(last: u32) {
    count_to(last);
    assert!(last < 4);
}

#[test]
fn text_keeps_its_order_and_survives_a_panic() {
    let Some((lines, _)) = printed(|| {
        count_to(2);
        let gpu = device();
        count_then_fail::launch(&gpu, Grid::blocks(1), 3)?;
        count_then_fail::launch(&gpu, Grid::blocks(1), 4)?;
        assert!(gpu.sync().is_err());
        Ok(())
    }) else {
        return;
    };
    assert_eq!(lines, ["|1|2", "|1|2|3", "|1|2|3|4"]);
}

const LINE: &str = "|a line that many threads print, so that together they overflow the host's buffer|";

#[kernel(arch = "sm_75")]
fn flood() {
    warploom::println!("|a line that many threads print, so that together they overflow the host's buffer|");
}

#[test]
fn a_flood_drops_whole_lines_and_says_so() {
    let Some((lines, errors)) = printed(|| {
        let gpu = device();
        flood::launch(&gpu, Grid::cover(13_000))?;
        gpu.sync()
    }) else {
        return;
    };
    assert!(lines.len() == (1 << 20) / (LINE.len() + 1) && lines.iter().all(|line| line == LINE));
    assert!(errors.contains("dropped"), "{errors}");
}

#[kernel(block = 2, arch = "sm_75")]
fn inspect(mut out: Output<u32>) {
    for (i, out) in out.iter_mut() {
        let (high, low) = warploom::dbg!(i as u32 | 4, Some('|'));
        *out = high + u32::from(low.is_some());
    }
}

#[test]
fn dbg_names_its_place_and_thread_and_returns_the_value() {
    let Some((lines, errors)) = printed(|| {
        let gpu = device();
        let mut out = gpu.zeros(2)?;
        inspect::launch(&gpu, Grid::blocks(1), &mut out)?;
        assert_eq!(warploom::dbg!(out.to_vec()?), [5, 6]);
        Ok(())
    }) else {
        return;
    };
    let second =
        lines.iter().filter_map(|line| line.strip_prefix("[tests/behaviour/library/printing.rs:")?.split_once("] "));
    let second = second.filter_map(|(_, text)| text.strip_prefix("block (0, 0, 0), thread (1, 0, 0): "));
    assert_eq!(Vec::from_iter(second), ["i as u32 | 4 = 5", "Some('|') = Some('|')"]);
    assert!(errors.contains("] out.to_vec()? = [5, 6]"), "{errors}");
}
