//! The operands. The first 1,024 threads get every pair of 32 edge values; the rest get seeded random ones.

use super::kernel::THREADS;

pub(super) const PER_POOL: usize = 6;

/// The registers `%{name}0` to `%{name}5`.
pub(super) struct Pool {
    pub(super) name: &'static str,
    pub(super) bits: u32,
    /// From the edge to take, if any, and random bits.
    make: fn(Option<usize>, u64) -> u64,
}

pub(super) const POOLS: [Pool; 14] = [
    Pool { name: "s", bits: 16, make: |edge, random| integer(16, edge, random) },
    Pool { name: "i", bits: 32, make: |edge, random| integer(32, edge, random) },
    Pool { name: "x", bits: 64, make: |edge, random| integer(64, edge, random) },
    // Counts of bits.
    Pool { name: "n", bits: 32, make: |_, random| (random >> 8) % [33, 33, 70, 256][random as usize % 4] },
    Pool { name: "e", bits: 16, make: |edge, random| float(5, 10, edge, random) },
    Pool { name: "b", bits: 16, make: |edge, random| float(8, 7, edge, random) },
    Pool { name: "f", bits: 32, make: |edge, random| float(8, 23, edge, random) },
    Pool { name: "g", bits: 64, make: |edge, random| float(11, 52, edge, random) },
    Pool {
        name: "E",
        bits: 32,
        make: |edge, random| float(5, 10, edge, random) | float(5, 10, None, scramble(random)) << 16,
    },
    Pool {
        name: "B",
        bits: 32,
        make: |edge, random| float(8, 7, edge, random) | float(8, 7, None, scramble(random)) << 16,
    },
    // Finite values of like size, for sums: pairs of `f16`, pairs of `bf16`, and `f32`.
    Pool { name: "H", bits: 32, make: |_, random| random & 0x8fff_8fff | 0x3000_3000 },
    Pool { name: "G", bits: 32, make: |_, random| random & 0x83ff_83ff | 0x3c00_3c00 },
    Pool { name: "F", bits: 32, make: |_, random| random & 0x83ff_ffff | 0x3c00_0000 },
    // From −1.5 to 2.5, and for the first threads on a coarse grid.
    Pool {
        name: "u",
        bits: 32,
        make: |edge, random| {
            let steps = if edge.is_some() { 1 << 11 } else { 1 << 22 };
            ((random % steps) as f32 * 4.0 / steps as f32 - 1.5).to_bits().into()
        },
    },
];

/// SplitMix64's step.
pub(crate) fn scramble(seed: u64) -> u64 {
    let x = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Each register's values for all threads, and then 16 bytes of scratch for each thread.
pub(super) fn table() -> Vec<u64> {
    let value = |at: usize| {
        let (register, thread, random) = (at / THREADS, at % THREADS, scramble(at as u64));
        let edge = match register % PER_POOL {
            _ if thread >= 1024 => None,
            0 => Some(thread % 32),
            1 => Some(thread / 32),
            _ => Some(scramble(random) as usize % 32),
        };
        POOLS.get(register / PER_POOL).map_or(0, |pool| (pool.make)(edge, random) & u64::MAX >> (64 - pool.bits))
    };
    (0..(POOLS.len() * PER_POOL + 2) * THREADS).map(value).collect()
}

/// The values that one thread has in the registers which `text` names.
pub(super) fn describe(text: &str, table: &[u64], thread: usize) -> String {
    let names = POOLS.iter().flat_map(|pool| (0..PER_POOL).map(|i| format!("%{}{i}", pool.name)));
    let named = names.enumerate().filter(|(_, name)| text.contains(name));
    named.map(|(register, name)| format!(" {name}={:#x}", table[register * THREADS + thread])).collect()
}

fn integer(bits: u32, edge: Option<usize>, random: u64) -> u64 {
    let (top, half) = (1 << (bits - 1), 1 << (bits / 2));
    let edges = [
        0,
        1,
        2,
        3,
        7,
        0x7f,
        0x80,
        0xff,
        half - 1,
        half,
        half + 1,
        top >> 1,
        top - 1,
        1 << 23,
        1 << 24 | 1,
        1 << 53 | 1,
    ];
    match edge {
        Some(edge) if edge < 16 => edges[edge],
        Some(edge) => !edges[edge - 16],
        None => (scramble(random) as i64 >> (64 - bits) >> (random % 2 * (random >> 8) % u64::from(bits))) as u64,
    }
}

fn float(exponent_bits: u32, fraction_bits: u32, edge: Option<usize>, random: u64) -> u64 {
    let (unit, bias) = (1u64 << fraction_bits, (1u64 << (exponent_bits - 1)) - 1);
    let (one, infinity, sign) = (bias * unit, (2 * bias + 1) * unit, unit << exponent_bits);
    let power = |exponent: u64| (one + exponent * unit).min(infinity - unit);
    let edges = [
        [0, 1, unit - 1, unit],
        [one - unit, one - 1, one, one + 1],
        [one + unit / 2, power(1) + unit / 4, power(31), power(63)],
        [infinity - 1, infinity, infinity + 0x15, infinity + unit / 2 + 0x23],
    ];
    if let Some(edge) = edge {
        return edges.as_flattened()[edge % 16] | (edge as u64 / 16 * sign);
    }
    let [kind, spread, ..] = scramble(random).to_le_bytes().map(u64::from);
    let exponent = match kind % 8 {
        0 | 1 => random >> fraction_bits,
        2 => spread % 3,
        3 => bias + spread % 70,
        // Near the smallest `f32` and `f16`.
        4 => bias.saturating_sub([120, 10][spread as usize % 2] + spread / 8),
        _ => bias + spread % 8 - 4,
    };
    // Few bits in the fraction make ties.
    let fraction = (random % unit) & (u64::MAX << if kind & 8 == 0 { 0 } else { spread % u64::from(fraction_bits) });
    ((random >> 63) * sign) | ((exponent % (1 << exponent_bits)) * unit) | fraction
}
