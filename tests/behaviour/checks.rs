//! What the simulator reports about faulty kernels. A GPU hides these faults, so the tests always use the simulator.

use crate::marks::Marks;
use warploom::simulator::Options;
use warploom::{Result, prelude::*};

const MARKS: Marks = Marks { file: file!(), source: include_str!("checks.rs") };

/// Launches on 256 zeros, and returns the error's text. The device must still work afterwards.
fn failure(options: Options, launch: impl Fn(&Device, &mut Span<u32>) -> Result<()>) -> Option<String> {
    let gpu = Device::simulator_with(options).unwrap();
    let mut out = gpu.zeros(256).unwrap();
    let error = launch(&gpu, &mut out).and_then(|()| gpu.sync()).err();
    reverse::launch(&gpu, Grid::blocks(1), true, &mut out).unwrap();
    assert!(out.to_vec().unwrap()[..64].iter().copied().eq((0..64).rev()));
    error.map(|error| error.to_string())
}

#[track_caller]
fn assert_reports(launch: impl Fn(&Device, &mut Span<u32>) -> Result<()>, parts: &[&str]) {
    let report = failure(Options::default(), &launch).expect("the kernel is faulty");
    for part in parts {
        assert!(report.contains(part), "`{part}` is not in:\n{report}");
    }
    assert_eq!(failure(Options::default(), &launch), Some(report), "a second run reports the same");
}

#[kernel(block = 64)]
fn reverse(synchronise: bool, out: &[Slot<u32>]) {
    #[shared]
    let tile: [u32; 64];

    let t = thread::index().x;
    tile[t].set(t as u32); // fills the tile
    if synchronise {
        block::sync();
    }
    let value = tile[63 - t].get(); // reads the tile
    out[t].set(value);
}

#[test]
fn a_missing_barrier_is_a_data_race_with_both_accesses() {
    let write = format!("write at {}, block (0, 0, 0), thread (32, 0, 0)", MARKS.line("fills the tile"));
    let read = format!("read at {}, block (0, 0, 0), thread (31, 0, 0)", MARKS.line("reads the tile"));
    let launch = |gpu: &Device, out: &mut Span<u32>| reverse::launch(gpu, Grid::blocks(1), false, out);
    assert_reports(launch, &["data race", "`reverse`", "shared memory", &write, &read]);

    let mut unchecked = Options::default();
    unchecked.checks = false;
    assert_eq!(failure(unchecked, launch), None);
}

#[device]
fn bump(counter: &Slot<u32>) {
    counter.update(|count| count + 1); // bumps
}

#[kernel(block = [4, 2])]
fn count_blocks(out: &[Slot<u32>]) {
    if thread::linear_index() == 6 {
        bump(&out[block::index().x]);
    }
}

#[test]
fn blocks_race_in_global_memory_at_the_line_of_the_helper() {
    let access = |block| format!("{}, block {block}, thread (2, 1, 0)", MARKS.line("bumps"));
    assert_reports(
        |gpu, out| count_blocks::launch(gpu, Grid::blocks([3, 2]), out),
        &["data race", "`count_blocks`", "global memory", &access("(0, 0, 0)"), &access("(0, 1, 0)")],
    );
}

#[kernel(block = 32)]
fn partly_filled(filled: usize, out: &[Slot<u32>]) {
    #[shared]
    let tile: [u32; 32];

    let (t, i) = (thread::index().x, thread::global_index().x);
    if i < filled {
        tile[t].set(1);
    }
    block::sync();
    out[i].set(tile[t].get()); // reads what may be unwritten
}

#[test]
fn unwritten_shared_memory_is_an_uninitialised_read() {
    let read = format!("{}, block (1, 0, 0), thread (8, 0, 0)", MARKS.line("reads what may be unwritten"));
    let launch =
        |filled| move |gpu: &Device, out: &mut Span<u32>| partly_filled::launch(gpu, Grid::blocks(2), filled, out);
    assert_reports(launch(40), &["uninitialised read", "`partly_filled`", &read]);
    assert_eq!(failure(Options::default(), launch(64)), None);
}

/// Only the lucky thread reads, and what it reads it wrote. A compiler must not turn the branch into a selection.
#[kernel(block = 64)]
fn guarded_read(lucky: usize, other: usize, out: &[Slot<u32>]) {
    #[shared]
    let cell: u32;

    let t = thread::index().x;
    if t == lucky {
        cell.set(5);
    }
    out[t].set(if t == other { cell.get() } else { 0 });
}

#[test]
fn a_read_that_the_source_guards_gets_no_report() {
    assert_eq!(failure(Options::default(), |gpu, out| guarded_read::launch(gpu, Grid::blocks(1), 9, 9, out)), None);
}

#[kernel(block = 8)]
unsafe fn poke(byte: usize, out: &[Slot<u32>]) {
    let at = out.as_ptr().cast::<u32>().cast_mut().wrapping_byte_add(byte).wrapping_add(thread::index().x);
    // SAFETY: none; the simulator stops the write before it happens.
    unsafe { at.write(1) } // pokes
}

#[test]
fn unsafe_code_is_held_to_bounds_and_alignment() {
    // SAFETY: as in the kernel.
    let launch =
        |byte| move |gpu: &Device, out: &mut Span<u32>| unsafe { poke::launch(gpu, Grid::blocks(1), byte, out) };
    let write = |thread| format!("write at {}, block (0, 0, 0), thread ({thread}, 0, 0)", MARKS.line("pokes"));
    assert_reports(launch(1004), &["out-of-bounds", "`poke`", "offset 1024 of a 1024-byte allocation", &write(5)]);
    assert_reports(launch(2), &["misaligned", "`poke`", &write(0)]);
}

#[kernel(block = 64, allow = "uneven_barriers")]
fn leaves_early(len: usize, out: &[Slot<u32>]) {
    let i = thread::global_index().x;
    if i < len {
        block::sync(); // not for everyone
        out[i].set(1);
    }
}

#[test]
fn a_barrier_that_some_threads_skip_is_divergent() {
    let barrier = format!("barrier at {}, block (1, 0, 0), thread (0, 0, 0)", MARKS.line("not for everyone"));
    let launch = |len| move |gpu: &Device, out: &mut Span<u32>| leaves_early::launch(gpu, Grid::blocks(2), len, out);
    assert_reports(
        launch(100),
        &["divergent barrier", "`leaves_early`", "36 of the block's 64", &barrier, "thread (36, 0, 0)"],
    );
    assert_eq!(failure(Options::default(), launch(64)), None);
}

/// The second warp does something else in each case but the first.
#[kernel(block = 64, variants = false)]
fn meets(case: u32, out: &[Slot<u32>]) {
    let t = thread::index().x;
    let result = match (case, t < 32) {
        (0 | 1, true) => block::sum(1), // sums
        (0, false) => block::sum(2),
        (1, false) => block::max(2), // finds the greatest
        (2, true) => block::reduce(1, |a, b| a + b),
        (2, false) => block::reduce(2, |a, b| a | b),
        (3, true) => {
            block::sync();
            0
        }
        (_, true) => block::sync_any(true).into(),
        (_, false) => block::sync_count(true) as u32,
    };
    out[t].set(result);
}

#[test]
fn threads_must_meet_in_the_same_operation() {
    let launch = |case| move |gpu: &Device, out: &mut Span<u32>| meets::launch(gpu, Grid::blocks(1), case, out);
    assert_eq!(failure(Options::default(), launch(0)), None);
    assert_reports(
        launch(1),
        &["divergent barrier", "`block::max` and `block::sum`", &MARKS.line("sums"), &MARKS.line("finds the greatest")],
    );
    assert_reports(launch(2), &["two calls of `block::reduce`"]);
    assert_reports(launch(3), &["`block::sync_count` and a plain barrier"]);
    assert_reports(launch(4), &["`block::sync_count` and `block::sync_any`"]);
}

#[test]
fn a_report_that_no_call_returns_fails_the_test_program() {
    const HOLDER: &str = "WARPLOOM_TEST_HOLDER";
    const NAME: &str = "checks::a_report_that_no_call_returns_fails_the_test_program";
    let open = || Device::simulator_with(Options::default()).unwrap();
    let race = |gpu: &Device| reverse::launch(gpu, Grid::blocks(1), false, &mut gpu.zeros(64).unwrap()).unwrap();
    thread_local!(static LOCAL: Device = Device::simulator_with(Options::default()).unwrap());
    match std::env::var(HOLDER).as_deref() {
        Ok("variable") => return race(&open()),
        Ok("static") => return race(Box::leak(Box::new(open()))),
        Ok(_) => return LOCAL.with(race),
        Err(_) => {}
    }
    // A test program is known by the name that cargo gives it.
    let program = std::env::current_exe().unwrap();
    let link = program.with_file_name(format!("unread-{:016x}", std::process::id()));
    std::fs::hard_link(program, &link).unwrap();
    let run = |holder| std::process::Command::new(&link).args(["--exact", NAME]).env(HOLDER, holder).output();
    let outputs = ["variable", "static", "thread-local"].map(run);
    std::fs::remove_file(link).unwrap();
    for output in outputs.map(|output| output.unwrap()) {
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(101) && said.contains("data race in kernel `reverse`"), "{said}");
    }
}

#[kernel(block = 1)]
fn chases_its_tail(out: &[Slot<u32>]) {
    let mut at = 0;
    loop {
        at = out[at].get() as usize;
    }
}

#[test]
fn a_kernel_that_never_ends_hits_the_step_limit() {
    let mut options = Options::default();
    options.step_limit = 10_000;
    let report = failure(options, |gpu, out| chases_its_tail::launch(gpu, Grid::blocks(1), out)).unwrap();
    let parts = ["step limit", "10000", "WARPLOOM_SIM_STEPS", "`chases_its_tail`", file!()];
    assert!(parts.iter().all(|part| report.contains(part)), "{report}");
}

#[kernel(block = 64, allow = "uneven_barriers")]
fn shuffles_alone(lanes: usize, out: &[Slot<u32>]) {
    let t = thread::index().x;
    if t < lanes {
        let value = warp::shuffle_xor(t as u32, 1); // needs the whole warp
        out[t].set(value);
    }
}

#[test]
fn a_shuffle_that_some_lanes_skip_is_divergent() {
    let shuffle = format!("{}, block (0, 0, 0), thread (32, 0, 0)", MARKS.line("needs the whole warp"));
    let launch =
        |lanes| move |gpu: &Device, out: &mut Span<u32>| shuffles_alone::launch(gpu, Grid::blocks(1), lanes, out);
    assert_reports(launch(48), &["divergent warp operation", "`shuffles_alone`", &shuffle, "thread (48, 0, 0)"]);
    assert_eq!(failure(Options::default(), launch(32)), None);
}

/// Each block waits for the next, and the last for `last_waits_for`.
#[kernel(block = 32)]
fn waits_in_turn(last_waits_for: usize, done: &[Slot<u32>]) {
    let me = block::index().x;
    let flag = done[if me + 1 < grid::size().x { me + 1 } else { last_waits_for }].atomic();
    while flag.load() == 0 {} // spins
    done[me].atomic().store(1);
}

#[test]
fn blocks_that_wait_in_a_ring_deadlock() {
    let launch = |last_waits_for| {
        move |gpu: &Device, out: &mut Span<u32>| {
            out[255..].fill(1)?;
            waits_in_turn::launch(gpu, Grid::blocks(20), last_waits_for, out)
        }
    };
    let spin = format!("{}, block (0, 0, 0), thread (0, 0, 0)", MARKS.line("spins"));
    assert_reports(launch(0), &["deadlock", "`waits_in_turn`", &spin]);
    assert_eq!(failure(Options::default(), launch(255)), None);
}
