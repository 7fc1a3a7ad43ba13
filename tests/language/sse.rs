//! The intrinsics that every x86-64 CPU has, against the CPU itself.

use std::arch::x86_64::*;
use warploom::prelude::*;

/// The bits of an operand, or of a result.
type Bits = [u32; 4];

/// Calls each function on the same operands, taken as whatever vectors it needs.
macro_rules! vectors {
    ($operands:tt: $($function:ident)*) => { [$(bytemuck::cast::<_, Bits>(call!($function $operands))),*] };
}

macro_rules! scalars {
    ($operands:tt: $($function:ident)*) => { [$(i64::from(call!($function $operands))),*] };
}

macro_rules! call {
    ($function:ident($($operand:ident),*)) => {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { $function($(bytemuck::cast::<Bits, _>($operand)),*) }
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Results {
    integers: [Bits; 18],
    floats: [Bits; 20],
    conversions: [Bits; 4],
    narrowed: [Bits; 2],
    comparisons: [i64; 8],
    whole: [i64; 8],
    carries: [[u64; 2]; 4],
}

fn carries(a: Bits, b: Bits) -> [[u64; 2]; 4] {
    let ([x, _], [y, _]) = (bytemuck::cast::<_, [u64; 2]>(a), bytemuck::cast::<_, [u64; 2]>(b));
    let (carry, mut words, mut longs) = (b[2] as u8, [0; 2], [0; 2]);
    // SAFETY: every x86-64 CPU has them. Older releases of Rust declare them unsafe.
    #[allow(unused_unsafe)]
    unsafe {
        [
            [_addcarry_u32(carry, a[0], b[0], &mut words[0]).into(), words[0].into()],
            [_subborrow_u32(carry, a[0], b[0], &mut words[1]).into(), words[1].into()],
            [_addcarry_u64(carry, x, y, &mut longs[0]).into(), longs[0]],
            [_subborrow_u64(carry, x, y, &mut longs[1]).into(), longs[1]],
        ]
    }
}

fn all([a, b]: [Bits; 2]) -> Results {
    let narrowed = [vectors! { (a, b): _mm_cvtsd_ss }[0], vectors! { (a): _mm_cvtpd_ps }[0]];
    Results {
        integers: vectors! { (a, b):
            _mm_sll_epi16 _mm_sll_epi32 _mm_sll_epi64 _mm_srl_epi16 _mm_srl_epi32 _mm_srl_epi64 _mm_sra_epi16
            _mm_sra_epi32 _mm_avg_epu8 _mm_avg_epu16 _mm_mulhi_epi16 _mm_mulhi_epu16 _mm_madd_epi16 _mm_sad_epu8
            _mm_packs_epi16 _mm_packs_epi32 _mm_packus_epi16 _mm_mul_epu32
        },
        floats: vectors! { (a, b):
            _mm_min_ps _mm_min_ss _mm_min_pd _mm_min_sd _mm_max_ps _mm_max_ss _mm_max_pd _mm_max_sd _mm_cmpeq_ps
            _mm_cmplt_ss _mm_cmple_pd _mm_cmpunord_sd _mm_cmpneq_pd _mm_cmpnlt_ps _mm_cmpnle_ss _mm_cmpord_pd
            _mm_cmpgt_ps _mm_cmpge_sd _mm_cmpngt_ss _mm_cmpnge_pd
        },
        conversions: vectors! { (a): _mm_cvtps_epi32 _mm_cvttps_epi32 _mm_cvtpd_epi32 _mm_cvttpd_epi32 },
        narrowed: narrowed.map(|lanes| lanes.map(|bits| if f32::from_bits(bits).is_nan() { !0 } else { bits })),
        comparisons: scalars! { (a, b):
            _mm_comieq_ss _mm_comilt_sd _mm_comile_ss _mm_comineq_sd _mm_ucomigt_ss _mm_ucomige_sd _mm_ucomineq_ss
            _mm_ucomieq_sd
        },
        whole: scalars! { (a):
            _mm_cvtss_si32 _mm_cvttss_si32 _mm_cvtss_si64 _mm_cvttss_si64 _mm_cvtsd_si32 _mm_cvttsd_si32
            _mm_cvtsd_si64 _mm_cvttsd_si64
        },
        carries: carries(a, b),
    }
}

#[kernel(block = 32)]
fn intrinsics(inputs: &[[Bits; 2]], mut out: Output<Results>) {
    out.iter_mut().for_each(|(i, out)| *out = all(inputs[i]));
}

#[test]
fn each_intrinsic_gives_the_cpus_result() -> warploom::Result<()> {
    let (gpu, mut random) = (Device::open()?, fastrand::Rng::with_seed(1));
    let floats = [-0.0, 0.5, 1.5, -2.5, 2147483647.5, -2147483648.5, 3e9, 1e19, -9.3e18, f64::INFINITY, f64::NAN];
    let counts = [0, 1, 15, 16, 31, 32, 63, 64, 1 << 32, u64::MAX, 0x8000_8000_8000_8000];
    let mut values = Vec::<Bits>::from_iter((0..8).map(|_| bytemuck::cast(random.u128(..))));
    values.extend(floats.map(|x| bytemuck::cast::<_, Bits>([x, -x])));
    values.extend(floats.map(|x| [x, -x, x / 3.0, 7.0].map(|lane| (lane as f32).to_bits())));
    values.extend(counts.map(|count| bytemuck::cast::<_, Bits>([count, count])));
    let inputs = Vec::from_iter(values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])));
    let mut out = gpu.filled(all([[0; 4]; 2]), inputs.len())?;
    intrinsics::launch(&gpu, Grid::cover(inputs.len()), &gpu.upload(&inputs)?, &mut out)?;
    out.to_vec()?.into_iter().zip(inputs).for_each(|(found, input)| assert_eq!(found, all(input), "{input:x?}"));
    Ok(())
}

fn estimates(a: Bits) -> [[f32; 4]; 4] {
    bytemuck::cast(vectors! { (a): _mm_rcp_ps _mm_rcp_ss _mm_rsqrt_ps _mm_rsqrt_ss })
}

#[kernel(block = 1)]
fn estimate(a: Bits, mut out: Output<[[f32; 4]; 4]>) {
    out.iter_mut().for_each(|(_, out)| *out = estimates(a));
}

#[test]
fn an_estimate_is_within_the_cpus_error() -> warploom::Result<()> {
    let (gpu, a) = (Device::open()?, [3.0, 0.1, 1e20, 7.5].map(f32::to_bits));
    let mut out = gpu.zeros(1)?;
    estimate::launch(&gpu, Grid::blocks(1), a, &mut out)?;
    for (found, cpus) in out.to_vec()?[0].as_flattened().iter().zip(estimates(a).as_flattened()) {
        assert!((found / cpus - 1.0).abs() <= 1.5 / 4096.0, "{found} for {cpus}");
    }
    Ok(())
}
