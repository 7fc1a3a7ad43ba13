//! Address spaces, bounds and alignment.

use gpu_sim::FaultKind::{Misaligned, OutOfBounds};

use crate::harness::{Run, grid};

const VARIABLES: &str = "
    .const .align 4 .f32 weights[2] = {0f3F800000, 2.5};
    .global .align 4 .b32 counter = 7;
    .global .align 8 .u64 pointers[2] = {generic(weights)+4, generic(counter)};
    .global .align 8 .b8 packed[] = {0xFF(generic(counter)), 0xFF00(generic(counter)), 0xFF0000(generic(counter)),
        0xFF000000(generic(counter)), 0xFF00000000(generic(counter)), 0xFF0000000000(generic(counter)), 0, 0};
    .shared .align 4 .b32 small[3];";

#[test]
fn one_generic_load_reaches_every_space() {
    let body = ".local .align 4 .b32 own; st.local.u32 [own], %t; st.shared.u32 [%slot], 50; st.u32 [%mine], 60;
        rem.u32 %r1, %t, 7; mov.u64 %d0, %mine;
        setp.eq.u32 %p0, %r1, 1; @%p0 cvta.local.u64 %d0, own;
        setp.eq.u32 %p0, %r1, 2; cvt.u64.u32 %d1, %slot; @%p0 cvta.shared.u64 %d0, %d1;
        setp.eq.u32 %p0, %r1, 3; @%p0 ld.global.u64 %d0, [pointers];
        setp.eq.u32 %p0, %r1, 4; @%p0 ld.global.u64 %d0, [pointers+8];
        setp.eq.u32 %p0, %r1, 5; @%p0 ld.global.u64 %d0, [packed];
        setp.eq.u32 %p0, %r1, 6; mov.b64 %d1, buffer; @%p0 cvta.param.u64 %d0, %d1;
        ld.u32 %r0, [%d0]; isspacep.shared %p1, %d0; @%p1 add.u32 %r0, %r0, 1;";
    // The buffer is aligned far beyond 32 bits, so the low word of its address is zero.
    let expected = |t: u32| [60, t, 51, 2.5f32.to_bits(), 7, 7, 0][t as usize % 7];
    Run { before: VARIABLES, ..grid(1, 64) }.leaves(body, expected);
}

#[test]
fn every_space_has_bounds_and_alignment_with_checks_on_or_off() {
    let cases = [
        ("ld.global.u32 %r0, [%mine+16380];", OutOfBounds, "offset 16384 of a 16384-byte allocation"),
        ("st.global.u32 [%mine+-4], 0;", OutOfBounds, "offset -4 of"),
        ("ld.u32 %r0, [0];", OutOfBounds, "0x0 is in no allocation"),
        ("st.shared.u32 [small+12], 0;", OutOfBounds, "offset 12 of a 12-byte variable in shared memory"),
        ("st.shared.u32 [tile+4096], 0;", OutOfBounds, "4096-byte variable"),
        (".local .b32 own[2]; ld.local.u32 %r0, [own+8];", OutOfBounds, "local memory"),
        ("ld.const.u32 %r0, [weights+8];", OutOfBounds, "constant memory"),
        ("cvta.const.u64 %d0, weights; st.u32 [%d0], 0;", OutOfBounds, "read-only"),
        ("cvta.shared.u64 %d0, tile; ld.global.u32 %r0, [%d0];", OutOfBounds, "taken for global memory"),
        ("ld.global.u64 %d0, [%mine];", Misaligned, "offset 4 of"),
        ("st.shared.v4.u32 [tile+8], {0, 0, 0, 0};", Misaligned, "not aligned to 16"),
        ("red.add.u32 [%out+2], 1;", Misaligned, "not aligned to 4"),
    ];
    for (body, kind, words) in cases {
        for checks in [true, false] {
            let fault = Run { before: VARIABLES, ..grid(1, 2) }.with(|options| options.checks = checks).fault(body);
            assert!(fault.kind == kind && fault.detail.contains(words), "{body}: {fault}");
        }
    }
}

#[test]
fn cores_that_share_words_lose_no_write() {
    // Byte `t · 128 + b`, so that four blocks write to each word, for long enough that the launch uses several cores.
    let body = "mad.lo.u32 %r1, %t, 128, %b; cvt.u64.u32 %d0, %r1; add.u64 %d0, %d0, %out; mov.u32 %r2, 0;
        AGAIN: ld.u8 %r0, [%d0]; add.u32 %r0, %r0, 1; st.u8 [%d0], %r0; red.add.u64 [%out+8192], 0x80000000;
        add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 200; @%p0 bra AGAIN;";
    let words = grid(128, 32).with(|options| options.checks = false).words(body);
    assert!(words[..1024].iter().all(|&word| word == 0xc8c8_c8c8));
    assert_eq!(words[2048..2050], [0, 128 * 32 * 100]);
}

#[test]
fn a_report_names_the_source_line_or_the_call_that_has_one() {
    let before = r#".file 1 "/home" "src/caf\303\251.rs"
        .func library() { .reg .b32 %r; ld.u32 %r, [0]; ret; }"#;
    let run = Run { before, ..grid(2, 8) };
    let fault = run.fault("setp.eq.u32 %p0, %g, 13;\n.loc 1 20 5\n.loc 1 0 0\n@%p0 call library;");
    let expected = "out-of-bounds access in kernel `test`: the address 0x0 is in no allocation
  read at src/café.rs:20, block (1, 0, 0), thread (5, 0, 0)";
    assert_eq!(fault.to_string(), expected);
    assert_eq!(run.fault("call library;").origin.source.to_string(), "<ptx>:6");
}

#[test]
fn each_space_starts_where_it_does_on_a_gpu() {
    for (target, shared) in [("sm_75", 0), ("sm_89", 0), ("sm_90a", 1024), ("sm_120", 1024)] {
        let body = ".local .align 4 .b32 own; mov.u32 %r0, tile; mov.u32 %r1, own; mov.u32 %r2, weights;
            shr.u32 %r1, %r1, 20; st.global.v4.u32 [%out], {%r0, %r1, %r2, 0};";
        assert_eq!(Run { before: VARIABLES, target, ..grid(1, 1) }.words(body)[..3], [shared, 15, 0], "{target}");
    }
}
