//! What the race detector reports, and what it does not.

use gpu_sim::FaultKind::{DataRace, UninitialisedRead};

use crate::harness::grid;

#[test]
fn a_missing_barrier_is_a_race_whichever_thread_runs_first() {
    // Warp 0 runs first, so it reads before the write in one direction and after it in the other.
    for (writer, offset) in [("lt", -128), ("ge", 128)] {
        let body = |between| {
            format!(
                "setp.{writer}.u32 %p0, %t, 32; @%p0 st.shared.u32 [%slot], %t; {between}
                @!%p0 ld.shared.u32 %r0, [%slot+{offset}];"
            )
        };
        grid(3, 64).words(&body("barrier.sync 0;"));
        let fault = grid(3, 64).fault(&body("bar.warp.sync -1;"));
        let mut threads = [fault.origin.thread[0], fault.other.as_ref().unwrap().thread[0]];
        threads.sort_unstable();
        assert_eq!((fault.kind, threads), (DataRace, [0, 32]), "{fault}");
    }
}

#[test]
fn a_write_races_with_any_earlier_read() {
    // Whoever writes has also read, so remembering one reader would miss some of these.
    for writer in [0, 31, 32, 95] {
        let body = format!(
            "ld.global.u32 %r0, [%out]; bar.warp.sync -1; setp.eq.u32 %p0, %g, {writer}; @%p0 st.global.u32 [%out], 0;"
        );
        assert_eq!(grid(1, 96).fault(&body).kind, DataRace);
        assert_eq!(grid(3, 32).fault(&body).kind, DataRace);
        grid(1, 96).words(&body.replace("bar.warp.sync -1", "barrier.sync 0"));
    }
}

#[test]
fn equal_values_still_race_and_neighbouring_bytes_do_not() {
    assert_eq!(grid(1, 2).fault("st.global.u32 [%out], 7;").kind, DataRace);
    assert_eq!(grid(2, 1).fault("st.global.u32 [%out], 7;").other.unwrap().block, [0, 0, 0]);
    let bytes = "cvt.u64.u32 %d0, %g; add.u64 %d0, %d0, %out; st.global.u8 [%d0], %g;";
    assert_eq!(grid(4, 3).words(bytes)[..3], [0x0302_0100, 0x0706_0504, 0x0b0a_0908]);
    assert_eq!(grid(4, 3).fault(&format!("{bytes} ld.global.u32 %r0, [%out];")).kind, DataRace);
}

#[test]
fn lanes_are_ordered_only_by_operations_that_name_both() {
    let body = |between, distance: u32| {
        format!(
            "st.shared.u32 [%slot], %t; setp.lt.u32 %p0, %t, 16; selp.b32 %r2, 0xffff, 0xffff0000, %p0; {between}
            xor.b32 %r1, %slot, {}; ld.shared.u32 %r0, [%r1];",
            4 * distance
        )
    };
    grid(1, 32).leaves(&body("shfl.sync.idx.b32 %r3, %t, 0, 31, -1;", 16), |t| t ^ 16);
    grid(1, 32).leaves(&body("bar.warp.sync %r2;", 8), |t| t ^ 8);
    assert_eq!(grid(1, 32).fault(&body("bar.warp.sync %r2;", 16)).kind, DataRace);
    assert_eq!(grid(1, 32).fault(&body("", 1)).kind, DataRace);
}

#[test]
fn atomics_race_only_with_plain_accesses_and_across_their_scope() {
    assert_eq!(grid(4, 64).words("atom.add.u32 %r0, [%out], 1; ld.volatile.u32 %r0, [%out];")[0], 256);
    assert_eq!(grid(1, 64).words("red.cta.add.u32 [%out], 1;")[0], 64);
    assert_eq!(grid(2, 1).fault("red.cta.add.u32 [%out], 1;").kind, DataRace);
    let zeroed = "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [tile], 0; red.shared.add.u32 [tile], 1;";
    assert_eq!(grid(1, 32).fault(zeroed).other.unwrap().action, "earlier write");
    assert_eq!(grid(1, 32).fault("red.add.u32 [%out], 1; ld.u32 %r0, [%out];").kind, DataRace);
}

/// Asserts that `pattern` is clean with device fences for `RELEASE` and `ACQUIRE`, and races if either is less.
fn needs_both_fences(blocks: u32, threads: u32, pattern: &str) -> Vec<u32> {
    let with = |release, acquire| pattern.replace("RELEASE", release).replace("ACQUIRE", acquire);
    for weak in ["", "fence.acq_rel.cta;"] {
        assert_eq!(grid(blocks, threads).fault(&with(weak, "membar.gl;")).kind, DataRace, "release `{weak}`");
        assert_eq!(grid(blocks, threads).fault(&with("membar.gl;", weak)).kind, DataRace, "acquire `{weak}`");
    }
    let body = with("fence.acq_rel.gpu;", "fence.sc.sys;");
    let words = grid(blocks, threads).words(&body);
    assert_eq!(grid(blocks, threads).with(|options| options.checks = false).words(&body), words);
    words
}

#[test]
fn the_last_block_may_read_what_the_others_released() {
    let words = needs_both_fences(
        50,
        64,
        "st.u32 [%mine+8], %g; barrier.sync 0; setp.ne.u32 %p0, %t, 0; @%p0 exit;
        RELEASE atom.add.u32 %r1, [%out], 1; setp.ne.u32 %p0, %r1, 49; @%p0 exit; ACQUIRE
        st.u32 [%out], 0; mov.u32 %r0, 0; mov.u32 %r1, 0;
        SUM: mad.wide.u32 %d0, %r1, 4, %out; ld.u32 %r2, [%d0+8]; add.u32 %r0, %r0, %r2;
        add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 3200; @%p0 bra SUM; st.u32 [%out+4], %r0;",
    );
    assert_eq!(words[..2], [0, (0..3200).sum()]);
}

#[test]
fn a_spin_lock_orders_its_holders() {
    let words = needs_both_fences(
        5,
        40,
        "LOCK: atom.cas.b32 %r1, [%out], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra LOCK; ACQUIRE
        ld.u32 %r0, [%out+4]; add.u32 %r0, %r0, 1; st.u32 [%out+4], %r0; RELEASE atom.exch.b32 %r1, [%out], 0;",
    );
    assert_eq!(words[..2], [0, 200]);
}

#[test]
fn a_grid_barrier_orders_every_thread() {
    let words = needs_both_fences(
        8,
        64,
        "st.u32 [%mine+4], %g; barrier.sync 0; setp.ne.u32 %p0, %t, 0; @%p0 bra PASSED;
        RELEASE red.add.u32 [%out], 1; WAIT: ld.volatile.u32 %r1, [%out]; setp.lt.u32 %p1, %r1, 8; @%p1 bra WAIT; ACQUIRE
        PASSED: barrier.sync 0; xor.b64 %d0, %mine, 1024; ld.u32 %r0, [%d0+4]; st.u32 [%mine+4096], %r0;",
    );
    assert!((0..512).all(|g| words[1024 + g as usize] == g ^ 256));
}

#[test]
fn order_passes_along_a_chain_of_blocks_but_covers_no_later_write() {
    // Each block waits for the one before it, and then reads what the first block wrote.
    let body = |early, late| {
        format!(
            "setp.eq.u32 %p0, %b, 0; @%p0 bra FIRST;
            WAIT: ld.acquire.gpu.u32 %r1, [%mine]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;
            ld.u32 %r0, [%out]; st.release.gpu.u32 [%mine+4], %r0; exit;
            FIRST: {early} st.release.gpu.u32 [%mine+4], 9; {late}"
        )
    };
    let write = "st.u32 [%out], 9;";
    assert_eq!(grid(4000, 1).words(&body(write, ""))[4000], 9);
    assert_eq!(grid(2, 1).fault(&body("", write)).kind, DataRace);
}

#[test]
fn shared_memory_starts_unwritten_in_every_block() {
    let body = "setp.eq.u32 %p0, %b, 0; @%p0 st.shared.u32 [%slot], 1; barrier.sync 0; ld.shared.u32 %r0, [%slot];";
    let fault = grid(2, 32).fault(body);
    assert_eq!((fault.kind, fault.origin.block), (UninitialisedRead, [1, 0, 0]));
    assert_eq!(grid(1, 1).fault("red.shared.add.u32 [tile], 1;").kind, UninitialisedRead);
    assert_eq!(grid(1, 1).fault("st.shared.u8 [tile], 1; ld.shared.u16 %h0, [tile];").kind, UninitialisedRead);
}

#[test]
fn a_vector_element_that_nothing_uses_is_not_read() {
    let body = "st.shared.v2.u32 [tile], {3, 4}; ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [tile]; add.u32 %r0, %r0, %r1;";
    grid(1, 1).leaves(body, |_| 7);
    assert_eq!(grid(1, 1).fault(&format!("{body} st.u32 [%out], %r2;")).kind, UninitialisedRead);
}

#[test]
fn an_asynchronous_copy_lands_when_its_group_is_waited_for() {
    let body = |wait| {
        format!(
            "st.u32 [%mine], %t; cp.async.ca.shared.global [%slot], [%mine], 4; cp.async.commit_group;
            cp.async.ca.shared.global [%slot+128], [%mine], 4; cp.async.commit_group;
            {wait} ld.shared.u32 %r0, [%slot];"
        )
    };
    grid(1, 32).leaves(&body("cp.async.wait_group 1;"), |t| t);
    let fault = grid(1, 32).fault(&body("cp.async.wait_group 2; barrier.sync 0;"));
    assert!(fault.kind == DataRace && fault.to_string().contains("not yet waited for"), "{fault}");
    let neighbour = "barrier.sync 0; cp.async.wait_all; xor.b32 %slot, %slot, 4;";
    assert_eq!(grid(1, 32).fault(&body(neighbour)).kind, DataRace);
}
