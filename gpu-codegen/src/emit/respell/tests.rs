use gpu_toolkit::faults::WORKAROUND;

/// The respelled instructions of a function whose instructions are `body`.
fn respelled(body: &[&str]) -> Vec<String> {
    let lines: String = body.iter().map(|line| format!("\t{line}\n")).collect();
    let ptx = super::respell(&format!(".entry k()\n{{\n{lines}}}\n"));
    let body = ptx.lines().filter_map(|line| line.strip_prefix('\t'));
    body.map(|line| line.replace(" \t", " ")).collect()
}

fn workarounds(body: &[&str]) -> usize {
    respelled(body).iter().filter(|line| line.ends_with(WORKAROUND)).count()
}

#[test]
fn a_negation_that_only_feeds_arithmetic_stays() {
    let start = ["neg.f32 %r2, %r1;", "selp.f32 %r3, %r2, %r1, %p1;", "mov.b32 %r4, %r3;"];
    let first_line = |last: &[&str]| respelled(&[&start, last].concat()).remove(0);
    assert_eq!(first_line(&["add.rn.f32 %r5, %r4, %r1;", "st.global.b32 [%rd1], %r5;"]), start[0]);
    assert_eq!(first_line(&["// begin inline asm", "ex2.approx.f32 %r5, %r4;", "// end inline asm"]), start[0]);
    for observer in [
        "st.global.v2.b32 [%rd1], {%r1, %r4};",
        "setp.lt.s32 %p2, %r4, 0;",
        "cvt.rn.f32.s32 %r5, %r4;",
        "copysign.f32 %r5, %r4, %r1;",
        "mov.b64 %rd2, {%r4, %r1};",
    ] {
        assert_eq!(first_line(&[observer]), "xor.b32 %r2, %r1, 0x80000000;", "{observer}");
    }
}

#[test]
fn inline_ptx_stays_as_written() {
    let body = [
        "// begin inline asm",
        "abs.f64 %rd2, %rd1;",
        "neg.s16 %rs2, %rs1;",
        "// end inline asm",
        "st.b64 [%rd3], %rd2;",
    ];
    assert_eq!(respelled(&body), body);
}

#[test]
fn only_nested_extrema_of_one_kind_are_separated() {
    let inner = "max.s32 %r3, %r1, %r2;";
    assert_eq!(workarounds(&[inner, "mov.b32 %r4, %r3;", "max.s32 %r6, %r5, %r4;"]), 1);
    assert_eq!(workarounds(&[inner, "min.s32 %r6, %r5, %r3;"]), 0);
    assert_eq!(workarounds(&[inner, "max.s32 %r6, %r5, %r1;"]), 0);
}

#[test]
fn only_comparisons_that_read_a_value_in_two_ways_are_separated() {
    let unsigned = "setp.lt.u32 %p1, %r1, %r2;";
    assert_eq!(workarounds(&[unsigned, "setp.gt.s32 %p2, %r2, %r1;"]), 2);
    assert_eq!(workarounds(&["setp.eq.b32 %p1, %r1, 0;", "mov.b32 %r2, %r1;", "setp.eq.f32 %p2, %r2, 0f00000000;"]), 2);
    assert_eq!(workarounds(&[unsigned, "setp.eq.s32 %p2, %r1, %r2;", "setp.lt.s32 %p3, %r3, 0;"]), 0);
}

#[test]
fn ptxas_is_not_left_to_work_out_the_sign_of_an_absolute_value() {
    assert_eq!(respelled(&["abs.s32 %r2, %r1;"]), ["abs.s32 %r2, %r1; prmt.b32 %r2, %r2, 0, 0x3210;"]);
    assert!(!respelled(&["abs.s64 %rd2, %rd1;"]).concat().contains("abs"));
}

#[test]
fn only_pairs_that_ptxas_combines_wrongly_are_separated() {
    let is_separated = |body: &[&str]| respelled(body).iter().any(|line| line.starts_with("prmt"));
    assert!(is_separated(&["mul.hi.u32 %r3, %r1, %r2;", "cvt.u64.u32 %rd1, %r3;"]));
    assert!(!is_separated(&["mul.hi.u32 %r3, %r1, %r2;", "shr.u32 %r4, %r3, 1;", "cvt.u64.u32 %rd1, %r4;"]));
    assert!(is_separated(&["max.u32 %r2, %r1, 7;", "min.s32 %r3, %r2, 255;"]));
    assert!(!is_separated(&["max.s32 %r2, %r1, 0;", "min.u32 %r3, %r2, 255;"]));

    let (test, store) = ("setp.lt.f32 %p1, %r1, 0f3F800000;", "st.global.b32 [%rd1], %r2;");
    let keeps_nan = "selp.f32 %r2, 0f3F800000, %r1, %p1;";
    assert!(is_separated(&[test, keeps_nan, store]));
    assert!(!is_separated(&[test, keeps_nan, "add.rn.f32 %r3, %r2, %r2;"]));
    assert!(!is_separated(&[test, "selp.f32 %r2, %r1, 0f3F800000, %p1;", store]));
}

#[test]
fn a_signed_field_is_kept_from_an_unsigned_conversion() {
    let is_separated = |extraction, conversion| {
        respelled(&[extraction, "mov.b32 %r3, %r2;", conversion]).contains(&"prmt.b32 %r3, %r3, 0, 0x3210;".into())
    };
    let (signed, unsigned) = ("bfe.s32 %r2, %r1, 8, 8;", "bfe.u32 %r2, %r1, 8, 8;");
    assert!(is_separated(signed, "cvt.rn.f64.u32 %rd1, %r3;") && is_separated(signed, "cvt.rn.f16.u32 %rs1, %r3;"));
    assert!(!is_separated(signed, "cvt.rn.f32.s32 %r4, %r3;") && !is_separated(signed, "cvt.u64.u32 %rd1, %r3;"));
    assert!(!is_separated(unsigned, "cvt.rn.f32.u32 %r4, %r3;"));
}
