//! Inline assembly for x86-64, against the CPU itself.

use std::arch::{asm, x86_64::__m128i};
use warploom::prelude::*;

/// Runs each text on `a` and `b`, with the carry flag set from `b`. Gives `a` and five conditions after each.
macro_rules! integers {
    ($a:ident, $b:ident: $($text:literal)*) => {[$({
        let (mut a, mut flags) = ($a, [0u8; 5]);
        // SAFETY: it changes only its operands and the flags.
        unsafe {
            asm!(
                "cmp {b:l}, 0x80", $text, "setb {0}; setbe {1}; setl {2}; setg {3}; sets {4} /* {a} */",
                out(reg_byte) flags[0], out(reg_byte) flags[1], out(reg_byte) flags[2], out(reg_byte) flags[3],
                out(reg_byte) flags[4], a = inout(reg) a, b = inout(reg) $b => _, out("rax") _, out("rdx") _,
            );
        }
        [a, flags.iter().fold(0, |all, &flag| all << 1 | u64::from(flag))]
    }),*]};
}

macro_rules! vectors {
    ($a:ident, $b:ident: $($text:literal)*) => {[$(
        // SAFETY: it changes only its operands, and any bits are valid for both types.
        unsafe {
            let mut a: __m128i = std::mem::transmute([$a, !$b]);
            let b: __m128i = std::mem::transmute([$b, $a.rotate_left(7)]);
            asm!($text, "# {b}", a = inout(xmm_reg) a, b = in(xmm_reg) b, out("rax") _);
            std::mem::transmute::<__m128i, [u64; 2]>(a)
        }
    ),*]};
}

/// Where an instruction leaves a flag undefined, a `test` or a `cmp` follows it.
fn on_integers(a: u64, b: u64) -> [[u64; 2]; 26] {
    integers! { a, b:
        "add {a}, {b}" "adc {a:e}, {b:e}" "sub {a:x}, {b:x}" "sbb {a}, {b}" "cmp {a:l}, {b:l}" "neg {a:e}" "inc {a}"
        "dec {a:l}" "and {a:e}, -16" "or {a:x}, {b:x}" "xor {a}, {b}" "not {a:e}" "shl {a}, 1" "sar {a:e}, 1"
        "shr {a:x}, 1" "rol {a:e}, 1" "ror {a}, 13; test {a}, {b}" "cmovae {a:e}, {b:e}" "cmp {a}, {b}; cmovle {a}, {b}"
        "movsx {a:e}, {b:l}; bswap {a}" "movzx {a:e}, {b:x}; lea {a}, [{a} + 4*{b} - 0x11]" "xchg {a:x}, {b:x}"
        "imul {a:e}, {b:e}, -3; seto {b:l}; cmp {b:l}, 1" "mov rax, {a}; mul {b}; mov {a}, rdx; xor {a}, rax"
        "mov edx, 2; mov rax, {a}; or {b}, 4; div {b}; lea {a}, [rax + 2*rdx]; test {a}, {a}"
        "sbb {a:l}, {a:l}"
    }
}

fn on_vectors(a: u64, b: u64) -> [[u64; 2]; 20] {
    vectors! { a, b:
        "paddb {a}, {b}" "psubq {a}, {b}" "pandn {a}, {b}" "pcmpeqb {a}, {b}" "pcmpgtw {a}, {b}" "pmuludq {a}, {b}"
        "psllw {a}, 16" "psrld {a}, 5" "psrad {a}, 40" "pshufd {a}, {b}, 0x93" "pshuflw {a}, {b}, 0xb1"
        "pshufhw {a}, {b}, 0x1b" "shufps {a}, {b}, 0x8d" "punpcklbw {a}, {b}" "punpckhdq {a}, {b}" "punpckhqdq {a}, {b}"
        "movq {a}, {b}" "pmovmskb eax, {b}; movd {a}, eax" "movq rax, {b}; movq {a}, rax; por {a}, {b}"
        "psrlq {a}, 2; sqrtsd {a}, {a}"
    }
}

fn past_a_barrier(mut hidden: u64) -> u64 {
    // SAFETY: it is a comment.
    unsafe { asm!("/* {} */", inlateout(reg) hidden, options(pure, nomem)) };
    hidden
}

type Results = ([[u64; 2]; 26], [[u64; 2]; 20], u64);

fn all([a, b]: [u64; 2]) -> Results {
    (on_integers(a, b), on_vectors(a, b), past_a_barrier(a))
}

#[kernel(block = 32)]
fn assembly(inputs: &[[u64; 2]], mut out: Output<Results>) {
    out.iter_mut().for_each(|(i, out)| *out = all(inputs[i]));
}

#[test]
fn each_instruction_gives_the_cpus_results_and_flags() -> warploom::Result<()> {
    let (gpu, mut random) = (Device::open()?, fastrand::Rng::with_seed(1));
    let edges =
        [0, 1, 0x7f, 0x80, 0xff, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, u64::MAX >> 1, 1 << 63, u64::MAX];
    let values = Vec::from_iter(edges.into_iter().chain((0..8).map(|_| random.u64(..))));
    let inputs = Vec::from_iter(values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])));
    let mut out = gpu.filled(all([0, 0]), inputs.len())?;
    assembly::launch(&gpu, Grid::cover(inputs.len()), &gpu.upload(&inputs)?, &mut out)?;
    out.to_vec()?.into_iter().zip(inputs).for_each(|(found, input)| assert_eq!(found, all(input), "{input:x?}"));
    Ok(())
}
