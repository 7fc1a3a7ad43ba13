//! Forms that begin with sm_100, which the H200 of the trust tests lacks. The reference is the CPU.

use crate::harness::grid;

#[test]
fn pairs_of_floats_are_computed_apart() {
    let body = |half| {
        format!(
            "cvt.rn.f32.u32 %r1, %t; mov.b64 %d0, {{%r1, 0f3DCCCCCD}}; mov.b64 %d1, {{0f3DCCCCCD, %r1}};
            fma.rn.f32x2 %d2, %d0, %d0, %d1; mov.b64 {half}, %d2;"
        )
    };
    grid(1, 32).leaves(&body("{%r0, _}"), |t| (t as f32).mul_add(t as f32, 0.1).to_bits());
    grid(1, 32).leaves(&body("{_, %r0}"), |t| 0.1f32.mul_add(0.1, t as f32).to_bits());
}

#[test]
fn halves_mix_with_floats() {
    let (half, brain) = ("cvt.rn.f16.u32 %h0, %t;", "cvt.rn.bf16.u32 %h0, %t;");
    grid(1, 32).leaves(&format!("{half} sub.rn.f32.f16 %r0, %h0, 0f3DCCCCCD;"), |t| (t as f32 - 0.1).to_bits());
    grid(1, 32)
        .leaves(&format!("{brain} fma.rn.f32.bf16 %r0, %h0, %h0, 0f3DCCCCCD;"), |t| ((t * t) as f32 + 0.1).to_bits());
}

#[test]
fn a_maximum_takes_three_operands() {
    grid(1, 32).leaves("cvt.rn.f32.u32 %r1, %t; max.f32 %r0, 3.0, 9.0, %r1;", |t| (t.max(9) as f32).to_bits());
}

#[test]
fn an_access_may_have_256_bits() {
    let body = "st.global.v8.b32 [%out+32], {1, 2, 3, _, 5, 6, 7, 8}; ld.global.v4.b64 {%d0, %d1, %d2, %d3}, [%out+32];
        st.global.v2.b64 [%out], {%d3, %d1};";
    assert_eq!(grid(1, 1).words(body)[..4], [7, 8, 3, 0]);
}
