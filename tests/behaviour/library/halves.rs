//! `f16`, `bf16` and their pairs give the same bits on the host and on each architecture.

use super::scrambled;
use crate::device;
use warploom::{Result, bf16, bf16x2, f16, f16x2, prelude::*};

/// Every operation, on the pairs whose bits are `a`, `b` and `c`, and on their low halves.
macro_rules! operations {
    ($pair:ident, $half:ident, $operands:expr) => {{
        let [a, b, c] = $operands.map($pair::from_bits);
        let (x, y, z) = (a.low(), b.low(), c.low());
        let wide = $operands.map(f32::from_bits);
        [
            a + b,
            a - b,
            a * b,
            a / b,
            a.mul_add(b, c),
            // Which of two zeros is the lesser is left open.
            a.min(b) + $pair::ZERO,
            a.max(b) + $pair::ZERO,
            $pair::from_f32([wide[0], wide[1]]),
            $pair::new(x + y, x - y),
            $pair::new(x * y, x / y),
            $pair::new(x.mul_add(y, z), $half::from_f32(wide[2])),
            $pair::new(x.min(y) + $half::ZERO, if x < y { $half::ONE } else { $half::ZERO }),
        ]
        .map($pair::to_bits)
    }};
}

fn results(operands: [u32; 3]) -> [[u32; 12]; 2] {
    [operations!(f16x2, f16, operands), operations!(bf16x2, bf16, operands)]
}

macro_rules! kernels {
    ($($name:ident $arch:literal)*) => {$(
        #[kernel(block = 64, arch = $arch)]
        fn $name(operands: &[[u32; 3]], mut out: Output<[[u32; 12]; 2]>) {
            out.iter_mut().for_each(|(i, out)| *out = results(operands[i]));
        }
    )*};
}
kernels!(on_turing "sm_75" on_ampere "sm_80" on_hopper "sm_90");

#[test]
fn the_hardware_and_the_host_agree_bit_for_bit() -> Result<()> {
    let gpu = device();
    let edges = [0u32, 0x8000, 1, 0x03ff, 0x3c00, 0x3f80, 0x7bff, 0x7c00, 0x7f7f, 0xff80, 0x7fff];
    let mut operands: Vec<[u32; 3]> = scrambled(3 * 2000, 8).as_chunks().0.into();
    operands.extend(edges.iter().flat_map(|&a| edges.map(|b| [a, b, a ^ 0x8000].map(|bits| bits * 0x1_0001))));
    // The product is a tie, which only the tiny addend breaks.
    operands.extend([[0x3fc0, 0x3f83, 0x0001], [0x3fc0, 0x3f81, 0x8001]]);
    let on_device = gpu.upload(&operands)?;
    for launch in [on_turing::launch, on_ampere::launch, on_hopper::launch] {
        let mut out = gpu.zeros(operands.len())?;
        launch(&gpu, Grid::cover(operands.len()), &on_device, &mut out)?;
        for (found, &operands) in out.to_vec()?.into_iter().zip(&operands) {
            assert_eq!(found, results(operands), "{operands:#x?}");
        }
    }
    let (ampere, hopper) = (on_ampere::ptx("sm_80").unwrap(), on_hopper::ptx("sm_90").unwrap());
    assert!(ampere.contains("add.rn.f16x2") && ampere.contains("fma.rn.bf16x2") && hopper.contains("mul.rn.bf16x2"));
    Ok(())
}

macro_rules! check_rounding {
    ($($half:ident)*) => {$(
        for bits in 0..$half::MAX.to_bits() {
            let [below, above] = [bits, bits + 1].map(|bits| $half::from_bits(bits).to_f32());
            let tie = below + (above - below) / 2.0;
            let found = [below, tie.next_down(), tie, tie.next_up(), -above].map(|x| $half::from_f32(x).to_bits());
            assert_eq!(found, [bits, bits, bits + bits % 2, bits + 1, (bits + 1) | 0x8000]);
            assert_eq!($half::from_f64(f64::from(tie).next_up()).to_bits(), bits + 1);
        }
    )*};
}

#[test]
fn the_host_rounds_every_value_to_the_nearest_even() {
    check_rounding!(f16 bf16);
    assert_eq!([f16::MAX, f16::ONE, f16::EPSILON].map(f16::to_f32), [65504.0, 1.0, 1.0 / 1024.0]);
    assert_eq!([65519.9, 65520.0, 1e30].map(f16::from_f32), [f16::MAX, f16::INFINITY, f16::INFINITY]);
    assert!(bf16::from_f32(f32::from_bits(0x7f80_0001)).is_nan() && !bf16::from_f32(f32::MAX).is_finite());
}
