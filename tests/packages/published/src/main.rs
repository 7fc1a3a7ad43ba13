//! Published crates with their default features, against known answers and the host's own, faster code.

use warploom::prelude::*;

const MESSAGE: &[u8] = b"abc";

/// Defines a kernel for each function of bytes, and `CASES`, which has each with its known answer for `MESSAGE`.
macro_rules! cases {
    ($($name:ident: $answer:literal, $function:expr;)*) => {
        $(mod $name {
            use super::*;

            pub fn compute(input: &[u8]) -> [u8; 32] {
                let function: fn(&[u8]) -> _ = $function;
                let (answer, mut all) = (function(input), [0; 32]);
                all[..answer.len()].copy_from_slice(&answer[..]);
                all
            }

            #[kernel(block = 4, fma = false)]
            pub fn run(bytes: &[u8], inputs: &[[usize; 2]], mut out: Output<[u8; 32]>) {
                out.iter_mut().for_each(|(i, out)| *out = compute(&bytes[inputs[i][0]..inputs[i][1]]));
            }
        })*
        const CASES: &[Case] = &[$(Case {
            name: stringify!($name),
            answer: $answer,
            on_host: $name::compute,
            launch: |gpu, bytes, inputs, out| $name::run::launch(gpu, Grid::cover(inputs.len()), bytes, inputs, out),
        }),*];
    };
}

type Launch = fn(&Device, &Span<u8>, &Span<[usize; 2]>, &mut Span<[u8; 32]>) -> warploom::Result<()>;

struct Case {
    name: &'static str,
    /// In hexadecimal. It is empty where the host is the only reference.
    answer: &'static str,
    on_host: fn(&[u8]) -> [u8; 32],
    launch: Launch,
}

/// The length, as a number of `N` bytes with the low one first.
fn length<const N: usize>(input: &[u8]) -> [u8; N] {
    std::array::from_fn(|i| (input.len() as u64).to_le_bytes().get(i).copied().unwrap_or(0))
}

cases! {
    // FIPS 180-4 and FIPS 202.
    with_sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        |input| <sha2::Sha256 as sha2::Digest>::digest(input);
    with_sha512: "53048e2681941ef99b2e29b76b4c7dabe4c2d0c634fc6d46e0e2f13107e7af23",
        |input| <sha2::Sha512_256 as sha2::Digest>::digest(input);
    with_sha3: "3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532",
        |input| <sha3::Sha3_256 as sha3::Digest>::digest(input);
    with_blake3: "6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85",
        |input| *blake3::hash(input).as_bytes();
    with_blake3_hasher: "6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85", |input| {
        let (mut hasher, mut out) = (blake3::Hasher::new(), [0; 32]);
        hasher.update(&input[..1]).update(&input[1..]).finalize_xof().fill(&mut out);
        assert!(hasher.finalize() == out);
        out
    };
    // FIPS 197, appendix C.1.
    with_aes: "69c4e0d86a7b0430d8cdb78070b4c55a", |input| {
        use aes::cipher::{BlockCipherEncrypt, KeyInit};
        let key: [u8; 16] = std::array::from_fn(|i| (i + input.len() - 3) as u8);
        let mut block = aes::Block::from(std::array::from_fn::<u8, 16, _>(|i| 0x11 * i as u8));
        aes::Aes128::new(&key.into()).encrypt_block(&mut block);
        block
    };
    // RFC 8439, appendix A.1.
    with_chacha20: "76b8e0ada0f13d90405d6ae55386bd28bdd219b8a08ded1aa836efcc8b770dc7", |input| {
        use chacha20::cipher::{KeyIvInit, StreamCipher};
        let mut text = [0; 32];
        chacha20::ChaCha20::new(&length(&input[3..]).into(), &[0; 12].into()).apply_keystream(&mut text);
        text
    };
    with_crc32fast: "352441c2", |input| crc32fast::hash(input).to_be_bytes();
    with_rand: "", |input| {
        use rand::{RngExt, SeedableRng, seq::SliceRandom};
        let mut random = rand::rngs::StdRng::seed_from_u64(input.len() as u64);
        let mut out: [u8; 32] = std::array::from_fn(|_| random.random_range(1..200));
        out.shuffle(&mut random);
        out
    };
    with_rand_distr: "", |input| {
        use rand::SeedableRng;
        use rand_distr::{Distribution, Gamma, Normal, Poisson};
        let random = &mut rand::rngs::StdRng::seed_from_u64(input.len() as u64);
        // `exp` and `ln` may differ from the host's in their last bits.
        let coarse = |sample: f64| (10.0 * sample) as u8;
        [
            coarse(Normal::new(10.0, 2.0).unwrap().sample(random)),
            coarse(Gamma::new(2.0, 3.0).unwrap().sample(random)),
            coarse(Poisson::new(5.0).unwrap().sample(random)),
        ]
    };
    // Three times the generator, from RFC 9496, appendix A.1.
    with_curve25519: "94741f5d5d52755ece4f23f044ee27d5d1ea1e2bd196b462166b16152a9d0259", |input| {
        use curve25519_dalek::{Scalar, constants::RISTRETTO_BASEPOINT_POINT};
        (RISTRETTO_BASEPOINT_POINT * Scalar::from_bytes_mod_order(length(input))).compress().to_bytes()
    };
    // The x of three times the generator: the first public key of BIP 340's vectors.
    with_k256: "f9308a019258c31049344f85f89d5229b531c845836f99b08601f113bce036f9", |input| {
        use k256::elliptic_curve::point::AffineCoordinates;
        (k256::ProjectivePoint::GENERATOR * k256::Scalar::from(input.len() as u64)).to_affine().x()
    };
    // (2²⁵⁶ − 1)² mod (2²⁵⁵ − 19 + 3), which is 31².
    with_crypto_bigint: "c103", |input| {
        use crypto_bigint::{CtSelect, NonZero, U256};
        let modulus = (U256::ONE.shl(255) - U256::from(19u8)) + U256::from_le_slice(&length::<32>(input));
        let square = U256::MAX.mul_mod(&U256::MAX, &NonZero::new(modulus).unwrap());
        U256::ZERO.ct_select(&square, modulus.is_nonzero()).to_le_bytes()
    };
    with_memchr: "02010001", |input| {
        let found = [memchr::memchr(b'c', input), memchr::memrchr2(b'a', b'b', input), memchr::memmem::find(input, b"abc")];
        let [a, b, c] = found.map(|at| at.map_or(255, |at| at as u8));
        [a, b, c, memchr::memchr_iter(b'b', input).count() as u8]
    };
    // A turn by a quarter about z, undone, of (3, 4, 12).
    with_glam: "04fd0c0d", |input| {
        use glam::{Mat4, Quat, Vec3A};
        let turn = Mat4::from_quat(Quat::from_xyzw(0.0, 0.0, 1.0, 1.0).normalize()).inverse();
        let point = turn.transform_point3a(Vec3A::new(input.len() as f32, 4.0, 12.0));
        [point.x, point.y, point.z, point.length()].map(|each| each.round() as i8 as u8)
    };
    // The solution of a system whose determinant is 13.
    with_nalgebra: "0102030d", |input| {
        use nalgebra::{Matrix3, Vector3};
        let matrix = Matrix3::new(input.len() as f64, 1.0, 0.0, 1.0, 2.0, 1.0, 0.0, 1.0, 3.2);
        let solution = matrix.lu().solve(&Vector3::new(5.0, 8.0, 11.6)).unwrap();
        [solution.x, solution.y, solution.z, matrix.determinant()].map(|each| each.round() as i8 as u8)
    };
    // An unoptimised dependency takes this instance of `copy_from_slice` from another crate.
    with_shared_generic: "6162630000000000", |input| helpers::pad(&input[..3]);
    with_libm: "", |input| {
        let x = input.len() as f64;
        (libm::fma(libm::sqrt(x), libm::sin(x), libm::cbrt(x)) + f64::from(libm::sqrtf(x as f32))).to_le_bytes()
    };
}

fn main() -> warploom::Result<()> {
    let gpu = Device::open()?;
    let bytes = Vec::from_iter(MESSAGE.iter().copied().chain((0..7200u32).map(|i| (i * i / 7) as u8)));
    // Lengths on both sides of a block and of a chunk, at odd addresses.
    let inputs = [[0, 3], [1, 65], [2, 141], [5, 1030], [7, 7203]];
    let (there, ranges, mut out) = (gpu.upload(&bytes)?, gpu.upload(&inputs)?, gpu.zeros(inputs.len())?);
    for Case { name, answer, on_host, launch } in CASES {
        launch(&gpu, &there, &ranges, &mut out)?;
        let answers = out.to_vec()?;
        assert_eq!(answers, inputs.map(|[start, end]| on_host(&bytes[start..end])), "{name}");
        let first: String = answers[0].iter().map(|byte| format!("{byte:02x}")).collect();
        assert!(first.starts_with(answer), "{name}: {first}");
        println!("{name} agrees");
    }
    Ok(())
}
