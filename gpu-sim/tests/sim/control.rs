//! Divergence, calls, barriers and waiting.

use gpu_sim::FaultKind;

use crate::harness::{Run, grid};

const FIBONACCI: &str = "
    .func (.param .b32 result) fibonacci(.param .b32 n) {
        .local .align 4 .b8 depot[4]; .reg .pred %p; .reg .b32 %r<4>; .reg .b64 %frame;
        ld.param.b32 %r0, [n]; setp.lt.u32 %p, %r0, 2; @%p bra DONE;
        mov.u64 %frame, depot; cvta.local.u64 %frame, %frame; sub.u32 %r1, %r0, 2; st.u32 [%frame], %r1;
        sub.u32 %r1, %r0, 1;
        { .param .b32 a; .param .b32 b; st.param.b32 [a], %r1; call.uni (b), fibonacci, (a); ld.param.b32 %r2, [b]; }
        ld.local.u32 %r1, [depot];
        { .param .b32 a; .param .b32 b; st.param.b32 [a], %r1; call.uni (b), fibonacci, (a); ld.param.b32 %r3, [b]; }
        add.u32 %r0, %r2, %r3;
    DONE: st.param.b32 [result], %r0; ret;
    }
    .func (.param .b32 result) twice(.param .b32 n) {
        .reg .b32 %r; ld.param.b32 %r, [n]; add.u32 %r, %r, %r; st.param.b32 [result], %r; ret;
    }
    .func forever() { call.uni forever; ret; }
    .func (.param .b32 result) double(.param .b32 n); .alias double, twice;
    .global .align 8 .u64 table[2] = {fibonacci, double};";

#[test]
fn lanes_loop_for_different_times_and_meet_again() {
    let body = "mov.u32 %r0, 0; mov.u32 %r1, %t;
        LOOP: setp.eq.u32 %p0, %r1, 0; @%p0 bra DONE;
        and.b32 %r2, %r1, 1; setp.eq.u32 %p1, %r2, 0; sub.u32 %r1, %r1, 1; @%p1 bra COLD; bra LOOP;
        DONE: activemask.b32 %r2; add.u32 %r0, %r0, %r2; bra END;
        COLD: add.u32 %r0, %r0, 3; bra LOOP;
        END:";
    grid(1, 40).leaves(body, |t| (t / 2 * 3).wrapping_add(if t < 32 { u32::MAX } else { 0xff }));
}

#[test]
fn indirect_and_recursive_calls_keep_their_own_frames() {
    let body = "and.b32 %r1, %t, 1; mov.u64 %d0, table; mad.wide.u32 %d0, %r1, 8, %d0; ld.global.u64 %d1, [%d0];
        shr.u32 %r1, %t, 2;
        { .param .b32 a; .param .b32 b; st.param.b32 [a], %r1;
          shape: .callprototype (.param .b32 _) _ (.param .b32 _);
          call (b), %d1, (a), shape; ld.param.b32 %r0, [b]; }";
    let fibonacci = |n| (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0;
    Run { before: FIBONACCI, ..grid(1, 48) }.leaves(body, |t| if t % 2 == 0 { fibonacci(t / 4) } else { t / 4 * 2 });
}

#[test]
fn endless_recursion_and_wild_calls_are_faults() {
    let run = Run { before: FIBONACCI, ..grid(1, 32) };
    assert_eq!(run.fault("call.uni forever;").kind, FaultKind::StackOverflow);
    assert_eq!(run.fault("call %out, (), shape;").kind, FaultKind::IllegalOperand);
}

#[test]
fn an_atomic_operation_on_the_stack_is_a_fault() {
    let body = ".local .u32 own; cvta.local.u64 %d1, own; atom.add.u32 %r0, [%d1], 1;";
    assert_eq!(grid(1, 32).fault(body).kind, FaultKind::IllegalOperand);
}

#[test]
fn a_jump_table_sends_each_lane_its_way() {
    let body = |count| {
        format!(
            "rem.u32 %r1, %t, {count}; ways: .branchtargets A, B, A; brx.idx %r1, ways;
            A: mov.u32 %r0, 10; bra END; B: mov.u32 %r0, 20; END:"
        )
    };
    grid(1, 32).leaves(&body(3), |t| if t % 3 == 1 { 20 } else { 10 });
    assert_eq!(grid(1, 32).fault(&body(4)).kind, FaultKind::IllegalOperand);
}

#[test]
fn barriers_and_shuffles_match_across_addresses() {
    let body = "st.shared.u32 [%slot], %t; xor.b32 %r1, %slot, 132; and.b32 %r2, %t, 1; setp.eq.u32 %p0, %r2, 0;
        @%p0 bra EVEN;
        barrier.sync 0; ld.shared.u32 %r3, [%r1]; shfl.sync.bfly.b32 %r0, %r3, 1, 31, -1; bra END;
        EVEN: barrier.sync 0; ld.shared.u32 %r4, [%r1]; shfl.sync.bfly.b32 %r0, %r4, 1, 31, -1;
        END:";
    grid(2, 64).leaves(body, |g| (g % 64) ^ 32);
}

#[test]
fn barriers_reduce() {
    let body = "setp.lt.u32 %p0, %t, 50; barrier.red.popc.u32 %r0, 1, %p0;
        barrier.red.and.pred %p1, 0, %p0; barrier.red.or.pred %p2, 0, !%p0;
        @%p1 add.u32 %r0, %r0, 100; @%p2 add.u32 %r0, %r0, 1000;";
    grid(1, 70).leaves(body, |_| 1050);
}

#[test]
fn a_named_barrier_orders_only_its_warps() {
    let body = "setp.ge.u32 %p0, %t, 64; setp.ge.u32 %p1, %t, 32; mov.u32 %r0, 0; @%p0 bra OUTSIDER; @%p1 bra PRODUCER;
        barrier.sync 3, 64; ld.shared.u32 %r0, [%slot+128]; bra END;
        PRODUCER: st.shared.u32 [%slot], %t; barrier.arrive 3, 64; bra END;
        OUTSIDER: ld.shared.u32 %r0, [%slot+-128];
        END:";
    grid(1, 64).leaves(body, |t| if t < 32 { t + 32 } else { 0 });
    assert_eq!(grid(1, 96).fault(body).kind, FaultKind::DataRace);
}

#[test]
fn a_barrier_that_some_threads_miss_is_reported_only_with_checks() {
    for absent in ["lt", "ge"] {
        let body = format!("setp.{absent}.u32 %p0, %t, 40; @%p0 exit; barrier.sync 0;");
        let fault = grid(1, 96).fault(&body);
        assert_eq!((fault.kind, fault.other.unwrap().action), (FaultKind::DivergentBarrier, "exit"));
        assert!(grid(1, 96).with(|options| options.checks = false).result(&body).is_ok());
    }
    let apart = "shr.u32 %r1, %t, 5; barrier.sync %r1;";
    assert_eq!(grid(1, 64).fault(apart).kind, FaultKind::Deadlock);
}

#[test]
fn a_warp_operation_needs_the_lanes_that_it_names() {
    let shuffle = "shfl.sync.idx.b32 %r0, %t, 3, 31";
    grid(1, 40).leaves(&format!("{shuffle}, -1;"), |t| t / 32 * 32 + 3);
    for others in ["@%p0 exit;", "@%p0 barrier.sync 0;", "@%p0 vote.sync.any.pred %p1, %p0, -1;"] {
        let fault = grid(1, 32).fault(&format!("setp.ge.u32 %p0, %t, 8; {others} {shuffle}, -1;"));
        assert_eq!(fault.kind, FaultKind::DivergentWarp, "{others}");
    }
    assert_eq!(grid(1, 32).fault(&format!("{shuffle}, 0xffff;")).origin.thread, [16, 0, 0]);
}

/// Each block waits for the one after it.
const CHAIN: &str = "mov.u32 %r1, %nctaid.x; sub.u32 %r1, %r1, 1; setp.eq.u32 %p0, %b, %r1; mov.u32 %r2, 0;
    setp.ne.or.u32 %p1, %t, 0, %p0; mad.wide.u32 %d0, %b, 4, %out; @%p1 bra GO;
    WAIT: ld.relaxed.gpu.u32 %r2, [%d0+4]; setp.eq.u32 %p2, %r2, 0; @%p2 bra WAIT;
    GO: barrier.sync 0; add.u32 %r2, %r2, 1; setp.eq.u32 %p3, %t, 0; @%p3 st.relaxed.gpu.u32 [%d0], %r2;";

#[test]
fn spin_loops_yield_to_later_blocks() {
    for checks in [true, false] {
        assert_eq!(grid(100, 64).with(|options| options.checks = checks).words(CHAIN)[0], 100);
    }
}

#[test]
fn only_a_cooperative_launch_may_wait_for_more_blocks_than_a_gpu_holds() {
    let body = "setp.ne.u32 %p0, %t, 0; @%p0 exit; red.add.u32 [%out], 1;
        WAIT: ld.volatile.u32 %r1, [%out]; setp.lt.u32 %p1, %r1, 265; @%p1 bra WAIT;";
    let fault = grid(265, 1024).fault(body);
    assert_eq!(fault.kind, FaultKind::Deadlock);
    assert!(fault.detail.contains("264 resident"), "{fault}");
    assert_eq!(Run { cooperative: true, ..grid(265, 1024) }.words(body)[0], 265);
}

#[test]
fn waiting_for_nothing_is_a_deadlock_unless_it_gives_up() {
    let wait = "mov.u32 %r0, 0; WAIT: ld.volatile.u32 %r1, [%out+4092]; setp.eq.u32 %p0, %r1, 0;";
    for checks in [true, false] {
        let run = grid(3, 64).with(|options| options.checks = checks);
        assert_eq!(run.fault(&format!("{wait} barrier.sync 0; @%p0 bra WAIT;")).kind, FaultKind::Deadlock);
        run.leaves(&format!("{wait} add.u32 %r0, %r0, 1; setp.lt.and.u32 %p0, %r0, 999, %p0; @%p0 bra WAIT;"), |_| 999);
    }
}

#[test]
fn the_step_limit_is_for_each_block() {
    let count = |to| format!("mov.u32 %r0, 0; LOOP: add.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, {to}; @%p0 bra LOOP;");
    for checks in [true, false] {
        let run = grid(40, 32).with(|options| (options.step_limit, options.checks) = (5000, checks));
        run.leaves(&count(1000), |_| 1000);
        let fault = run.fault(&format!("setp.ne.u32 %p1, %b, 30; @%p1 exit; {}", count(0)));
        assert_eq!((fault.kind, fault.origin.block), (FaultKind::StepLimit, [30, 0, 0]));
    }
}

#[test]
fn time_passes_while_a_thread_sleeps() {
    let body = "mov.u64 %d0, %globaltimer; nanosleep.u32 5000; mov.u64 %d1, %globaltimer; sub.u64 %d1, %d1, %d0;
        div.u64 %d1, %d1, 1000; cvt.u32.u64 %r0, %d1;";
    grid(1, 1).leaves(body, |_| 5);
}
