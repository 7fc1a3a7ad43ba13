//! Dot products and permutations of the bytes in a word.

use super::scrambled;
use crate::device;
use bytemuck::cast;
use warploom::{Result, packed::*, prelude::*};

/// Every form, for signed and unsigned words `a`, and for signed and unsigned bytes `b`.
fn every_form([a, b, sum]: [u32; 3]) -> [u32; 14] {
    let (bytes_a, ubytes_a): ([i8; 4], Vector<u8, 4>) = (cast(a), cast(a));
    let (halves, uhalves): (Vector<i16, 2>, [u16; 2]) = (cast(a), cast(a));
    let (bytes, ubytes, signed): (Vector<i8, 4>, [u8; 4], i32) = (cast(b), cast(b), cast(sum));
    [
        dp4a(bytes_a, bytes, signed) as u32,
        dp4a(bytes_a, ubytes, signed) as u32,
        dp4a(ubytes_a, bytes, signed) as u32,
        dp4a(ubytes_a, ubytes, sum),
        dp2a_lo(halves, bytes, signed) as u32,
        dp2a_lo(halves, ubytes, signed) as u32,
        dp2a_lo(uhalves, bytes, signed) as u32,
        dp2a_lo(uhalves, ubytes, sum),
        dp2a_hi(halves, bytes, signed) as u32,
        dp2a_hi(halves, ubytes, signed) as u32,
        dp2a_hi(uhalves, bytes, signed) as u32,
        dp2a_hi(uhalves, ubytes, sum),
        byte_perm(a, b, sum),
        byte_perm(a, b, 0xffff_9c27),
    ]
}

/// The same from the definitions.
fn expected([a, b, sum]: [u32; 3]) -> Vec<u32> {
    let field = |word: u32, bits: u32, index: u32, is_signed: bool| {
        let top = word << (32 - bits * (index + 1));
        if is_signed { (top as i32 >> (32 - bits)) as u32 } else { top >> (32 - bits) }
    };
    let mut all = Vec::new();
    for (count, skipped) in [(4, 0), (2, 0), (2, 2)] {
        for (left, right) in [(true, true), (true, false), (false, true), (false, false)] {
            let term = |i| field(a, 32 / count, i, left).wrapping_mul(field(b, 8, skipped + i, right));
            all.push((0..count).map(term).fold(sum, u32::wrapping_add));
        }
    }
    let byte = |number: u32| field(if number < 4 { a } else { b }, 8, number % 4, false);
    all.extend([sum, 0x1427].map(|selector| (0..4).map(|i| byte(selector >> (4 * i) & 7) << (8 * i)).sum::<u32>()));
    all
}

#[kernel]
fn forms(words: &[[u32; 3]], mut out: Output<[u32; 14]>) {
    for (i, out) in out.iter_mut() {
        *out = every_form(words[i]);
    }
}

#[test]
fn every_form_meets_its_definition_in_a_kernel_and_on_the_host() -> Result<()> {
    let edges = [0, u32::MAX, 0x8080_8080, 0x7f7f_7f7f, 0x8000_8000, i32::MAX as u32];
    let mut words: Vec<[u32; 3]> = bytemuck::cast_slice(&scrambled(3 * 200, 5)).to_vec();
    words.extend(edges.iter().flat_map(|&a| edges.iter().flat_map(move |&b| edges.map(|sum| [a, b, sum]))));
    let gpu = device();
    let mut out = gpu.zeros(words.len())?;
    forms::launch(&gpu, Grid::cover(words.len()), &gpu.upload(&words)?, &mut out)?;
    for (found, words) in out.to_vec()?.into_iter().zip(words) {
        assert_eq!(found[..], expected(words), "in a kernel, for {words:x?}");
        assert_eq!(every_form(words)[..], expected(words), "on the host, for {words:x?}");
    }
    let ptx = forms::ptx("sm_90").unwrap();
    for form in ["dp4a", "dp2a.lo", "dp2a.hi"] {
        for types in ["s32.s32", "s32.u32", "u32.s32", "u32.u32"] {
            assert!(ptx.contains(&format!("{form}.{types}")), "{form}.{types}");
        }
    }
    Ok(())
}

#[kernel(block = 1)]
fn one_dot(a: &[Vector<i8, 16>], b: &[Vector<i8, 4>], out: &[Slot<i32>]) {
    let quads: [[i8; 4]; 4] = cast(a[0]);
    out[0].set((0..4).fold(0, |sum, i| dp4a(quads[i], b[i], sum)));
}

#[test]
fn a_vector_reaches_the_instruction_without_being_unpacked() {
    let ptx = one_dot::ptx("sm_90").unwrap();
    assert_eq!(ptx.matches("dp4a.s32.s32").count(), 4);
    assert!(["prmt", "bfe", "bfi", "nc.b8", "nc.u8"].iter().all(|word| !ptx.contains(word)), "{ptx}");
}
