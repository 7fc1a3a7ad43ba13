//! The profile's counts.

use crate::harness::grid;

#[test]
fn bank_conflicts_are_those_that_nsight_compute_counted_on_an_h100() {
    // The element that lane `i` reaches; then conflicts of the load and the store, for 4, 8 and 16 bytes.
    let cases = [
        ("mov.u32 %r1, %t;", [[0, 0], [0, 0], [0, 0]]),
        ("mul.lo.u32 %r1, %t, 2;", [[1, 1], [2, 2], [4, 4]]),
        ("mul.lo.u32 %r1, %t, 3;", [[0, 0], [0, 0], [0, 0]]),
        ("mul.lo.u32 %r1, %t, 32;", [[31, 31], [30, 30], [28, 28]]),
        ("mov.u32 %r1, 0;", [[0, 0], [0, 0], [0, 0]]),
        ("rem.u32 %r1, %t, 8;", [[0, 0], [0, 0], [0, 0]]),
        ("div.u32 %r1, %t, 2; mul.lo.u32 %r1, %r1, 16;", [[7, 7], [15, 14], [14, 12]]),
        ("div.u32 %r1, %t, 4; mul.lo.u32 %r1, %r1, 8;", [[1, 1], [3, 2], [6, 4]]),
        ("rem.u32 %r1, %t, 2; mul.lo.u32 %r1, %r1, 16;", [[0, 0], [1, 2], [2, 4]]),
        ("rem.u32 %r1, %t, 4; mul.lo.u32 %r1, %r1, 16;", [[1, 1], [6, 6], [12, 12]]),
        ("rem.u32 %r1, %t, 2; div.u32 %r2, %t, 2; mad.lo.u32 %r1, %r1, 16, %r2;", [[0, 0], [2, 2], [4, 4]]),
    ];
    let widths = [(4, "b32", "%r4"), (8, "b64", "%d4"), (16, "v2.b64", "{%d4, %d5}")];
    for (index, expected) in cases {
        let found = widths.map(|(bytes, ty, value)| {
            [format!("ld.shared.{ty} {value}, [%r2];"), format!("st.shared.{ty} [%r2], {value};")].map(|access| {
                let body =
                    format!(".shared .align 16 .b8 wide[16384]; {index} mad.lo.u32 %r2, %r1, {bytes}, wide; {access}");
                grid(1, 32).with(|options| options.checks = false).profile(&body).total().bank_conflicts
            })
        });
        assert_eq!(found, expected, "{index}");
    }
}

#[test]
fn sectors_and_branches_are_counted_by_line() {
    let body = ".loc 1 1 0\n ld.global.u32 %r0, [%mine];
        .loc 1 2 0\n ld.u32 %r0, [%mine+4];
        .loc 1 3 0\n mad.wide.u32 %d0, %g, 128, %out; ld.global.u64 %d1, [%d0];
        .loc 1 4 0\n ld.global.u32 %r0, [%out];
        .loc 1 5 0\n setp.lt.u32 %p0, %t, 40; @%p0 bra END; END:";
    let profile = grid(1, 64).profile(body);
    let counts =
        |line| profile.lines.iter().find(|l| l.source.line == line && l.source.file != "<ptx>").unwrap().counts;
    assert_eq!(
        [1, 2, 3, 4].map(|line| (counts(line).sectors_moved, counts(line).sectors_needed)),
        [(8, 8), (10, 8), (64, 16), (2, 2)]
    );
    assert_eq!((counts(5).branches, counts(5).divergent_branches, counts(3).instructions), (2, 1, 4));
}
