//! The generator.

use crate::same;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use warploom::{Device, Result};
use warploom_algorithms::prelude::*;

#[test]
fn it_gives_the_known_answers_of_philox_4x32_10() {
    // From the vectors that Random123 publishes.
    for (seed, stream, block, expected) in [
        (0, 0, 0, [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
        (!0, !0, !0, [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
        (
            0x299f_31d0_a409_3822,
            0x0370_7344_1319_8a2e,
            0x85a3_08d3_243f_6a88u64,
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
        ),
    ] {
        let mut rng = Philox::new(seed, stream).at(4 * u128::from(block));
        assert_eq!([(); 4].map(|()| rng.next_u32()), expected);
    }
}

#[test]
fn a_position_is_where_drawing_would_arrive() {
    let start = Philox::from_seed(*b"\x07\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0");
    let mut drawing = Philox::new(7, 9);
    (0..11).for_each(|position| assert_eq!(start.at(position).next_u32(), drawing.next_u32()));
}

#[test]
fn distributions_draw_the_same_on_the_device() -> Result<()> {
    let gpu = Device::open()?;
    let draw = |i| {
        let mut rng = Philox::new(42, i);
        (rng.random::<f32>(), rng.random_range(1..=6u8), rng.random::<u64>())
    };
    same(&(0..3000).gpu_iter(&gpu).map(draw).collect()?, (0..3000).map(draw));
    // The device's `exp` and `ln` may differ in their last bits.
    let normal = |i| Philox::new(42, i).sample::<f64, _>(StandardNormal);
    let found = (0..3000).gpu_iter(&gpu).map(normal).collect()?.to_vec()?;
    assert!((0..).zip(found).all(|(i, found)| (found - normal(i)).abs() < 1e-12));
    Ok(())
}
