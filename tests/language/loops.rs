//! Counters at the limits of their type, or of the 32 bits that they are narrowed to, and loops that are unrolled.

use crate::{agree, device};
use warploom::prelude::*;

/// Every pair of ends near `edge`, in both orders.
fn ends_near(edge: u64) -> Vec<[u64; 2]> {
    let near = [0, 1, 2, 5, 11].map(|gap| edge - gap);
    near.into_iter().flat_map(|low| near.map(|high| [low, high])).collect()
}

fn digest(before: u64, counter: u64) -> u64 {
    before.wrapping_mul(1021).wrapping_add(counter)
}

macro_rules! loops_reach_their_ends {
    ($($test:ident $ends:ident $counter:ident,)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast, reason = "each cast changes nothing for some of the types")]
        fn $test() {
            let most = $ends::MAX as u64;
            // Above the largest value of a signed type, its smallest ones follow.
            let edges = [11, most / 2 + 6, most, if $ends::MIN == 0 { most / 2 } else { most + 12 }];
            agree(&edges.map(ends_near).concat(), |ends| {
                let [low, high] = ends.map(|end| end as $ends as $counter);
                let stride = ends[0] as usize % 4 + 1;
                macro_rules! over {
                    ($counters:expr) => {{
                        let mut all = 1;
                        for counter in $counters {
                            all = digest(all, counter as u64);
                        }
                        all
                    }};
                }
                let (mut up, mut down, mut visited) = (low, high, 0);
                while low <= up && up < high {
                    (up, visited) = (up.wrapping_add(4), digest(visited, up as u64));
                }
                while down > low {
                    (down, visited) = (down - 1, digest(visited, down as u64));
                }
                [
                    over!(low..high),
                    over!(low..=high),
                    over!((low..high).rev()),
                    over!((low..=high).rev()),
                    over!((low..high).step_by(4)),
                    over!((low..high).step_by(stride)),
                    over!((low..=high).step_by(stride)),
                    over!((low..=high).rev().step_by(3)),
                    up as u64,
                    down as u64,
                    visited,
                ]
            });
        }
    )*};
}
loops_reach_their_ends! {
    usize_counters usize usize,
    usize_counters_from_u32 u32 usize,
    u8_counters u8 u8,
    i16_counters i16 i16,
    i32_counters i32 i32,
    i128_counters_from_i64 i64 i128,
}

/// The top bit of 32 is no sign, though LLVM knew that the top bit of 64 was clear.
#[test]
fn a_narrowed_number_stays_unsigned_as_a_float() {
    agree(&[0, 1 << 62, 1 << 63, u64::MAX], |n| [f64::from((n >> 32) as f32), (n >> 32) as f64]);
}

/// Some of LLVM's passes compare every address with every other, and would take many minutes to build this.
#[test]
fn a_loop_that_is_written_out_256_times_builds() {
    #[kernel(block = 32, arch = ["sm_75"])]
    fn gather(values: &[u64], end: usize, step: usize, out: &[Slot<u64>]) {
        let t = thread::index().x;
        let (mut i, mut all) = (t, 1);
        macro_rules! fourfold {
            ($body:block) => {{ $body $body $body $body }};
        }
        'loops: {
            fourfold!({
                fourfold!({
                    fourfold!({
                        fourfold!({
                            if i >= end {
                                break 'loops;
                            }
                            all = digest(all, values[i]);
                            i += step / 2 + 1;
                        })
                    })
                })
            });
        }
        out[t].set(digest(all, i as u64));
    }

    let (gpu, values) = (device(), Vec::from_iter((0..780).map(|i| i * i)));
    let mut out = gpu.zeros(32).unwrap();
    gather::launch(&gpu, Grid::blocks(1), &gpu.upload(&values).unwrap(), values.len(), 4, &mut out).unwrap();
    let expected = |t: usize| {
        let read = values[t..].iter().copied().step_by(3).take(256);
        digest(read.clone().fold(1, digest), (t + 3 * read.count()) as u64)
    };
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..32).map(expected)));
}
